//! Reads expressions for their values. What it does not understand it steps over, looking for more.

use super::language::Language;
use super::reader::Reader;
use super::tokens::{Literal, Token, tokenize};
use super::value::Value;
use crate::base::text::listed;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{self, UNKNOWN, Word};

/// How deep expressions may lie inside others.
const MAX_DEPTH: usize = 64;
/// How many items of a list, or arguments of a call, are kept.
const MAX_ITEMS: usize = 256;
/// How much of the end of a dotted name is kept, since a chain of calls can be any length.
const MAX_NAME_BYTES: usize = 64;
/// What reading one expression costs, counted as bytes of work.
const EXPRESSION_COST: usize = 16;

/// In Perl and Ruby, the arguments of a call need no parentheses.
const BARE_CALLS: &str = "system exec spawn unlink rmtree remove_tree rename open print puts say p \
    rm rm_r rm_f rm_rf delete remove_dir mv cp write read require";
/// The methods of the environment's table. Any other member of it is a variable.
const ENVIRONMENT_METHODS: &str = "get fetch copy items keys values entries to_h key";

/// The tokens that are left.
type Tokens<'t, 'c> = &'t [Token<'c>];

/// Reads a program that is given `argv`, and gives its output.
pub fn read(context: &mut dyn Context, language: Language, code: &str, argv: &[&str]) -> Word {
    context.check_origin_of_code(code);
    if !context.spend(1, code.len()) {
        return Word::unknown();
    }
    let code = marks::unglobbed(code);
    context.in_child(|context| {
        let mut reader = Reader::new(context, language, argv);
        reader.values(&mut tokenize(language, &code).as_slice(), None);
        reader.output
    })
}

