//! A task's lane: its branch and its worktree. Nothing here deletes work.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::git_without_hooks;
use crate::store::Record;
use crate::support::files;
use crate::support::text::first_few;
use crate::world::Repo;
use crate::world::git::{EVERYTHING, Git, Look, literal};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lane {
    pub name: String,
    pub worktree: PathBuf,
    pub base: String,
    /// The checkout that it lands in, and that checkout's branch.
    pub trunk: PathBuf,
    pub trunk_branch: String,
    /// Its tip when it last went to land, and the commit that was made of it.
    pub landing: Option<(String, String)>,
    /// The feature or list whose workers have used it.
    pub run: Option<String>,
}

impl Record for Lane {}

impl Lane {
    pub fn branch(&self) -> String {
        format!("task/{}", self.name)
    }

    pub(super) fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch())
    }

    pub(super) fn trunk_reference(&self) -> String {
        format!("refs/heads/{}", self.trunk_branch)
    }

    pub(super) fn git(&self, args: &[&str]) -> Git {
        git_without_hooks(&self.worktree, args)
    }

    fn checkout(&self) -> Result<Repo> {
        Repo::at(&self.worktree).with_context(|| format!("the worktree {} is gone", self.worktree.display()))
    }

    pub(super) fn uncommitted(&self) -> Result<Vec<PathBuf>> {
        let Some(checkout) = Repo::at(&self.worktree) else { return Ok(Vec::new()) };
        let changes = checkout.changes(&self.worktree, Look::Untracked, EVERYTHING)?;
        Ok(changes.into_iter().map(|change| change.path).chain(self.unseen()).collect())
    }

    /// Files in the folder of a submodule that is not checked out. Git shows none of them, and removes them all the same.
    pub(super) fn unseen(&self) -> Vec<PathBuf> {
        if !self.worktree.join(".gitmodules").exists() {
            return Vec::new();
        }
        let settings = self.git(&["config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"]).records();
        let folder = |record: &Vec<u8>| Some(self.worktree.join(str::from_utf8(record).ok()?.split_once('\n')?.1));
        let folders = settings.iter().flatten().filter_map(folder).filter(|folder| Repo::at(folder).is_none());
        folders
            .flat_map(|folder| files::entries(&folder))
            .filter_map(|path| Some(path.strip_prefix(&self.worktree).ok()?.to_owned()))
            .collect()
    }

    fn commit(&self, message: &str) -> Result<()> {
        let is_merging = self.checkout()?.git_dir.join("MERGE_HEAD").exists();
        if is_merging || self.git(&["diff", "--cached", "--quiet"]).output().is_err() {
            self.git(&["commit", "--quiet", "--message", message]).output()?;
        }
        Ok(())
    }

    /// Commits what a worker has left, since a sandboxed one cannot. Gives the files in which the lane differs from trunk.
    ///
    /// An attempt that failed its review must not reach trunk's history, so with `failed` the lane becomes one commit and
    /// its earlier tip is kept under that reference.
    pub(super) fn seal(&self, message: &str, failed: Option<&str>) -> Result<Vec<PathBuf>> {
        let (checkout, branch) = (self.checkout()?, self.branch());
        // The worker is gone, and may have been ended in the middle of a git command.
        _ = std::fs::remove_file(checkout.git_dir.join("index.lock"));
        if checkout.branch().as_ref() != Some(&branch) {
            ensure!(checkout.is_ancestor(&branch, "HEAD"), "the worktree is no longer on {branch}");
            self.git(&["checkout", "--quiet", "-B", &branch]).output()?;
        }
        self.git(&["add", "--all"]).output()?;
        self.commit(message)?;
        let base = self.git(&["merge-base", "HEAD", &self.trunk_reference()]).line()?;
        if let Some(reference) = failed {
            self.git(&["update-ref", reference, "HEAD"]).output()?;
            self.git(&["reset", "--quiet", "--soft", &base]).output()?;
            self.commit(message)?;
        }
        let left = first_few(self.uncommitted()?.iter().map(|path| path.display()));
        ensure!(left.is_empty(), "a task cannot change what is inside a submodule, and this one changed {left}");
        let changed = checkout.differences(&base, "HEAD")?;
        let marked = self.git(&["grep", "-lzF", &format!(">>>>>>> {}", self.trunk_reference()), "--"]);
        let marked = marked.args(literal(changed.iter().map(AsRef::as_ref))).paths().unwrap_or_default();
        let marked = first_few(marked.iter().filter(|path| changed.contains(path)).map(|path| path.display()));
        ensure!(marked.is_empty(), "conflict markers are left in {marked}");
        Ok(changed)
    }

    /// Moves what a reviewer has left under `reference`, so that it does not land. With `only_litter`, not if it is an edit.
    pub(super) fn set_aside(&self, reference: &str, only_litter: bool) -> Result<()> {
        let changes = self.checkout()?.changes(&self.worktree, Look::Untracked, EVERYTHING)?;
        if changes.is_empty() || (only_litter && changes.iter().any(|change| change.is_tracked())) {
            return Ok(());
        }
        self.git(&["add", "--all"]).output()?;
        let tree = self.git(&["write-tree"]).line()?;
        let commit = self.git(&["commit-tree", &tree, "-p", "HEAD", "-m", "Left by a reviewer"]).line()?;
        self.git(&["update-ref", reference, &commit]).output()?;
        self.git(&["reset", "--quiet", "--hard"]).output().map(drop)
    }

    /// Brings trunk in. Conflicts stay in the files for the next worker.
    pub(super) fn take_in_trunk(&self) {
        _ = self.git(&["merge", "--quiet", "--no-edit", &self.trunk_reference()]).output();
    }
}
