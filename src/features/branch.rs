//! The branch on which a team builds a feature or a task list, away from the person's own.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::id::ObjectId;

/// A branch is where unattended work is done, and where it is meant to end up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    /// Its short name.
    pub name: String,
    pub worktree: PathBuf,
    /// The newest of the person's commits that it holds.
    pub base: ObjectId,
    /// Whether some of its tasks were committed before it was made. Its review then goes on
    /// counting from where the feature began.
    #[serde(default)]
    pub has_earlier_work: bool,
    /// The short name of the person's branch.
    pub target: String,
    /// The person's checkout.
    pub checkout: PathBuf,
    /// The git folder of both, by which a copy of the repository knows itself.
    pub repository: PathBuf,
}

/// A delivery is how a finished branch was handed to the person.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// The person's branch was moved on to this commit.
    Merged(ObjectId),
    /// It was left on its branch.
    Kept,
    /// It is the pull request at this address.
    Proposed(String),
}
