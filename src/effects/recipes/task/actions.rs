//! Reading a Go template, the language of a Taskfile's `{{…}}`.

use serde_json::Value;

const MAX_NESTING: usize = 24;

/// A term is one word of an action.
pub enum Term<'t> {
    Literal(Value),
    /// A function, a field such as `.NAME`, or a variable such as `$name`.
    Name(&'t str),
    Group(Pipeline<'t>),
}

/// A pipeline is a list of commands, each of which takes the result of the one before it.
pub type Pipeline<'t> = Vec<Vec<Term<'t>>>;

/// An action is what stands between `{{` and `}}`, after any keyword.
pub struct Action<'t> {
    pub text: &'t str,
    /// The variables before `:=`.
    pub variables: Vec<&'t str>,
    pub pipeline: Pipeline<'t>,
}

/// A node is one part of a template.
pub enum Node<'t> {
    Text(&'t str),
    Action(Action<'t>),
    Block(Box<Block<'t>>),
}

/// A block is an `if`, a `with` or a `range`, up to its `end`.
pub struct Block<'t> {
    pub keyword: &'t str,
    pub action: Action<'t>,
    pub body: Vec<Node<'t>>,
    pub otherwise: Vec<Node<'t>>,
}

/// The nodes of a template. `None` if it is not well formed.
pub fn parse(text: &str) -> Option<Vec<Node<'_>>> {
    let (nodes, ending) = Parser { rest: text }.nodes(0)?;
    ending.is_empty().then_some(nodes)
}

struct Parser<'t> {
    rest: &'t str,
}

impl<'t> Parser<'t> {
    /// The nodes up to an `end`, an `else` or the end of the text, and the action that ends them.
    fn nodes(&mut self, nesting: usize) -> Option<(Vec<Node<'t>>, &'t str)> {
        let mut nodes = Vec::new();
        while let Some((before, after)) = self.rest.split_once("{{") {
            let (inside, rest) = after.split_at(action_length(after)?);
            let trims_before = inside.starts_with("- ") || inside.starts_with("-\n");
            nodes.push(Node::Text(if trims_before { before.trim_end() } else { before }));
            let inside = if trims_before { &inside[1..] } else { inside };
            self.rest = if inside.ends_with(" -") { rest[2..].trim_start() } else { &rest[2..] };
            let inside = inside.strip_suffix(" -").unwrap_or(inside).trim();
            match keyword_of(inside).0 {
                "end" | "else" => return Some((nodes, inside)),
                "if" | "with" | "range" => nodes.push(self.block(inside, nesting + 1)?),
                _ if inside.starts_with("/*") => {}
                _ => nodes.push(Node::Action(action(inside)?)),
            }
        }
        nodes.push(Node::Text(std::mem::take(&mut self.rest)));
        Some((nodes, ""))
    }

    fn block(&mut self, opening: &'t str, nesting: usize) -> Option<Node<'t>> {
        if nesting > MAX_NESTING {
            return None;
        }
        let (keyword, text) = keyword_of(opening);
        let (body, ending) = self.nodes(nesting)?;
        let otherwise = match keyword_of(ending) {
            ("end", _) => Vec::new(),
            ("else", "") => self.nodes(nesting)?.0,
            ("else", next) => vec![self.block(next, nesting + 1)?],
            _ => return None,
        };
        Some(Node::Block(Box::new(Block { keyword, action: action(text)?, body, otherwise })))
    }
}

/// The position of the `}}` that ends an action, outside its strings.
fn action_length(text: &str) -> Option<usize> {
    let mut rest = text;
    if text.trim_start_matches(['-', ' ']).starts_with("/*") {
        rest = text.split_once("*/")?.1;
    }
    loop {
        rest = &rest[rest.find(['}', '"', '`'])?..];
        if rest.starts_with("}}") {
            return Some(text.len() - rest.len());
        }
        rest = match rest.strip_prefix('}') {
            Some(after) => after,
            None => string(rest)?.1,
        };
    }
}

fn keyword_of(text: &str) -> (&str, &str) {
    let (keyword, rest) = text.split_at(text.find([' ', '\n', '(']).unwrap_or(text.len()));
    (keyword, rest.trim_start())
}

fn action(text: &str) -> Option<Action<'_>> {
    let (names, mut rest) = match text.split_once('=') {
        Some((names, rest)) if text.starts_with('$') && !names.contains(['"', '`']) => {
            (names, rest)
        }
        _ => ("", text),
    };
    let variables = names.split([',', ' ', ':']).filter(|name| !name.is_empty()).collect();
    Some(Action { text, variables, pipeline: pipeline(&mut rest, 0)? })
}

/// Reads up to a closing bracket or the end of the text.
fn pipeline<'t>(rest: &mut &'t str, nesting: usize) -> Option<Pipeline<'t>> {
    let mut commands = Vec::new();
    let mut terms = Vec::new();
    loop {
        *rest = rest.trim_start();
        let text = *rest;
        let first = text.chars().next();
        *rest = text.get(1..).unwrap_or_default();
        match first {
            None | Some(')') => break,
            Some('|') => commands.push(std::mem::take(&mut terms)),
            Some('(') if nesting >= MAX_NESTING => return None,
            Some('(') => terms.push(Term::Group(pipeline(rest, nesting + 1)?)),
            Some('"' | '`') => {
                let (value, after) = string(text)?;
                terms.push(Term::Literal(value.into()));
                *rest = after;
            }
            Some(_) => {
                let end = text.find(|c: char| c.is_whitespace() || "()|".contains(c));
                let (word, after) = text.split_at(end.unwrap_or(text.len()));
                terms.push(word_term(word));
                *rest = after;
            }
        }
    }
    commands.push(terms);
    Some(commands)
}

fn word_term(word: &str) -> Term<'_> {
    match (word, word.parse::<i64>()) {
        (_, Ok(number)) => Term::Literal(number.into()),
        ("true" | "false", _) => Term::Literal(Value::Bool(word == "true")),
        ("nil", _) => Term::Literal(Value::Null),
        _ => Term::Name(word),
    }
}

/// The string with which a text begins, and what follows it.
fn string(text: &str) -> Option<(String, &str)> {
    let mut characters = text.chars();
    let quote = characters.next()?;
    let mut value = String::new();
    loop {
        value.push(match characters.next()? {
            end if end == quote => return Some((value, characters.as_str())),
            '\\' if quote == '"' => match characters.next()? {
                'n' => '\n',
                't' => '\t',
                other => other,
            },
            other => other,
        });
    }
}
