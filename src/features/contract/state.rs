//! The one transition table.

use std::fmt;

use State::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A state says how far a piece of work has come, or what holds it up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    #[default]
    Intake,
    RequirementsReady,
    ContextLocked,
    DesignReady,
    Implementing,
    ChangeReady,
    Verifying,
    Complete,
    Rework,
    BlockedContext,
    BlockedDecision,
    BlockedDependency,
    Degraded,
    Cancelled,
}

impl State {
    /// The way from start to end when nothing goes wrong.
    pub const MAIN_LINE: [Self; 8] = [
        Intake,
        RequirementsReady,
        ContextLocked,
        DesignReady,
        Implementing,
        ChangeReady,
        Verifying,
        Complete,
    ];

    /// Where it may go, besides `Cancelled`.
    fn successors(self) -> &'static [Self] {
        match self {
            Intake => &[RequirementsReady, BlockedDecision],
            RequirementsReady => &[ContextLocked, BlockedContext, BlockedDecision],
            ContextLocked => &[DesignReady, BlockedContext, BlockedDecision],
            DesignReady => &[Implementing, BlockedDecision, BlockedDependency, Degraded],
            Implementing => &[ChangeReady, Rework, BlockedDecision, BlockedDependency, Degraded],
            ChangeReady => &[Verifying, Rework, BlockedDecision, BlockedDependency, Degraded],
            Verifying => &[Complete, Rework, BlockedDecision, BlockedDependency, Degraded],
            Rework => &[Implementing],
            BlockedContext => &[ContextLocked],
            BlockedDecision => &Self::MAIN_LINE[..7],
            BlockedDependency | Degraded => &[DesignReady, Implementing, ChangeReady, Verifying],
            Complete | Cancelled => &[],
        }
    }

    /// Whether the contract lets it go straight to `to`.
    pub fn allows(self, to: Self) -> bool {
        self.successors().contains(&to) || (to == Cancelled && !self.is_terminal())
    }

    /// Whether the work has ended.
    pub fn is_terminal(self) -> bool {
        self.successors().is_empty()
    }

    /// Within a log, such a state may return only to the one that it came from.
    pub fn is_resumable(self) -> bool {
        matches!(self, BlockedDecision | BlockedDependency | Degraded)
    }

    /// Whether the step to `to` begins a new attempt.
    pub fn raises_attempt(self, to: Self) -> bool {
        self == Rework && to == Implementing
    }

    /// Whether the event that enters it must name an artifact.
    pub fn needs_artifacts(self) -> bool {
        matches!(self, RequirementsReady | DesignReady | ChangeReady)
    }

    /// Whether the event that enters it must name evidence.
    pub fn needs_evidence(self) -> bool {
        matches!(self, ContextLocked | Implementing | ChangeReady | Verifying | Complete)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
