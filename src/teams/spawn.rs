//! Making and removing lanes. Nothing here deletes work.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::{Lane, Team, WORKTREES};
use crate::base::files::{self, name_of};
use crate::base::record::Record;
use crate::base::text::{first_few, one_line};
use crate::hosts;
use crate::sessions::Sessions;
use crate::world::Repo;
use crate::world::git::{EVERYTHING, Look};

#[derive(Serialize)]
pub struct Spawned {
    #[serde(flatten)]
    pub lane: Lane,
    pub branch: String,
    pub reused: bool,
}

#[derive(Serialize)]
pub struct Reaped {
    pub name: String,
    /// Why it is still there.
    pub kept: Option<String>,
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    let suits_git = !name.contains("..")
        && !name.ends_with('.')
        && !name.ends_with(".lock")
        && name.len() <= 200;
    ensure!(
        is_plain && suits_git,
        "`{}` cannot name a task; use letters, digits, `.`, `_` and `-`",
        one_line(name, 80)
    );
    Ok(())
}

impl Team<'_> {
    fn lane_file(&self, name: &str) -> PathBuf {
        self.state.join("lanes").join(name).with_added_extension("json")
    }

    pub(super) fn save(&self, lane: &Lane) -> Result<()> {
        lane.save(&self.lane_file(&lane.name))
    }

    pub(super) fn find_lane(&self, name: &str) -> Result<Option<Lane>> {
        check_name(name)?;
        Ok(Lane::load(&self.lane_file(name))?.map(|lane| lane.settled_in(self.trunk)))
    }

    pub fn lane(&self, name: &str) -> Result<Lane> {
        self.find_lane(name)?
            .with_context(|| format!("there is no task `{name}`; `harness team spawn` makes one"))
    }

    pub fn lane_names(&self) -> Vec<String> {
        let mut names: Vec<String> = files::entries(&self.state.join("lanes"))
            .filter_map(|file| name_of(&file).strip_suffix(".json").map(str::to_owned))
            .collect();
        names.sort_unstable();
        names
    }

    /// The commit of every task's branch, by the task's name.
    pub(super) fn tips(&self) -> Result<BTreeMap<String, String>> {
        let listing = self
            .trunk
            .git(["for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/heads/task/"])
            .line()?;
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, tip)| (name.to_owned(), tip.to_owned()))
            .collect())
    }

    pub(super) fn worktrees_folder(&self) -> Result<PathBuf> {
        let folder = self.trunk.root.join(WORKTREES);
        ensure!(!folder.is_symlink(), "{} is a link", folder.display());
        if !folder.join(".gitignore").exists() {
            files::replace(&folder.join(".gitignore"), b"*\n", None)?;
        }
        Ok(folder)
    }

    /// Makes the lanes that are missing, all from one commit of `trunk`. If one does not match, none is made.
    pub fn spawn(&self, trunk: &Repo, names: &[String]) -> Result<Vec<Spawned>> {
        let trunk_branch = trunk
            .branch()
            .context("this checkout is on no branch, so tasks would have nowhere to land")?;
        let head = trunk
            .head()
            .map(String::from)
            .context("this repository has no commit to start from")?;
        let known: Vec<Option<Lane>> =
            names.iter().map(|name| self.find_lane(name)).collect::<Result<_>>()?;
        let base = known.iter().flatten().next().map_or(head, |lane| lane.base.clone());
        let (tips, folder) = (self.tips()?, self.trunk.root.join(WORKTREES));
        let mut lanes: Vec<Lane> = Vec::new();
        for (name, known) in names.iter().zip(known) {
            ensure!(
                !lanes.iter().any(|lane| lane.name.eq_ignore_ascii_case(name)),
                "`{name}` is named twice"
            );
            let is_recorded = known.is_some();
            let new = || Lane {
                name: name.clone(),
                worktree: folder.join(format!("task-{name}")),
                base: base.clone(),
                trunk: trunk.root.clone(),
                trunk_branch: trunk_branch.clone(),
                landing: None,
                run: None,
                repository: Some(trunk.common_dir.clone()),
            };
            let lane = known.unwrap_or_else(new);
            let (branch, shown) = (lane.branch(), self.guard.world.show(&lane.worktree));
            let is_its_worktree = |found: Repo| {
                found.common_dir == trunk.common_dir && found.branch() == Some(lane.branch())
            };
            let mismatch = match tips.get(name) {
                _ if lane.trunk_branch != trunk_branch => {
                    format!(
                        "{branch} was made from {}, and this is {trunk_branch}",
                        lane.trunk_branch
                    )
                }
                _ if lane.worktree.symlink_metadata().is_ok()
                    && !Repo::at(&lane.worktree).is_some_and(is_its_worktree) =>
                {
                    format!("{shown} is in the way: move it, or check out {branch} there")
                }
                Some(tip)
                    if *tip != lane.base
                        && !(is_recorded && trunk.is_ancestor(&lane.base, tip)) =>
                {
                    format!("{branch} exists and does not start from {:.10}", lane.base)
                }
                _ => {
                    lanes.push(lane);
                    continue;
                }
            };
            bail!("{mismatch}; nothing was changed");
        }
        self.worktrees_folder()?;
        self.enable_rerere()?;
        lanes.into_iter().map(|lane| self.create(tips.contains_key(&lane.name), lane)).collect()
    }

    /// Git then remembers how a conflict was resolved, and a later rebase does the same.
    pub(super) fn enable_rerere(&self) -> Result<()> {
        if !self.has_rerere.replace(true) {
            self.trunk.git(["config", "rerere.enabled", "true"]).uninterrupted().output()?;
        }
        Ok(())
    }

    fn create(&self, has_branch: bool, lane: Lane) -> Result<Spawned> {
        let (branch, reused) = (lane.branch(), lane.worktree.exists());
        self.save(&lane)?;
        if !reused {
            // A worktree whose folder was deleted is still registered, and this clears only that one.
            if has_branch {
                let _ =
                    self.trunk.git(["worktree", "remove", "--"]).args([&lane.worktree]).output();
            }
            let add = self.trunk.git(["worktree", "add", "--quiet"]).args([&lane.worktree]);
            if has_branch {
                add.args([&branch])
            } else {
                add.args(["--no-track", "-b", &branch, &lane.base])
            }
            .uninterrupted()
            .output()?;
        }
        for host in hosts::ALL {
            let hooks = self.trunk.main_checkout().join(host.folder).join(host.project_hooks);
            if let Some(mark) = host.worktree_mark
                && hooks.exists()
            {
                files::touch(&lane.worktree.join(mark))?;
            }
        }
        Ok(Spawned { lane, branch, reused })
    }

    /// Whether trunk has all that the lane has committed.
    pub(super) fn has_landed(&self, lane: &Lane, tip: &str) -> bool {
        let made = lane
            .landing
            .as_ref()
            .filter(|(landed, _)| landed == tip)
            .map(|(_, commit)| commit.as_str());
        made.into_iter()
            .chain([tip])
            .any(|commit| self.trunk.is_ancestor(commit, &lane.trunk_reference()))
    }

    pub fn reap(&self, name: &str) -> Result<Reaped> {
        let lane = self.lane(name)?;
        let tip = self.tips()?.remove(name);
        let mut kept = self.reason_to_keep(&lane, tip.as_deref())?;
        if kept.is_none() {
            // Without `--force`, git refuses if anything has appeared since.
            let removed = self
                .trunk
                .git(["worktree", "remove", "--"])
                .args([&lane.worktree])
                .uninterrupted()
                .output();
            kept = removed
                .err()
                .filter(|_| lane.worktree.exists())
                .map(|error| one_line(&error.to_string(), 200));
        }
        if kept.is_none() {
            if let Some(tip) = tip {
                self.trunk
                    .git(["update-ref", "-d", &lane.reference(), &tip])
                    .uninterrupted()
                    .output()?;
            }
            fs_err::remove_file(self.lane_file(name))?;
        }
        Ok(Reaped { name: name.to_owned(), kept })
    }

    fn reason_to_keep(&self, lane: &Lane, tip: Option<&str>) -> Result<Option<String>> {
        if tip.is_some_and(|tip| !self.has_landed(lane, tip)) {
            return Ok(Some(format!("it has commits that {} lacks", lane.trunk_branch)));
        }
        let is_elsewhere = |root: PathBuf| {
            root != lane.worktree
                && Repo::at(&root).is_some_and(|other| other.branch() == Some(lane.branch()))
        };
        if self.trunk.checkouts().any(is_elsewhere) {
            return Ok(Some("its branch is checked out elsewhere".to_owned()));
        }
        let Some(checkout) = Repo::at(&lane.worktree) else {
            return Ok(lane
                .worktree
                .exists()
                .then(|| "its folder is no longer a worktree".to_owned()));
        };
        let mut work = [lane.files_in_empty_submodules()?, lane.hidden_edits()?].concat();
        for change in checkout.changes(&lane.worktree, Look::Ignored, EVERYTHING)? {
            if change.is_ignored() {
                work.extend(lane.irreplaceable_in(&change.path)?);
            } else {
                work.push(change.path);
            }
        }
        let work = first_few(work.iter().map(|path| path.display()));
        Ok(match () {
            () if checkout.branch() != Some(lane.branch()) => {
                Some("its worktree is on another branch".to_owned())
            }
            () if !work.is_empty() => Some(format!("it has files that are not committed: {work}")),
            () => Sessions::of(&self.guard.world)
                .is_some_and(|sessions| sessions.is_anyone_in(&lane.worktree, None))
                .then(|| "a session is working in it".to_owned()),
        })
    }

    /// Clears the staging worktree and the folder away, once no lane needs them.
    pub fn tidy(&self) {
        let folder = self.trunk.root.join(WORKTREES);
        if self.lane_names().is_empty() && folder.exists() {
            let _ = self
                .trunk
                .git(["worktree", "remove", "--force", "--"])
                .args([self.staging()])
                .output();
            if files::entries(&folder).count() == 1 {
                let _ = std::fs::remove_file(folder.join(".gitignore"))
                    .and_then(|()| std::fs::remove_dir(folder));
            }
        }
    }
}
