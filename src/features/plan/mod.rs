//! A feature's plan: its tasks, and the order that their interfaces and files put them in.

mod code_graph;
mod graph;
mod overlap;
mod parse;

use std::fmt;

pub use code_graph::CodeGraph;
pub use graph::{Edge, TaskGraph};
pub use parse::normalized_entry;

pub const MAX_BYTES: u64 = 16 << 20;

/// Lines of the form `NAME: value` that may stand anywhere in a plan.
pub const VERSION_IMPACT: &str = "VERSION-IMPACT";
pub const WORK_TYPE: &str = "WORK-TYPE";
pub const ROLES: &str = "ROLES";

pub struct Plan {
    /// In the plan's own order.
    pub tasks: Vec<Task>,
    settings: Vec<(&'static str, Item)>,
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
    /// Acceptance criteria.
    pub satisfies: Vec<Item>,
    pub est_tokens: Option<Item>,
    /// For a team.
    pub backend: Option<String>,
    pub is_split: bool,
    /// The block's own text, and what the plan says around it.
    pub block: String,
    pub about: String,
}

impl Plan {
    /// The first line that gives this setting.
    pub fn setting(&self, name: &str) -> Option<&Item> {
        self.settings.iter().find(|(given, _)| *given == name).map(|(_, value)| value)
    }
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
    pub fn at(line: usize, message: impl fmt::Display) -> Self {
        Self { line, message: crate::base::text::one_line(&message.to_string(), 400) }
    }
}

/// The texts, sorted and without repeats.
fn sorted(items: &[Item]) -> Vec<&str> {
    let mut texts: Vec<&str> = items.iter().map(|item| item.text.as_str()).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}
