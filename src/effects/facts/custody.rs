//! What undo can do for the files that a call would destroy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Custody says whether a file or folder could be brought back, and whose work it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Custody {
    /// The checkpoint before the call will hold it, and only this session has changed it.
    Own,
    /// The checkpoint will hold it, and it may be the work of the person or of a peer.
    Saved,
    /// No checkpoint will hold all of it, or that could not be found out.
    Unknown,
}

/// This is the custody of each path that a call would destroy. The guard fills it in.
#[derive(Default)]
pub struct Custodies(BTreeMap<PathBuf, Custody>);

impl Custodies {
    /// The custody of a path, which is unknown unless it was looked into.
    pub fn of(&self, path: &Path) -> Custody {
        self.0.get(path).copied().unwrap_or(Custody::Unknown)
    }
}

impl FromIterator<(PathBuf, Custody)> for Custodies {
    fn from_iter<I: IntoIterator<Item = (PathBuf, Custody)>>(paths: I) -> Self {
        Self(paths.into_iter().collect())
    }
}
