//! What a plan says, and what can be wrong with it.

use std::fmt::Display;

use crate::base::id::TaskId;
use crate::base::text::one_line;

/// The size of the largest plan that is read.
pub const MAX_BYTES: u64 = 16 << 20;

/// The setting that says how far the feature raises the project's version.
pub const VERSION_IMPACT: &str = "VERSION-IMPACT";
/// The setting that says whether the feature is code, a deploy, docs or a prototype.
pub const WORK_TYPE: &str = "WORK-TYPE";
/// The setting that names the roles which the feature needs besides the core ones.
pub const ROLES: &str = "ROLES";

/// A plan is a Markdown document with one fenced `task` block for each task.
pub struct Plan {
    /// In the plan's own order.
    pub tasks: Vec<Task>,
    /// The lines of the form `NAME: value`, which may stand anywhere in the plan.
    pub(super) settings: Vec<(&'static str, Item)>,
    pub(super) sha256: String,
}

impl Plan {
    /// Each interface that one task takes from another, where the plan first does so.
    pub fn shared_interfaces(&self) -> Vec<&Item> {
        let mut shared: Vec<&Item> = Vec::new();
        for consumer in &self.tasks {
            let others = self.tasks.iter().filter(|task| task.id != consumer.id);
            for interface in &consumer.consumes {
                let is_it = |item: &Item| item.text == interface.text;
                if others.clone().any(|task| task.produces.iter().any(is_it))
                    && !shared.iter().copied().any(is_it)
                {
                    shared.push(interface);
                }
            }
        }
        shared
    }

    /// The first line that gives this setting.
    pub fn setting(&self, name: &str) -> Option<&Item> {
        self.settings.iter().find(|(given, _)| *given == name).map(|(_, value)| value)
    }
}

/// A task is one piece of work, as its block in the plan describes it.
#[derive(Default)]
pub struct Task {
    pub id: TaskId,
    /// The line of its id, or of its fence if it has no id.
    pub line: usize,
    pub agent: String,
    /// What it may write: paths, folders and globs, from the repository's top.
    pub footprint: Vec<Item>,
    /// The interfaces that it builds.
    pub produces: Vec<Item>,
    /// The interfaces that it needs from other tasks.
    pub consumes: Vec<Item>,
    /// The acceptance criteria that it meets.
    pub satisfies: Vec<Item>,
    pub est_tokens: Option<Item>,
    /// The program that a team runs it with.
    pub backend: Option<String>,
    /// Whether a team splits it into smaller tasks first.
    pub is_split: bool,
    /// The block's own text.
    pub block: String,
    /// What the plan says around the block.
    pub about: String,
}

/// An item is a value, with the line of the plan that it stands on.
#[derive(Clone, Default)]
pub struct Item {
    pub text: String,
    pub line: usize,
}

/// A problem is something that is wrong at one line of a document.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

impl Problem {
    /// The message may quote the document, so it is cleaned for showing.
    pub fn at(line: usize, message: impl Display) -> Self {
        Self { line, message: one_line(&message.to_string(), 400) }
    }
}
