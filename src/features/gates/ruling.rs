//! What the gates make of one call.

use crate::base::id::FeatureName;
use crate::features::{Agent, Fact};

/// A gate is one kind of rule that features hold calls to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// Only the engine writes a feature's record.
    Record,
    /// An agent starts only in its turn.
    Dispatch,
    /// An agent does only what its role may.
    Role,
    /// A task writes only its own files.
    Footprint,
    /// Only what was reviewed is committed.
    Commit,
    /// A change is committed with its new version and accepted dependencies.
    Version,
}

/// An objection is what one gate has against a call.
#[derive(Clone, Debug)]
pub struct Objection {
    pub gate: Gate,
    pub harm: String,
    /// The legal move.
    pub next: String,
}

impl Gate {
    /// This gate's objection, with the harm and the legal move.
    pub(crate) fn objection(self, harm: impl Into<String>, next: impl Into<String>) -> Objection {
        Objection { gate: self, harm: harm.into(), next: next.into() }
    }
}

/// A ruling is the gates' objections to a call, and what the hook should record about it.
#[derive(Debug, Default)]
pub struct Ruling {
    pub objections: Vec<Objection>,
    pub note: Option<String>,
    /// The name under which a team's worker asks for approvals.
    pub worker_session: Option<String>,
    /// What to record if the call goes ahead.
    pub if_it_runs: Vec<(FeatureName, Fact)>,
    /// What to record in any case.
    pub regardless: Vec<(FeatureName, Fact)>,
    pub reads: Option<SeenReads>,
    pub prerequisites: Vec<Prerequisite>,
}

/// These are the files that a context reader's or an inspector's call reads.
#[derive(Debug)]
pub struct SeenReads {
    pub feature: FeatureName,
    pub agent: String,
    pub paths: Vec<String>,
}

/// A prerequisite is something that the engine has to do before the call can be judged.
#[derive(Debug)]
pub enum Prerequisite {
    /// The caller may be the agent of a dispatch.
    Enlist,
    /// The feature's plan may be approved under its grant.
    UseGrant(FeatureName),
    /// These agents of a feature belonged to a session that has ended.
    GiveUp(FeatureName, Vec<Agent>),
    /// The feature's record under `specs/` is behind its journal.
    WriteSpecs(FeatureName),
    /// The call waits for the feature's checks.
    RunChecks(FeatureName),
}
