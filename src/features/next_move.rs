//! The next legal move, which status and every refusal name.

use anyhow::{Result, ensure};

use super::folder::{CONTEXT_PACK, DISCOVERY, PLAN};

use super::{Feature, Features, INTEGRATION, Status, Task};
use crate::base::id::TaskId;
use crate::base::text::first_few;
use crate::features::contract::{Role, State};
use crate::hosts::{Host, subagents};

/// A role, and the task that it is for.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Job {
    pub role: Role,
    pub task: Option<TaskId>,
}

impl Feature {
    /// What the task graph and the reviews so far call for now.
    pub fn ready(&self) -> Vec<Job> {
        let job = |role: Role, task: &str| Job { role, task: Some(TaskId::new(task)) };
        let is_due =
            self.are_tasks_done() && self.stage() != State::Complete && !self.is_task_list();
        let reviews =
            self.missing_inspectors().filter(|_| is_due).map(|role| job(role, INTEGRATION));
        let open = self.tasks().iter().filter(|task| {
            matches!(self.progress(&task.id).status, Status::Pending | Status::NeedsRetry)
        });
        let next = open.map(|task| {
            job(
                if self.progress(&task.id).awaits_review { Role::QaInspector } else { task.role },
                &task.id,
            )
        });
        next.chain(reviews).filter(|job| self.out_of_turn(job).is_none()).collect()
    }

    /// Whether this role and this task go together at all.
    pub(super) fn has_job(&self, Job { role, task }: &Job) -> bool {
        match task.as_deref() {
            None => !role.implements() && !role.inspects() && *role != Role::Coordinator,
            Some(INTEGRATION) => role.inspects() && !self.awaits_first_approval(),
            Some(task) => {
                self.task(task).is_some() && (role.implements() || *role == Role::QaInspector)
            }
        }
    }

    /// Why the order of the tasks, or an agent that is running, keeps this job from starting.
    pub(super) fn out_of_turn(&self, job: &Job) -> Option<String> {
        let (role, id) = (job.role, job.task.as_deref().unwrap_or(&self.name));
        let undone = |tasks: &mut dyn Iterator<Item = &Task>| {
            Some(first_few(tasks.filter(|task| !self.run.is_done(task)).map(|task| &task.id)))
                .filter(|list| !list.is_empty())
        };
        let is_running =
            self.run.running.iter().any(|agent| agent.role == role && agent.task == job.task);
        let Some(task) =
            job.task.as_ref().and_then(|task| self.task(task)).filter(|_| self.has_job(job))
        else {
            return match &job.task {
                Some(_) if id != INTEGRATION && self.task(id).is_none() => {
                    Some(format!("the plan has no task `{id}`"))
                }
                _ if !self.has_job(job) => Some(format!("`{id}` is no job for the {role}")),
                _ if is_running => Some(format!("the {role} of `{id}` is still running")),
                Some(_) if !self.review.is_solo => undone(&mut self.tasks().iter())
                    .map(|tasks| format!("the whole change is not ready: {tasks} must pass first")),
                _ => None,
            };
        };
        match (
            self.run.agent_on(id).or(self.run.agent_on(INTEGRATION)),
            self.progress(id).awaits_review,
        ) {
            (Some(agent), _) => Some(format!(
                "the {} of `{}` is still running",
                agent.role,
                agent.task.as_deref().unwrap_or(id)
            )),
            (_, awaits_review) if role.inspects() => {
                (!awaits_review).then(|| format!("`{id}` has no new attempt to review"))
            }
            (_, true) => Some(format!("the last attempt at `{id}` has not been reviewed")),
            (_, false) => {
                let mut running =
                    self.run.running.iter().filter_map(|agent| self.task(agent.task.as_ref()?));
                let dependent = running
                    .find(|other| other.needs.iter().any(|need| self.tasks()[*need].id == id));
                let waits = undone(&mut task.needs.iter().map(|need| &self.tasks()[*need]))
                    .map(|tasks| format!("`{id}` waits for {tasks}"));
                waits.or(dependent
                    .map(|other| format!("`{}` builds on `{id}` and is running", other.id)))
            }
        }
    }

    pub fn wait_for_agents(&self) -> String {
        let subjects = self
            .run
            .running
            .iter()
            .map(|agent| agent.task.as_deref().unwrap_or(agent.role.id()))
            .collect::<Vec<_>>();
        format!(
            "Wait for {}. If its agent is gone, run: harness feature abandon {} {}",
            first_few(&subjects),
            self.name,
            subjects.first().unwrap_or(&"TASK")
        )
    }

    pub fn ensure_drafted(&self) -> Result<()> {
        ensure!(
            self.run.drafter().is_none(),
            "the documents are still being written. {}",
            self.wait_for_agents()
        );
        Ok(())
    }

