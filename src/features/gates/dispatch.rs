//! Which agent may start when.

use std::borrow::Cow;

use anyhow::Result;

use super::{Caller, Gate, Gates, Objection, Prerequisite};
use crate::base::id::{SessionId, TaskId};
use crate::features::contract::Role;
use crate::hosts::event::{self, ToolCall};

use crate::base::text::one_line;
use crate::base::time;
use crate::features::{Dispatch, Fact, Feature, INTEGRATION, Job, breaker, tokens::tokens_over};
use crate::hosts::subagents::{fields_of_name, spelled_as_name};
use crate::sessions::Sessions;

/// The value of a line `KEY: value`, in whatever markup a model put around it.
fn line_value<'t>(brief: &'t str, key: &str) -> Option<&'t str> {
    let bare =
        |text: &'t str| text.trim_matches(|c: char| c.is_whitespace() || "*`\"'#>-".contains(c));
    let (_, value) = brief
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| bare(name) == key)?;
    value.split_whitespace().map(bare).find(|word| !word.is_empty())
}

fn job_named(
    feature: &Feature,
    role: Role,
    subject: Option<&str>,
    dispatch: &event::Dispatch,
) -> Job {
    let task = match role {
        Role::SecurityInspector | Role::ReleaseGuardian => Some(subject.unwrap_or(INTEGRATION)),
        _ => subject.filter(|_| role.implements() || role.inspects()),
    };
    let known = |given: &str| {
        feature.tasks().iter().map(|task| &*task.id).chain([INTEGRATION]).find(|id| {
            id.eq_ignore_ascii_case(given)
                || (dispatch.name.is_some() && spelled_as_name(id) == given)
        })
    };
    Job {
        role,
        task: task
            .map(|given| known(given).map_or_else(|| one_line(given, 80), str::to_owned))
            .map(TaskId::new),
    }
}

impl<'a> Gates<'a> {
    pub(super) fn dispatch(&mut self, dispatch: &event::Dispatch, call: &ToolCall) -> Result<()> {
        let catalogued = Role::of_agent_type(&dispatch.agent_type);
        let (feature, subject) = self.target(dispatch, catalogued.is_some());
        let Some(feature) = feature else {
            // An agent that only reads is of use outside a feature too, and a `FEATURE:` line can be anybody's.
            let needs_feature = catalogued.is_some_and(|role| {
                role.write_scope() != crate::features::contract::WriteScope::Nothing
            });
            let is_meant = catalogued.is_some()
                && (subject.is_some() || line_value(&dispatch.brief, "FEATURE").is_some());
            if needs_feature || is_meant {
                let next = "Name an open feature as `harness feature status` shows, or start one with `harness feature start NAME`.";
                self.object(
                    Gate::Dispatch,
                    format!(
                        "dispatches `{}` for no open feature",
                        one_line(&dispatch.agent_type, 80)
                    ),
                    next,
                );
            }
            return Ok(());
        };
        // Any agent of the project's may build a task. Only the catalogue's, whose files are protected, may review.
        let role = catalogued.or_else(|| subject.map(|_| Role::Implementer));
        let can_tell_agents = self.host.capabilities.read_only_role_enforcement;
        let Some(role) = role.filter(|_| can_tell_agents || !feature.review.is_solo) else {
            return Ok(());
        };
        let job = job_named(feature, role, subject, dispatch);
        self.note_prerequisites(feature, &job);
        if let Some(objection) = self.objection(feature, dispatch, &job)? {
            self.object_for(feature, objection);
        }
        self.join(feature);
        let discovered =
            self.features.discovered(feature, role).filter(|_| self.ruling.objections.is_empty());
        self.ruling.if_it_runs.extend(discovered.map(|fact| (feature.name.clone(), fact)));
        if breaker::has_burned(feature, self.features.limits.burndown_warn_percent) {
            self.ruling.note = Some(format!(
                "harness: `{}` has spent {} of its {} tokens.",
                feature.name,
                feature.run.burned,
                feature.run.budget().unwrap_or_default()
            ));
        }
        // In warning mode a refused dispatch goes ahead, and is followed as far as it names a job that exists.
        if feature.has_job(&job) {
            let key = dispatch.name.clone().or(call.id.clone()).unwrap_or_default();
            let (session, agent_type) = (self.actor.session.clone(), dispatch.agent_type.clone());
            self.ruling.if_it_runs.push((
                feature.name.clone(),
                Fact::Dispatched(Dispatch {
                    key,
                    session,
                    agent_type,
                    role,
                    task: job.task,
                    time: time::now(),
                }),
            ));
        }
        Ok(())
    }

