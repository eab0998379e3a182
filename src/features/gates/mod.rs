//! What features have against a tool call. Nothing here changes anything: the hook records what a ruling asks for.

mod check;
mod commit;
mod dispatch;
mod writes;

use std::path::Path;

use anyhow::Result;
pub use check::GateCheck;

use super::{Agent, Coordinator, Fact, Feature, Features};
use crate::base::id::FeatureName;
use crate::effects::{Access, Act, Effect, Step};
use crate::features::contract::Role;
use crate::hosts::Host;
use crate::hosts::event::{Action, Actor, ToolCall};

/// Names a team's worker in the environment that its hooks inherit.
pub const WORKER_VARIABLE: &str = "HARNESS_WORKER";

/// Each attempt at a task is a new session. A person's approval of a stopped call is for the task, under this name.
pub fn worker_session(feature: &str, task: &str) -> String {
    format!("{task}@{feature}")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    Record,
    Dispatch,
    Role,
    Footprint,
    Commit,
    Version,
}

#[derive(Clone, Debug)]
pub struct Objection {
    pub gate: Gate,
    pub harm: String,
    /// The legal move.
    pub next: String,
}

#[derive(Debug, Default)]
pub struct Ruling {
    pub objections: Vec<Objection>,
    pub note: Option<String>,
    pub worker_session: Option<String>,
    /// For each feature, what to record if the call goes ahead, and what to record in any case.
    pub if_it_runs: Vec<(FeatureName, Fact)>,
    pub regardless: Vec<(FeatureName, Fact)>,
    /// The feature, the context reader, and the files that it reads.
    pub reads: Option<(FeatureName, String, Vec<String>)>,
    /// What the engine has to catch up on before the call can be judged.
    pub prerequisites: Vec<Prerequisite>,
}

#[derive(Debug)]
pub enum Prerequisite {
    /// The caller may be the agent of a dispatch.
    Enlist,
    UseGrant(FeatureName),
    /// These agents of a feature belonged to a session that has ended.
    GiveUp(FeatureName, Vec<Agent>),
}

/// Who calls, as features see it.
#[derive(Clone, Copy)]
enum Caller<'f> {
    Assigned(&'f Feature, &'f Agent),
    /// A subagent without a job, or one whose job is over.
    Unassigned(Option<Role>),
    Session,
}

struct Gates<'a> {
    features: &'a Features<'a>,
    open: &'a [Feature],
    host: &'a Host,
    actor: &'a Actor,
    caller: Caller<'a>,
    ruling: Ruling,
}

fn changes(step: &Step) -> bool {
    matches!(step.effect, Effect::Git(..))
        || matches!(step.effect, Effect::File(access, _) if access != Access::Read)
}

