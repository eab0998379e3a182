//! Removing lanes that have landed. Nothing here deletes work.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::git::some_of;
use super::hidden_work::{files_in_empty_submodules, hidden_edits, irreplaceable_in};
use super::lane::Lane;
use super::team::Team;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::text::one_line;
use crate::sessions::Sessions;
use crate::world::Repo;
use crate::world::git::{EVERYTHING, Look};

/// A reaped lane is one that was removed, or was kept for a reason.
#[derive(Serialize)]
pub struct Reaped {
    pub name: String,
    /// Why it is still there.
    pub kept: Option<String>,
}

impl Team<'_> {
    /// Removes a lane's worktree, branch and record, unless that could lose something.
    pub fn reap(&self, name: &str) -> Result<Reaped> {
        let lane = self.lane(name)?;
        let tip = self.tips()?.remove(name);
        let name = name.to_owned();
        if let Some(reason) = self.reason_to_keep(&lane, tip.as_deref())? {
            return Ok(Reaped { name, kept: Some(reason) });
        }
        // Without `--force`, git refuses if anything has appeared since.
        let remove = self.trunk.git(["worktree", "remove", "--"]).args([&lane.worktree]);
        if let Err(error) = remove.uninterrupted().output()
            && lane.worktree.exists()
        {
            return Ok(Reaped { name, kept: Some(one_line(&error.to_string(), 200)) });
        }
        if let Some(tip) = tip {
            let delete = self.trunk.git(["update-ref", "-d", &lane.reference(), &tip]);
            delete.uninterrupted().output()?;
        }
        fs_err::remove_file(self.lane_file(&name))?;
        Ok(Reaped { name, kept: None })
    }

    fn reason_to_keep(&self, lane: &Lane, tip: Option<&str>) -> Result<Option<String>> {
        let keep = |reason: &str| Ok(Some(reason.to_owned()));
        if tip.is_some_and(|tip| !self.has_landed(lane, tip)) {
            return keep(&format!("it has commits that {} lacks", lane.trunk_branch));
        }
        let others = self.trunk.checkouts().filter(|root| *root != lane.worktree);
        if others.filter_map(|root| Repo::at(&root)).any(|other| lane.is_checked_out_in(&other)) {
            return keep("its branch is checked out elsewhere");
        }
        let checkout = match Repo::at(&lane.worktree) {
            Some(checkout) => checkout,
            None if lane.worktree.exists() => return keep("its folder is no longer a worktree"),
            None => return Ok(None),
        };
        if !lane.is_checked_out_in(&checkout) {
            return keep("its worktree is on another branch");
        }
        let work = unsaved_work(&checkout)?;
        if !work.is_empty() {
            return keep(&format!("it has files that are not committed: {}", some_of(&work)));
        }
        let sessions = Sessions::of(&self.guard.world);
        if sessions.is_some_and(|sessions| sessions.is_anyone_in(&lane.worktree, None)) {
            return keep("a session is working in it");
        }
        Ok(None)
    }

    /// Clears the staging worktree and the folder away, once no lane needs them.
    pub fn tidy(&self) {
        let folder = self.worktrees_folder();
        if !self.lane_names().is_empty() || !folder.exists() {
            return;
        }
        let remove = self.trunk.git(["worktree", "remove", "--force", "--"]);
        remove.args([self.staging()]).output().logged();
        // The queue goes on to its next feature with the same team.
        self.is_staging_ready.set(false);
        if files::entries(&folder).count() == 1 {
            fs_err::remove_file(folder.join(".gitignore")).logged();
            fs_err::remove_dir(folder).logged();
        }
    }
}

/// The files that would be gone for good with this worktree.
pub(super) fn unsaved_work(checkout: &Repo) -> Result<Vec<PathBuf>> {
    let worktree = &checkout.root;
    let mut work = files_in_empty_submodules(worktree)?;
    work.extend(hidden_edits(worktree)?);
    for change in checkout.changes(worktree, Look::Ignored, EVERYTHING)? {
        if change.is_ignored() {
            work.extend(irreplaceable_in(worktree, &change.path)?);
        } else {
            work.push(change.path);
        }
    }
    Ok(work)
}
