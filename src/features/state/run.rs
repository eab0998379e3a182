//! Tasks, the agents that work on them, and what the breaker counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::footprints::Footprints;
use super::progress::{NOT_BEGUN, Progress, Status};
use crate::base::id::TaskId;
use crate::base::pattern::covers;
use crate::base::text::one_line;
use crate::features::Files;
use crate::features::contract::Role;
use crate::features::facts::{
    Agent, Cause, Class, Dispatch, Ending, Finding, Outcome, Reopening, Reset, Stray, Task, Trip,
    Verdict, Widening,
};

/// The task under which the review of the whole change is recorded.
pub const INTEGRATION: &str = "integration";

/// Leaves room for the answer in a brief.
const MAX_QUESTION_BYTES: usize = 600;

/// A run is a set of tasks being worked through. A team's task list has nothing else.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub(super) tasks: Vec<Task>,
    /// Made from the tasks when it is first needed.
    #[serde(skip)]
    footprints: OnceLock<Footprints>,
    /// Only tasks that have begun.
    progress: BTreeMap<TaskId, Progress>,
    /// Dispatches whose agents have not been seen yet.
    pub waiting: Vec<Dispatch>,
    pub running: Vec<Agent>,
    /// Every agent that has had a job. None gets a second, so no reviewer has written anything.
    pub used: BTreeSet<String>,
    /// The files that a team has landed, once one has.
    pub merged: Option<BTreeSet<String>>,
    /// Each file that an implementer has changed, as the last one left it.
    pub written: Files,
    /// Why the breaker has tripped. It is empty while work may go on.
    pub trips: Vec<Trip>,
    /// What the person has answered to the breaker, each answer below its question.
    pub answers: Vec<String>,
    /// Each file that was written outside a footprint, with the task that did it if that is known.
    pub strays: BTreeSet<(Option<TaskId>, String)>,
    /// What has been added to footprints since they were planned.
    pub widenings: Vec<Widening>,
    /// The writes outside a footprint since the breaker was last reset.
    pub violations: u32,
    /// How often a task has tripped the breaker since the tasks were last set.
    pub escalations: u32,
    /// The budget in tokens as it was given, where zero is no limit.
    pub stated_budget: Option<u64>,
    /// The tokens that count against the budget: those spent on tasks since the last reset.
    pub burned: u64,
    /// All the tokens that were spent, on planning too.
    pub tokens: u64,
}

impl Run {
    /// The task with this id.
    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// How far a task, or [`INTEGRATION`], has come.
    pub fn progress(&self, task: &str) -> &Progress {
        self.progress.get(task).unwrap_or(&NOT_BEGUN)
    }

    /// Each task that has begun, with its progress.
    pub fn begun(&self) -> impl Iterator<Item = (&TaskId, &Progress)> {
        self.progress.iter()
    }

    /// Whether the task has passed its review and, if it has a worktree, landed.
    pub fn is_done(&self, task: &Task) -> bool {
        let progress = self.progress(&task.id);
        progress.status == Status::Done && progress.unmerged.is_none()
    }

    /// How many tasks are done.
    pub fn tasks_done(&self) -> usize {
        self.tasks.iter().filter(|task| self.is_done(task)).count()
    }

    /// The agent that is working on this task now.
    pub fn agent_on(&self, task: &str) -> Option<&Agent> {
        self.running.iter().find(|agent| agent.task.as_deref() == Some(task))
    }

    /// An agent that is writing one of the documents.
    pub fn drafter(&self) -> Option<&Agent> {
        self.running.iter().find(|agent| agent.task.is_none())
    }

    /// The tokens at which the run halts, if there is a limit.
    pub fn budget(&self) -> Option<u64> {
        self.stated_budget.filter(|budget| *budget > 0)
    }

    /// Whether the path is in some task's footprint.
    pub fn plans_to_write(&self, path: &Path) -> bool {
        self.footprints.get_or_init(|| Footprints::of(&self.tasks)).cover(path)
    }

    /// Whether this ending counts. That of an agent which was given up, or whose task has changed,
    /// does not.
    pub fn awaits(&self, ending: &Ending) -> bool {
        self.running.iter().any(|agent| agent.id == ending.agent.id)
    }

