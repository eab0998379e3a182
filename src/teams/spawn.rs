//! Making lanes. Nothing here deletes work.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::lane::Lane;
use super::team::Team;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::id::ObjectId;
use crate::hosts;
use crate::world::Repo;

/// A spawned lane is one that is ready for work.
#[derive(Serialize)]
pub struct Spawned {
    #[serde(flatten)]
    pub lane: Lane,
    pub branch: String,
    /// Whether its worktree was there already.
    pub reused: bool,
}

/// A wanted lane is one that was asked for, with what exists of it so far.
struct WantedLane {
    lane: Lane,
    is_recorded: bool,
    /// The commit of its branch.
    tip: Option<ObjectId>,
}

impl Team<'_> {
    /// Makes the lanes that are missing, all from one commit of `trunk`.
    ///
    /// If one does not match what is there, none is made.
    pub fn spawn(&self, trunk: &Repo, names: &[String]) -> Result<Vec<Spawned>> {
        let trunk_branch = trunk
            .branch()
            .context("this checkout is on no branch, so tasks would have nowhere to land")?;
        let head = trunk.head().context("this repository has no commit to start from")?;
        let recorded: Vec<Option<Lane>> =
            names.iter().map(|name| self.find_lane(name)).collect::<Result<_>>()?;
        let base = match recorded.iter().flatten().next() {
            Some(lane) => lane.base.clone(),
            None => head,
        };
        let mut tips = self.tips()?;
        let mut all: Vec<WantedLane> = Vec::new();
        for (name, recorded) in names.iter().zip(recorded) {
            let is_repeated = all.iter().any(|other| other.lane.name.eq_ignore_ascii_case(name));
            ensure!(!is_repeated, "`{name}` is named twice");
            let is_recorded = recorded.is_some();
            let lane = recorded.unwrap_or_else(|| Lane {
                name: name.clone(),
                worktree: self.worktrees_folder().join(format!("task-{name}")),
                base: base.clone(),
                trunk: trunk.root.clone(),
                trunk_branch: trunk_branch.clone(),
                landing: None,
                run: None,
                repository: Some(trunk.common_dir.clone()),
            });
            let wanted = WantedLane { lane, is_recorded, tip: tips.remove(name) };
            if let Some(mismatch) = self.mismatch(&wanted, trunk, &trunk_branch) {
                bail!("{mismatch}; nothing was changed");
            }
            all.push(wanted);
        }
        self.make_worktrees_folder()?;
        self.enable_rerere()?;
        all.into_iter().map(|wanted| self.create(wanted)).collect()
    }

    /// Why what exists under a lane's name cannot be used for it.
    fn mismatch(&self, wanted: &WantedLane, trunk: &Repo, trunk_branch: &str) -> Option<String> {
        let lane = &wanted.lane;
        let branch = lane.branch();
        if lane.trunk_branch != trunk_branch {
            let origin = &lane.trunk_branch;
            return Some(format!("{branch} was made from {origin}, and this is {trunk_branch}"));
        }
        let is_its_worktree = Repo::at(&lane.worktree).is_some_and(|found| {
            found.common_dir == trunk.common_dir && lane.is_checked_out_in(&found)
        });
        if lane.worktree.symlink_metadata().is_ok() && !is_its_worktree {
            let shown = self.guard.world.show(&lane.worktree);
            return Some(format!("{shown} is in the way: move it, or check out {branch} there"));
        }
        let tip = wanted.tip.as_ref()?;
        if *tip == lane.base || (wanted.is_recorded && trunk.is_ancestor(&lane.base, tip)) {
            return None;
        }
        Some(format!("{branch} exists and does not start from {:.10}", lane.base))
    }

    fn create(&self, WantedLane { lane, tip, .. }: WantedLane) -> Result<Spawned> {
        let reused = lane.worktree.exists();
        self.save(&lane)?;
        if !reused {
            let base = if tip.is_some() { None } else { Some(&lane.base) };
            self.add_worktree(&lane.worktree, &lane.branch(), base)?;
        }
        self.furnish(&lane.worktree)?;
        self.set_up_once(&lane.worktree)?;
        Ok(Spawned { branch: lane.branch(), lane, reused })
    }

    /// Gives a worktree what a guarded host needs there and git does not bring along.
    pub(super) fn furnish(&self, worktree: &Path) -> Result<()> {
        for host in hosts::ALL {
            let hooks = self.trunk.main_checkout().join(host.folder).join(host.project_hooks);
            if let Some(mark) = host.worktree_mark
                && hooks.exists()
            {
                files::touch(&worktree.join(mark))?;
            }
        }
        if let Some(checkout) = Repo::at(worktree) {
            self.installation.furnish(&self.guard.world.env, &checkout)?;
        }
        Ok(())
    }

    /// Checks a branch out in a new worktree. With a `base`, the branch is made there.
    pub(super) fn add_worktree(
        &self,
        worktree: &Path,
        branch: &str,
        base: Option<&ObjectId>,
    ) -> Result<()> {
        let add = self.trunk.git(["worktree", "add", "--quiet"]).args([worktree]);
        let add = match base {
            Some(base) => add.args(["--no-track", "-b", branch, base]),
            None => {
                // A worktree whose folder was deleted is still registered. This clears only that.
                self.trunk.git(["worktree", "remove", "--"]).args([worktree]).output().logged();
                add.args([branch])
            }
        };
        add.uninterrupted().output()?;
        Ok(())
    }
}
