//! Committing what an agent has left in a lane. A secret file is never part of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Lane, Team};
use crate::base::files::{self, folder_of};
use crate::base::text::first_few;
use crate::effects::secrets::is_secret_file;
use crate::world::git::{EVERYTHING, Look};

/// Where what an agent left is kept, if it must not land.
fn attempt_reference(lane: &Lane, agent: &str) -> String {
    format!("refs/harness/attempts/{}/{agent}", lane.name)
}

fn pathspecs(magic: &str, paths: &[PathBuf]) -> Vec<OsString> {
    paths.iter().map(|path| [magic.as_ref(), path.as_os_str()].into_iter().collect()).collect()
}

fn ensure_none(paths: &[PathBuf], problem: &str) -> Result<()> {
    ensure!(paths.is_empty(), "{problem} {}", first_few(paths.iter().map(|path| path.display())));
    Ok(())
}

impl Team<'_> {
    /// Commits what a worker has left, since a sandboxed one cannot. Gives the files in which the
    /// lane differs from trunk.
    ///
    /// An attempt that failed its review must not reach trunk's history. So after one, the lane
    /// becomes one commit, and its earlier tip is kept under the name of the `successor`.
    pub(super) fn seal(
        &self,
        lane: &Lane,
        message: &str,
        successor: Option<&str>,
    ) -> Result<Vec<PathBuf>> {
        let checkout = lane.checkout()?;
        let branch = lane.branch();
        // The worker is gone, and may have been ended in the middle of a git command.
        _ = std::fs::remove_file(checkout.git_dir.join("index.lock"));
        if checkout.branch().as_ref() != Some(&branch) {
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
        let left = lane.uncommitted()?;
        if !left.is_empty() {
            let secrets = self.uncommitted_secrets(lane)?;
            ensure_none(
                &secrets,
                "a secret file cannot land, so remove, restore or have git ignore",
            )?;
        }
        ensure_none(
            &left,
            "a task cannot change what is inside a submodule, and this one changed",
        )?;
        ensure_none(&lane.hidden_edits()?, "assume-unchanged or skip-worktree hides the edits to")?;
        let changed = checkout.differences(&base, "HEAD")?;
        let marker = format!("-S>>>>>>> {}", lane.trunk_reference());
        let marked =
            lane.git(&["diff", "--name-only", "-z", "--no-renames", &marker, &base, "HEAD", "--"]);
        ensure_none(&marked.paths()?, "conflict markers are left in")?;
        Ok(changed)
    }

    /// Moves what a reviewer has left out of the lane. With `only_litter`, not if it is an edit.
    pub(super) fn set_aside(&self, lane: &Lane, agent: &str, only_litter: bool) -> Result<()> {
        let changes = lane.checkout()?.changes(&lane.worktree, Look::Untracked, EVERYTHING)?;
        if changes.is_empty() || (only_litter && changes.iter().any(|change| change.is_tracked())) {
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
        lane.git(&["reset", "--quiet", "--hard"]).output().map(drop)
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

    /// Gives those that it left out.
    fn add_all_but_secrets(&self, lane: &Lane) -> Result<Vec<PathBuf>> {
        let secrets = self.uncommitted_secrets(lane)?;
        lane.git(&["add", "--all", "--", "."])
            .args(pathspecs(":(exclude,literal)", &secrets))
            .output()?;
        Ok(secrets)
    }

    /// If the worker has committed a secret file itself, the lane becomes one commit without it.
    fn uncommit_secrets(&self, lane: &Lane, base: &str, message: &str) -> Result<()> {
        let log = lane.git(&[
            "log",
            "-z",
            "--format=",
            "--name-only",
            "--no-renames",
            "--diff-merges=combined",
        ]);
        let mut secrets = log.args(["HEAD", "--not", base, "--"]).paths()?;
        secrets.retain(|path| self.is_secret(lane, path));
        if secrets.is_empty() {
            return Ok(());
        }
        lane.git(&["reset", "--quiet", "--soft", base]).output()?;
        lane.git(&["reset", "--quiet", "--"]).args(pathspecs(":(literal)", &secrets)).output()?;
        lane.commit(message)
    }
}