impl Reader<'_> {
    /// The expressions up to a closing bracket, or to the end.
    fn values(&mut self, tokens: &mut Tokens, close: Option<char>) -> Vec<Value> {
        let mut values = Vec::new();
        let mut key = "";
        while let Some((token, rest)) = tokens.split_first() {
            match (token, rest) {
                (Token::Symbol(symbol), _) if Some(*symbol) == close => {
                    *tokens = rest;
                    break;
                }
                (Token::LineEnd | Token::InnerLineEnd, _) => {
                    self.context.next_line();
                    *tokens = rest;
                }
                (Token::Name("from" | "import"), _) if self.language == Language::Python => {
                    self.import(tokens)
                }
                (Token::Name(name), [Token::Symbol(separator), after @ ..])
                    if self.ends_key(*separator, close) =>
                {
                    key = name;
                    *tokens = after;
                }
                _ => {
                    let left = tokens.len();
                    let value = self.statement(tokens);
                    if tokens.len() == left {
                        *tokens = rest;
                    } else if close.is_some() && values.len() < MAX_ITEMS {
                        values.push(Value { key: std::mem::take(&mut key).to_owned(), ..value });
                    }
                }
            }
        }
        values
    }

    /// Whether a symbol after a name makes that name a keyword argument or an object's field,
    /// inside the brackets that `close` ends.
    fn ends_key(&self, symbol: char, close: Option<char>) -> bool {
        match close {
            Some(')') => self.language != Language::JavaScript && matches!(symbol, ':' | '='),
            Some('}') => symbol == ':',
            _ => false,
        }
    }

    /// An assignment, the head of a loop, or an expression.
    fn statement(&mut self, tokens: &mut Tokens) -> Value {
        match *tokens {
            [Token::Name(name), Token::Symbol('='), next, ..]
                if !matches!(next, Token::Symbol('=' | '>' | '~')) =>
            {
                *tokens = &tokens[2..];
                let value = self.expression(tokens);
                self.variables.insert(name.to_string(), value);
                Value::default()
            }
            [
                Token::Name("for" | "const" | "let"),
                Token::Name(name),
                Token::Name("in" | "of"),
                ..,
            ] => {
                *tokens = &tokens[3..];
                // Going over the environment itself gives only its names.
                let list = self.expression(tokens);
                let value = if list.is_environment() { Value::default() } else { list };
                self.variables.insert(name.to_string(), value);
                Value::default()
            }
            [
                Token::Name("for"),
                Token::Name(_),
                Token::Symbol(','),
                Token::Name(name),
                Token::Name("in"),
                ..,
            ] => {
                *tokens = &tokens[5..];
                let value = Value::text(marks::derived(self.expression(tokens).as_str()));
                self.variables.insert(name.to_string(), value);
                Value::default()
            }
            _ => self.expression(tokens),
        }
    }

    /// `from os import remove as drop` and `import shutil as sh`.
    fn import(&mut self, tokens: &mut Tokens) {
        let is_end = |token: &Token| matches!(token, Token::LineEnd | Token::Symbol(';'));
        let (line, rest) = tokens.split_at(tokens.iter().position(is_end).unwrap_or(tokens.len()));
        *tokens = rest;
        let Some(keyword) = line.iter().position(|token| *token == Token::Name("import")) else {
            return;
        };
        let module = line.get(1..keyword).map(|module| dotted(module) + ".").unwrap_or_default();
        for item in line[keyword + 1..].split(|token| *token == Token::Symbol(',')) {
            let mut sides = item.split(|token| *token == Token::Name("as")).map(dotted);
            let original = sides.next().unwrap_or_default();
            let local = sides.next().unwrap_or_else(|| original.clone());
            self.variables.insert(local, Value::named(&format!("{module}{original}")));
        }
    }

    /// Operands joined by `+`, by Perl's `.`, or by the `/` of paths.
    fn expression(&mut self, tokens: &mut Tokens) -> Value {
        if self.depth >= MAX_DEPTH {
            // More than any budget holds, so that the analysis gives up.
            self.context.spend(usize::MAX, 0);
        }
        if !self.context.spend(0, EXPRESSION_COST) {
            *tokens = &[];
            return Value::default();
        }
        self.depth += 1;
        let mut value = self.operand(tokens);
        while let [Token::Symbol(operator @ ('+' | '.' | '/' | '%')), rest @ ..] = *tokens {
            *tokens = rest;
            let right = self.operand(tokens);
            value = combined(&value, *operator, &right);
            if !self.context.spend(0, value.as_str().len()) {
                break;
            }
        }
        // A test says yes or no, and gives away nothing of its operands.
        if let [Token::Name("in"), rest @ ..]
        | [Token::Name("not"), Token::Name("in"), rest @ ..]
        | [Token::Name("is"), rest @ ..]
        | [Token::Symbol('=' | '!'), Token::Symbol('='), rest @ ..] = *tokens
        {
            *tokens = rest;
            self.expression(tokens);
            value = Value::default();
        }
        self.depth -= 1;
        value
    }

    fn operand(&mut self, tokens: &mut Tokens) -> Value {
        while let [
            Token::Name("await" | "new" | "my" | "return" | "f" | "r" | "b" | "rb" | "rf" | "fr"),
            Token::Name(_) | Token::Text(_),
            ..,
        ] = *tokens
        {
            *tokens = &tokens[1..];
        }
        let Some((token, rest)) = tokens.split_first().filter(|(token, _)| starts_operand(token))
        else {
            return Value::default();
        };
        *tokens = rest;
        let value = match *token {
            Token::Name(name) => {
                self.variables.get(name).cloned().unwrap_or_else(|| Value::named(name))
            }
            Token::Text(literal) => Value::text(self.string(literal)),
            Token::Command(literal) => {
                let command = self.string(literal);
                Value::text(self.context.shell(&command, Invocation::default()))
            }
            Token::Symbol('(') => {
                let mut values = self.values(tokens, Some(')'));
                if values.len() == 1 { values.remove(0) } else { Value::list(values) }
            }
            Token::Symbol('[') => Value::list(self.values(tokens, Some(']'))),
            _ => return Value::list(self.values(tokens, Some('}'))),
        };
        self.suffixes(value, tokens)
    }

    /// Applies the members, calls and indices that follow a value.
    fn suffixes(&mut self, mut value: Value, tokens: &mut Tokens) -> Value {
        let mut receiver = Value::default();
        loop {
            let method = value.name.rsplit('.').next().unwrap_or_default();
            let takes_bare = matches!(self.language, Language::Perl | Language::Ruby)
                && listed(BARE_CALLS, method);
            value = match *tokens {
                [Token::Member, Token::Name(member), rest @ ..] => {
                    *tokens = rest;
                    receiver = value;
                    self.member(&receiver, member)
                }
                [Token::Symbol('('), rest @ ..] => {
                    *tokens = rest;
                    self.bind_callback(&receiver, tokens);
                    let arguments = self.values(tokens, Some(')'));
                    self.call(&value.name, &std::mem::take(&mut receiver), &arguments)
                }
                [Token::Symbol(open @ ('[' | '{')), rest @ ..]
                    if *open == '[' || value.name == "$ENV" =>
                {
                    *tokens = rest;
                    let close = if *open == '[' { ']' } else { '}' };
                    let index = self.values(tokens, Some(close)).pop().unwrap_or_default();
                    self.member(&value, index.text_or(&index.name))
                }
                [Token::Text(_) | Token::Name(_), ..] if takes_bare => {
                    let arguments = self.bare_arguments(tokens);
                    return self.call(&value.name, &receiver, &arguments);
                }
                _ => return value,
            };
        }
    }

    fn bare_arguments(&mut self, tokens: &mut Tokens) -> Vec<Value> {
        let mut arguments = vec![self.expression(tokens)];
        while let [Token::Symbol(','), rest @ ..] = *tokens {
            *tokens = rest;
            arguments.push(self.expression(tokens));
        }
        arguments
    }

    /// In `files.forEach(file => …)`, `file` is each of `files`.
    fn bind_callback(&mut self, receiver: &Value, tokens: Tokens) {
        if let [Token::Name(name), Token::Symbol('='), Token::Symbol('>'), ..]
        | [
            Token::Symbol('('),
            Token::Name(name),
            Token::Symbol(')'),
            Token::Symbol('='),
            Token::Symbol('>'),
            ..,
        ] = tokens
        {
            self.variables.insert(name.to_string(), receiver.clone());
        }
    }

    fn member(&mut self, owner: &Value, member: &str) -> Value {
        if owner.is_environment() && !listed(ENVIRONMENT_METHODS, member) {
            return Value::text(self.context.variable(member));
        }
        if let Some(item) = member.parse().ok().and_then(|index: usize| owner.items.get(index)) {
            return item.clone();
        }
        let kept_from = owner.name.len().saturating_sub(MAX_NAME_BYTES);
        let name = format!("{}.{member}", owner.name.get(kept_from..).unwrap_or_default());
        if let ("parent", Some(path)) = (member, &owner.text) {
            return Value::path(format!("{path}/.."));
        }
        if name == "Dir.home" {
            return Value::path(self.context.variable("HOME"));
        }
        match self.variables.get(&name) {
            Some(value) => value.clone(),
            None => Value::derived(&name, owner.text_or(UNKNOWN)),
        }
    }

    /// The text of a string, with the values of the expressions in it.
    fn string(&mut self, literal: Literal) -> Word {
        let Some(opener) = literal.interpolation else { return unescaped(literal.body) };
        let mut pieces = literal.body.split(opener);
        let mut text = unescaped(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (code, rest) = split_interpolation(opener, piece);
            let value = self.expression(&mut tokenize(self.language, &code).as_slice());
            self.context.spend(0, value.as_str().len());
            text += value.as_str();
            text += &unescaped(rest);
        }
        text
    }
}

