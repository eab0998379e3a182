//! A feature as its facts leave it. Nothing here reads a setting, the disk or the clock, so a journal always replays alike.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::facts::*;
use super::{INTEGRATION, folder};
use crate::features::contract::{Activation, Role, State};
use crate::features::versions::Change;

/// The milestone that a commit needs.
pub const INTEGRATED: &str = "integrated";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    pub opening: Opening,
    pub updated: u64,
    pub coordinators: Vec<Coordinator>,
    pub is_discovered: bool,
    pub has_context: bool,
    pub context_blockers: Vec<String>,
    pub shown: Option<String>,
    pub grant: Option<Grant>,
    pub approval: Option<Approval>,
    /// Only tasks that have begun.
    progress: BTreeMap<String, Progress>,
    pub waiting: Vec<Dispatch>,
    pub running: Vec<Agent>,
    /// Every agent that has had a job. None gets a second, so no reviewer has written anything.
    pub used: BTreeSet<String>,
    /// The files that a team has landed, once one has.
    pub merged: Option<BTreeSet<String>>,
    is_verifying: bool,
    is_reworking: bool,
    pub reviewed: Option<Reviewed>,
    pub passed_by: BTreeSet<Role>,
    consulted: BTreeSet<Role>,
    pub is_signed_off: bool,
    pub trips: Vec<Trip>,
    /// What the person has answered to the breaker.
    pub answers: Vec<String>,
    pub strays: BTreeSet<(Option<String>, String)>,
    /// These two count from the last reset, and `escalations` from the last approval.
    pub violations: u32,
    pub burned: u64,
    pub escalations: u32,
    pub tokens: u64,
    pub degraded: Option<String>,
    pub is_solo: bool,
    acknowledged: Vec<Change>,
    pub bump: Option<Bump>,
    pub has_final_snapshot: bool,
    pub landed: Option<String>,
    pub is_closed: bool,
    /// The reason, if it is cancelled.
    pub cancelled: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub status: Status,
    pub attempts: u32,
    pub reviews: u32,
    pub awaits_review: bool,
    /// The commit that has passed in a worktree, until it lands.
    pub unmerged: Option<String>,
    /// Since the last reset.
    pub failures: BTreeMap<Class, u32>,
    /// The failure that no attempt or answer has yet followed.
    pub pending: Option<Class>,
    pub is_repeat: bool,
    /// For the whole change: its review faults files that are in no footprint.
    pub is_unassigned: bool,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    NeedsRetry,
    Done,
    Escalate,
}

static NOT_BEGUN: Progress = Progress {
    status: Status::Pending,
    attempts: 0,
    reviews: 0,
    awaits_review: false,
    unmerged: None,
    failures: BTreeMap::new(),
    pending: None,
    is_repeat: false,
    is_unassigned: false,
    findings: Vec::new(),
};

impl Feature {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn tasks(&self) -> &[Task] {
        self.approval.as_ref().map_or(&[], |approval| &approval.tasks)
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks().iter().find(|task| task.id == id)
    }

    pub fn progress(&self, task: &str) -> &Progress {
        self.progress.get(task).unwrap_or(&NOT_BEGUN)
    }

    pub fn begun(&self) -> impl Iterator<Item = (&String, &Progress)> {
        self.progress.iter()
    }

    pub fn is_done(&self, task: &Task) -> bool {
        let progress = self.progress(&task.id);
        progress.status == Status::Done && progress.unmerged.is_none()
    }

    pub fn tasks_done(&self) -> usize {
        self.tasks().iter().filter(|task| self.is_done(task)).count()
    }

    pub fn agent_on(&self, task: &str) -> Option<&Agent> {
        self.running.iter().find(|agent| agent.task.as_deref() == Some(task))
    }

    pub fn budget(&self) -> Option<u64> {
        self.approval.as_ref()?.budget.filter(|budget| *budget > 0)
    }

    pub fn is_open(&self) -> bool {
        !self.is_closed && self.cancelled.is_none()
    }

    pub fn ensure_open(&self) -> anyhow::Result<()> {
        anyhow::ensure!(self.is_open(), "`{}` is no longer open", self.name);
        Ok(())
    }

    pub fn is_run_by(&self, session: &str) -> bool {
        self.coordinators.iter().any(|coordinator| coordinator.session == session)
    }

    /// Whether the session has to leave the writing to subagents.
    pub fn is_coordinated_by(&self, session: &str) -> bool {
        self.is_run_by(session) && !self.is_solo && self.landed.is_none()
    }

    /// An agent that is writing one of the documents.
    pub fn drafter(&self) -> Option<&Agent> {
        self.running.iter().find(|agent| agent.task.is_none())
    }

    pub fn plans_to_write(&self, path: &Path) -> bool {
        self.tasks().iter().any(|task| task.covers(path))
    }

