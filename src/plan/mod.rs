//! A feature's plan: its tasks, and the order that their interfaces and files put them in.

mod code_graph;
mod graph;
mod overlap;
mod parse;

use std::fmt;

pub use code_graph::CodeGraph;
pub use graph::{Edge, TaskGraph};
pub use parse::normalized_entry;

pub struct Plan {
    /// In the plan's own order.
    pub tasks: Vec<Task>,
    sha256: String,
}

#[derive(Default)]
pub struct Task {
    pub id: Item,
    pub agent: String,
    /// What it may write: paths, folders and globs, from the repository's top.
    pub footprint: Vec<Item>,
    pub produces: Vec<Item>,
    pub consumes: Vec<Item>,
}

/// A value, and the line of the plan that it stands on.
#[derive(Clone, Default)]
pub struct Item {
    pub text: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

impl Problem {
    fn at(line: usize, message: impl fmt::Display) -> Self {
        Self { line, message: crate::support::text::one_line(&message.to_string(), 400) }
    }
}

/// The texts, sorted and without repeats.
fn sorted(items: &[Item]) -> Vec<&str> {
    let mut texts: Vec<&str> = items.iter().map(|item| item.text.as_str()).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}