/// The expression that follows `opener` in a string, and the text after that expression.
fn split_interpolation<'a>(opener: &str, after: &'a str) -> (String, &'a str) {
    if opener != "$" {
        let (code, rest) = after.split_once('}').unwrap_or((after, ""));
        return (code.to_owned(), rest);
    }
    let end = if after.starts_with("ENV{") {
        after.find('}').map(|at| at + 1)
    } else {
        after.find(|c: char| !c.is_alphanumeric() && c != '_')
    };
    let (variable, rest) = after.split_at(end.unwrap_or(after.len()));
    (format!("${variable}"), rest)
}

fn unescaped(text: &str) -> Word {
    text.replace("\\n", "\n").replace("\\\"", "\"").replace("\\'", "'").into()
}

/// The result of an operator that joins paths, fills a format or joins strings.
fn combined(left: &Value, operator: char, right: &Value) -> Value {
    match operator {
        '/' => Value::joined_path([left.as_str(), right.as_str()]),
        '%' => Value::text(left.as_str().replacen("%s", right.each()[0], 1).replace("%s", UNKNOWN)),
        _ => Value::text([left.as_str(), right.as_str()].concat()),
    }
}

/// The names among some tokens, joined by dots.
fn dotted(tokens: Tokens) -> String {
    let mut names = Vec::new();
    for token in tokens {
        if let Token::Name(name) = token {
            names.push(*name);
        }
    }
    names.join(".")
}

fn starts_operand(token: &Token) -> bool {
    matches!(
        token,
        Token::Name(_) | Token::Text(_) | Token::Command(_) | Token::Symbol('(' | '[' | '{')
    )
}
