//! Every dispatch, result and integration of a team. Each kind of entry has its own fields.

use std::cell::RefCell;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::diagnostics::Logged;
use crate::base::id::{FeatureName, ObjectId, TaskId};
use crate::base::record::Record;
use crate::base::rolling_log::{Cursor, RollingLog};
use crate::base::text::{counted, first_few, one_line};
use crate::base::time;
use crate::features::contract::Role;
use crate::guard::kept::NO_EXIT_CODE;

const LOG_NAME: &str = "ledger";

/// A ledger entry is an event with its time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LedgerEntry {
    pub time: u64,
    #[serde(flatten)]
    pub event: TeamEvent,
}

impl Record for LedgerEntry {}

/// A team event is one thing that a team did or found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum TeamEvent {
    /// `HARNESS_AUTO_APPROVE=on` was set. It changes nothing else.
    AutoApprove {
        run: FeatureName,
    },
    /// A worker was started.
    Dispatch {
        run: FeatureName,
        worker: String,
        task_id: TaskId,
        role: Role,
        backend: String,
        attempt: u32,
    },
    /// A worker has ended. `outcome` is what the engine made of it.
    Result {
        worker: String,
        role: Role,
        outcome: String,
        tokens: u64,
        result: CompanionResult,
    },
    /// One of the project's own commands, such as a check, has begun.
    Running {
        subject: String,
        command: String,
    },
    /// It has ended.
    Ran {
        subject: String,
        success: bool,
        seconds: u64,
        outcome: String,
    },
    Integration(Integration),
    /// The floor stopped a call, and the task waits for the person.
    Parked {
        task_id: TaskId,
        approval: String,
        reason: String,
    },
    /// Files changed in the person's checkouts during a run. That stops nothing.
    #[serde(rename = "meanwhile")]
    OutsideEdit {
        run: Option<FeatureName>,
        files: Vec<String>,
    },
    /// Every host is at its usage limit, and the lead waits for this one.
    Waiting {
        backend: String,
        until: u64,
    },
    /// A run has stopped for a reason that needs no answer.
    Suspended {
        run: FeatureName,
        reason: String,
    },
    /// Files outside the lanes changed while these workers ran.
    WorktreeEscape {
        workers: Vec<String>,
        files: Vec<String>,
    },
}

/// A companion result is a worker's result in the form `companion-result.v1`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CompanionResult {
    pub schema: String,
    pub backend: String,
    pub task_id: TaskId,
    pub success: bool,
    pub exit_code: i32,
    pub summary: String,
    pub files_changed: Vec<String>,
    pub duration_ms: u64,
}

impl CompanionResult {
    /// A result that holds no more than how the worker ended.
    pub(super) fn new(backend: String, task_id: TaskId, exit_code: i32) -> Self {
        let schema = "companion-result.v1".to_owned();
        Self { schema, backend, task_id, success: exit_code == 0, exit_code, ..Self::default() }
    }
}

/// An integration is one attempt to land a task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Integration {
    pub sequence: Option<u64>,
    pub task_branch: String,
    pub trunk_branch: String,
    pub commit_sha: Option<ObjectId>,
    pub rerere_resolved: bool,
    /// Why it did not land.
    pub failures: Vec<String>,
}

/// Every entry that is still stored in this state folder, oldest first.
pub fn read(state: &Path) -> Result<Vec<LedgerEntry>> {
    read_on(state, &mut Cursor::default())
}

/// The entries after `cursor`, which then stands at their end.
pub fn read_on(state: &Path, cursor: &mut Cursor) -> Result<Vec<LedgerEntry>> {
    RollingLog::new(state, LOG_NAME).read_on(cursor)
}

type Listener<'a> = Box<dyn FnMut(&LedgerEntry) + 'a>;

/// The ledger stores a team's events, and tells a listener of each.
pub(super) struct Ledger<'a> {
    state: PathBuf,
    listener: RefCell<Listener<'a>>,
}

impl<'a> Ledger<'a> {
    /// The ledger in this state folder.
    pub fn new(state: PathBuf, listener: impl FnMut(&LedgerEntry) + 'a) -> Self {
        Self { state, listener: RefCell::new(Box::new(listener)) }
    }

    /// Adds an event. A ledger that cannot be written stops no work.
    pub fn log(&self, event: TeamEvent) {
        let entry = LedgerEntry { time: time::now(), event };
        self.listener.borrow_mut()(&entry);
        RollingLog::new(&self.state, LOG_NAME).append(&[entry]).logged();
    }

