//! From a reviewed change to its commit.

use serde::{Deserialize, Serialize};

use crate::base::id::ObjectId;
use crate::features::facts::Bump;
use crate::features::versions::Change;

/// The milestone that a commit needs.
pub const INTEGRATED: &str = "integrated";

/// A release is a feature's new version, its accepted dependencies and its commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    /// The changes of dependencies that a person has accepted.
    pub(super) acknowledged: Vec<Change>,
    pub bump: Option<Bump>,
    /// Whether the [`INTEGRATED`] snapshot has been taken since the last review.
    pub has_final_snapshot: bool,
    /// The commit at which the reviewed change was first seen.
    pub landed: Option<ObjectId>,
    /// Whether the feature was taken up again after that.
    pub is_reopened: bool,
}

impl Release {
    /// The major changes among these that no person has accepted.
    pub fn unacknowledged<'c>(&self, changes: &'c [Change]) -> Vec<&'c Change> {
        changes
            .iter()
            .filter(|change| change.is_major() && !self.acknowledged.contains(change))
            .collect()
    }

    /// Forgets what rested on the last review.
    pub(super) fn start_over(&mut self) {
        self.has_final_snapshot = false;
        self.landed = None;
    }
}
