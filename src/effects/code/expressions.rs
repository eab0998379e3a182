//! Reads expressions for their values. What it does not understand it steps over, looking for more.

use std::collections::HashMap;
use std::rc::Rc;

use super::Language;
use super::calls::Does;
use super::tokens::{Literal, Token, tokenize};
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::context::Invocation;
use crate::effects::marks::{self, ENVIRONMENT, UNKNOWN};

const MAX_DEPTH: usize = 64;
/// In Perl and Ruby, the arguments of a call need no parentheses.
const BARE_CALLS: &str = "system exec spawn unlink rmtree remove_tree rename open print puts say p rm rm_r rm_f rm_rf \
                          delete remove_dir mv cp write read require";

#[derive(Clone, Default)]
pub struct Value {
    /// A string or a path, with marks for what is not known.
    pub text: Option<Rc<str>>,
    /// The dotted name that it was reached by, such as `os.path.join`.
    pub name: String,
    pub items: Rc<[Value]>,
    /// The name of a keyword argument or of an object's field.
    pub key: String,
    /// A path object, on which `unlink` and `rename` are about files.
    pub is_path: bool,
}

impl Value {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self { text: Some(text.as_ref().into()), ..Self::default() }
    }

    pub fn path(text: impl AsRef<str>) -> Self {
        Self { is_path: true, ..Self::text(text) }
    }

    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self { items: items.into(), ..Self::default() }
    }

    pub fn as_str(&self) -> &str {
        self.text.as_deref().unwrap_or(if self.is_environment() { ENVIRONMENT } else { UNKNOWN })
    }

    fn is_environment(&self) -> bool {
        matches!(self.name.as_str(), "os.environ" | "process.env" | "ENV" | "$ENV")
    }

    /// Each thing that it may be: a loop variable stands for all the items of its list.
    pub fn each(&self) -> Vec<&str> {
        if self.items.is_empty() {
            vec![self.as_str()]
        } else {
            self.items.iter().map(Self::as_str).collect()
        }
    }
}

pub struct Reader<'a> {
    pub context: &'a mut dyn Context,
    pub language: Language,
    pub variables: HashMap<String, Value>,
    pub known_calls: HashMap<String, Option<Does>>,
    pub output: String,
    depth: usize,
}

/// The tokens that are left.
type Tokens<'t, 'c> = &'t [Token<'c>];

impl<'a> Reader<'a> {
    pub fn new(context: &'a mut dyn Context, language: Language, argv: &[&str]) -> Self {
        let all = |skip: usize| Value::list(argv.iter().skip(skip).map(Value::text).collect());
        let variables =
            [("sys.argv", 0), ("process.argv", 0), ("ARGV", 1), ("$ARGV", 1), ("@ARGV", 1)];
        let variables =
            variables.into_iter().map(|(name, skip)| (name.to_owned(), all(skip))).collect();
        Self {
            context,
            language,
            variables,
            known_calls: HashMap::new(),
            output: UNKNOWN.to_owned(),
            depth: 0,
        }
    }

