//! Cutting the text of a Makefile into its parts, without expanding anything.

use std::borrow::Cow;

/// An operator says when the value of an assignment is expanded, and what becomes of the old one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Recursive,
    Simple,
    IfUnset,
    Append,
    Shell,
}

/// An assignment is a line such as `NAME ?= value`.
#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub operator: Operator,
    pub text: String,
}

impl Assignment {
    /// The assignment that a line is, if it is one.
    pub fn parse(line: &str) -> Option<Self> {
        let (before, text) = split_outside(line, b'=')?;
        let (name, operator) = match before.as_bytes().last()? {
            b':' => (before.trim_end_matches(':'), Operator::Simple),
            b'?' => (&before[..before.len() - 1], Operator::IfUnset),
            b'+' => (&before[..before.len() - 1], Operator::Append),
            b'!' => (&before[..before.len() - 1], Operator::Shell),
            _ => (before, Operator::Recursive),
        };
        let name = name.trim();
        if name.is_empty() || find_outside(name, b": \t").is_some() {
            return None;
        }
        Some(Self { name: name.to_owned(), operator, text: text.trim_start().to_owned() })
    }
}

/// The lines of a text with their numbers. A line that ends in a backslash includes the next.
pub fn logical_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut lines = text.split_inclusive('\n').enumerate();
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let (index, mut line) = lines.next()?;
        end += line.len();
        while is_continued(line) {
            let Some((_, next)) = lines.next() else { break };
            line = next;
            end += line.len();
        }
        let whole = &text[start..end];
        Some((index + 1, whole.strip_suffix('\n').unwrap_or(whole)))
    })
}

fn is_continued(line: &str) -> bool {
    line.trim_end_matches('\n').bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
}

/// A logical line with one space in place of each line break, as make reads all but recipes.
pub fn joined(line: &str) -> Cow<'_, str> {
    if !line.contains('\n') {
        return line.into();
    }
    let mut whole = String::new();
    for (index, part) in line.split("\\\n").enumerate() {
        if index > 0 {
            whole.truncate(whole.trim_end().len());
            whole.push(' ');
        }
        whole += if index > 0 { part.trim_start() } else { part };
    }
    whole.into()
}

/// A line up to its comment.
pub fn without_comment(line: &str) -> Cow<'_, str> {
    let mut kept = String::new();
    let mut rest = line;
    while let Some((before, after)) = split_outside(rest, b'#') {
        let Some(before) = before.strip_suffix('\\') else {
            rest = before;
            break;
        };
        kept += before;
        kept.push('#');
        rest = after;
    }
    if kept.is_empty() { rest.into() } else { (kept + rest).into() }
}

/// The first word of a line, and what follows it.
pub fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

/// The position of the first of some characters that is not inside a reference such as `$(…)`.
pub fn find_outside(text: &str, wanted: &[u8]) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        if wanted.contains(byte) {
            return Some(at);
        }
        at += match (byte, bytes.get(at + 1)) {
            (b'$', Some(b'(' | b'{')) => closing(&text[at + 1..])? + 2,
            (b'$', _) => 2,
            _ => 1,
        };
    }
    None
}

/// The text before and after the first such character outside any reference.
pub fn split_outside(text: &str, wanted: u8) -> Option<(&str, &str)> {
    let at = find_outside(text, &[wanted])?;
    Some((&text[..at], &text[at + 1..]))
}

/// The position of the bracket that closes the one with which the text begins.
pub fn closing(text: &str) -> Option<usize> {
    let (open, close) = if text.starts_with('(') { (b'(', b')') } else { (b'{', b'}') };
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        depth += usize::from(byte == open);
        depth = depth.saturating_sub(usize::from(byte == close));
        depth == 0
    })
}

/// The arguments of a function, of which the last takes all further commas.
pub fn arguments(text: &str, most: usize) -> Vec<&str> {
    let mut arguments = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            b',' if depth == 0 && arguments.len() + 1 < most => {
                arguments.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    arguments.push(&text[start..]);
    arguments
}

/// The two sides of `ifeq (a,b)` or `ifeq "a" "b"`.
pub fn compared(text: &str) -> Option<(&str, &str)> {
    if text.starts_with('(') {
        let [left, right] = arguments(&text[1..closing(text)?], 2)[..] else { return None };
        return Some((left.trim_end(), right.trim_start()));
    }
    let (left, rest) = quoted(text)?;
    Some((left, quoted(rest.trim_start())?.0))
}

fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    text[1..].split_once(quote)
}

/// What the `%` of a pattern stands for in a word. A pattern without one must be the word itself.
pub fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    match pattern.split_once('%') {
        Some((prefix, suffix)) => word.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (pattern == word).then_some(""),
    }
}
