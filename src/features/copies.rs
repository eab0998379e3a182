//! Stored paths in a repository that was copied or moved. They must never lead to the original.

use std::path::{Path, PathBuf};

use super::Feature;
use crate::base::files::{folder_of, name_of};
use crate::world::{Repo, paths};

/// Whether two checkouts belong to one repository.
pub fn share_repository(one: &Repo, other: &Repo) -> bool {
    one.common_dir == other.common_dir
        || paths::real(&one.common_dir) == paths::real(&other.common_dir)
}

/// Where `repo` has the checkout that was stored as `stored` by the repository whose git folder was
/// `origin`.
///
/// One that was not copied along gets a path at which there is nothing.
pub fn counterpart(repo: &Repo, stored: &Path, origin: Option<&Path>) -> PathBuf {
    if stored == repo.root || origin == Some(&repo.common_dir) {
        return stored.to_owned();
    }
    let found = Repo::at(stored);
    if found.as_ref().is_some_and(|found| share_repository(found, repo)) {
        return stored.to_owned();
    }
    let Some(origin) = origin.or(found.as_ref().map(|found| &*found.common_dir)) else {
        return stored.to_owned();
    };
    if let Ok(inside) = stored.strip_prefix(top_of(origin)) {
        let here: PathBuf = top_of(&repo.common_dir).iter().chain(inside).collect();
        if Repo::at(&here).is_none_or(|found| share_repository(&found, repo)) {
            return here;
        }
    }
    repo.common_dir.join("harness/not-copied").join(name_of(stored))
}

/// The folder that a copy is made of. A submodule's git folder lies deep in its parent's.
fn top_of(git_folder: &Path) -> &Path {
    folder_of(git_folder.ancestors().find(|above| above.ends_with(".git")).unwrap_or(git_folder))
}

impl Feature {
    /// Makes its paths those of `repo`.
    pub(super) fn settle_in(&mut self, repo: &Repo) {
        if !self.opening.root.is_absolute() {
            return;
        }
        let origin = self.opening.repository.replace(repo.common_dir.clone());
        self.opening.root = counterpart(repo, &self.opening.root, origin.as_deref());
        if let Some(branch) = &mut self.branch {
            let origin = std::mem::replace(&mut branch.repository, repo.common_dir.clone());
            branch.worktree = counterpart(repo, &branch.worktree, Some(&origin));
            branch.checkout = counterpart(repo, &branch.checkout, Some(&origin));
        }
        for worktree in self.run.running.iter_mut().filter_map(|agent| agent.worktree.as_mut()) {
            *worktree = counterpart(repo, worktree, origin.as_deref());
        }
    }
}
