//! What lowering needs in every language: line numbers, marks, and a limit on depth.

use std::cell::Cell;

use super::tree::{Name, Node};
use crate::base::text::without_bom;
use crate::effects::marks;

/// How deep statements and expressions may lie inside others.
pub const MAX_DEPTH: u16 = 200;
/// Why a program past that limit is not read.
pub const TOO_DEEP: &str = "it is nested too deeply";
const FIRST_MARK: u32 = 0xfdd0;
/// A parser takes no mark outside a string, so letters of the Vai script stand in for the marks.
const FIRST_STAND_IN: u32 = 0xa500;

/// A source is the text that a parser is given.
pub struct Source {
    pub text: String,
    has_marks: bool,
    line_ends: Vec<usize>,
    depth: Cell<u16>,
    is_too_deep: Cell<bool>,
}

impl Source {
    /// The source of some code, which may hold marks.
    pub fn new(code: &str) -> Self {
        let mut text = without_bom(code).replace("\r\n", "\n");
        let has_marks = !text.is_ascii() && text.contains(marks::is_mark);
        if has_marks {
            text = shifted(&text, FIRST_MARK, FIRST_STAND_IN);
        }
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Self { text, has_marks, line_ends, depth: Cell::new(0), is_too_deep: Cell::new(false) }
    }

    /// The line on which a byte lies.
    pub fn line(&self, offset: u32) -> usize {
        self.line_ends.partition_point(|end| *end < offset as usize) + 1
    }

    /// A piece of the source, with its marks back in.
    pub fn name(&self, text: &str) -> Name {
        if self.has_marks { shifted(text, FIRST_STAND_IN, FIRST_MARK).into() } else { text.into() }
    }

    /// A string.
    pub fn string(&self, text: &str) -> Node {
        Node::Text(self.name(text))
    }

    /// A variable, or the value that the shell put in its place.
    pub fn variable(&self, name: &str) -> Node {
        let name = self.name(name);
        if marks::is_known(&name) { Node::Variable(name) } else { Node::Text(name) }
    }

    /// Lowers something that lies one level deeper, if that is within the limit.
    pub fn nested(&self, lower: impl FnOnce() -> Node) -> Node {
        let depth = self.depth.get();
        if depth >= MAX_DEPTH {
            self.is_too_deep.set(true);
            return Node::Nothing;
        }
        self.depth.set(depth + 1);
        let node = lower();
        self.depth.set(depth);
        node
    }

    /// Whether the limit on depth has left something out.
    pub fn is_too_deep(&self) -> bool {
        self.is_too_deep.get()
    }
}

/// The text with each character of the block of 32 at `from` moved to the block at `to`.
fn shifted(text: &str, from: u32, to: u32) -> String {
    let shift = |c: char| match u32::from(c).checked_sub(from) {
        Some(offset @ 0..32) => char::from_u32(to + offset).unwrap_or(c),
        _ => c,
    };
    text.chars().map(shift).collect()
}
