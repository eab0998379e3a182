//! How a run ends.

use crate::base::diagnostics::Logged;
use crate::base::id::FeatureName;
use crate::base::text::{first_few, one_line};
use crate::guard::Guard;
use crate::sessions::desk::Pin;

/// The outcome of a run says how far it got without the person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunOutcome {
    /// Every task is on trunk.
    Landed,
    /// It waits for the answer to this question.
    Waiting(String),
    /// It waits for a request of one of its workers, which this question names.
    Parked(String),
    /// It has stopped for this reason, needs no answer, and can go on later.
    Suspended(String),
    /// It was stopped because these files changed outside the lanes.
    Escaped(Vec<String>),
}

impl RunOutcome {
    /// The outcome of a run that an error keeps from going on.
    pub fn held_by(error: &anyhow::Error) -> Self {
        Self::Waiting(one_line(&format!("Can you clear this? {error:#}"), 900))
    }

    /// Leaves the question of the run `name` on the desk, unless it is there as a request.
    pub fn put_on_desk(&self, guard: &Guard, name: &FeatureName) {
        if !matches!(self, Self::Parked(_))
            && let Some(question) = self.question()
        {
            Pin::put(guard, name, None, &question).logged();
        }
    }

    /// Why it has stopped, if that needs no answer.
    pub fn suspension(&self) -> Option<String> {
        if let Self::Suspended(reason) = self { Some(reason.clone()) } else { None }
    }

    /// The one question for the person, if there is one.
    pub fn question(&self) -> Option<String> {
        match self {
            Self::Landed | Self::Suspended(_) => None,
            Self::Waiting(question) | Self::Parked(question) => Some(question.clone()),
            Self::Escaped(files) => Some(format!(
                "worktree-escape: did you change {}? \
                 If not, a worker or a check did, outside its worktree.",
                first_few(files)
            )),
        }
    }
}