    /// How to dispatch it, in the terms of the host that coordinates.
    fn how_to_dispatch(&self, job: &Job) -> String {
        let (agent_type, name) = (job.role.agent_type(), &self.name);
        let host = self.coordinators.last().and_then(|coordinator| Host::named(&coordinator.host));
        if host.is_some_and(|host| host.names_subagents) {
            let tag =
                if job.task.as_deref() == Some(INTEGRATION) { &job.role.id()[..2] } else { "" };
            let (subject, serial) = (
                job.task.as_deref().unwrap_or(job.role.id()),
                format!("{tag}{}", self.run.used.len() + 1),
            );
            return format!(
                "agent_type `{agent_type}`, task_name `{}`",
                subagents::name_for(name, subject, &serial)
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
        let more =
            jobs.len().checked_sub(SHOWN + 1).map(|more| format!("; {} more are ready", more + 1));
        let shown: Vec<String> =
            jobs.iter().take(SHOWN).map(|job| self.how_to_dispatch(job)).collect();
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
            () if feature.release.landed.is_some() => self.closing_move(feature)?,
            () if !feature.run.trips.is_empty() => {
                feature.ask("Put one question to the person, with the findings", " --answer THEIR ANSWER")
            }
            () if feature.review.degraded.is_some() => {
                feature.ask("Ask the person whether to go on without an independent agent", "")
            }
            () if feature.run.drafter().is_some() => feature.wait_for_agents(),
            () if feature.approval().is_some()
                && !feature.is_task_list()
                && !feature.folder().path("").exists() =>
            {
                format!(
                    "{} is gone. Bring it back from the stash or the branch that has it.",
                    feature.folder().shown("")
                )
            }
            () if feature.is_task_list() => "Run the same `harness team run` again.".to_owned(),
            () if feature.awaits_first_approval() || !feature.changed_documents()?.is_empty() => {
                self.planning_move(feature)?
            }
            () if feature.stage() == State::Complete => self.closing_move(feature)?,
            () if feature.review.is_solo => {
                feature.ask("Build the tasks yourself and run the checks. Then ask the person to review the change", "")
            }
            () => match feature.ready() {
                jobs if jobs.is_empty() => feature.wait_for_agents(),
                jobs => feature.dispatch(&jobs),
            },
        })
    }

    /// Who could bring a feature that has no approval nearer to one, without a person.
    pub fn next_drafter(&self, feature: &Feature) -> Result<Option<Role>> {
        let (discovery, problems) = self.discovery(feature);
        Ok(match () {
            () if !feature.awaits_first_approval()
                || !feature.is_open()
                || discovery.first_open_question().is_some() =>
            {
                None
            }
            () if !problems.is_empty() => Some(Role::RequirementsAnalyst),
            () if !feature.folder().path(CONTEXT_PACK).exists()
                || !feature.context_blockers().is_empty() =>
            {
                Some(Role::ContextReader)
            }
            () => (!self.proposal(feature)?.problems.is_empty()).then_some(Role::Architect),
        })
    }

    fn planning_move(&self, feature: &Feature) -> Result<String> {
        let (folder, problems) = (feature.folder(), self.discovery(feature).1);
        let dispatch = |role: Role| feature.dispatch(&[Job { role, task: None }]);
        let mend = |first: String, problems: &[String]| {
            let more =
                problems.len().checked_sub(21).map(|more| format!("\nand {} more", more + 1));
            format!(
                "{first}\n{}{}",
                problems[..problems.len().min(20)].join("\n"),
                more.unwrap_or_default()
            )
        };
        let needs_context = self.limits.checks_requirements && !folder.path(CONTEXT_PACK).exists();
        Ok(match () {
            () if !problems.is_empty() => {
                mend(format!("Interview the person, and complete {}:", folder.shown(DISCOVERY)), &problems)
            }
            () if needs_context && feature.review.is_solo => {
                format!("Read the code, and write {} yourself.", folder.shown(CONTEXT_PACK))
            }
            () if needs_context => dispatch(Role::ContextReader),
            () if !feature.context_blockers().is_empty() && !feature.review.is_solo => mend(
                format!("Settle these with the person. {}", dispatch(Role::ContextReader)),
                feature.context_blockers(),
            ),
            () if !folder.path(PLAN).exists() && feature.review.is_solo => format!("Write {} yourself.", folder.shown(PLAN)),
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
                    None if feature.approval().is_some() => feature.ask(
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
        self.with_files(feature, |share, tree| {
            let changed = share.unreviewed(tree, &Default::default())?;
            Ok(match self.release_objection(feature)? {
                _ if !changed.is_empty() => {
                    format!(
                        "{} changed after the review. {}",
                        first_few(changed),
                        feature.review_again()
                    )
                }
                Some(objection) => objection.next,
                None => format!(
                    "Commit the change ({}), with {}.",
                    first_few(share.uncommitted(tree)),
                    feature.folder().shown("")
                ),
            })
        })
    }
}

impl Feature {
    pub(super) fn review_again(&self) -> String {
        match self.review.is_solo {
            true => self.ask("Put that back, or ask the person to review it again", ""),
            false => format!(
                "Put that back, or have it reviewed: dispatch {}.",
                self.how_to_dispatch(&Job {
                    role: Role::QaInspector,
                    task: Some(TaskId::new(INTEGRATION))
                })
            ),
        }
    }
}