    /// What the breaker asks: the findings that tripped it, or else its own reasons.
    pub fn open_question(&self) -> String {
        let mut parts = Vec::new();
        for trip in &self.trips {
            let Some(task) = &trip.task else {
                parts.push(trip.detail.clone());
                continue;
            };
            let findings: Vec<String> =
                self.progress(task).findings.iter().map(Finding::line).collect();
            let about = if findings.is_empty() { &trip.detail } else { &findings.join("; ") };
            parts.push(format!("task `{task}`: {about}"));
        }
        one_line(&parts.join("; "), MAX_QUESTION_BYTES)
    }

    /// Whether the breaker has tripped only because agents could not be reached.
    pub(super) fn is_stopped_by_outage(&self) -> bool {
        let is_outage = |task: &TaskId| self.progress(task).pending == Some(Class::Transient);
        !self.trips.is_empty()
            && self.trips.iter().all(|trip| trip.task.as_ref().is_some_and(is_outage))
    }

    fn progress_mut(&mut self, task: &TaskId) -> &mut Progress {
        self.progress.entry(task.clone()).or_default()
    }

    fn replace_tasks(&mut self, tasks: Vec<Task>) {
        self.tasks = tasks;
        self.footprints.take();
    }

    /// Replaces the tasks. One that is new or has changed starts again, and loses its agent.
    pub(super) fn set_tasks(&mut self, tasks: &[Task], budget: Option<u64>) {
        let old_slices: BTreeMap<&TaskId, &String> =
            self.tasks.iter().map(|task| (&task.id, &task.slice)).collect();
        let unchanged: BTreeSet<&TaskId> = tasks
            .iter()
            .filter(|task| old_slices.get(&task.id) == Some(&&task.slice))
            .map(|task| &task.id)
            .collect();
        for (id, progress) in &mut self.progress {
            if !unchanged.contains(id) {
                progress.start_over();
            }
        }
        self.running.retain(|agent| agent.task.as_ref().is_none_or(|id| unchanged.contains(id)));
        self.waiting.clear();
        self.replace_tasks(self.widened(tasks));
        self.stated_budget = budget;
        self.escalations = 0;
    }

    /// An agent has been asked for. The request replaces any for the same role and task.
    pub(super) fn dispatch(&mut self, dispatch: &Dispatch) {
        self.stop_waiting_for(dispatch.role, dispatch.task.as_ref());
        self.waiting.push(dispatch.clone());
    }

    fn stop_waiting_for(&mut self, role: Role, task: Option<&TaskId>) {
        self.waiting.retain(|other| {
            let is_same_work = other.role == role || (role.implements() && other.role.implements());
            !(is_same_work && other.task.as_ref() == task)
        });
    }

    /// An agent has started. One that implements begins an attempt at its task.
    pub(super) fn start(&mut self, agent: &Agent) {
        self.stop_waiting_for(agent.role, agent.task.as_ref());
        self.used.insert(agent.id.clone());
        self.running.push(agent.clone());
        if let Some(task) = &agent.task
            && agent.role.implements()
        {
            self.progress_mut(task).begin_attempt();
        }
    }

    /// An agent has ended, and its outcome counts for its task.
    pub(super) fn end(&mut self, ending: &Ending) {
        self.running.retain(|agent| agent.id != ending.agent.id);
        let Some(task) = &ending.agent.task else {
            return;
        };
        if let Outcome::Changed(files, _) = &ending.outcome {
            self.written.extend(files.clone());
        }
        let progress = self.progress_mut(task);
        match &ending.outcome {
            Outcome::Changed(..) => progress.awaits_review = true,
            Outcome::Failed(class, detail) => progress.fail_with(*class, detail),
            Outcome::Interrupted(detail) => progress.note("interrupted", detail),
            Outcome::Unchecked(detail) => progress.go_unchecked(detail),
            Outcome::Reviewed(verdict, reviewed) => {
                progress.judge(verdict);
                let has_to_land = verdict.failure.is_none() && ending.agent.worktree.is_some();
                progress.unmerged = if has_to_land { reviewed.head.clone() } else { None };
            }
            Outcome::Context(_) | Outcome::Drafted => {}
        }
    }

    /// Hands the errors of a review of the whole change to the tasks whose files they are in.
    /// Says whether any task has to be done again.
    pub(super) fn send_back(&mut self, verdict: &Verdict) -> bool {
        let is_assigned = verdict.errors().any(|error| self.plans_to_write(error.file.as_ref()));
        self.progress_mut(&TaskId::new(INTEGRATION)).is_unassigned = !is_assigned;
        let mut has_rework = false;
        for task in &self.tasks {
            let errors: Vec<Finding> = verdict
                .errors()
                .filter(|error| task.covers(error.file.as_ref()))
                .cloned()
                .collect();
            if !errors.is_empty()
                && let Some(progress) = self.progress.get_mut(&task.id)
            {
                progress.findings.extend(errors);
                progress.status = Status::NeedsRetry;
                has_rework = true;
            }
        }
        has_rework
    }

