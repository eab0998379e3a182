//! Taking one call through the gates that concern it.

use std::path::Path;

use anyhow::Result;

use super::context::{Caller, Gates};
use super::pending_commit::is_commit;
use super::{Gate, Prerequisite, Ruling};
use crate::effects::{Access, Act, Effect, Step};
use crate::features::contract::Role;
use crate::features::{Agent, Feature, Features};
use crate::hosts::Host;
use crate::hosts::event::{Action, Actor, ToolCall};

/// Names a team's worker in the environment that its hooks inherit.
pub const WORKER_VARIABLE: &str = "HARNESS_WORKER";

/// Each attempt at a task is a new session. A person's approval of a stopped call is for the task,
/// under this name.
pub fn worker_session(feature: &str, task: &str) -> String {
    format!("{task}@{feature}")
}

fn changes_something(step: &Step) -> bool {
    match step.effect {
        Effect::Git(..) => true,
        Effect::File(access, _) => access != Access::Read,
        _ => false,
    }
}

impl Features<'_> {
    /// What the open features make of a call with these steps.
    pub fn rule_on(&self, host: &Host, actor: &Actor, call: &ToolCall, steps: &[Step]) -> Ruling {
        let is_agent = actor.agent.is_some() || self.worker().is_some();
        let is_dispatch = matches!(call.action, Action::Dispatch(_));
        if !is_agent && !is_dispatch && !steps.iter().any(changes_something) {
            return Ruling::default();
        }
        self.run_gates(host, actor, call, steps).unwrap_or_else(|error| {
            let mut ruling = Ruling::default();
            if let Some(gate) = self.gate_without_journal(actor, call, steps) {
                ruling.objections.push(gate.objection(
                    format!("an open feature cannot be checked: {error:#}"),
                    "Tell the person. They can repair it, or run `harness feature cancel` for \
                     that feature.",
                ));
            }
            ruling
        })
    }

    fn worker(&self) -> Option<&str> {
        self.world.env.get(WORKER_VARIABLE)
    }

    /// Nobody's job is known without the journal, so only what a gate is for is refused.
    fn gate_without_journal(&self, actor: &Actor, call: &ToolCall, steps: &[Step]) -> Option<Gate> {
        if let Action::Dispatch(dispatch) = &call.action {
            return Role::of_agent_type(&dispatch.agent_type).and(Some(Gate::Dispatch));
        }
        if steps.iter().any(|step| self.commits_here(step)) {
            return Some(Gate::Commit);
        }
        let has_role = self.worker().is_some() || role_of(actor).is_some();
        (has_role && steps.iter().any(changes_something)).then_some(Gate::Role)
    }

    fn commits_here(&self, step: &Step) -> bool {
        let Effect::Git(site, _) = &step.effect else {
            return false;
        };
        let world = self.world;
        let is_here =
            |dir: &Path| dir.starts_with(world.main_checkout()) || dir.starts_with(world.root());
        is_commit(step) && site.dir.as_deref().is_none_or(is_here)
    }

    /// The running agent that makes a call or ends.
    pub fn assignment<'f>(
        &self,
        open: &'f [Feature],
        actor: &Actor,
    ) -> Option<(&'f Feature, &'f Agent)> {
        let id = self.worker().or(actor.agent.as_deref())?;
        open.iter().find_map(|feature| {
            Some((feature, feature.run.running.iter().find(|agent| agent.id == id)?))
        })
    }

    fn caller<'f>(&self, open: &'f [Feature], actor: &Actor) -> Caller<'f> {
        match self.assignment(open, actor) {
            Some((feature, agent)) => Caller::Assigned(feature, agent),
            None if self.worker().is_some() => Caller::Unassigned(Some(Role::Implementer)),
            None if actor.agent.is_some() => Caller::Unassigned(role_of(actor)),
            None => Caller::Session,
        }
    }

    fn run_gates(
        &self,
        host: &Host,
        actor: &Actor,
        call: &ToolCall,
        steps: &[Step],
    ) -> Result<Ruling> {
        let open = &self.open()?;
        let caller = self.caller(open, actor);
        let mut ruling = Ruling::default();
        if open.iter().any(|feature| feature.dispatches_for(actor, None).next().is_some()) {
            ruling.prerequisites.push(Prerequisite::Enlist);
        }
        if let Caller::Assigned(feature, agent) = caller
            && agent.session.is_none()
        {
            let task = agent.task.as_deref().unwrap_or(&feature.name);
            ruling.worker_session = Some(worker_session(&feature.name, task));
        }
        let mut gates = Gates { features: self, open, host, actor, caller, ruling };
        if let Caller::Assigned(_, agent) = caller {
            keep_from_coordinating(&mut gates, agent.role, call, steps);
        }
        if let Action::Dispatch(dispatch) = &call.action {
            gates.dispatch(dispatch, call)?;
        } else if !open.is_empty() || matches!(caller, Caller::Unassigned(Some(_))) {
            gates.writes(steps)?;
            gates.commits(steps)?;
        }
        Ok(gates.ruling)
    }
}

fn role_of(actor: &Actor) -> Option<Role> {
    Role::of_agent_type(actor.agent_type.as_deref()?)
}

/// An agent speaks only to its coordinator, by its last message.
fn keep_from_coordinating(gates: &mut Gates, role: Role, call: &ToolCall, steps: &[Step]) {
    const NEXT: &str = "Put it in your last message.";
    for step in steps {
        if let Effect::Act(Act::Coordinate, command) = &step.effect {
            gates.object(Gate::Role, format!("the {role} may not run `{command}`"), NEXT);
            break;
        }
    }
    if matches!(call.action, Action::Message(_)) {
        gates.object(Gate::Role, format!("the {role} sends a message past the coordinator"), NEXT);
    }
}
