//! What the lead does in a task's lane: it makes it, commits there, lands it, or has a sub-lead split it.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Lead, Run};
use crate::base::id::{FeatureName, TaskId};
use crate::base::text::{counted, first_few, one_line, sha256_hex};
use crate::features::plan::Plan;
use crate::features::{Agent, Class, Fact, Feature, Report, Task, name_for};
use crate::hosts::headless::Transcript;
use crate::teams::{Landing, Lane};
use crate::world::Repo;

const MAX_SUBTASKS: usize = 8;
pub const SUB_LEAD: &str = include_str!("../../../templates/sub-lead.md");

/// The list that a sub-lead makes of a task.
pub fn split_name(run: &str, task: &str) -> FeatureName {
    name_for(&format!("{task:.40}-lane-{:.6}", sha256_hex(format!("{run} {task}"))))
}

impl Lead<'_, '_> {
    /// The tasks of the person's own list keep their names. Others could clash, and get their run's in front.
    fn lane_name(&self, feature: &Feature, task: &str) -> String {
        let is_top_list = feature.is_task_list()
            && self.runs.first().is_some_and(|run| run.name == *feature.name);
        if is_top_list { task.to_owned() } else { format!("{}-{task}", feature.name) }
    }

    pub(super) fn lane_for(
        &mut self,
        feature: &Feature,
        task: &Task,
        is_for_author: bool,
    ) -> Result<Lane> {
        let trunk = Repo::at(&feature.opening.root)
            .context("the checkout that the tasks land in is gone")?;
        let mut lane =
            self.team.spawn(&trunk, &[self.lane_name(feature, &task.id)])?.remove(0).lane;
        let tip = trunk.resolve(&lane.reference()).context("the task's branch is gone")?;
        let has_landed = self.team.has_landed(&lane, &tip);
        if lane.run.as_deref() != Some(&feature.name) {
            ensure!(
                lane.run.is_none() || (has_landed && lane.uncommitted()?.is_empty()),
                "{} holds unfinished work of another list; give this task another name",
                lane.branch()
            );
            lane.run = Some(feature.name.to_string());
            self.team.save(&lane)?;
        }
        // A lane that has landed and was kept starts again from trunk. Git refuses if that would lose an edit.
        if is_for_author && lane.landing.is_some() && has_landed {
            lane.git(&["reset", "--quiet", "--keep", &lane.trunk_reference()]).output()?;
        }
        self.watch.accept(&lane.worktree)?;
        Ok(lane)
    }

    pub(super) fn seal(
        &self,
        feature: &Feature,
        agent: &Agent,
        lane: &Lane,
    ) -> Result<Vec<PathBuf>> {
        let task = agent.task.as_deref().unwrap_or_default();
        let progress = feature.progress(task);
        let message = if feature.is_task_list() {
            task.to_owned()
        } else {
            format!("{}: {task}", feature.name)
        };
        self.team.seal(lane, &message, (progress.reviews > 0).then_some(&agent.id))
    }

    pub(super) fn land(&mut self, feature: &Feature, task: &TaskId) -> Result<()> {
        if !self.look()? {
            return Ok(());
        }
        let (name, team) = (self.lane_name(feature, task), self.team);
        let lane = team.find_lane(&name)?;
        let is_as_reviewed = |lane: &&Lane| {
            team.tips().is_ok_and(|tips| {
                tips.get(&name).map(|tip| tip.as_str())
                    == feature.progress(task).unmerged.as_deref()
            }) && lane.uncommitted().is_ok_and(|paths| paths.is_empty())
        };
        let Some(lane) = lane.as_ref().filter(is_as_reviewed) else {
            let rejection = Fact::Rejected(
                task.to_owned(),
                Class::Transient,
                "its worktree is no longer as it was reviewed".to_owned(),
            );
            return team.features.record(&feature.name, vec![rejection]).map(drop);
        };
        if team.guard.config.pipeline.team_checks.is_some() {
            self.suspect(format!("the checks of {}", lane.branch()));
        }
        let fact = match team
            .integrate(&name)
            .with_context(|| format!("{} has passed, and cannot land yet", lane.branch()))?
        {
            Landing::Landed(files) => Fact::Merged(
                task.to_owned(),
                files.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            ),
            Landing::Refused(failures) => Fact::Rejected(
                task.to_owned(),
                Class::Mechanical,
                one_line(&format!("it could not land: {}", failures.join("; ")), 1500),
            ),
            Landing::Conflict(files) => {
                lane.take_in_trunk();
                Fact::Rejected(
                    task.to_owned(),
                    Class::Mechanical,
                    format!(
                        "trunk has been merged in, and you must resolve the conflict markers in {files}"
                    ),
                )
            }
        };
        let has_landed = matches!(fact, Fact::Merged(..));
        if let Some((_, commit)) = team.lane(&name)?.landing.filter(|_| has_landed) {
            self.watch.accept_commit(&lane.trunk, &commit);
            self.store_last_look();
        }
        team.features.record(&feature.name, vec![fact])?;
        if has_landed {
            team.reap(&name)?;
        }
        self.watch.accept(&lane.worktree)
    }