    fn note_prerequisites(&mut self, feature: &Feature, job: &Job) {
        if feature.grant().is_some() && job.task.is_some() {
            self.ruling.prerequisites.push(Prerequisite::UseGrant(feature.name.clone()));
        }
        let sessions = Sessions::of(self.features.world);
        let is_gone = |session: &SessionId| {
            *session != self.actor.session
                && sessions.as_ref().is_some_and(|sessions| !sessions.is_live(session))
        };
        let orphans: Vec<_> = feature
            .run
            .running
            .iter()
            .filter(|agent| agent.session.as_ref().is_some_and(is_gone))
            .cloned()
            .collect();
        if !orphans.is_empty() {
            self.ruling.prerequisites.push(Prerequisite::GiveUp(feature.name.clone(), orphans));
        }
    }

    /// The feature, and the task as the call spells it. A role's dispatch may leave out the session's only feature.
    fn target<'d>(
        &self,
        dispatch: &'d event::Dispatch,
        has_role: bool,
    ) -> (Option<&'a Feature>, Option<&'d str>) {
        let open = || self.planned_features();
        let mut own = open().filter(|feature| {
            feature.is_run_by(&self.actor.session) && feature.release.landed.is_none()
        });
        let only = own.next().filter(|_| own.next().is_none());
        let (named, task) =
            (line_value(&dispatch.brief, "FEATURE"), line_value(&dispatch.brief, "TASK-ID"));
        let (first, second) = dispatch.name.as_deref().map(fields_of_name).unwrap_or_default();
        match (
            open()
                .find(|feature| second.is_some() && first == Some(&spelled_as_name(&feature.name))),
            named,
        ) {
            (Some(feature), _) => (
                Some(feature),
                second.filter(|given| {
                    has_role
                        || feature.tasks().iter().any(|task| spelled_as_name(&task.id) == *given)
                }),
            ),
            (None, Some(name)) => {
                (open().find(|feature| feature.name.eq_ignore_ascii_case(name)), task)
            }
            (None, None) => (
                only.filter(|_| (has_role || task.is_some()) && second.is_none()),
                task.or(second).or(first.filter(|_| only.is_some())),
            ),
        }
    }

    fn objection(
        &self,
        feature: &Feature,
        dispatch: &event::Dispatch,
        job: &Job,
    ) -> Result<Option<Objection>> {
        let (name, limit) = (&feature.name, self.features.limits.max_prompt);
        let (harm, next) = match () {
            () if !matches!(self.caller, Caller::Session) => (
                "only the main session dispatches a feature's agents".to_owned(),
                "Say in your last message what is needed.".to_owned(),
            ),
            () if !self.host.capabilities.read_only_role_enforcement => (
                format!("{}'s hooks do not say which agent makes a call", self.host.name),
                format!("Run: harness feature degrade {name} --reason 'no subagents on this host'"),
            ),
            () if dispatch.is_isolated || feature.opening.root != self.features.world.root() => (
                format!("the agent would work outside the checkout of `{name}`"),
                format!("Dispatch it in {}, without isolation.", feature.opening.root.display()),
            ),
            () if tokens_over(&dispatch.brief, limit).is_some() => (
                format!("the prompt is longer than {limit} tokens"),
                "Name only the feature and the task. The hook gives the agent its slice."
                    .to_owned(),
            ),
            () => {
                let Some(harm) = self.features.obstacle(feature, job)? else { return Ok(None) };
                let mut joined = Cow::Borrowed(feature);
                if feature.coordinators.last() != Some(&self.coordinator()) {
                    joined.to_mut().coordinators.push(self.coordinator());
                }
                (harm, self.features.next_move(&joined)?)
            }
        };
        Ok(Some(Objection { gate: Gate::Dispatch, harm, next }))
    }
}