    pub fn read(mut self, code: &str) -> String {
        self.values(&mut tokenize(self.language, code).as_slice(), None);
        self.output
    }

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
                (Token::LineEnd | Token::Symbol('\r'), _) => {
                    self.context.next_line();
                    *tokens = rest;
                }
                (Token::Name("from" | "import"), _) if self.language == Language::Python => {
                    self.import(tokens)
                }
                (
                    Token::Name(name),
                    [Token::Symbol(':'), after @ ..] | [Token::Symbol('='), after @ ..],
                ) if close == Some(')') && self.language != Language::JavaScript
                    || close == Some('}') && rest[0] == Token::Symbol(':') =>
                {
                    (key, *tokens) = (name, after);
                }
                _ => {
                    let left = tokens.len();
                    let value = self.statement(tokens);
                    if tokens.len() == left {
                        *tokens = rest;
                    } else if close.is_some() && values.len() < 256 {
                        values.push(Value { key: std::mem::take(&mut key).to_owned(), ..value });
                    }
                }
            }
        }
        values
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
                let value = Some(self.expression(tokens)).filter(|value| !value.is_environment());
                self.variables.insert(name.to_string(), value.unwrap_or_default());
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
        let end = tokens
            .iter()
            .position(|token| matches!(token, Token::LineEnd | Token::Symbol(';')))
            .unwrap_or(tokens.len());
        let (line, rest) = tokens.split_at(end);
        *tokens = rest;
        let dotted = |tokens: Tokens| {
            tokens
                .iter()
                .filter_map(|token| if let Token::Name(name) = token { Some(*name) } else { None })
                .collect::<Vec<_>>()
                .join(".")
        };
        let Some(keyword) = line.iter().position(|token| *token == Token::Name("import")) else {
            return;
        };
        let module = line.get(1..keyword).map(|module| dotted(module) + ".").unwrap_or_default();
        for item in line[keyword + 1..].split(|token| *token == Token::Symbol(',')) {
            let mut sides = item.split(|token| *token == Token::Name("as")).map(dotted);
            let original = sides.next().unwrap_or_default();
            self.variables.insert(
                sides.next().unwrap_or_else(|| original.clone()),
                Value::named(&format!("{module}{original}")),
            );
        }
    }

    /// Operands joined by `+`, by Perl's `.`, or by the `/` of paths.
    fn expression(&mut self, tokens: &mut Tokens) -> Value {
        if self.depth >= MAX_DEPTH {
            self.context.spend(usize::MAX / 4, 0);
        }
        if !self.context.spend(0, 16) {
            *tokens = &[];
            return Value::default();
        }
        self.depth += 1;
        let mut value = self.operand(tokens);
        while let [Token::Symbol(operator @ ('+' | '.' | '/' | '%')), rest @ ..] = *tokens {
            *tokens = rest;
            let right = self.operand(tokens);
            value = match operator {
                '/' => Value::path(super::calls::joined([value.as_str(), right.as_str()])),
                '%' => Value::text(
                    value.as_str().replacen("%s", right.each()[0], 1).replace("%s", UNKNOWN),
                ),
                _ => Value::text([value.as_str(), right.as_str()].concat()),
            };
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
        let mut receiver = Value::default();
        let mut value = match *token {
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
                    let index = self
                        .values(tokens, Some(if *open == '[' { ']' } else { '}' }))
                        .pop()
                        .unwrap_or_default();
                    self.member(&value, index.text.as_deref().unwrap_or(&index.name))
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
        if owner.is_environment()
            && !listed("get fetch copy items keys values entries to_h key", member)
        {
            return Value::text(self.context.variable(member));
        }
        if let Some(item) = member.parse().ok().and_then(|index: usize| owner.items.get(index)) {
            return item.clone();
        }
        let name = format!(
            "{}.{member}",
            owner.name.get(owner.name.len().saturating_sub(64)..).unwrap_or_default()
        );
        match (member, &owner.text) {
            ("parent", Some(path)) => Value::path(format!("{path}/..")),
            _ if name == "Dir.home" => Value::path(self.context.variable("HOME")),
            _ => self.variables.get(&name).cloned().unwrap_or_else(|| Value {
                text: Some(marks::derived(owner.as_str()).as_str().into())
                    .filter(|text: &Rc<str>| **text != *UNKNOWN && owner.text.is_some()),
                ..Value::named(&name)
            }),
        }
    }

    fn string(&mut self, literal: Literal) -> String {
        let unescaped =
            |text: &str| text.replace("\\n", "\n").replace("\\\"", "\"").replace("\\'", "'");
        let Some(opener) = literal.interpolation else { return unescaped(literal.body) };
        let mut pieces = literal.body.split(opener);
        let mut text = unescaped(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (code, rest) = match opener {
                "$" if piece.starts_with("ENV{") => {
                    piece.split_at(piece.find('}').map_or(piece.len(), |at| at + 1))
                }
                "$" => piece.split_at(
                    piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()),
                ),
                _ => piece.split_once('}').unwrap_or((piece, "")),
            };
            let code = if opener == "$" { format!("${code}") } else { code.to_owned() };
            let value = self.expression(&mut tokenize(self.language, &code).as_slice());
            self.context.spend(0, value.as_str().len());
            text.extend([value.as_str(), &unescaped(rest)]);
        }
        text
    }
}

fn starts_operand(token: &Token) -> bool {
    matches!(
        token,
        Token::Name(_) | Token::Text(_) | Token::Command(_) | Token::Symbol('(' | '[' | '{')
    )
}
