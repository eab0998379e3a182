//! The next legal move, which status and every refusal name.

use anyhow::Result;

use super::content::{Share, Tree};
use super::folder::{CONTEXT_PACK, DISCOVERY, PLAN};
use super::gates::spelled_for_codex;
use super::{Feature, Features, INTEGRATION, Status};
use crate::contract::{Role, State};
use crate::hosts::CODEX;
use crate::support::text::first_few;

/// A role, and the task that it is for.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Job {
    pub role: Role,
    pub task: Option<String>,
}

impl Feature {
    /// What the task graph and the reviews so far allow to start.
    pub fn ready(&self) -> Vec<Job> {
        let job = |role: Role, task: &str| Job { role, task: Some(task.to_owned()) };
        let is_busy = |role: Role| {
            self.running.iter().any(|agent| agent.role == role && agent.task.as_deref() == Some(INTEGRATION))
        };
        if self.are_tasks_done() {
            let is_due = self.stage() != State::Complete && !self.opening.is_task_list;
            return self
                .missing_inspectors()
                .filter(|role| is_due && !is_busy(*role))
                .map(|role| job(role, INTEGRATION))
                .collect();
        }
        let can_start = |task: &&super::Task| {
            matches!(self.progress(&task.id).status, Status::Pending | Status::NeedsRetry)
                && self.agent_on(&task.id).is_none()
                && task.needs.iter().all(|need| self.is_done(&self.tasks()[*need]))
        };
        let next = |task: &super::Task| {
            job(if self.progress(&task.id).awaits_review { Role::QaInspector } else { task.role }, &task.id)
        };
        self.tasks().iter().filter(can_start).map(next).collect()
    }

    /// How to dispatch it, in the terms of the host that coordinates.
    pub fn how_to_dispatch(&self, job: &Job) -> String {
        let (agent_type, name) = (job.role.agent_type(), &self.name);
        if self.coordinators.last().is_some_and(|coordinator| coordinator.host == CODEX.id) {
            let subject = spelled_for_codex(job.task.as_deref().unwrap_or(job.role.id()));
            // Codex wants a new name for every subagent.
            let serial = self.used.len() + 1;
            let tag = if job.task.as_deref() == Some(INTEGRATION) { &job.role.id()[..2] } else { "" };
            return format!(
                "agent_type `{agent_type}`, task_name `{}__{subject}__{tag}{serial}`",
                spelled_for_codex(name)
            );
        }
        let task = job.task.as_ref().map(|task| format!(" and `TASK-ID: {task}`"));
        format!(
            "`{agent_type}` with the prompt line{} `FEATURE: {name}`{}",
            if task.is_some() { "s" } else { "" },
            task.unwrap_or_default()
        )
    }

    fn dispatch(&self, jobs: &[Job]) -> String {
        const SHOWN: usize = 4;
        let more = jobs.len().checked_sub(SHOWN + 1).map(|more| format!("; {} more are ready", more + 1));
        let shown: Vec<String> = jobs.iter().take(SHOWN).map(|job| self.how_to_dispatch(job)).collect();
        format!("Dispatch {}{}.", shown.join("; and "), more.unwrap_or_default())
    }

    fn ask(&self, what: &str, option: &str) -> String {
        format!("{what}, and end your turn. They enter: harness approve {}{option}", self.name)
    }
}