    /// Marks every task as done.
    pub(super) fn pass_all(&mut self) {
        for task in &self.tasks {
            self.progress.entry(task.id.clone()).or_default().pass();
        }
    }

    /// A task's files have been merged.
    pub(super) fn merge(&mut self, task: &TaskId, files: &[String]) {
        self.progress_mut(task).unmerged = None;
        self.merged.get_or_insert_default().extend(files.iter().cloned());
    }

    /// A task's work has been turned down, which counts as a failure.
    pub(super) fn reject(&mut self, task: &TaskId, class: Class, detail: &str) {
        let progress = self.progress_mut(task);
        progress.fail_with(class, detail);
        progress.awaits_review = false;
    }

    /// These planned tasks, with all that has been added to their footprints.
    pub fn widened(&self, planned: &[Task]) -> Vec<Task> {
        let mut tasks = planned.to_vec();
        for task in &mut tasks {
            let own = self.widenings.iter().filter(|widening| widening.task == task.id);
            let files: Vec<&String> = own.flat_map(|widening| &widening.files).collect();
            for file in files {
                if !task.covers(file.as_ref()) {
                    task.footprint.push(file.clone());
                }
            }
        }
        tasks
    }

    /// Whether one of the two has been allowed a file that the other may write too.
    pub fn share_a_widening(&self, one: &Task, other: &Task) -> bool {
        let mut files = self.widenings.iter().flat_map(|widening| &widening.files);
        files.any(|file| one.covers(file.as_ref()) && other.covers(file.as_ref()))
    }

    /// A task has stopped for want of these files.
    pub(super) fn want(&mut self, task: &TaskId, files: &[String]) {
        self.progress_mut(task).wanted = files.to_vec();
    }

    /// A task may write more files, and its tries at them are no longer strays.
    pub(super) fn widen(&mut self, widening: &Widening) {
        self.widenings.push(widening.clone());
        self.replace_tasks(self.widened(&self.tasks));
        let is_allowed = |file: &str| widening.files.iter().any(|it| covers(it, file.as_ref()));
        self.strays
            .retain(|(task, file)| task.as_ref() != Some(&widening.task) || !is_allowed(file));
        if let Some(progress) = self.progress.get_mut(&widening.task) {
            progress.wanted.retain(|file| !is_allowed(file));
        }
    }

    /// Trying the same file again is no new violation.
    pub(super) fn stray(&mut self, stray: &Stray) {
        let mut is_new = false;
        for file in &stray.files {
            is_new |= self.strays.insert((stray.task.clone(), file.clone()));
        }
        if is_new && stray.is_violation {
            self.violations += 1;
        }
    }

    /// These files were no strays after all. The breaker trips again if enough others were.
    pub(super) fn excuse(&mut self, files: &[String]) {
        self.strays.retain(|(_, file)| !files.contains(file));
        self.violations = self.violations.min(self.strays.len() as u32);
        self.trips.retain(|trip| trip.cause != Cause::FootprintViolations);
    }

    /// The work after a commit has its own retries.
    pub(super) fn reopen(&mut self, reopening: &Reopening) {
        for (task, progress) in &mut self.progress {
            progress.forgive();
            if reopening.tasks.contains(task) {
                progress.reopen(&reopening.reason);
            }
        }
    }

    /// The breaker has tripped, and each task that caused it waits for a person.
    pub(super) fn trip(&mut self, trips: &[Trip]) {
        for task in trips.iter().filter_map(|trip| trip.task.as_ref()) {
            self.escalations += 1;
            self.progress_mut(task).status = Status::Escalate;
        }
        self.trips.extend_from_slice(trips);
    }

    /// A person has answered the breaker, so its counts start again.
    pub(super) fn reset(&mut self, reset: &Reset) {
        for progress in self.progress.values_mut() {
            progress.forgive();
        }
        self.stated_budget = reset.budget.or(self.stated_budget);
        if let Some(answer) = &reset.consent.reason {
            self.answers.push(format!("Asked: {}\nAnswer: {answer}", self.open_question()));
        }
        self.trips.clear();
        self.violations = 0;
        self.burned = 0;
    }
}
