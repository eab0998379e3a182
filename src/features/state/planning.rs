//! From a feature's first question to its approved plan.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::features::contract::{Role, State};
use crate::features::facts::{Approval, Grant, Reading};

/// Planning is how far a feature's documents have come, and what the person has approved.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Planning {
    /// Whether discovery has passed its checks.
    pub is_discovered: bool,
    /// Whether a context pack has been accepted.
    pub has_context: bool,
    /// Why the last context pack was not accepted.
    pub context_blockers: Vec<String>,
    /// The specialists that have finished a draft.
    pub drafted: BTreeSet<Role>,
    /// The person's leave to approve one plan unseen, until it is used.
    pub grant: Option<Grant>,
    pub approval: Option<Approval>,
}

impl Planning {
    /// The stage that it has reached, or `None` once a plan is approved.
    pub(super) fn stage(&self) -> Option<State> {
        if self.approval.is_some() {
            None
        } else if !self.is_discovered {
            Some(State::Intake)
        } else if !self.has_context {
            Some(State::RequirementsReady)
        } else {
            Some(State::ContextLocked)
        }
    }

    /// Takes in a reading of the context, which counts only if nothing blocks it.
    pub(super) fn read_context(&mut self, reading: &Reading) {
        self.has_context |= reading.blockers.is_empty();
        self.context_blockers = reading.blockers.clone();
    }

    /// An approval settles every earlier step of planning.
    pub(super) fn approve(&mut self, approval: &Approval) {
        *self = Self {
            is_discovered: true,
            has_context: true,
            context_blockers: Vec::new(),
            drafted: std::mem::take(&mut self.drafted),
            grant: None,
            approval: Some(approval.clone()),
        };
    }
}
