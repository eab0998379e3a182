//! Listing the files of a checkout that hold uncommitted work.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::effects::loss::is_rebuildable;
use crate::world::git::{Change, Look};
use crate::world::{Repo, paths};

/// How many files of untracked folders are looked at.
const MAX_LISTED: usize = 5_000;

/// What git reports as changed. Coordination fails open, so a failure of git gives nothing.
pub(super) fn changes(
    repo: &Repo,
    dir: &Path,
    look: Look,
    pathspecs: &[impl AsRef<OsStr>],
) -> Vec<Change> {
    repo.changes(dir, look, pathspecs).logged().unwrap_or_default()
}

/// The absolute path of each file that `changes` stand for.
pub(super) fn files_of(repo: &Repo, changes: Vec<Change>) -> Vec<PathBuf> {
    with_contents(changes.into_iter().map(|change| repo.root.join(change.path)).collect())
}

/// The same paths with each folder replaced by its files. Git names only an untracked folder.
pub(super) fn with_contents(mut pending: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut room = MAX_LISTED;
    while let Some(path) = pending.pop() {
        if !paths::is_folder(&path) {
            found.push(path);
        } else if !path.ends_with(".git") && !is_rebuildable(None, &path) {
            let entries: Vec<PathBuf> = files::entries(&path).take(room).collect();
            room -= entries.len();
            pending.extend(entries);
        }
    }
    found.sort_unstable();
    found
}
