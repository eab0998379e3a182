//! What a journal holds. This is a stored format: a later release must read all of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, de};

use super::branch::{Branch, Delivery};
use super::order::in_order;
use super::{Files, migration};
use crate::base::case;
use crate::base::id::{ObjectId, SessionId, TaskId};
use crate::base::pattern::covers;
use crate::base::record::Record;
use crate::base::text::one_line;
use crate::features::contract::{Role, Staffing, Topology, WorkType};
use crate::features::versions::{Change, Level};

/// An entry is one line of a journal. Its facts hold together or not at all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JournalEntry {
    pub time: u64,
    pub facts: Vec<Fact>,
}

impl Record for JournalEntry {
    const VERSION: u32 = 2;

    fn migrate(version: u32, entry: &mut serde_json::Value) -> anyhow::Result<()> {
        anyhow::ensure!(version == 1, "there was no format version {version}");
        migration::entry_from_version_1(entry);
        Ok(())
    }
}

impl JournalEntry {
    /// Whether it trips the breaker.
    pub(super) fn trips(&self) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::Tripped(_)))
    }
}

/// A fact is one thing that happened to a feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// A feature begins.
    Opened(Opening),
    /// A task list begins, or begins again with other tasks.
    Listed(TaskList),
    /// A session that coordinates it.
    Joined(Coordinator),
    /// Discovery has passed its checks, with this hash.
    Discovered(String),
    /// The hash of what was last put before the person.
    Shown(String),
    /// A person's leave to approve the plan unseen, once.
    Granted(Grant),
    Approved(Box<ApprovedPlan>),
    Dispatched(Dispatch),
    Started(Agent),
    Ended(Box<Ending>),
    /// The tokens of an agent that goes on running.
    Spent(u64),
    /// A task that passed in a worktree has landed, with these files.
    Merged(TaskId, Vec<String>),
    /// It could not land, for this reason.
    Rejected(TaskId, Class, String),
    /// The engine has run the project's checks. Work without this fact was not tested.
    Checked(CheckRun),
    Strayed(Stray),
    /// A task cannot go on without these files, which lie outside its footprint.
    Wanted(TaskId, Vec<String>),
    Widened(Widening),
    /// The files that a task has changed call for this inspector, whom the plan does not have.
    CalledFor(Role),
    /// Only others were seen to change these files.
    SetApart(Vec<String>),
    /// The person says that these files are their own.
    Claimed(Consent, Vec<String>),
    /// The feature has changed these files since they were set apart or claimed.
    TakenBack(Vec<String>),
    /// A pull or a rebase has put this commit of a main branch under the feature.
    Rebased(ObjectId),
    Tripped(Vec<Trip>),
    Answered(Reset),
    /// No independent agent can be had, for this reason.
    Degraded(String),
    /// The person agrees to go on without one.
    Agreed(Consent),
    /// The person stands in for the reviewer.
    SignedOff(Consent, Reviewed),
    /// The person accepts these changes of dependencies.
    Acknowledged(Consent, Vec<Change>),
    Bumped(Bump),
    Snapshot(Snapshot),
    /// What a gate would have refused, in warning mode.
    Excused(String),
    /// The commit at which the reviewed change was first seen.
    Landed(ObjectId),
    /// A team has put it on a branch of its own, or has given that branch a newer base.
    Branched(Branch),
    /// That branch has been handed to the person.
    Delivered(Delivery),
    Closed,
    Reopened(Reopening),
    /// It is dropped unfinished, for this reason.
    Cancelled(String),
}

impl Fact {
    /// Whether it answers something that a person may have been asked.
    pub(super) fn is_decision(&self) -> bool {
        matches!(
            self,
            Self::Granted(_)
                | Self::Approved(_)
                | Self::Widened(_)
                | Self::Answered(_)
                | Self::Agreed(_)
                | Self::SignedOff(..)
                | Self::Acknowledged(..)
        )
    }

    /// Whether a command in an agent's shell may give it.
    pub(super) fn is_open_to_agents(&self) -> bool {
        match self {
            Self::Ended(ending) => matches!(ending.outcome, Outcome::Failed(Class::Timeout, _)),
            Self::Opened(_)
            | Self::Joined(_)
            | Self::Strayed(_)
            | Self::Degraded(_)
            | Self::Bumped(_)
            | Self::Snapshot(_)
            | Self::Landed(_)
            | Self::Closed
            | Self::Reopened(_)
            | Self::Cancelled(_) => true,
            _ => false,
        }
    }
}