    /// Whether the approved plan calls for this role, or it has been asked for its verdict all the same.
    pub fn needs(&self, role: Role) -> bool {
        let mut staff = self.approval.iter().flat_map(|approval| &approval.roles);
        self.consulted.contains(&role)
            || staff.any(|staffed| {
                *staffed.role_id == *role.id() && staffed.activation == Activation::Active
            })
    }

    /// Those who must pass the whole change and have not.
    pub fn missing_inspectors(&self) -> impl Iterator<Item = Role> {
        Role::ALL
            .into_iter()
            .filter(|role| role.inspects() && self.needs(*role) && !self.passed_by.contains(role))
    }

    pub fn unacknowledged<'c>(&self, changes: &'c [Change]) -> Vec<&'c Change> {
        changes
            .iter()
            .filter(|change| change.is_major() && !self.acknowledged.contains(change))
            .collect()
    }

    pub fn are_tasks_done(&self) -> bool {
        self.approval.is_some() && self.tasks().iter().all(|task| self.is_done(task))
    }

    /// How far it has come, whatever may be holding it.
    pub fn stage(&self) -> State {
        match () {
            () if self.approval.is_none() && !self.is_discovered => State::Intake,
            () if self.approval.is_none() && !self.has_context => State::RequirementsReady,
            () if self.approval.is_none() => State::ContextLocked,
            () if !self.are_tasks_done() && self.is_reworking => State::Rework,
            () if !self.are_tasks_done() && self.progress.is_empty() => State::DesignReady,
            () if !self.are_tasks_done() => State::Implementing,
            () if self.is_signed_off
                || (self.reviewed.is_some() && self.missing_inspectors().next().is_none()) =>
            {
                State::Complete
            }
            () if self.is_verifying => State::Verifying,
            () => State::ChangeReady,
        }
    }

    pub fn hold(&self) -> Option<State> {
        let is_outage = |trip: &Trip| {
            trip.task
                .as_ref()
                .is_some_and(|task| self.progress(task).pending == Some(Class::Transient))
        };
        match (self.stage(), self.approval.is_some()) {
            _ if self.cancelled.is_some() => Some(State::Cancelled),
            (State::RequirementsReady, _) if !self.context_blockers.is_empty() => {
                Some(State::BlockedContext)
            }
            (State::Complete, _) => None,
            (_, true) if !self.trips.is_empty() && self.trips.iter().all(is_outage) => {
                Some(State::BlockedDependency)
            }
            (_, true) if self.trips.is_empty() && self.degraded.is_some() => Some(State::Degraded),
            _ => (!self.trips.is_empty() || self.degraded.is_some())
                .then_some(State::BlockedDecision),
        }
    }

    pub fn state(&self) -> State {
        self.hold().unwrap_or(self.stage())
    }

    /// The pipeline's coarser name for the stage.
    pub fn phase(&self) -> &'static str {
        match self.stage() {
            State::Intake | State::RequirementsReady | State::ContextLocked => "planning",
            State::ChangeReady | State::Verifying => "integration",
            State::Complete => "reviewed",
            _ => "execution",
        }
    }

    pub fn follow(&mut self, entry: &JournalEntry) {
        self.updated = self.updated.max(entry.time);
        entry.facts.iter().for_each(|fact| self.apply(fact));
    }

    pub(super) fn apply(&mut self, fact: &Fact) {
        match fact {
            Fact::Opened(opening)
                if self.opening.root == Path::new("") || self.opening.is_task_list =>
            {
                (self.opening, self.is_closed, self.cancelled) = (opening.clone(), false, None)
            }
            Fact::Joined(coordinator) if !self.is_run_by(&coordinator.session) => {
                self.coordinators.push(coordinator.clone())
            }
            Fact::Discovered(_) => self.is_discovered = true,
            Fact::Shown(hash) => self.shown = Some(hash.clone()),
            Fact::Granted(grant) => self.grant = Some(grant.clone()),
            Fact::Approved(approval) => self.approve(approval),
            Fact::Dispatched(dispatch) => {
                self.stop_waiting_for(dispatch.role, &dispatch.task);
                self.waiting.push(dispatch.clone());
            }
            Fact::Started(agent) => self.start(agent),
            Fact::Ended(ending) => self.end(ending),
            Fact::Spent(tokens) => self.spend(*tokens),
            Fact::Merged(task, files) => {
                self.progress.entry(task.clone()).or_default().unmerged = None;
                self.merged.get_or_insert_default().extend(files.iter().cloned());
            }
            Fact::Rejected(task, class, detail) => {
                self.progress.entry(task.clone()).or_default().fail_with(*class, detail)
            }
            Fact::Strayed(Stray { task, files, is_violation }) => {
                let known = self.strays.len();
                self.strays.extend(files.iter().map(|file| (task.clone(), file.clone())));
                self.violations += u32::from(*is_violation && self.strays.len() > known);
            }
            Fact::Tripped(trips) => self.trip(trips),
            Fact::Answered(reset) => self.reset(reset),
            Fact::Degraded(reason) if !self.is_solo => self.degraded = Some(reason.clone()),
            Fact::Agreed(_) => (self.degraded, self.is_solo, self.shown) = (None, true, None),
            Fact::SignedOff(_, reviewed) => {
                for id in self.tasks().iter().map(|task| task.id.clone()).collect::<Vec<_>>() {
                    self.progress.entry(id).or_default().pass();
                }
                self.bind(reviewed);
                (self.is_signed_off, self.shown) = (true, None);
            }
            Fact::Acknowledged(_, changes) => {
                self.acknowledged.extend_from_slice(changes);
                self.shown = None;
            }
            Fact::Bumped(bump) => self.bump = Some(bump.clone()),
            Fact::Snapshot(snapshot) => {
                self.has_final_snapshot |=
                    snapshot.milestone == INTEGRATED && self.stage() == State::Complete
            }
            Fact::Landed(commit) => self.landed = Some(commit.clone()),
            Fact::Closed => self.is_closed = true,
            Fact::Cancelled(reason) => self.cancelled = Some(reason.clone()),
            Fact::Opened(_) | Fact::Joined(_) | Fact::Degraded(_) | Fact::Excused(_) => {}
        }
    }

    fn approve(&mut self, approval: &Approval) {
        let slices: BTreeMap<&str, &str> =
            self.tasks().iter().map(|task| (&*task.id, &*task.slice)).collect();
        let unchanged =
            approval.tasks.iter().filter(|task| slices.get(&*task.id) == Some(&&*task.slice));
        let kept: BTreeSet<&String> = unchanged.map(|task| &task.id).collect();
        // Numbers go on counting, so that no review's file is ever written twice.
        for (_, progress) in self.progress.iter_mut().filter(|(id, _)| !kept.contains(id)) {
            *progress = Progress {
                attempts: progress.attempts,
                reviews: progress.reviews,
                ..Progress::default()
            };
        }
        self.running.retain(|agent| agent.task.as_ref().is_none_or(|task| kept.contains(task)));
        self.waiting.clear();
        self.approval = Some(approval.clone());
        (self.is_discovered, self.has_context, self.escalations, self.grant, self.shown) =
            (true, true, 0, None, None);
        self.context_blockers.clear();
        self.reopen();
    }

    /// The whole change needs its review again.
    fn reopen(&mut self) {
        self.passed_by.clear();
        (self.is_verifying, self.is_reworking, self.is_signed_off) = (false, false, false);
        (self.reviewed, self.landed, self.has_final_snapshot) = (None, None, false);
    }

    fn stop_waiting_for(&mut self, role: Role, task: &Option<String>) {
        self.waiting.retain(|other| {
            other.task != *task
                || (other.role != role && !(role.implements() && other.role.implements()))
        });
    }

    fn start(&mut self, agent: &Agent) {
        self.stop_waiting_for(agent.role, &agent.task);
        self.used.insert(agent.id.clone());
        self.running.push(agent.clone());
        let Some(task) = &agent.task else { return };
        if agent.role.implements() {
            let progress = self.progress.entry(task.clone()).or_default();
            // Taking up a finished task again counts as a retry, so that it cannot go on for ever.
            if progress.status == Status::Done {
                *progress.failures.entry(Class::Mechanical).or_default() += 1;
                progress.status = Status::NeedsRetry;
            }
            progress.attempts += 1;
            (progress.awaits_review, progress.pending, progress.unmerged) = (false, None, None);
            self.reopen();
        } else if task == INTEGRATION {
            self.passed_by.remove(&agent.role);
            self.consulted.insert(agent.role);
            (self.is_verifying, self.is_signed_off, self.landed) = (true, false, None);
        }
    }

    /// Whether this ending counts. That of an agent which was given up, or whose task has changed, does not.
    pub(super) fn awaits(&self, ending: &Ending) -> bool {
        self.running.iter().any(|agent| agent.id == ending.agent.id)
    }

    fn spend(&mut self, tokens: u64) {
        self.tokens = self.tokens.saturating_add(tokens);
        self.burned = self.burned.saturating_add(if self.approval.is_some() { tokens } else { 0 });
    }

    fn end(&mut self, ending: &Ending) {
        self.spend(ending.tokens);
        if !self.awaits(ending) {
            return;
        }
        self.running.retain(|agent| agent.id != ending.agent.id);
        if let Outcome::Context(reading) = &ending.outcome {
            self.has_context |= reading.blockers.is_empty();
            self.context_blockers = reading.blockers.clone();
        }
        let Some(task) = &ending.agent.task else { return };
        let progress = self.progress.entry(task.clone()).or_default();
        match &ending.outcome {
            Outcome::Changed(..) => progress.awaits_review = true,
            Outcome::Failed(class, detail) => progress.fail_with(*class, detail),
            Outcome::Interrupted(detail) => progress.note("interrupted", detail),
            Outcome::Reviewed(verdict, reviewed) => {
                progress.judge(verdict);
                progress.unmerged = reviewed
                    .head
                    .clone()
                    .filter(|_| verdict.failure.is_none() && ending.agent.worktree.is_some());
                if task == INTEGRATION {
                    self.judge_whole(ending.agent.role, verdict, reviewed);
                }
            }
            Outcome::Context(_) | Outcome::Drafted => {}
        }
    }

    fn judge_whole(&mut self, role: Role, verdict: &Verdict, reviewed: &Reviewed) {
        if verdict.failure.is_none() {
            self.bind(reviewed);
            self.passed_by.insert(role);
            return;
        }
        let is_unassigned =
            !verdict.errors().any(|finding| self.plans_to_write(finding.file.as_ref()));
        self.progress.entry(INTEGRATION.to_owned()).or_default().is_unassigned = is_unassigned;
        for task in self.approval.iter().flat_map(|approval| &approval.tasks) {
            let own: Vec<Finding> = verdict
                .errors()
                .filter(|finding| task.covers(finding.file.as_ref()))
                .cloned()
                .collect();
            if let Some(progress) = self.progress.get_mut(&task.id).filter(|_| !own.is_empty()) {
                progress.findings.extend(own);
                (progress.status, self.is_reworking) = (Status::NeedsRetry, true);
            }
        }
    }

    /// Passes given for other content no longer count.
    fn bind(&mut self, reviewed: &Reviewed) {
        if self.reviewed.as_ref().is_none_or(|earlier| earlier.files != reviewed.files) {
            self.passed_by.clear();
            self.bump.iter_mut().for_each(|bump| bump.carried.clear());
        }
        (self.reviewed, self.has_final_snapshot, self.landed) =
            (Some(reviewed.clone()), false, None);
    }

    fn trip(&mut self, trips: &[Trip]) {
        for trip in trips {
            self.escalations += u32::from(trip.task.is_some());
            if let Some(task) = &trip.task {
                self.progress.entry(task.clone()).or_default().status = Status::Escalate;
            }
        }
        self.trips.extend_from_slice(trips);
    }

    fn reset(&mut self, reset: &Reset) {
        for progress in self.progress.values_mut() {
            progress.failures.clear();
            (progress.pending, progress.is_repeat) = (None, false);
            if progress.status == Status::Escalate {
                progress.status = Status::NeedsRetry;
            }
        }
        if let Some(approval) = &mut self.approval {
            approval.budget = reset.budget.or(approval.budget);
            approval
                .documents
                .extend(reset.discovery.clone().map(|hash| (folder::DISCOVERY.to_owned(), hash)));
        }
        self.trips.clear();
        self.answers.extend(reset.consent.reason.clone());
        (self.violations, self.burned, self.shown) = (0, 0, None);
    }
}

