//! Which files an undo changes, and which it leaves because they hold newer work.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::goal::{Goal, Goals, goals_of};
use super::history::{History, holds_file};
use super::sources::Sources;
use super::sqlite::Database;
use crate::base::diagnostics::Logged;
use crate::guard::undo::change::{Content, Version};
use crate::guard::undo::folder_modes::is_more_open;
use crate::guard::undo::nesting::is_nested_with;
use crate::world::git::{EVERYTHING, Look};
use crate::world::{Repo, paths};

/// A plan is what an undo would do. Its paths are relative to the checkout.
#[derive(Default)]
pub struct Plan {
    /// The steps of each unit are carried out together or not at all.
    pub units: Vec<Vec<Step>>,
    /// What is left alone, with the position of the occurrence that could bring it back.
    pub left: Vec<(PathBuf, usize)>,
    pub failed: Vec<(PathBuf, anyhow::Error)>,
}

/// A step takes one file from its current state to the wanted one, both held by the store.
pub struct Step {
    pub path: PathBuf,
    pub current: Option<Version>,
    pub wanted: Option<Version>,
}

/// A planner compares goals with the files as they are.
pub struct Planner<'a> {
    pub history: &'a History,
    pub sources: &'a Sources<'a>,
}

impl Plan {
    /// All steps, whatever their units.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.units.iter().flatten()
    }

    /// Whether everything is already as it was.
    pub fn is_empty(&self) -> bool {
        self.units.is_empty() && self.left.is_empty() && self.failed.is_empty()
    }
}