impl Features<'_> {
    pub fn rule_on(&self, host: &Host, actor: &Actor, call: &ToolCall, steps: &[Step]) -> Ruling {
        let worker = self.world.env.get(WORKER_VARIABLE);
        let is_dispatch = matches!(call.action, Action::Dispatch(_));
        if actor.agent.is_none() && worker.is_none() && !is_dispatch && !steps.iter().any(changes) {
            return Ruling::default();
        }
        self.hear(host, actor, call, steps).unwrap_or_else(|error| {
            let next = "Tell the person. They can repair it, or run `harness feature cancel` for that feature.";
            let harm = format!("an open feature cannot be checked: {error:#}");
            let objection = self.gate_without_journal(actor, call, steps).map(|gate| Objection {
                gate,
                harm,
                next: next.to_owned(),
            });
            Ruling { objections: objection.into_iter().collect(), ..Ruling::default() }
        })
    }

    /// Nobody's caller is known then, so only what a gate is for is refused.
    fn gate_without_journal(&self, actor: &Actor, call: &ToolCall, steps: &[Step]) -> Option<Gate> {
        let world = self.world;
        let is_role = |agent_type: &str| Role::of_agent_type(agent_type).is_some();
        let has_role = world.env.get(WORKER_VARIABLE).is_some()
            || actor.agent_type.as_deref().is_some_and(is_role);
        let is_here =
            |dir: &Path| dir.starts_with(world.main_checkout()) || dir.starts_with(world.root());
        let commits_here = |step: &Step| match &step.effect {
            Effect::Git(site, _) => {
                commit::is_commit(step) && site.dir.as_deref().is_none_or(is_here)
            }
            _ => commit::is_commit(step),
        };
        match &call.action {
            Action::Dispatch(dispatch) => is_role(&dispatch.agent_type).then_some(Gate::Dispatch),
            _ if steps.iter().any(commits_here) => Some(Gate::Commit),
            _ => (has_role && steps.iter().any(changes)).then_some(Gate::Role),
        }
    }

    /// The running agent that makes a call or ends.
    pub fn assignment<'f>(
        &self,
        open: &'f [Feature],
        actor: &Actor,
    ) -> Option<(&'f Feature, &'f Agent)> {
        let id = self.world.env.get(WORKER_VARIABLE).or(actor.agent.as_deref())?;
        open.iter().find_map(|feature| {
            Some((feature, feature.run.running.iter().find(|agent| agent.id == id)?))
        })
    }

    fn hear(&self, host: &Host, actor: &Actor, call: &ToolCall, steps: &[Step]) -> Result<Ruling> {
        let open = self.open()?;
        let caller = match self.assignment(&open, actor) {
            Some((feature, agent)) => Caller::Assigned(feature, agent),
            None if self.world.env.get(WORKER_VARIABLE).is_some() => {
                Caller::Unassigned(Some(Role::Implementer))
            }
            None if actor.agent.is_some() => {
                Caller::Unassigned(actor.agent_type.as_deref().and_then(Role::of_agent_type))
            }
            None => Caller::Session,
        };
        let mut gates =
            Gates { features: self, open: &open, host, actor, caller, ruling: Ruling::default() };
        if open.iter().any(|feature| feature.dispatches_for(actor).next().is_some()) {
            gates.ruling.prerequisites.push(Prerequisite::Enlist);
        }
        if let Caller::Assigned(feature, agent) = caller {
            gates.ruling.worker_session = agent.session.is_none().then(|| {
                worker_session(&feature.name, agent.task.as_deref().unwrap_or(&feature.name))
            });
            let leads = steps.iter().find_map(|step| {
                if let Effect::Act(Act::Coordinate, command) = &step.effect {
                    Some(command)
                } else {
                    None
                }
            });
            leads.inspect(|command| {
                gates.object(
                    Gate::Role,
                    format!("the {} may not run `{command}`", agent.role),
                    "Put it in your last message.",
                )
            });
        }
        match (&call.action, caller) {
            (Action::Dispatch(dispatch), _) => gates.dispatch(dispatch, call)?,
            (Action::Message(_), Caller::Assigned(_, agent)) => {
                gates.object(
                    Gate::Role,
                    format!("the {} sends a message past the coordinator", agent.role),
                    "Put it in your last message.",
                );
            }
            _ if open.is_empty() && !matches!(caller, Caller::Unassigned(Some(_))) => {}
            _ => {
                gates.writes(steps)?;
                gates.commits(steps)?;
            }
        }
        Ok(gates.ruling)
    }
}

impl<'a> Gates<'a> {
    fn object(&mut self, gate: Gate, harm: String, next: impl Into<String>) {
        self.ruling.objections.push(Objection { gate, harm, next: next.into() });
    }

    /// For an objection on behalf of a feature, whose journal then keeps what a warning let through.
    fn object_for(&mut self, feature: &Feature, objection: Objection) {
        if !self.features.limits.gates_block && objection.gate != Gate::Record {
            self.ruling
                .if_it_runs
                .push((feature.name.clone(), Fact::Excused(objection.harm.clone())));
        }
        self.ruling.objections.push(objection);
    }

    /// Those that have documents and gates, which a team's list has not.
    fn planned_features(&self) -> impl Iterator<Item = &'a Feature> + use<'a> {
        self.open.iter().filter(|feature| !feature.is_task_list())
    }

    fn coordinator(&self) -> Coordinator {
        Coordinator { session: self.actor.session.clone(), host: self.host.id.to_owned() }
    }

    fn join(&mut self, feature: &Feature) {
        if !feature.is_run_by(&self.actor.session) && !self.actor.session.is_empty() {
            self.ruling.if_it_runs.push((feature.name.clone(), Fact::Joined(self.coordinator())));
        }
    }
}
