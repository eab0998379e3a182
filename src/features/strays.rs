//! Holding an agent against git when it ends, for the writes that no hook could see.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::content::{Tree, digests, key_of, path_of};
use super::feature_files::FeatureFiles;
use super::{Agent, Feature, Features, Files, Stray, Task};
use crate::base::id::TaskId;
use crate::base::record::Record;
use crate::sessions::Sessions;

/// A starting point is how things stood when an agent began.
#[derive(Serialize, Deserialize)]
pub struct StartingPoint {
    head: Option<String>,
    uncommitted: Files,
    /// What an inspector was given to review.
    pub subject: Files,
    /// Each task's attempts, and the tasks that were running.
    attempts: Vec<(TaskId, u32)>,
    running: Vec<TaskId>,
}

impl Record for StartingPoint {}

impl StartingPoint {
    /// Notes how the checkout and the tasks stand now, so that later changes can be told.
    pub fn of(feature: &Feature, tree: &Tree, subject: Files) -> Result<Self> {
        Ok(Self {
            head: tree.repo.head().map(String::from),
            uncommitted: digests(
                &tree.repo.root,
                tree.uncommitted().filter(|path| !feature.folder().is_record(path)),
            )?,
            subject,
            attempts: feature
                .run
                .begun()
                .map(|(task, progress)| (task.clone(), progress.attempts))
                .collect(),
            running: feature.run.running.iter().filter_map(|other| other.task.clone()).collect(),
        })
    }

    /// The person's files that have changed in the footprint of an implementer while
    /// it ran, since they may hold its work now. `tree` is the agent's checkout.
    pub fn lapsed_claims(
        &self,
        feature: &Feature,
        agent: &Agent,
        tree: &Tree,
    ) -> Result<Vec<String>> {
        let Some(task) = feature.task_of(agent) else { return Ok(Vec::new()) };
        if feature.apart.claimed.is_empty() || !agent.role.implements() {
            return Ok(Vec::new());
        }
        let tree = if agent.worktree.is_some() { &Tree::at(&feature.opening.root)? } else { tree };
        let is_claimed = |path: &PathBuf| task.covers(path) && feature.is_apart(path);
        let mut files = digests(&tree.repo.root, tree.uncommitted().filter(is_claimed))?;
        files.retain(|key, digest| self.uncommitted.get(key) != Some(digest));
        Ok(files.into_keys().collect())
    }

    fn has_run_since(&self, feature: &Feature, task: &Task) -> bool {
        let attempts = self
            .attempts
            .iter()
            .find(|(id, _)| *id == task.id)
            .map_or(0, |(_, attempts)| *attempts);
        let is_starting =
            feature.run.waiting.iter().any(|dispatch| dispatch.task.as_ref() == Some(&task.id));
        is_starting
            || self.running.contains(&task.id)
            || feature.progress(&task.id).attempts > attempts
    }
}

impl Features<'_> {
    /// What changed while the agent ran, and is neither its own, nor a parallel task's, nor a write
    /// that the hook saw.
    pub(super) fn strays(
        &self,
        feature: &Feature,
        agent: &Agent,
        tree: &Tree,
        before: &StartingPoint,
    ) -> Result<Option<Stray>> {
        let is_alone = agent.worktree.is_some();
        let is_own = |task: &Task| agent.task.as_ref() == Some(&task.id);
        let beside: Vec<&Task> = feature
            .tasks()
            .iter()
            .filter(|task| !is_alone && !is_own(task) && before.has_run_since(feature, task))
            .collect();
        let writers: Vec<&Task> = feature
            .tasks()
            .iter()
            .filter(|task| is_own(task) && agent.role.implements())
            .chain(beside.iter().copied())
            .collect();
        let open = if is_alone { Vec::new() } else { self.open()? };
        let share = FeatureFiles { feature, open: &open };
        let is_foreign = |path: &PathBuf| {
            let is_apart = !is_alone && feature.is_apart(path);
            let is_in_flight = file_being_replaced_by(path)
                .is_some_and(|file| beside.iter().any(|task| task.covers(file)));
            let is_covered = writers.iter().any(|task| task.covers(path));
            share.includes(path) && !is_apart && !is_in_flight && !is_covered
        };
        // In a shared checkout commits are other people's, since the agent may make none.
        let committed = if is_alone {
            tree.committed(before.head.as_deref(), tree.repo.head().as_deref())?
        } else {
            Vec::new()
        };
        let touched = tree
            .uncommitted()
            .chain(committed)
            .chain(before.uncommitted.keys().map(|key| path_of(key)));
        let after = digests(&tree.repo.root, touched.filter(is_foreign))?;

        let sessions = if is_alone { None } else { Sessions::of(self.world) };
        let was_seen = |path: &Path| {
            let lease = sessions.as_ref().and_then(|sessions| sessions.lease(&key_of(path)));
            lease.is_some_and(|lease| {
                lease.editors().any(|editor| editor.may_have_edited_since(agent.time))
            })
        };
        let is_known =
            |key: &String| !is_alone && feature.run.strays.iter().any(|(_, file)| file == key);
        let changed = after
            .into_iter()
            .filter(|(key, digest)| before.uncommitted.get(key) != Some(digest))
            .map(|(key, _)| key);
        let files: Vec<String> =
            changed.filter(|key| !is_known(key) && !was_seen(&path_of(key))).take(100).collect();
        let has_company = sessions
            .zip(agent.session.as_ref())
            .is_some_and(|(sessions, own)| sessions.is_anyone_in(&tree.repo.root, Some(own)));
        if files.is_empty() {
            return Ok(None);
        }
        let is_surely_its_own = beside.is_empty() && !has_company;
        Ok(Some(Stray {
            task: if is_surely_its_own { agent.task.clone() } else { None },
            files,
            is_violation: agent.task.is_some() && !has_company,
        }))
    }
}

/// An edit tool writes `NAME.tmp.…` and renames it, and another agent may begin or end just then.
fn file_being_replaced_by(temporary: &Path) -> Option<&Path> {
    let (file, suffix) = temporary.to_str()?.rsplit_once(".tmp.")?;
    if suffix.contains('/') { None } else { Some(Path::new(file)) }
}
