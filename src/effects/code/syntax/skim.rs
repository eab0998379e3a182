//! Skims Perl and Ruby, for which there is no small parser.
//!
//! It finds calls, backticks and assignments, with the strings and variables that they are given.
//! It steps over all else, so every call counts whether or not it can be reached.

use super::lowering::Source;
use super::tree::{Item, Node, Operator};
use crate::base::text::listed;
use crate::effects::code::language::Language;

/// The functions whose arguments need no parentheses.
const BARE_CALLS: &str = "system exec spawn unlink rmtree remove_tree rename open print puts say p \
    rm rm_r rm_f rm_rf delete remove_dir mv cp write read";

/// The calls and assignments of a program, in order.
pub fn lower(source: &Source, language: Language) -> Node {
    let mut skimmer = Skimmer { source, rest: &source.text, is_perl: language == Language::Perl };
    Node::Block(skimmer.items_until(None).into_iter().map(|item| item.value).collect())
}

struct Skimmer<'a> {
    source: &'a Source,
    rest: &'a str,
    is_perl: bool,
}

impl<'a> Skimmer<'a> {
    /// Steps over `prefix` if the rest of the line begins with it.
    fn take(&mut self, prefix: &str) -> bool {
        let after = self.rest.trim_start_matches([' ', '\t']).strip_prefix(prefix);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_name(&mut self) -> &'a str {
        let is_past = |c: char| !c.is_alphanumeric() && !"_$@".contains(c);
        let (name, rest) = self.rest.split_at(self.rest.find(is_past).unwrap_or(self.rest.len()));
        self.rest = rest;
        name
    }

    /// The text up to a `close` that is not escaped.
    fn take_until(&mut self, close: char) -> &'a str {
        let mut is_escaped = false;
        let is_end = |c: char| {
            let is_end = c == close && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            is_end
        };
        let (text, rest) = self.rest.split_once(is_end).unwrap_or((self.rest, ""));
        self.rest = rest;
        text
    }

    fn items_until(&mut self, close: Option<&str>) -> Vec<Item> {
        let mut items = Vec::new();
        while !self.rest.is_empty() && !close.is_some_and(|close| self.take(close)) {
            if self.take("#") {
                self.take_until('\n');
            } else if let Some(node) = self.expression() {
                items.push(node.positional());
            } else {
                self.rest = &self.rest[self.rest.ceil_char_boundary(1)..];
            }
        }
        items
    }

    fn expression(&mut self) -> Option<Node> {
        let left = self.operand()?;
        let source = self.source;
        let right = |skimmer: &mut Self| {
            source.nested(|| skimmer.expression().unwrap_or_else(Node::unknown))
        };
        Some(if self.take("+") || self.take(".") {
            left.binary(Operator::Add, right(self))
        } else if self.take("==") || self.take("=~") || self.take("=>") {
            Node::Opaque(vec![left, right(self)])
        } else if self.take("=") {
            left.declared(right(self))
        } else {
            left
        })
    }

    fn operand(&mut self) -> Option<Node> {
        self.take("");
        self.take("my ");
        for quote in ["\"", "'", "`", "/"] {
            if self.take(quote) {
                return Some(self.quoted(quote, quote.chars().next()?));
            }
        }
        if self.take("[") {
            return Some(self.source.nested(|| Node::Collection(self.items_until(Some("]")))));
        }
        let name = self.take_name();
        if name.is_empty() {
            return None;
        }
        if self.is_perl
            && listed("q qq qx qw qr m s tr y", name)
            && let Some(at) = self.rest.chars().next().and_then(|open| "({[/|#!".find(open))
        {
            self.rest = &self.rest[1..];
            return Some(self.quoted(name, char::from(b")}]/|#!"[at])));
        }
        let node = if name == "$ENV" && self.take("{") {
            Node::variable("ENV").member(self.take_until('}').trim_matches(['"', '\'']))
        } else {
            self.source.variable(name)
        };
        Some(self.suffixes(node, name))
    }

    /// A string, a command or a pattern, according to its `opener`.
    fn quoted(&mut self, opener: &str, close: char) -> Node {
        let text = self.take_until(close);
        match opener {
            "'" | "q" => self.source.string(text),
            "\"" | "qq" => self.template(text),
            "`" | "qx" => {
                Node::variable("readpipe").call(vec![self.template(text).positional()], 0)
            }
            "s" | "tr" | "y" => {
                self.take_until(close);
                Node::unknown()
            }
            _ => Node::unknown(),
        }
    }

    fn template(&self, text: &'a str) -> Node {
        let opener = if self.is_perl { "$" } else { "#{" };
        let mut inner = Skimmer { rest: text, ..*self };
        let mut pieces = Vec::new();
        loop {
            let at = inner.rest.find(opener).unwrap_or(inner.rest.len());
            let literal = inner.rest[..at].replace("\\n", "\n").replace("\\\"", "\"");
            pieces.push(self.source.string(&literal));
            inner.rest = &inner.rest[at..];
            if inner.rest.is_empty() {
                return Node::Template(pieces);
            }
            let is_braced = inner.take("#{");
            pieces.push(self.source.nested(|| inner.operand().unwrap_or_else(Node::unknown)));
            if self.source.is_too_deep() {
                return Node::Nothing;
            }
            if is_braced {
                inner.take_until('}');
            }
        }
    }

    /// Applies the members, indices and calls that follow `node`, whose last name is `name`.
    fn suffixes(&mut self, node: Node, name: &str) -> Node {
        let source = self.source;
        source.nested(|| {
            if self.take("::") || self.take(if self.is_perl { "->" } else { "." }) {
                let name = self.take_name();
                self.suffixes(node.member(name), name)
            } else if self.take("(") {
                let arguments = self.items_until(Some(")"));
                self.suffixes(node.call(arguments, 0), "")
            } else if listed(BARE_CALLS, name) {
                let mut arguments = Vec::new();
                while arguments.is_empty() || self.take(",") {
                    let Some(argument) = self.expression() else { break };
                    arguments.push(argument.positional());
                }
                node.call(arguments, 0)
            } else if self.take("[") {
                let key = self.items_until(Some("]")).pop().map_or(Node::Nothing, |it| it.value);
                self.suffixes(node.indexed(key), "")
            } else {
                node
            }
        })
    }
}