impl Progress {
    fn pass(&mut self) {
        self.findings.clear();
        (self.status, self.pending, self.awaits_review, self.is_repeat) =
            (Status::Done, None, false, false);
    }

    /// Of all that is not a review's, only the latest is kept.
    fn note(&mut self, id: &str, detail: &str) {
        self.findings
            .retain(|finding| finding.severity == Severity::Error || !finding.file.is_empty());
        self.findings.push(Finding {
            id: id.to_owned(),
            severity: Severity::Warn,
            file: String::new(),
            detail: detail.to_owned(),
        });
    }

    fn fail_with(&mut self, class: Class, detail: &str) {
        self.fail(class);
        self.note(&class.to_string(), detail);
    }

    fn fail(&mut self, class: Class) {
        self.unmerged = None;
        *self.failures.entry(class).or_default() += 1;
        self.pending = Some(class);
        if self.status != Status::Escalate {
            self.status = Status::NeedsRetry;
        }
    }

    fn judge(&mut self, verdict: &Verdict) {
        self.reviews += 1;
        let Some(class) = verdict.failure else {
            // One inspector's pass does not answer another's objection.
            if self.status != Status::Escalate {
                self.pass();
            }
            return;
        };
        let earlier = || self.findings.iter().filter(|finding| finding.severity == Severity::Error);
        let recurs = verdict.errors().any(|new| earlier().any(|old| old.is_same_as(new)));
        self.is_repeat = recurs || (verdict.is_repeat && earlier().next().is_some());
        (self.findings, self.awaits_review) = (verdict.findings.clone(), false);
        self.fail(class);
    }
}