/// An opening is where and how a feature or a task list began.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Opening {
    pub description: String,
    /// The checkout that holds its documents and its change.
    pub root: PathBuf,
    /// The git folder in which it was opened, by which a copy of the repository knows itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<PathBuf>,
    /// `None` in a repository without a commit.
    pub base: Option<ObjectId>,
    /// The files that were uncommitted then.
    pub uncommitted: BTreeSet<String>,
}

/// A reopening takes up a feature whose reviewed change was committed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reopening {
    /// The checkout that has it now.
    pub root: PathBuf,
    /// The tasks that are to be done again.
    pub tasks: Vec<TaskId>,
    pub reason: String,
}

/// A task list is the tasks that a team was given to run, with no plan behind them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskList {
    pub opening: Opening,
    #[serde(deserialize_with = "orderable_tasks")]
    pub tasks: Vec<Task>,
    /// The project's checks, as they were found when the list began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
}

/// An approved plan is a person's approval, and the run that it allows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApprovedPlan {
    #[serde(flatten)]
    pub approval: Approval,
    #[serde(deserialize_with = "orderable_tasks")]
    pub tasks: Vec<Task>,
    /// The tokens at which the run halts.
    pub budget: Option<u64>,
}

/// A coordinator is a session that dispatches a feature's agents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coordinator {
    pub session: SessionId,
    pub host: String,
}

/// A consent is who agreed to something, and why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Consent {
    pub by: String,
    pub reason: Option<String>,
}

/// A grant is a person's leave to approve one plan unseen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    pub consent: Consent,
    pub budget: Option<u64>,
    pub expires: u64,
}

/// An approval is a person's yes to a plan, bound to the documents that they saw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approval {
    pub consent: Consent,
    pub is_unattended: bool,
    /// The problems that the person overrode.
    pub overridden: Vec<String>,
    /// The SHA-256 of each document that it binds, by its name in the feature's folder.
    pub documents: BTreeMap<String, String>,
    /// `None` if there is to be no new version.
    pub impact: Option<Level>,
    pub work_type: WorkType,
    /// The id and the text of each acceptance criterion.
    pub criteria: Vec<(String, String)>,
    pub roles: Vec<Staffing>,
    pub topology: Topology,
    /// The commands that were shown as the project's checks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
}

/// A task is one implementer's share of the work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub role: Role,
    /// The paths, folders and globs that it may write.
    pub footprint: Vec<String>,
    /// The positions of the tasks that it waits for.
    pub needs: Vec<usize>,
    /// The ids of the acceptance criteria that it meets.
    pub satisfies: Vec<String>,
    /// The tokens that it is expected to take.
    pub estimate: u64,
    /// The hash of all that its implementer is told. A task whose slice changes starts again.
    pub slice: String,
    /// For a team: the host that builds it, and whether a sub-lead splits it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_split: bool,
}

impl Task {
    /// Whether a path from the top of the checkout is in its footprint.
    pub fn covers(&self, path: &Path) -> bool {
        self.footprint.iter().any(|entry| covers(entry, path))
    }
}

/// The positions of the tasks that can start, each after those that it needs.
pub(super) fn order_of(tasks: &[Task]) -> Vec<usize> {
    in_order(&Vec::from_iter(tasks.iter().map(|task| &task.needs[..])))
}

/// In a damaged journal, a task may wait for itself or for one that is not there.
fn orderable_tasks<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Task>, D::Error> {
    let tasks = Vec::<Task>::deserialize(source)?;
    if order_of(&tasks).len() < tasks.len() {
        return Err(de::Error::custom("its tasks cannot be put in order"));
    }
    Ok(tasks)
}

/// A dispatch is a call that passed the dispatch gate, and whose agent has not yet been seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dispatch {
    /// What the host's files will call it.
    pub key: String,
    pub session: SessionId,
    pub agent_type: String,
    pub role: Role,
    pub task: Option<TaskId>,
    pub time: u64,
}

/// An agent is a subagent or a team's worker that has been given a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agent {
    /// The host's `agent_id`, or a team's name for a worker.
    pub id: String,
    pub role: Role,
    pub task: Option<TaskId>,
    /// `None` for a team's worker.
    pub session: Option<SessionId>,
    /// Set if it works in a checkout of its own.
    pub worktree: Option<PathBuf>,
    pub time: u64,
}

