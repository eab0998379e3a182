//! What the person chose for a run.

use std::cell::Cell;
use std::time::Duration;

use crate::base::id::TaskId;
use crate::hosts::Host;
use crate::hosts::headless::Permissions;

/// The options of a run say how its workers are started.
pub struct RunOptions {
    /// How many workers run at once.
    pub jobs: usize,
    /// How long one worker may take.
    pub time_limit: Duration,
    pub permissions: Permissions,
    /// Of two for the same task, the later counts.
    pub backends: Vec<BackendChoice>,
    pub reviewer: Option<&'static Host>,
    /// Tasks whose stopped call the person will not allow.
    pub unparked: Vec<TaskId>,
    /// For how long a run waits while every host is at its usage limit.
    pub longest_wait: Duration,
    pub budget: RunBudget,
}

/// A run's budget is the tokens that one command may spend, over all its features.
#[derive(Default)]
pub struct RunBudget {
    pub(super) limit: Option<u64>,
    pub(super) spent: Cell<u64>,
}

impl RunBudget {
    /// A budget of which nothing is spent. Zero is no limit.
    pub fn of(tokens: Option<u64>) -> Self {
        Self { limit: tokens.filter(|tokens| *tokens > 0), spent: Cell::new(0) }
    }

    /// Counts the tokens of a worker that has ended.
    pub(super) fn spend(&self, tokens: u64) {
        self.spent.set(self.spent.get().saturating_add(tokens));
    }
}

/// A backend choice names the host that builds one task, or all that have no host of their own.
#[derive(Clone)]
pub struct BackendChoice {
    pub task: Option<TaskId>,
    pub host: &'static Host,
}
