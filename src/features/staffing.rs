//! Which roles a feature needs and how they work together, each with its reason.

use super::{Feature, Task, waves};
use crate::base::case;
use crate::base::pattern::any_wildcard;
use crate::features::contract::{Activation, Pattern, Role, Staffing, Topology, WorkType};
use crate::features::plan::{self, Plan, Problem};
use crate::hosts::{self, Host};

/// Words that call for the security inspector, in a footprint, the intent or a criterion.
const SENSITIVE: &str = "auth authn authz authentic* authoris* authoriz* oauth* sso login logins \
    signin password* credential* secret secrets jwt permission permissions rbac acl upload* \
    crypto* encrypt* pii gdpr payment* webhook* security";
/// Words in a footprint that call for the release guardian.
const SHIPPING: &str = "migration migrations migrate deploy deployment* release releases \
    publish terraform tf helm k8s";

/// The roles that a plan names in its `ROLES` line.
pub fn asked_for(plan: &Plan, faults: &mut Vec<Problem>) -> Vec<Role> {
    let Some(item) = plan.setting(plan::ROLES) else { return Vec::new() };
    let names = item
        .text
        .split([',', ' ', '[', ']'])
        .filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("none"));
    let mut roles = Vec::new();
    for name in names {
        match Role::named(name).or(Role::of_agent_type(name)) {
            Some(role) => roles.push(role),
            None => faults.push(Problem::at(item.line, format!("`{name}` is not a role"))),
        }
    }
    roles
}

/// Every role, active or skipped. A plan can ask for one, but cannot do without one that its
/// footprints or requirements call for.
pub fn roles(tasks: &[Task], asked: &[Role], purpose: &str, work_type: WorkType) -> Vec<Staffing> {
    let paths = tasks
        .iter()
        .flat_map(|task| &task.footprint)
        .map(|entry| case::folded(entry))
        .collect::<Vec<_>>()
        .join(" ");
    let mention = |text: &str, list: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .find(|word| any_wildcard(list, word))
            .map(str::to_owned)
    };
    let needed = |role: Role| match role {
        _ if Role::CORE.contains(&role) => Some("A core role.".to_owned()),
        _ if asked.contains(&role) => Some("The plan asks for it.".to_owned()),
        Role::SecurityInspector => mention(&format!("{paths} {purpose}"), SENSITIVE)
            .map(|word| format!("The feature touches `{word}`.")),
        Role::ReleaseGuardian if work_type == WorkType::Deploy => {
            Some("The work is a deployment.".to_owned())
        }
        Role::ReleaseGuardian => {
            mention(&paths, SHIPPING).map(|word| format!("A footprint touches `{word}`."))
        }
        _ => tasks
            .iter()
            .find(|task| task.role == role)
            .map(|task| format!("The plan gives it `{}`.", task.id)),
    };
    Role::ALL.map(|role| staffing(role, needed(role))).into()
}

/// Active for this reason, or else skipped for the catalogue's.
pub fn staffing(role: Role, needed: Option<String>) -> Staffing {
    let skipped = match role {
        Role::RequirementsAnalyst => "Discovery gave the acceptance criteria without it.",
        Role::Architect => "The plan was written without it.",
        Role::LogicBuilder => "The plan names no intricate logic.",
        Role::SecurityInspector => "No footprint or requirement touches a trust boundary.",
        Role::ReleaseGuardian => "Nothing is published, deployed or migrated.",
        _ => "No task is split off by this layer.",
    };
    let activation = if needed.is_some() { Activation::Active } else { Activation::Skipped };
    Staffing {
        role_id: role.id().into(),
        activation,
        reason: needed.as_deref().unwrap_or(skipped).into(),
    }
}

/// How the agents work together on the host that coordinates.
pub fn topology(feature: &Feature, tasks: &[Task], roles: &[Staffing]) -> Topology {
    let host = feature
        .coordinators
        .last()
        .and_then(|coordinator| Host::named(&coordinator.host))
        .unwrap_or(hosts::DEFAULT);
    let active = roles.iter().filter(|role| role.activation == Activation::Active).count();
    let width =
        waves(tasks).iter().map(Vec::len).max().unwrap_or(0).min(host.capabilities.max_concurrency);
    let (pattern, reason) = if tasks.is_empty() {
        (Pattern::Linear, "No plan is approved yet.".to_owned())
    } else if !host.capabilities.parallel_agents {
        (Pattern::Linear, format!("{} has no subagents that the hook can tell apart.", host.name))
    } else if width > 1 {
        (
            Pattern::FanOutFanIn,
            format!(
                "Up to {width} tasks share no file and run side by side, \
                 one level below the coordinator."
            ),
        )
    } else if active > Role::CORE.len() {
        (
            Pattern::ExpertPool,
            "The tasks run one by one, and specialists join where needed.".to_owned(),
        )
    } else {
        (
            Pattern::ProducerReviewer,
            "The tasks run one by one, each followed by its review.".to_owned(),
        )
    };
    Topology {
        pattern,
        reason: reason.as_str().into(),
        agent_count: active,
        fallback: "LINEAR in the main session, DEGRADED until the person agrees.".into(),
    }
}
