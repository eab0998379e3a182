//! What the person chose for a run.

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
}

/// A backend choice names the host that builds one task, or all that have no host of their own.
#[derive(Clone)]
pub struct BackendChoice {
    pub task: Option<TaskId>,
    pub host: &'static Host,
}