    /// For those that an interrupted lead had landed and not yet removed.
    pub(super) fn reap_all(&self, feature: &Feature) -> Result<()> {
        for task in feature.tasks() {
            let name = self.lane_name(feature, &task.id);
            if self
                .team
                .find_lane(&name)?
                .is_some_and(|lane| lane.run.as_deref() == Some(&feature.name))
            {
                self.team.reap(&name)?;
            }
        }
        self.team.tidy();
        Ok(())
    }

    /// Only when no worker is running.
    pub(super) fn rebuild(&mut self) -> Result<()> {
        let failures = self.team.rebuild()?;
        ensure!(
            failures.is_empty(),
            "the generated files could not be rebuilt: {}",
            one_line(&failures.join("; "), 900)
        );
        self.watch.accept(&self.team.trunk.root)
    }

    /// Says whether the lane already has a sub-lead's list, and takes that up.
    pub(super) fn resume_split(&mut self, feature: &Feature, agent: &Agent) -> Result<bool> {
        let name = split_name(&feature.name, agent.task.as_deref().unwrap_or_default());
        let is_open = self.team.features.find(&name)?.is_some_and(|list| list.is_open());
        if is_open {
            self.take_over(&name)?;
            self.runs.push(Run {
                name: name.to_string(),
                parent: Some((feature.name.to_string(), agent.clone())),
            });
        }
        Ok(is_open)
    }

    /// Starts on a sub-lead's plan. The lane's own agent counts as running until that is done.
    pub(super) fn split(
        &mut self,
        feature: &Feature,
        agent: &Agent,
        output: &Transcript,
    ) -> Result<String> {
        let (features, (plan, _)) = (&self.team.features, Plan::parse(&output.last_message));
        let open = || {
            let lane = agent.planned_task(feature).context("its task is gone")?;
            ensure!(plan.tasks.len() <= MAX_SUBTASKS, "it has more than {MAX_SUBTASKS} tasks");
            ensure!(
                plan.tasks.iter().all(|task| !task.is_split && !task.footprint.is_empty()),
                "each task needs a footprint, and none can be split again"
            );
            let beyond = first_few(
                plan.tasks
                    .iter()
                    .flat_map(|task| &task.footprint)
                    .map(|entry| &entry.text)
                    .filter(|entry| !lane.covers(entry.as_ref())),
            );
            ensure!(beyond.is_empty(), "{beyond} lies outside the lane's footprint");
            let checkout = Repo::at(agent.checkout(feature)).context("its worktree is gone")?;
            features.start_task_list(
                &split_name(&feature.name, &lane.id),
                &checkout,
                &output.last_message,
            )
        };
        match open() {
            Ok(list) => {
                features.record(&feature.name, vec![Fact::Spent(output.tokens)])?;
                self.runs.push(Run {
                    name: list.name.to_string(),
                    parent: Some((feature.name.to_string(), agent.clone())),
                });
                Ok(format!("split into {}", counted(plan.tasks.len(), "task")))
            }
            Err(error) => {
                let reason = format!("the sub-lead's plan was refused: {error:#}");
                features
                    .give_up(feature, agent, output.tokens, Class::Contract, &reason)
                    .map(|_| reason)
            }
        }
    }

    /// The lane then gets its own review like any other, or waits with its list for the person.
    pub(super) fn end_split(&mut self, index: usize, list: &Feature) -> Result<()> {
        let (features, run) = (&self.team.features, self.runs.remove(index));
        let Some((parent, agent)) = run.parent else { return Ok(()) };
        let parent = features.get(&parent)?;
        if !list.are_tasks_done() {
            self.stalled.push((parent.name.clone(), agent.task.clone()));
            return features
                .interrupt(&parent, &agent, 0, "its own tasks wait for the person")
                .map(drop);
        }
        let message = format!(
            "Its tasks have landed in the lane: {}.",
            first_few(list.tasks().iter().map(|task| &task.id))
        );
        features.finish(
            &parent,
            &agent,
            &Report { message: &message, tokens: list.run.tokens, may_return: false },
        )?;
        features.record(&list.name, vec![Fact::Closed]).map(drop)
    }
}
