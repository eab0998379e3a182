//! A task's lane: its branch and its worktree. Nothing here deletes work.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::git_without_hooks;
use crate::base::record::Record;
use crate::features::counterpart;
use crate::world::Repo;
use crate::world::git::{EVERYTHING, Git, Look};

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
    /// The git folder in which it was made, by which a copy of the repository knows itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<PathBuf>,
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

    /// Makes its paths those of `repo`, which may be a copy of the repository that stored them.
    pub(super) fn settled_in(mut self, repo: &Repo) -> Self {
        let origin = self.repository.take().or_else(|| Some(Repo::at(&self.trunk)?.common_dir));
        self.worktree = counterpart(repo, &self.worktree, origin.as_deref());
        self.trunk = counterpart(repo, &self.trunk, origin.as_deref());
        self.repository = Some(repo.common_dir.clone());
        self
    }

    pub(super) fn checkout(&self) -> Result<Repo> {
        Repo::at(&self.worktree)
            .with_context(|| format!("the worktree {} is gone", self.worktree.display()))
    }

    pub(super) fn uncommitted(&self) -> Result<Vec<PathBuf>> {
        let Some(checkout) = Repo::at(&self.worktree) else { return Ok(Vec::new()) };
        let changes = checkout.changes(&self.worktree, Look::Untracked, EVERYTHING)?;
        Ok(changes
            .into_iter()
            .map(|change| change.path)
            .chain(self.files_in_empty_submodules()?)
            .collect())
    }

    pub(super) fn commit(&self, message: &str) -> Result<()> {
        let is_merging = self.checkout()?.git_dir.join("MERGE_HEAD").exists();
        if is_merging || self.git(&["diff", "--cached", "--quiet"]).output().is_err() {
            self.git(&["commit", "--quiet", "--message", message]).output()?;
        }
        Ok(())
    }

    /// Brings trunk in. Conflicts stay in the files for the next worker.
    pub(super) fn take_in_trunk(&self) {
        _ = self.git(&["merge", "--quiet", "--no-edit", &self.trunk_reference()]).output();
    }
}
