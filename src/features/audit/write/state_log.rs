//! The state log. The facts say where a feature is, and the log takes legal steps to get there.

use serde::{Deserialize, Serialize};

use crate::features::contract::Event;
use crate::features::contract::State::{self, *};

/// The log holds the events of one revision.
#[derive(Serialize, Deserialize)]
pub struct Log {
    pub revision: u32,
    pub attempt: u64,
    pub state: State,
    pub events: Vec<Event>,
}

impl Default for Log {
    fn default() -> Self {
        Self { revision: 1, attempt: 1, state: Intake, events: Vec::new() }
    }
}

/// A log step is what the log does next.
pub enum LogStep {
    Stay,
    To(State),
    /// No legal step leads there, so the log has to start over.
    NewRevision,
}

impl Log {
    /// The next step to a feature that has come to `stage`, and is kept there by `hold`.
    pub fn step_towards(&self, stage: State, hold: Option<State>) -> LogStep {
        let current = self.state;
        if hold.unwrap_or(stage) == current {
            return LogStep::Stay;
        }
        if current.is_terminal() {
            return LogStep::NewRevision;
        }
        if hold == Some(Cancelled) {
            return LogStep::To(Cancelled);
        }
        if current.is_resumable() {
            return LogStep::To(self.events.last().map_or(Intake, |event| event.from));
        }
        if current == BlockedContext {
            return if stage == RequirementsReady {
                LogStep::Stay
            } else {
                LogStep::To(ContextLocked)
            };
        }
        // A rework cannot be held, so the hold comes before it.
        let is_due = current == stage || (stage == Rework && rank(current) >= rank(stage));
        match hold {
            Some(hold) if is_due && current.allows(hold) => LogStep::To(hold),
            _ => step_between(current, stage),
        }
    }
}

fn step_between(current: State, stage: State) -> LogStep {
    match (current, stage) {
        (Rework, _) => LogStep::To(Implementing),
        (Implementing, Rework) | (ChangeReady | Verifying, Implementing | Rework) => {
            LogStep::To(Rework)
        }
        _ if current == stage => LogStep::Stay,
        _ => match (rank(current), rank(stage)) {
            (Some(here), Some(there)) if here < there => LogStep::To(State::MAIN_LINE[here + 1]),
            _ => LogStep::NewRevision,
        },
    }
}

/// A state's place on the main line. A rework counts as implementing.
fn rank(state: State) -> Option<usize> {
    let state = if state == Rework { Implementing } else { state };
    State::MAIN_LINE.iter().position(|main| *main == state)
}
