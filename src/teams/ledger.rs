//! Every dispatch, result and integration of a team. Each kind of entry has its own fields.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Team;
use crate::base::record::Record;
use crate::base::rolling_log::{Cursor, RollingLog};
use crate::base::text::{counted, first_few, one_line};
use crate::base::time;
use crate::features::contract::Role;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: u64,
    #[serde(flatten)]
    pub event: Event,
}

impl Record for Entry {}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// `HARNESS_AUTO_APPROVE=on` was set. It changes nothing else.
    AutoApprove {
        run: String,
    },
    Dispatch {
        run: String,
        worker: String,
        task_id: String,
        role: Role,
        backend: String,
        attempt: u32,
    },
    /// `outcome` is what the engine made of it.
    Result {
        worker: String,
        role: Role,
        outcome: String,
        tokens: u64,
        result: CompanionResult,
    },
    Integration(Integration),
    Parked {
        task_id: String,
        approval: String,
        reason: String,
    },
    WorktreeEscape {
        workers: Vec<String>,
        files: Vec<String>,
    },
}

/// `companion-result.v1`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CompanionResult {
    pub schema: String,
    pub backend: String,
    pub task_id: String,
    pub success: bool,
    pub exit_code: i32,
    pub summary: String,
    pub files_changed: Vec<String>,
    pub duration_ms: u64,
}

impl CompanionResult {
    pub(super) fn new(backend: String, task_id: String, exit_code: i32) -> Self {
        let schema = "companion-result.v1".to_owned();
        Self { schema, backend, task_id, success: exit_code == 0, exit_code, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Integration {
    pub sequence: Option<u64>,
    pub task_branch: String,
    pub trunk_branch: String,
    pub commit_sha: Option<String>,
    pub rerere_resolved: bool,
    /// Why it did not land.
    pub failures: Vec<String>,
}

pub fn read(state: &Path) -> Result<Vec<Entry>> {
    Ok(RollingLog::new(state, "ledger").read(Cursor::default())?.0)
}

impl Team<'_> {
    /// A ledger that cannot be written stops no work.
    pub(super) fn log(&self, event: Event) {
        let entry = Entry { time: time::now(), event };
        self.listener.borrow_mut()(&entry);
        let _ = RollingLog::new(&self.guard.world.state_dir(), "ledger").append(&[entry]);
    }

    /// Gives a result to a dispatch that an interrupted lead left without one.
    pub(super) fn log_lost_worker(&self, lost: &str, outcome: &str) {
        for entry in read(&self.guard.world.state_dir()).unwrap_or_default() {
            if let Event::Dispatch { worker, task_id, role, backend, .. } = entry.event
                && worker == lost
            {
                let result = CompanionResult::new(backend, task_id, -1);
                self.log(Event::Result {
                    worker,
                    role,
                    outcome: outcome.to_owned(),
                    tokens: 0,
                    result,
                });
            }
        }
    }

    pub(super) fn next_sequence(&self) -> u64 {
        let number = |entry: &Entry| {
            if let Event::Integration(integration) = &entry.event {
                integration.sequence
            } else {
                None
            }
        };
        let recorded = || {
            read(&self.guard.world.state_dir())
                .unwrap_or_default()
                .iter()
                .filter_map(number)
                .max()
                .unwrap_or(0)
        };
        // A lead may have been ended between a landing and its entry.
        let landed = || {
            self.trunk
                .git(["log", "-1", "--format=%s"])
                .line()
                .ok()?
                .rsplit_once(" seq=")?
                .1
                .parse()
                .ok()
        };
        self.sequence
            .get()
            .unwrap_or_else(|| recorded().max(landed().unwrap_or(0)))
            .saturating_add(1)
    }
}

impl Event {
    pub fn is_failure(&self) -> bool {
        match self {
            Self::Result { result, .. } => !result.success,
            Self::Integration(integration) => !integration.failures.is_empty(),
            Self::Parked { .. } | Self::WorktreeEscape { .. } => true,
            Self::AutoApprove { .. } | Self::Dispatch { .. } => false,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::AutoApprove { .. } => "auto-approve",
            Self::Dispatch { .. } => "dispatch",
            Self::Result { .. } => "result",
            Self::Integration(_) => "integration",
            Self::Parked { .. } => "parked",
            Self::WorktreeEscape { .. } => "worktree-escape",
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::AutoApprove { run } => {
                format!("{run}: HARNESS_AUTO_APPROVE is on, and skips no prompt")
            }
            Self::Dispatch { task_id, role, backend, attempt, .. } => {
                format!("{task_id}: {role} on {backend}, attempt {attempt}")
            }
            Self::Result { role, outcome, result, .. } => {
                format!(
                    "{}: {role} after {}: {outcome}",
                    result.task_id,
                    time::brief(result.duration_ms / 1000)
                )
            }
            Self::Integration(Integration {
                task_branch,
                trunk_branch,
                commit_sha,
                failures,
                ..
            }) => match (commit_sha, failures.first()) {
                (_, Some(_)) => format!("{task_branch} did not land: {}", failures.join("; ")),
                (Some(commit), _) => {
                    format!("{task_branch} landed on {trunk_branch} as {commit:.10}")
                }
                (None, _) => format!("{task_branch} has nothing that {trunk_branch} lacks"),
            },
            Self::Parked { task_id, approval, reason } => {
                format!("{task_id}: {reason}. To allow it: harness approve {approval}")
            }
            Self::WorktreeEscape { workers, files } => format!(
                "{} changed while {} ran: {}",
                counted(files.len(), "file"),
                first_few(workers),
                first_few(files)
            ),
        };
        f.write_str(&one_line(&text, 900))
    }
}
