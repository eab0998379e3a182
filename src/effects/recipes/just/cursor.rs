//! Reading just's names, strings and expressions from a text.

use super::tree::{Conditional, Expression};

const MAX_NESTING: usize = 32;
/// The operators, from those that bind least.
const OPERATORS: [&[&str]; 4] = [&["||"], &["&&"], &["==", "!=", "=~", "!~"], &["++", "+", "/"]];

/// A cursor is the part of a text that is still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub rest: &'t str,
    /// How many brackets are open. Inside them, an expression may go on in the next line.
    pub nesting: usize,
}

impl<'t> Cursor<'t> {
    /// Skips spaces and comments.
    fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            self.rest = match self.rest.as_bytes() {
                [b'\\', b'\n', ..] => &self.rest[2..],
                [b'\n', ..] if self.nesting > 0 => &self.rest[1..],
                [b'#', ..] => &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..],
                _ => return,
            };
        }
    }

    /// Whether nothing but a comment is left on the line.
    pub fn is_at_line_end(&mut self) -> bool {
        self.skip_space();
        self.rest.is_empty() || self.rest.starts_with('\n')
    }

    /// Takes the rest of the line.
    pub fn line(&mut self) -> &'t str {
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        self.rest = rest;
        line
    }

    /// Takes some signs if they come next, and says whether they did.
    pub fn take(&mut self, signs: &str) -> bool {
        self.expect(signs).is_some()
    }

    /// Takes some signs that must come next.
    pub fn expect(&mut self, signs: &str) -> Option<()> {
        self.skip_space();
        self.rest = self.rest.strip_prefix(signs)?;
        Some(())
    }

    /// Takes a name, with any modules before it as in `db::reset`.
    pub fn name(&mut self) -> Option<&'t str> {
        self.skip_space();
        let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        let mut after = self.rest.trim_start_matches(is_part);
        while let Some(inner) = after.strip_prefix("::") {
            after = inner.trim_start_matches(is_part);
        }
        let name = &self.rest[..self.rest.len() - after.len()];
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            return None;
        }
        self.rest = after;
        Some(name)
    }

    /// Reads what stands between an opening bracket, which has been taken, and `close`.
    pub fn inside<T>(
        &mut self,
        close: &str,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        if self.nesting >= MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        let result = read(self);
        let is_closed = self.take(close);
        self.nesting -= 1;
        if is_closed { result } else { None }
    }

    /// Reads expressions up to a closing bracket, with or without commas between them.
    pub fn sequence(&mut self, close: &str) -> Option<Vec<Expression>> {
        self.inside(close, |cursor| {
            let mut values = Vec::new();
            while !cursor.clone().take(close) {
                values.push(cursor.expression()?);
                // An attribute may name its arguments, as in `long="force"`.
                if cursor.take("=") {
                    values.push(cursor.expression()?);
                }
                cursor.take(",");
            }
            Some(values)
        })
    }

    /// Reads a whole expression.
    pub fn expression(&mut self) -> Option<Expression> {
        self.chain(0)
    }

    fn chain(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.value() };
        let is_rooted = operators.contains(&"/") && self.clone().take("/");
        let first =
            if is_rooted { Expression::Text(String::new()) } else { self.chain(level + 1)? };
        let mut others = Vec::new();
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            others.push((*operator, self.chain(level + 1)?));
        }
        Some(if others.is_empty() { first } else { Expression::Chain(Box::new(first), others) })
    }

    /// Reads an expression without operators.
    pub fn value(&mut self) -> Option<Expression> {
        if self.take("(") {
            return self.inside(")", Self::expression);
        }
        if self.take("[") {
            return self.sequence("]").map(Expression::List);
        }
        let Some(name) = self.name() else {
            let is_command = self.rest.starts_with('`');
            let text = self.string()?;
            return Some(if is_command {
                Expression::Backticks(text)
            } else {
                Expression::Text(text)
            });
        };
        match name {
            "x" if self.rest.starts_with(['"', '\'']) => self.string().map(Expression::ShellText),
            "f" if self.rest.starts_with(['"', '\'']) => {
                interpolated(&self.string()?, self.nesting)
            }
            "if" => self.conditional(),
            _ if self.rest.starts_with('(') && self.take("(") => {
                Some(Expression::Call(name.to_owned(), self.sequence(")")?))
            }
            _ => Some(Expression::Variable(name.to_owned())),
        }
    }

    /// Reads what follows `if`.
    fn conditional(&mut self) -> Option<Expression> {
        let start = self.rest;
        let condition = self.inside("{", Self::expression)?;
        let text = start[..start.len() - self.rest.len()].to_owned();
        let then = self.inside("}", Self::expression)?;
        let mut ahead = Self { rest: self.rest.trim_start(), ..*self };
        let mut otherwise = Expression::Text(String::new());
        if ahead.name() == Some("else") {
            *self = ahead;
            otherwise = if self.take("{") {
                self.inside("}", Self::expression)?
            } else {
                self.deeper(Self::value)?
            };
        }
        Some(Expression::If(Box::new(Conditional { condition, text, then, otherwise })))
    }

    fn deeper(&mut self, read: fn(&mut Self) -> Option<Expression>) -> Option<Expression> {
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Reads a string or a command in any of its quotes.
    fn string(&mut self) -> Option<String> {
        let quotes = ["'''", "\"\"\"", "```", "'", "\"", "`"];
        let quote = quotes.into_iter().find(|quote| self.rest.starts_with(quote))?;
        self.rest = &self.rest[quote.len()..];
        let mut text = String::new();
        while !self.rest.starts_with(quote) {
            match self.next_char()? {
                '\\' if quote.starts_with('"') => match self.next_char()? {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    'r' | '\n' => {}
                    other => text.push(other),
                },
                other => text.push(other),
            }
        }
        self.rest = &self.rest[quote.len()..];
        if quote.len() == 1 {
            return Some(text);
        }
        let lines: Vec<&str> = text.strip_prefix('\n').unwrap_or(&text).split('\n').collect();
        Some(unindented(&lines).join("\n"))
    }

    fn next_char(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }
}

/// A text with `{{…}}` in it, as the expression that puts it together.
pub fn interpolated(text: &str, nesting: usize) -> Option<Expression> {
    let mut parts = Vec::new();
    let mut cursor = Cursor { rest: text, nesting };
    while let Some((before, after)) = cursor.rest.split_once("{{") {
        parts.push(("+", Expression::Text(before.to_owned())));
        cursor.rest = after.strip_prefix("{{").unwrap_or(after);
        let part = if after.starts_with("{{") {
            Expression::Text("{{".to_owned())
        } else {
            cursor.inside("}}", Cursor::expression)?
        };
        parts.push(("+", part));
    }
    parts.push(("+", Expression::Text(cursor.rest.to_owned())));
    Some(Expression::Chain(Box::new(Expression::Text(String::new())), parts))
}

/// Lines without the indentation that they all have.
pub fn unindented<'t>(lines: &[&'t str]) -> Vec<&'t str> {
    let filled = lines.iter().filter(|line| !line.trim().is_empty());
    let widths = filled.map(|line| line.len() - line.trim_start_matches([' ', '\t']).len());
    let width = widths.min().unwrap_or(0);
    lines.iter().map(|line| line.get(width..).unwrap_or_default()).collect()
}
