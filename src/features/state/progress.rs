//! How far one task has come.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::id::ObjectId;
use crate::features::facts::{Class, Finding, Severity, Verdict};

/// How many agents of one task git may fail to check before that counts as the task's failure.
const FREE_UNCHECKED: u32 = 4;

/// The attempts at one task, and what became of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Progress {
    pub status: Status,
    pub attempts: u32,
    pub reviews: u32,
    pub awaits_review: bool,
    /// The commit that has passed in a worktree, until it lands.
    pub unmerged: Option<ObjectId>,
    /// How often it has failed in each way since the breaker was last reset.
    pub failures: BTreeMap<Class, u32>,
    /// How many of its agents git could not check since the breaker was last reset.
    #[serde(default)]
    pub unchecked: u32,
    /// The failure that no attempt or answer has yet followed.
    pub pending: Option<Class>,
    /// Whether its last review found a fault that an earlier one had found.
    pub is_repeat: bool,
    /// For the whole change: its review faults files that are in no footprint.
    pub is_unassigned: bool,
    pub findings: Vec<Finding>,
    /// The files outside its footprint that its last attempt stopped for.
    pub wanted: Vec<String>,
}

/// A task's status says what it needs next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    NeedsRetry,
    Done,
    /// It has tripped the breaker, and waits for a person.
    Escalate,
}

/// The progress of every task that has not begun.
pub(super) static NOT_BEGUN: Progress = Progress {
    status: Status::Pending,
    attempts: 0,
    reviews: 0,
    awaits_review: false,
    unmerged: None,
    failures: BTreeMap::new(),
    unchecked: 0,
    pending: None,
    is_repeat: false,
    is_unassigned: false,
    findings: Vec::new(),
    wanted: Vec::new(),
};

impl Progress {
    /// How often it has failed in this way since the breaker was last reset.
    pub fn failures_of(&self, class: Class) -> u32 {
        self.failures.get(&class).copied().unwrap_or(0)
    }

    /// Numbers go on counting, so that no review's file is ever written twice.
    pub(super) fn start_over(&mut self) {
        *self = Self { attempts: self.attempts, reviews: self.reviews, ..Self::default() };
    }

    /// An agent has begun to implement the task.
    pub(super) fn begin_attempt(&mut self) {
        // Taking up a finished task again counts as a retry, so that it cannot go on for ever.
        if self.status == Status::Done {
            *self.failures.entry(Class::Mechanical).or_default() += 1;
            self.status = Status::NeedsRetry;
        }
        self.attempts += 1;
        self.wanted.clear();
        self.awaits_review = false;
        self.pending = None;
        self.unmerged = None;
    }

    /// The task is done, and nothing stands against it.
    pub(super) fn pass(&mut self) {
        self.findings.clear();
        self.status = Status::Done;
        self.pending = None;
        self.awaits_review = false;
        self.is_repeat = false;
    }

    /// A finished task is to be done again, which counts as no failure.
    pub(super) fn reopen(&mut self, reason: &str) {
        self.status = Status::NeedsRetry;
        self.note("reopened", reason);
    }

    /// Keeps a remark that is no review's, in place of the last such remark.
    pub(super) fn note(&mut self, id: &str, detail: &str) {
        self.findings
            .retain(|finding| finding.severity == Severity::Error || !finding.file.is_empty());
        self.findings.push(Finding {
            id: id.to_owned(),
            severity: Severity::Warn,
            file: String::new(),
            detail: detail.to_owned(),
        });
    }

    /// Git could not check an agent's work. If it keeps failing, the breaker has to stop the run.
    pub(super) fn go_unchecked(&mut self, detail: &str) {
        self.unchecked += 1;
        if self.unchecked > FREE_UNCHECKED {
            self.fail_with(Class::Transient, detail);
        } else {
            self.note("interrupted", detail);
        }
    }

    /// The task has failed, for the reason in `detail`.
    pub(super) fn fail_with(&mut self, class: Class, detail: &str) {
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

    /// Takes in an inspector's verdict on the task.
    pub(super) fn judge(&mut self, verdict: &Verdict) {
        self.reviews += 1;
        let Some(class) = verdict.failure else {
            // One inspector's pass does not answer another's objection.
            if self.status != Status::Escalate {
                self.pass();
            }
            return;
        };
        self.is_repeat = self.is_repeated_by(verdict);
        self.findings = verdict.findings.clone();
        self.awaits_review = false;
        self.fail(class);
    }

    fn is_repeated_by(&self, verdict: &Verdict) -> bool {
        let mut earlier =
            self.findings.iter().filter(|finding| finding.severity == Severity::Error);
        earlier.any(|old| verdict.is_repeat || verdict.errors().any(|new| old.is_same_as(new)))
    }

    /// A person's answer gives the task all its retries again.
    pub(super) fn forgive(&mut self) {
        self.failures.clear();
        self.unchecked = 0;
        self.pending = None;
        self.is_repeat = false;
        if self.status == Status::Escalate {
            self.status = Status::NeedsRetry;
        }
    }
}