impl Agent {
    /// Its task, or its role if it has none. A person names it by this.
    pub fn subject(&self) -> &str {
        self.task.as_deref().unwrap_or(self.role.id())
    }
}

/// An ending is what an agent spent, and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub agent: Agent,
    pub tokens: u64,
    pub outcome: Outcome,
}

/// An outcome is what an agent's work came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Context(Reading),
    /// It has written one of the documents.
    Drafted,
    /// It has left these files, and says this about them.
    Changed(Files, String),
    Reviewed(Verdict, Reviewed),
    Failed(Class, String),
    /// It was ended through no fault of its own.
    Interrupted(String),
    /// Git could not tell what it has done.
    Unchecked(String),
}

impl Outcome {
    /// A failure, with its detail made fit to store and to show.
    pub(super) fn failed(class: Class, detail: &str) -> Self {
        Self::Failed(class, one_line(detail, 600))
    }

    /// Each of its texts that an agent has worded.
    pub(super) fn agents_words(&mut self) -> Vec<&mut String> {
        match self {
            Self::Context(reading) => reading.blockers.iter_mut().collect(),
            Self::Drafted => Vec::new(),
            Self::Changed(_, text)
            | Self::Failed(_, text)
            | Self::Interrupted(text)
            | Self::Unchecked(text) => vec![text],
            Self::Reviewed(Verdict { findings, checks, .. }, _) => {
                findings.iter_mut().map(|finding| &mut finding.detail).chain(checks).collect()
            }
        }
    }

    /// Whether it takes a task a step towards being committed.
    pub(super) fn is_success(&self) -> bool {
        matches!(self, Self::Changed(..) | Self::Reviewed(Verdict { failure: None, .. }, _))
    }
}

/// A reading is a context reader's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub pack_sha256: String,
    /// The files that the hook saw it read.
    pub read: Vec<String>,
    /// What it left unread, and the conflicts that it found.
    pub blockers: Vec<String>,
}

/// This is the exact content that a verdict is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reviewed {
    pub files: Files,
    /// Those of them that are not the feature's own. They may be committed with it as they are, and
    /// need not be.
    pub optional: BTreeSet<String>,
    pub head: Option<ObjectId>,
    pub dependencies: Vec<Change>,
}

/// A verdict is an inspector's pass or fail.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// `None` is a pass.
    pub failure: Option<Class>,
    /// Whether the reviewer says that a finding has come back.
    pub is_repeat: bool,
    pub findings: Vec<Finding>,
    /// What the reviewer says that it ran.
    pub checks: Vec<String>,
}

impl Verdict {
    /// The findings that forbid a pass.
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }
}

/// A finding is one fault that a reviewer names, or a remark on an attempt that failed otherwise.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub severity: Severity,
    pub file: String,
    pub detail: String,
}

impl Finding {
    /// The finding as people and agents read it.
    pub fn line(&self) -> String {
        let Self { id, file, detail, .. } = self;
        if file.is_empty() { format!("{id}: {detail}") } else { format!("{id} {file}: {detail}") }
    }

    /// The finding without its id, which means nothing outside its own review.
    pub fn without_id(&self) -> String {
        let Self { file, detail, .. } = self;
        if file.is_empty() { detail.clone() } else { format!("{file}: {detail}") }
    }

    /// Whether both say the same of the same file, letter case and punctuation aside.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let letters = case::folded_letters;
        self.file == other.file && letters(&self.detail) == letters(&other.detail)
    }
}

/// A finding's severity says whether it forbids a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warn,
}

/// A class is a kind of failure. Each has its own number of retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Security,
    Ambiguity,
    Contract,
    Mechanical,
    Transient,
    Timeout,
    /// A result that breaks the contract's own form.
    Protocol,
}

impl Class {
    /// Whether a reviewer finds it in the work, as opposed to an agent failing to deliver.
    pub fn is_finding(self) -> bool {
        matches!(self, Self::Security | Self::Ambiguity | Self::Contract | Self::Mechanical)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A check run is what the engine saw when it ran the project's checks once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckRun {
    pub occasion: Occasion,
    /// What they ran on: a git tree in a team, or a hash of the checkout's state in a session.
    pub content: String,
    /// In their order.
    pub commands: Vec<CheckedCommand>,
}

impl CheckRun {
    /// The commands that failed.
    pub fn failures(&self) -> impl Iterator<Item = &CheckedCommand> {
        self.commands.iter().filter(|command| command.exit_code != 0)
    }

