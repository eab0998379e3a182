//! How a run ends.

use crate::base::text::{first_few, one_line};

/// The outcome of a run says how far it got without the person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunOutcome {
    /// Every task is on trunk.
    Landed,
    /// It waits for the answer to this question.
    Waiting(String),
    /// It was stopped because these files changed outside the lanes.
    Escaped(Vec<String>),
}

impl RunOutcome {
    /// The outcome of a run that an error keeps from going on.
    pub fn held_by(error: &anyhow::Error) -> Self {
        Self::Waiting(one_line(&format!("Can you clear this? {error:#}"), 900))
    }

    /// The one question for the person, unless all has landed.
    pub fn question(&self) -> Option<String> {
        match self {
            Self::Landed => None,
            Self::Waiting(question) => Some(question.clone()),
            Self::Escaped(files) => Some(format!(
                "worktree-escape: did you change {}? \
                 If not, a worker or a check did, outside its worktree.",
                first_few(files)
            )),
        }
    }
}