    /// Gives a result to a dispatch that an interrupted lead left without one.
    pub fn log_lost_worker(&self, lost: &str, outcome: &str) {
        for event in self.events() {
            if let TeamEvent::Dispatch { worker, task_id, role, backend, .. } = event
                && worker == lost
            {
                let result = CompanionResult::new(backend, task_id, NO_EXIT_CODE);
                let outcome = outcome.to_owned();
                self.log(TeamEvent::Result { worker, role, outcome, tokens: 0, result });
            }
        }
    }

    /// The highest number that an integration has had.
    pub fn last_sequence(&self) -> Option<u64> {
        let numbers = self.events().filter_map(|event| match event {
            TeamEvent::Integration(integration) => integration.sequence,
            _ => None,
        });
        numbers.max()
    }

    fn events(&self) -> impl Iterator<Item = TeamEvent> {
        read(&self.state).logged().into_iter().flatten().map(|entry| entry.event)
    }
}

impl Integration {
    fn describe(&self) -> String {
        let Self { task_branch, trunk_branch, failures, .. } = self;
        if !failures.is_empty() {
            return format!("{task_branch} did not land: {}", failures.join("; "));
        }
        match &self.commit_sha {
            Some(commit) => format!("{task_branch} landed on {trunk_branch} as {commit:.10}"),
            None => format!("{task_branch} has nothing that {trunk_branch} lacks"),
        }
    }
}

impl TeamEvent {
    /// Whether it tells of something that went wrong.
    pub fn is_failure(&self) -> bool {
        match self {
            Self::Result { result, .. } => !result.success,
            Self::Running { .. } => false,
            Self::Ran { success, .. } => !success,
            Self::Integration(integration) => !integration.failures.is_empty(),
            Self::Parked { .. } | Self::WorktreeEscape { .. } => true,
            Self::OutsideEdit { .. }
            | Self::AutoApprove { .. }
            | Self::Waiting { .. }
            | Self::Suspended { .. }
            | Self::Dispatch { .. } => false,
        }
    }

    /// Whether it says no more than that work is going on as it should.
    pub fn is_only_progress(&self) -> bool {
        matches!(self, Self::Running { .. } | Self::Ran { success: true, .. })
    }

    /// The name of its kind, as it is stored.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::AutoApprove { .. } => "auto-approve",
            Self::Dispatch { .. } => "dispatch",
            Self::Result { .. } => "result",
            Self::Running { .. } => "running",
            Self::Ran { .. } => "ran",
            Self::Integration(_) => "integration",
            Self::Parked { .. } => "parked",
            Self::Waiting { .. } => "waiting",
            Self::Suspended { .. } => "suspended",
            Self::OutsideEdit { .. } => "meanwhile",
            Self::WorktreeEscape { .. } => "worktree-escape",
        }
    }
}

impl fmt::Display for TeamEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::AutoApprove { run } => {
                format!("{run}: HARNESS_AUTO_APPROVE is on, and skips no prompt")
            }
            Self::Dispatch { task_id, role, backend, attempt, .. } => {
                format!("{task_id}: {role} on {backend}, attempt {attempt}")
            }
            Self::Result { role, outcome, result, .. } => {
                let duration = time::brief(result.duration_ms / 1000);
                format!("{}: {role} after {duration}: {outcome}", result.task_id)
            }
            Self::Running { subject, command } => format!("{subject}: `{command}`"),
            Self::Ran { subject, seconds, outcome, .. } => {
                format!("{subject}, after {}: {outcome}", time::brief(*seconds))
            }
            Self::Integration(integration) => integration.describe(),
            Self::Parked { task_id, approval, reason } => {
                format!("{task_id}: {reason}. To allow it: harness approve {approval}")
            }
            Self::OutsideEdit { files, .. } => {
                format!("{} changed outside the run, and is no part of it", first_few(files))
            }
            Self::Waiting { backend, until } => {
                format!("for {backend}, which is tried again at {}", time::local(*until))
            }
            Self::Suspended { run, reason } => format!("{run}: {reason}"),
            Self::WorktreeEscape { workers, files } => format!(
                "{} changed while {} ran: {}",
                counted(files.len(), "file"),
                first_few(workers),
                first_few(files)
            ),
        };
        f.write_str(&one_line(&text, 1500))
    }
}
