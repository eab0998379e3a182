//! The changed files of a feature's checkout that are somebody else's.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The files that are set apart are neither reviewed nor committed with the feature.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Apart {
    /// Those that the person has called their own.
    pub claimed: BTreeSet<String>,
    /// Those that only others were seen to change.
    pub observed: BTreeSet<String>,
}

impl Apart {
    /// The feature has changed these files too, so it answers for them.
    pub(super) fn take_back(&mut self, files: &[String]) {
        for file in files {
            self.claimed.remove(file);
            self.observed.remove(file);
        }
    }
}
