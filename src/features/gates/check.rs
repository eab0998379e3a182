//! The gates as a check of the guard.

use super::{Gate, Ruling};
use crate::features::Features;
use crate::guard::{Check, Guard};
use crate::hosts::event::{Actor, ToolCall};
use crate::policy::rules::{self, Rule};
use crate::policy::{Case, Findings, Verdict};

/// This check holds a call to the gates of the open features.
pub struct GateCheck<'a> {
    guard: &'a Guard,
    actor: &'a Actor,
    /// What the gates made of the last call, for the hook to record.
    pub ruling: Ruling,
}

impl<'a> GateCheck<'a> {
    /// The gates for the calls of `actor`.
    pub fn new(guard: &'a Guard, actor: &'a Actor) -> Self {
        Self { guard, actor, ruling: Ruling::default() }
    }
}

impl Check for GateCheck<'_> {
    fn judge(&mut self, call: &ToolCall, case: Case, findings: &mut Findings) {
        let Some(features) = Features::of(self.guard) else {
            return;
        };
        self.ruling = features.rule_on(self.guard.host, self.actor, call, case.steps);
        for objection in &self.ruling.objections {
            let Some(finding) = findings.add(rule_of(objection.gate), &objection.harm) else {
                continue;
            };
            finding.next = if finding.verdict == Verdict::Note {
                format!("Gates only warn here, so the call goes ahead. {}", objection.next)
            } else {
                objection.next.clone()
            };
        }
    }
}

fn rule_of(gate: Gate) -> &'static Rule {
    match gate {
        Gate::Record => &rules::FEATURE_RECORD,
        Gate::Dispatch => &rules::DISPATCH_GATE,
        Gate::Role => &rules::ROLE_GATE,
        Gate::Footprint => &rules::FOOTPRINT_GATE,
        Gate::Commit => &rules::COMMIT_GATE,
        Gate::Version => &rules::VERSION_GATE,
    }
}
