//! What every gate knows about a call, and how it objects.

use super::{Gate, Objection, Ruling};
use crate::features::contract::Role;
use crate::features::{Agent, Coordinator, Fact, Feature, Features};
use crate::hosts::Host;
use crate::hosts::event::Actor;

/// A caller is who makes a call, as features see it.
#[derive(Clone, Copy)]
pub enum Caller<'f> {
    Assigned(&'f Feature, &'f Agent),
    /// A subagent without a job, or one whose job is over.
    Unassigned(Option<Role>),
    Session,
}

/// These are the gates at work on one call. Each gate's file adds its part.
pub struct Gates<'a> {
    pub features: &'a Features<'a>,
    pub open: &'a [Feature],
    pub host: &'a Host,
    pub actor: &'a Actor,
    pub caller: Caller<'a>,
    pub ruling: Ruling,
}

impl<'a> Gates<'a> {
    /// Adds a gate's objection to the ruling.
    pub fn object(&mut self, gate: Gate, harm: String, next: impl Into<String>) {
        self.ruling.objections.push(gate.objection(harm, next));
    }

    /// Objects on behalf of a feature, whose journal then keeps what a warning let through.
    pub fn object_for(&mut self, feature: &Feature, objection: Objection) {
        if !self.features.limits.gates_block && objection.gate != Gate::Record {
            self.record_if_it_runs(feature, Fact::Excused(objection.harm.clone()));
        }
        self.ruling.objections.push(objection);
    }

    /// Keeps a fact that is recorded only if the call goes ahead.
    pub fn record_if_it_runs(&mut self, feature: &Feature, fact: Fact) {
        self.ruling.if_it_runs.push((feature.name.clone(), fact));
    }

    /// The open features that have documents and gates, which a task list has not.
    pub fn planned_features(&self) -> impl Iterator<Item = &'a Feature> + use<'a> {
        self.open.iter().filter(|feature| !feature.is_task_list())
    }

    /// The calling session as a coordinator.
    pub fn coordinator(&self) -> Coordinator {
        Coordinator { session: self.actor.session.clone(), host: self.host.id.to_owned() }
    }

    /// Makes the calling session a coordinator of the feature, if the call goes ahead.
    pub fn join(&mut self, feature: &Feature) {
        if !feature.is_run_by(&self.actor.session) && !self.actor.session.is_empty() {
            self.record_if_it_runs(feature, Fact::Joined(self.coordinator()));
        }
    }
}
