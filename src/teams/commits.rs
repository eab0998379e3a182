//! Committing what an agent has left in a lane. A secret file is never part of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::git::{self, some_of};
use super::hidden_work::hidden_edits;
use super::lane::Lane;
use super::team::Team;
use crate::base::files::{self, folder_of};
use crate::effects::secrets::is_secret_file;
use crate::world::git::{EVERYTHING, Look};

/// Leftovers are what a reviewer has written in a lane. This says which are set aside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    /// Files such as test reports, and those only if no tracked file was edited.
    OnlyNewFiles,
    All,
}

/// Where what an agent left is kept, if it must not land.
fn attempt_reference(lane: &Lane, agent: &str) -> String {
    format!("refs/harness/attempts/{}/{agent}", lane.name)
}

fn pathspecs(magic: &str, paths: &[PathBuf]) -> Vec<OsString> {
    paths.iter().map(|path| [magic.as_ref(), path.as_os_str()].into_iter().collect()).collect()
}

fn ensure_none(paths: &[PathBuf], problem: &str) -> Result<()> {
    ensure!(paths.is_empty(), "{problem} {}", some_of(paths));
    Ok(())
}

fn ensure_no_conflict_markers(lane: &Lane, base: &str) -> Result<()> {
    let marker = format!("-S>>>>>>> {}", lane.trunk_reference());
    let search = ["diff", "--name-only", "-z", "--no-renames", &marker, base, "HEAD", "--"];
    ensure_none(&lane.git(&search).paths()?, "conflict markers are left in")
}

impl Team<'_> {
    /// Commits what a worker has left, since a sandboxed one cannot. Gives the files in which the
    /// lane differs from trunk.
    ///
    /// An attempt that failed its review must not reach trunk's history. So after one, the lane
    /// becomes one commit, and its earlier tip is kept under the name of the `successor`.
    pub(super) fn commit_work(
        &self,
        lane: &Lane,
        message: &str,
        successor: Option<&str>,
    ) -> Result<Vec<PathBuf>> {
        let checkout = lane.checkout()?;
        let branch = lane.branch();
        // The worker is gone, and may have been ended in the middle of a git command.
        git::unlock_index(&checkout);
        if !lane.is_checked_out_in(&checkout) {
            ensure!(checkout.is_ancestor(&branch, "HEAD"), "the worktree is no longer on {branch}");
            lane.git(&["checkout", "--quiet", "-B", &branch]).output()?;
        }
        self.add_all_but_secrets(lane)?;
        lane.commit(message)?;
        let base = lane.git(&["merge-base", "HEAD", &lane.trunk_reference()]).line()?;
        self.uncommit_secrets(lane, &base, message)?;
        if let Some(agent) = successor {
            lane.git(&["update-ref", &attempt_reference(lane, agent), "HEAD"]).output()?;
            lane.git(&["reset", "--quiet", "--soft", &base]).output()?;
            lane.commit(message)?;
        }
        self.ensure_all_is_committed(lane)?;
        ensure_no_conflict_markers(lane, &base)?;
        checkout.differences(&base, "HEAD")
    }

    fn ensure_all_is_committed(&self, lane: &Lane) -> Result<()> {
        let left = lane.uncommitted()?;
        if !left.is_empty() {
            let problem = "a secret file cannot land, so remove, restore or have git ignore";
            ensure_none(&self.uncommitted_secrets(lane)?, problem)?;
        }
        let problem = "a task cannot change what is inside a submodule, and this one changed";
        ensure_none(&left, problem)?;
        let problem = "assume-unchanged or skip-worktree hides the edits to";
        ensure_none(&hidden_edits(&lane.worktree)?, problem)
    }

    /// Moves what a reviewer has left out of the lane, and keeps it under the reviewer's name.
    pub(super) fn set_aside(&self, lane: &Lane, agent: &str, which: Leftovers) -> Result<()> {
        let changes = lane.checkout()?.changes(&lane.worktree, Look::Untracked, EVERYTHING)?;
        let has_edits = changes.iter().any(|change| change.is_tracked());
        if changes.is_empty() || (has_edits && which == Leftovers::OnlyNewFiles) {
            return Ok(());
        }
        lane.git(&["reset", "--quiet"]).output()?;
        for secret in self.add_all_but_secrets(lane)? {
            let kept = self.state.join("set-aside").join(agent).join(&secret);
            fs_err::create_dir_all(folder_of(&kept))?;
            files::if_present(fs_err::rename(lane.worktree.join(secret), kept))?;
        }
        let tree = lane.git(&["write-tree"]).line()?;
        let commit =
            lane.git(&["commit-tree", &tree, "-p", "HEAD", "-m", "Left by a reviewer"]).line()?;
        lane.git(&["update-ref", &attempt_reference(lane, agent), &commit]).output()?;
        lane.git(&["reset", "--quiet", "--hard"]).output()?;
        Ok(())
    }

    /// A file that the person's settings let land is no secret.
    fn is_secret(&self, lane: &Lane, path: &Path) -> bool {
        is_secret_file(&lane.worktree.join(path), &self.guard.world.home)
            && self.against_policy(path).is_some()
    }

    fn uncommitted_secrets(&self, lane: &Lane) -> Result<Vec<PathBuf>> {
        let mut paths = lane
            .git(&["ls-files", "-z", "--modified", "--others", "--exclude-standard"])
            .paths()?;
        paths.retain(|path| self.is_secret(lane, path));
        Ok(paths)
    }

    /// Stages every change but those to secret files, and gives these.
    fn add_all_but_secrets(&self, lane: &Lane) -> Result<Vec<PathBuf>> {
        let secrets = self.uncommitted_secrets(lane)?;
        lane.git(&["add", "--all", "--", "."])
            .args(pathspecs(":(exclude,literal)", &secrets))
            .output()?;
        Ok(secrets)
    }

    /// If the worker has committed a secret file itself, the lane becomes one commit without it.
    fn uncommit_secrets(&self, lane: &Lane, base: &str, message: &str) -> Result<()> {
        let mut secrets = lane
            .git(&["log", "-z", "--format=", "--name-only", "--no-renames"])
            .args(["--diff-merges=combined", "HEAD", "--not", base, "--"])
            .paths()?;
        secrets.retain(|path| self.is_secret(lane, path));
        if secrets.is_empty() {
            return Ok(());
        }
        lane.git(&["reset", "--quiet", "--soft", base]).output()?;
        lane.git(&["reset", "--quiet", "--"]).args(pathspecs(":(literal)", &secrets)).output()?;
        lane.commit(message)
    }
}
