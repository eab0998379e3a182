//! Which jobs the order of the tasks, and the agents that are running, allow now.

use std::collections::BTreeMap;

use super::contract::{Role, State};
use super::facts::order_of;
use super::{Agent, Feature, INTEGRATION, Status, Task};
use crate::base::id::TaskId;
use crate::base::text::first_few;

/// A job is a role, and the task that it is for. One that drafts a document has no task.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Job {
    pub role: Role,
    pub task: Option<TaskId>,
}

impl Job {
    /// The review of the whole change by this inspector.
    pub fn whole_review(inspector: Role) -> Self {
        Self { role: inspector, task: Some(TaskId::new(INTEGRATION)) }
    }
}

impl Feature {
    /// What the task graph and the reviews so far call for now.
    pub fn ready(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for task in self.tasks() {
            let progress = self.progress(&task.id);
            if matches!(progress.status, Status::Pending | Status::NeedsRetry) {
                let role = if progress.awaits_review { Role::QaInspector } else { task.role };
                jobs.push(Job { role, task: Some(task.id.clone()) });
            }
        }
        if self.are_tasks_done() && self.stage() != State::Complete && !self.is_task_list() {
            jobs.extend(self.missing_inspectors().map(Job::whole_review));
        }
        jobs.retain(|job| self.out_of_turn(job).is_none());
        jobs
    }

    /// Whether this role and this task go together at all.
    pub(super) fn has_job(&self, job: &Job) -> bool {
        let role = job.role;
        match job.task.as_deref() {
            None => !role.implements() && !role.inspects() && role != Role::Coordinator,
            Some(INTEGRATION) => role.inspects() && !self.awaits_first_approval(),
            Some(id) => self.task(id).is_some() && (role.implements() || role == Role::QaInspector),
        }
    }

    /// Why the order of the tasks, or an agent that is running, keeps this job from starting.
    pub(super) fn out_of_turn(&self, job: &Job) -> Option<String> {
        let role = job.role;
        let subject = job.task.as_deref().unwrap_or(&self.name);
        let task = job.task.as_ref().and_then(|id| self.task(id));
        if job.task.is_some() && task.is_none() && subject != INTEGRATION {
            return Some(format!("the plan has no task `{subject}`"));
        }
        if !self.has_job(job) {
            return Some(format!("`{subject}` is no job for the {role}"));
        }
        if let Some(task) = task {
            return self.task_out_of_turn(task, role);
        }
        let has_this_job = |agent: &&Agent| agent.role == role && agent.task == job.task;
        if let Some(agent) = self.run.running.iter().find(has_this_job) {
            return Some(self.still_running(agent));
        }
        if job.task.is_none() || self.review.is_solo {
            return None;
        }
        let undone = self.undone_among(self.tasks().iter())?;
        Some(format!("the whole change is not ready: {undone} must pass first"))
    }

    fn task_out_of_turn(&self, task: &Task, role: Role) -> Option<String> {
        let id = &task.id;
        if let Some(agent) = self.run.agent_on(id).or(self.run.agent_on(INTEGRATION)) {
            return Some(self.still_running(agent));
        }
        match (role.inspects(), self.progress(id).awaits_review) {
            (true, true) => None,
            (true, false) => Some(format!("`{id}` has no new attempt to review")),
            (false, true) => Some(format!("the last attempt at `{id}` has not been reviewed")),
            (false, false) => self.held_by_other_tasks(task),
        }
    }

    fn held_by_other_tasks(&self, task: &Task) -> Option<String> {
        let id = &task.id;
        if let Some(undone) = self.undone_among(self.needs_of(task)) {
            return Some(format!("`{id}` waits for {undone}"));
        }
        for other in self.run.running.iter().filter_map(|agent| self.task_of(agent)) {
            if self.needs_of(other).any(|need| need.id == *id) {
                return Some(format!("`{}` builds on `{id}` and is running", other.id));
            }
            if self.run.share_a_widening(task, other) {
                return Some(format!("`{}` shares a file with `{id}` and is running", other.id));
            }
        }
        None
    }

    /// The tasks that this one waits for.
    fn needs_of(&self, task: &Task) -> impl Iterator<Item = &Task> {
        task.needs.iter().map(|position| &self.tasks()[*position])
    }

    /// Names those of the tasks that are not done, if there are any.
    fn undone_among<'t>(&self, tasks: impl Iterator<Item = &'t Task>) -> Option<String> {
        let undone: Vec<&TaskId> =
            tasks.filter(|task| !self.run.is_done(task)).map(|task| &task.id).collect();
        if undone.is_empty() { None } else { Some(first_few(undone)) }
    }

    fn still_running(&self, agent: &Agent) -> String {
        let subject = agent.task.as_deref().unwrap_or(&self.name);
        format!("the {} of `{subject}` is still running", agent.role)
    }
}

/// The tasks in groups, each of which can run side by side once those before it are done.
pub fn waves(tasks: &[Task]) -> Vec<Vec<&Task>> {
    let mut depths = vec![0; tasks.len()];
    for position in order_of(tasks) {
        let needs = tasks[position].needs.iter();
        depths[position] = needs.map(|need| depths[*need] + 1).max().unwrap_or(0);
    }
    let mut waves: BTreeMap<usize, Vec<&Task>> = BTreeMap::new();
    for (depth, task) in depths.into_iter().zip(tasks) {
        waves.entry(depth).or_default().push(task);
    }
    waves.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::test_facts::*;

    fn ready(feature: &Feature) -> Vec<String> {
        let in_words = |job: Job| format!("{} {}", job.role, job.task.unwrap());
        feature.ready().into_iter().map(in_words).collect()
    }

    #[test]
    fn a_task_waits_for_those_that_it_needs_and_the_whole_review_for_all() {
        let mut planned = tasks(&["a", "b", "c"]);
        planned[0].needs = vec![2];
        assert_eq!(waves(&planned).iter().map(Vec::len).collect::<Vec<_>>(), [2, 1]);
        let mut feature = approved(&[]);
        feature.apply(&approval_of(planned));
        assert_eq!(ready(&feature), ["implementer b", "implementer c"]);

        let agent = start(&mut feature, Role::Implementer, "b");
        attempt(&mut feature, "c", pass(""));
        assert_eq!(ready(&feature), ["implementer a"]);
        end(&mut feature, agent, crate::features::Outcome::Changed([].into(), String::new()));
        attempt(&mut feature, "a", pass(""));
        assert_eq!(ready(&feature), ["qa-inspector b"]);
        work(&mut feature, Role::QaInspector, "b", pass(""));
        assert_eq!(ready(&feature), ["qa-inspector integration"]);
    }
}