impl Planner<'_> {
    /// Plans to take back the occurrences at `positions`, at or below `named` if that names any.
    pub fn plan(&self, positions: &[usize], named: &[PathBuf]) -> Plan {
        let is_named = |path: &Path| named.iter().any(|name| name == path);
        let mut goals = goals_of(self.history, positions, self.sources, is_named);
        if !named.is_empty() {
            goals.retain(|path, _| {
                let database = Database::around(path);
                let is_part = |name: &PathBuf| Database::around(name) == database;
                named.iter().any(|name| path.starts_with(name) || is_part(name))
            });
        } else if let Some(repo) = &self.sources.checkout.repo {
            drop_what_git_did(&mut goals, repo).logged();
        }
        self.sources
            .fetch(goals.values().flat_map(|goal| [&goal.wanted, &goal.expected]).flatten());

        let mut plan = Plan::default();
        for database in Database::among(&goals, self.sources) {
            if let Err(error) = self.add_database(&mut plan, &database, &mut goals, is_named) {
                plan.failed.push((database.path().to_owned(), error));
            }
        }
        goals.retain(|path, _| named.is_empty() || named.iter().any(|name| path.starts_with(name)));
        // Removals come first, because they may clear the way for the rest.
        let mut goals: Vec<(PathBuf, Goal)> = goals.into_iter().collect();
        goals.sort_by_key(|(_, goal)| holds_file(goal.wanted.as_ref()));
        let mut removed = HashSet::new();
        for (path, goal) in goals {
            if let Err(error) =
                self.add_file(&mut plan, &mut removed, &path, &goal, is_named(&path))
            {
                plan.failed.push((path, error));
            }
        }
        plan
    }

    fn add_database(
        &self,
        plan: &mut Plan,
        database: &Database,
        goals: &mut Goals,
        is_named: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let mut steps = Vec::new();
        let mut newer = None;
        let own = database.take_goals(goals, self.history, self.sources)?;
        for (path, goal) in &own {
            let Some(step) = self.step(path, goal)? else { continue };
            if goal.buried.is_some() || self.is_newer(&step, goal) {
                newer = Some(goal.buried.unwrap_or(goal.oldest));
            }
            steps.push(step);
        }
        if self.sources.blocker_of(database.path()).is_some() {
            newer = own.values().map(|goal| goal.oldest).min();
        } else if own.keys().any(|path| is_named(path)) {
            newer = None;
        }
        if steps.iter().all(|step| database.is_index(&step.path)) {
            return Ok(());
        }
        match newer {
            Some(position) => plan.left.push((database.path().to_owned(), position)),
            None => plan.units.push(steps),
        }
        Ok(())
    }

    fn add_file(
        &self,
        plan: &mut Plan,
        removed: &mut HashSet<PathBuf>,
        path: &Path,
        goal: &Goal,
        is_named: bool,
    ) -> Result<()> {
        if let Some(position) = goal.buried {
            plan.left.push((path.to_owned(), position));
            return Ok(());
        }
        let Some(step) = self.step(path, goal)? else { return Ok(()) };
        let mut obstacles = self.obstacles(&step)?;
        obstacles.retain(|obstacle| !removed.contains(obstacle));
        if !is_named && (self.is_newer(&step, goal) || !obstacles.is_empty()) {
            plan.left.push((path.to_owned(), goal.oldest));
            return Ok(());
        }
        for obstacle in obstacles {
            let current = self.sources.current(&obstacle)?;
            removed.insert(obstacle.clone());
            plan.units.push(vec![Step { path: obstacle, current, wanted: None }]);
        }
        if !holds_file(step.wanted.as_ref()) {
            removed.insert(path.to_owned());
        }
        plan.units.push(vec![step]);
        Ok(())
    }

    /// `None` if the file is already as it should be.
    fn step(&self, path: &Path, goal: &Goal) -> Result<Option<Step>> {
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_inside, "it lies outside the checkout");
        let current = self.sources.current(path)?;
        // A folder is closed again, and never opened.
        let was_opened = current.as_ref().zip(goal.wanted.as_ref()).is_some_and(|(now, wanted)| {
            now.content == Content::Folder && is_more_open(now.mode, wanted.mode)
        });
        if self.sources.is_same(current.as_ref(), goal.wanted.as_ref()) && !was_opened {
            return Ok(None);
        }
        let wanted = match &goal.wanted {
            Some(version) => Some(self.sources.stored(version)?),
            // A folder that has been filled since is not this goal's to remove.
            None if self.is_filled_folder(path) => return Ok(None),
            None => None,
        };
        Ok(Some(Step { path: path.to_owned(), current, wanted }))
    }

    /// Whether the step would replace something that the occurrences did not leave there.
    fn is_newer(&self, step: &Step, goal: &Goal) -> bool {
        let later = self.history.next_change(&step.path, goal.newest + 1);
        if !holds_file(step.current.as_ref()) {
            // Removing a file is a decision too.
            return holds_file(goal.expected.as_ref()) && later.is_some();
        }
        if self.sources.is_same(step.current.as_ref(), goal.expected.as_ref()) {
            return false;
        }
        // Without the repository, only the timeline can say that a committed file is unchanged.
        let was_committed = goal.expected.as_ref().is_some_and(is_committed);
        !(was_committed && self.sources.repo.is_none() && later.is_none())
    }

    /// The files that stand where the step needs a folder, or in a folder where it needs a file.
    fn obstacles(&self, step: &Step) -> Result<Vec<PathBuf>> {
        if let Some(blocker) = self.sources.blocker_of(&step.path) {
            return Ok(vec![blocker.to_owned()]);
        }
        let root = &self.sources.checkout.root;
        let mut obstacles = Vec::new();
        let mut folders = Vec::new();
        if holds_file(step.wanted.as_ref()) && paths::is_folder(&root.join(&step.path)) {
            folders.push(step.path.clone());
        }
        while let Some(folder) = folders.pop() {
            for entry in fs_err::read_dir(root.join(&folder))? {
                let path = folder.join(entry?.file_name());
                if self.is_filled_folder(&path) {
                    folders.push(path);
                } else {
                    obstacles.push(path);
                }
            }
        }
        Ok(obstacles)
    }

    fn is_filled_folder(&self, path: &Path) -> bool {
        let path = self.sources.checkout.root.join(path);
        paths::is_folder(&path) && path.read_dir().is_ok_and(|mut held| held.next().is_some())
    }
}

/// Drops the files that lost no work and are now as the latest commit has them. Those are the
/// doing of a commit, a pull or a switch of branches, which is for git to take back.
fn drop_what_git_did(goals: &mut Goals, repo: &Repo) -> Result<()> {
    let lost_nothing = |goal: &Goal| goal.wanted.as_ref().is_none_or(is_committed);
    if !goals.values().any(lost_nothing) {
        return Ok(());
    }
    let changes = repo.changes(&repo.root, Look::Tracked, EVERYTHING)?;
    let changed: BTreeSet<PathBuf> = changes.into_iter().map(|change| change.path).collect();
    let tracked: BTreeSet<PathBuf> = repo.git(["ls-files", "-z"]).paths()?.into_iter().collect();
    let lost = goals.iter().filter(|(_, goal)| !lost_nothing(goal));
    let lost: BTreeSet<PathBuf> = lost.map(|(path, _)| path.clone()).collect();
    goals.retain(|path, goal| {
        let is_as_committed = match &goal.expected {
            Some(version) if is_committed(version) => true,
            Some(_) => tracked.contains(path) && !changed.contains(path),
            None => !changed.contains(path),
        };
        !(lost_nothing(goal) && is_as_committed) || is_nested_with(path, &lost)
    });
    Ok(())
}

fn is_committed(version: &Version) -> bool {
    matches!(version.content, Content::Committed(_))
}