    /// Whether no command failed.
    pub fn has_passed(&self) -> bool {
        self.failures().next().is_none()
    }

    /// Whether it ran exactly these commands.
    pub fn is_of(&self, commands: &[String]) -> bool {
        self.commands.iter().map(|checked| &checked.command).eq(commands)
    }

    /// Whether it ran exactly these commands, and none failed.
    pub fn is_pass_of(&self, commands: &[String]) -> bool {
        self.has_passed() && self.is_of(commands)
    }

    /// Each command and how it ended, on one line.
    pub fn summary(&self) -> String {
        self.commands.iter().map(CheckedCommand::summary).collect::<Vec<_>>().join("; ")
    }
}

/// An occasion is why the checks were run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// Before any task has begun.
    Base,
    /// Before the review of these tasks. In a session, several share one checkout.
    Review(Vec<TaskId>),
    /// On what would land of this task.
    Landing(TaskId),
    /// On the whole change.
    Whole,
}

/// A checked command is one command of a check run, and how it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckedCommand {
    pub command: String,
    pub exit_code: i32,
    pub seconds: u64,
    /// The end of its masked output. For a failure, the lines that name its cause come first.
    pub tail: String,
    /// The file with all of its masked output, from the top of the repository's state folder.
    pub output: String,
}

impl CheckedCommand {
    /// The command and how it ended.
    pub fn summary(&self) -> String {
        let command = one_line(&self.command, 200);
        match self.exit_code {
            0 => format!("`{command}` passed"),
            code => format!("`{command}` exits with {code}"),
        }
    }
}

/// A stray is a write outside a footprint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stray {
    /// `None` if several tasks ran, and nobody can tell whose it was.
    pub task: Option<TaskId>,
    pub files: Vec<String>,
    /// False if someone outside the feature's tasks may have made them.
    pub is_violation: bool,
}

/// A widening adds files to a task's footprint, and leaves the plan as it was approved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Widening {
    pub task: TaskId,
    pub files: Vec<String>,
    /// `None` if a team's lead did it without a person.
    pub consent: Option<Consent>,
}

impl Widening {
    /// What the task may do, and who allowed it.
    pub fn allowance(&self) -> String {
        let files = self.files.join(", ");
        match &self.consent {
            Some(consent) => format!("may also write {files}, as {} allowed", consent.by),
            None => format!("may also write {files}, which was allowed unattended"),
        }
    }
}

impl fmt::Display for Widening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.task, self.allowance())
    }
}

/// A trip is one reason for which the breaker has stopped a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trip {
    pub cause: Cause,
    pub task: Option<TaskId>,
    pub detail: String,
}

/// A cause is a condition that trips the breaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A task has used up its retries for one class.
    RetryCap,
    /// A task has failed in a class that is never retried.
    ZeroRetryClass,
    RepeatFinding,
    /// The review of the whole change faults files that are no task's.
    UnassignedFinding,
    TooManyEscalations,
    FootprintViolations,
    /// One inspector has passed the whole change, and another has failed it.
    Disagreement,
    /// The budget is spent.
    Burndown,
    /// The checks fail on the untouched base, or on a whole change whose tasks have all passed.
    FailedChecks,
}

impl Trip {
    /// The trip as the record and JSON give it, with its cause as a code for programs.
    pub fn coded(&self) -> String {
        format!("{}:{} {}", self.cause, self.task.as_deref().unwrap_or_default(), self.detail)
    }
}

impl fmt::Display for Trip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.task {
            Some(task) => write!(f, "`{task}`: {}", self.detail),
            None => f.write_str(&self.detail),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A reset is a person's answer to the breaker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reset {
    pub consent: Consent,
    /// Discovery's hash with the answer in it, if the approval held for it without.
    pub discovery: Option<String>,
    pub budget: Option<u64>,
}

/// A bump is the raising of the project's version for a feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bump {
    pub version: String,
    pub previous: String,
    pub level: Level,
    pub changelog: String,
    pub files: Vec<String>,
    /// Those of its files that were as reviewed before, so that the review carries over to them.
    pub carried: Files,
}

/// A snapshot is the hash of each document at a milestone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    pub milestone: String,
    pub artifacts: BTreeMap<String, String>,
}
