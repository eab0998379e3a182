//! A project's own version and its dependencies' versions, as its manifests and its changelog give them.

mod bump;
mod cargo;
pub mod changelog;
mod dependencies;
mod edits;
mod manifests;
mod npm;

use std::fmt;

pub use bump::{VersionFiles, next_version};
pub use dependencies::{Change, ChangeKind, Declared, changes};
pub use manifests::{declared, is_manifest};
pub use npm::npm_package_at;
use serde::{Deserialize, Serialize};

pub const MAX_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Patch,
    #[default]
    Minor,
    Major,
}

impl std::str::FromStr for Level {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(word.to_lowercase().into())
            .map_err(|_| "write major, minor or patch")
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