impl Features<'_> {
    pub fn next_move(&self, feature: &Feature) -> Result<String> {
        let name = &feature.name;
        Ok(match () {
            () if !feature.is_open() => {
                format!("Nothing: `{name}` is {}.", if feature.is_closed { "closed" } else { "cancelled" })
            }
            () if feature.landed.is_some() => self.closing_move(feature)?,
            () if !feature.trips.is_empty() => {
                feature.ask("Put one question to the person, with the findings", " --answer THEIR ANSWER")
            }
            () if feature.degraded.is_some() => {
                feature.ask("Ask the person whether to go on without an independent agent", "")
            }
            () if feature.opening.is_task_list => "Run the same `harness team run` again.".to_owned(),
            () if feature.approval.is_none() || !feature.changed_documents()?.is_empty() => {
                self.planning_move(feature)?
            }
            () if feature.stage() == State::Complete => self.closing_move(feature)?,
            () if feature.is_solo => {
                feature.ask("Build the tasks yourself and run the checks. Then ask the person to review the change", "")
            }
            () => match feature.ready() {
                jobs if jobs.is_empty() => format!(
                    "Wait for {}. If one is gone, run: harness feature abandon {name} TASK",
                    first_few(feature.running.iter().map(|agent| format!(
                        "the {} of {}",
                        agent.role,
                        agent.task.as_deref().unwrap_or(name)
                    )))
                ),
                jobs => feature.dispatch(&jobs),
            },
        })
    }

    /// Who could bring a feature that has no approval nearer to one, without a person.
    pub fn next_drafter(&self, feature: &Feature) -> Result<Option<Role>> {
        let (discovery, problems) = self.discovery(feature);
        Ok(match () {
            () if feature.approval.is_some() || !feature.is_open() || discovery.first_open_question().is_some() => None,
            () if !problems.is_empty() => Some(Role::RequirementsAnalyst),
            () if !feature.folder().path(CONTEXT_PACK).exists() || !feature.context_blockers.is_empty() => {
                Some(Role::ContextReader)
            }
            () => (!self.proposal(feature)?.problems.is_empty()).then_some(Role::Architect),
        })
    }

    fn planning_move(&self, feature: &Feature) -> Result<String> {
        let (folder, problems) = (feature.folder(), self.discovery(feature).1);
        let dispatch = |role: Role| feature.dispatch(&[Job { role, task: None }]);
        let mend = |first: String, problems: &[String]| {
            let more = problems.len().checked_sub(21).map(|more| format!("\nand {} more", more + 1));
            format!("{first}\n{}{}", problems[..problems.len().min(20)].join("\n"), more.unwrap_or_default())
        };
        let needs_context = self.limits.checks_requirements && !folder.path(CONTEXT_PACK).exists();
        Ok(match () {
            () if !problems.is_empty() => {
                mend(format!("Interview the person, and complete {}:", folder.shown(DISCOVERY)), &problems)
            }
            () if needs_context && feature.is_solo => {
                format!("Read the code, and write {} yourself.", folder.shown(CONTEXT_PACK))
            }
            () if needs_context => dispatch(Role::ContextReader),
            () if !feature.context_blockers.is_empty() && !feature.is_solo => mend(
                format!("Settle these with the person. {}", dispatch(Role::ContextReader)),
                &feature.context_blockers,
            ),
            () if !folder.path(PLAN).exists() && feature.is_solo => format!("Write {} yourself.", folder.shown(PLAN)),
            () if !folder.path(PLAN).exists() => {
                format!("{} For a small change, write {} yourself.", dispatch(Role::Architect), folder.shown(PLAN))
            }
            () => match self.proposal(feature)?.problems {
                problems if !problems.is_empty() => mend("Mend the plan:".to_owned(), &problems),
                _ => match self.granted_approval(feature)? {
                    Some((approval, _)) => {
                        let mut approved = feature.clone();
                        approved.apply(&super::Fact::Approved(Box::new(approval)));
                        format!(
                            "The person has let this plan be approved unattended. {}",
                            approved.dispatch(&approved.ready())
                        )
                    }
                    None if feature.approval.is_some() => feature.ask(
                        &format!(
                            "{} changed after the approval. Put that back, or show the person the plan",
                            first_few(feature.changed_documents()?)
                        ),
                        "",
                    ),
                    None => feature.ask("Show the person the plan", ""),
                },
            },
        })
    }

    fn closing_move(&self, feature: &Feature) -> Result<String> {
        if self.landing(feature)?.is_some() {
            let name = &feature.name;
            return Ok(format!(
                "It is committed. Open the pull request if there is to be one, then run: harness feature close {name}"
            ));
        }
        let changed = Share { feature, open: &self.open()? }.unreviewed(&Tree::at(&feature.opening.root)?)?;
        if !changed.is_empty() {
            return Ok(format!("{} changed after the review. {}", first_few(changed), feature.review_again()));
        }
        Ok(self.release_objection(feature)?.map_or_else(
            || format!("Commit the change, with {}.", feature.folder().shown("")),
            |objection| objection.next,
        ))
    }
}

impl Feature {
    pub(super) fn review_again(&self) -> String {
        match self.is_solo {
            true => self.ask("Put that back, or ask the person to review it again", ""),
            false => format!(
                "Put that back, or have it reviewed: dispatch {}.",
                self.how_to_dispatch(&Job { role: Role::QaInspector, task: Some(INTEGRATION.to_owned()) })
            ),
        }
    }
}
