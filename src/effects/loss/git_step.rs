//! The step under examination, and the questions to git that every kind of loss needs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::rebuildable::split_rebuildable;
use crate::base::id::ObjectId;
use crate::effects::{GitSite, Step};
use crate::world::git::{Git, Look};
use crate::world::{Repo, paths};

/// The options that make `git diff` and `git log` list paths from the top of the checkout.
pub const PATHS_ONLY: [&str; 4] = ["-z", "--name-only", "--no-renames", "--no-relative"];

/// A git step is one run of git in a repository that exists, among the other steps of its command.
pub struct GitStep<'a> {
    pub site: &'a GitSite,
    pub repo: &'a Repo,
    pub dir: &'a Path,
    /// The steps of the command that come before this one.
    pub preceding: &'a [Step],
    /// Every step of the command.
    pub all: &'a [Step],
}

impl GitStep<'_> {
    /// The commit that a revision names, if it names one.
    pub fn commit(&self, revision: &str) -> Result<Option<ObjectId>> {
        self.repo.lookup(&format!("{}^{{commit}}", spelled_out(revision)))
    }

    /// The files here that `HEAD` lacks and `revision` has.
    pub fn overwritten_by(&self, revision: &str, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
        let Some(object) = self.repo.lookup(revision)? else { return Ok(Vec::new()) };
        Ok(present_files(self.added_by(&object, pathspecs)?))
    }

    /// The paths that `HEAD` lacks and a commit or a tree has.
    pub fn added_by(&self, object: &ObjectId, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
        self.added_between(self.commit("HEAD")?, object, pathspecs)
    }

    /// The paths that `base` lacks and `object` has. With no base, every file is new.
    pub fn added_between(
        &self,
        base: Option<ObjectId>,
        object: &ObjectId,
        pathspecs: &[String],
    ) -> Result<Vec<PathBuf>> {
        let base = match base {
            Some(base) => base,
            None => self.empty_tree()?,
        };
        let diff = Git::new(self.dir, ["diff", "--diff-filter=A"]).args(PATHS_ONLY);
        self.absolute_paths(diff.args([&base, object]).args(["--"]).args(pathspecs))
    }

    fn empty_tree(&self) -> Result<ObjectId> {
        self.repo.git(["hash-object", "-t", "tree", "--stdin"]).object_id()
    }

    /// Runs a command that lists paths from the top of the checkout.
    pub fn absolute_paths(&self, listing: Git) -> Result<Vec<PathBuf>> {
        Ok(listing.paths()?.iter().map(|path| self.repo.root.join(path)).collect())
    }
}

/// Only some of git's commands take `-` for the branch that was checked out last.
pub fn spelled_out(revision: &str) -> &str {
    if revision == "-" { "@{-1}" } else { revision }
}

/// Those of `paths` that are files or links now.
pub fn present_files(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.retain(|path| path.is_symlink() || path.is_file());
    paths
}

/// The paths in order, each once.
pub fn distinct(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_unstable();
    paths.dedup();
    paths
}

/// What `git status` reports and nothing could make again.
pub fn unsaved(
    repo: &Repo,
    dir: &Path,
    look: Look,
    pathspecs: &[impl AsRef<OsStr>],
) -> Result<Vec<PathBuf>> {
    let changes = repo.changes(dir, look, pathspecs)?;
    let present = changes.iter().filter(|change| paths::exists(&repo.root.join(&change.path)));
    let untracked = present.clone().filter(|change| !change.is_tracked());
    let untracked = untracked.map(|change| repo.root.join(&change.path)).collect();
    // No tool makes an edit of a tracked file again, whatever folder it is in.
    let edited = present.filter(|change| change.is_tracked());
    let mut unsaved: Vec<PathBuf> = edited.map(|change| repo.root.join(&change.path)).collect();
    unsaved.extend(split_rebuildable(repo, untracked)?.kept);
    Ok(unsaved)
}
