//! Starting workers, and waiting for one to end.

use std::time::Duration;

use anyhow::Result;

use super::state::{Lead, Worker, task_or_run};
use crate::base::id::new_id;
use crate::base::time;
use crate::features::checks::python_variables;
use crate::features::contract::Persona;
use crate::features::gates::WORKER_VARIABLE;
use crate::features::{Agent, Fact, Feature, INTEGRATION, Job};
use crate::guard::kept::Launch;
use crate::teams::ledger::TeamEvent;

const SUB_LEAD: &str = include_str!("../../../templates/sub-lead.md");
const POLL: Duration = Duration::from_millis(25);
/// Looking for floor stops reads files, so it is done less often than asking after processes.
const POLLS_PER_LOOK_FOR_STOPS: usize = 8;
/// Counting tokens reads whole transcripts.
const LOOKS_PER_COUNT_OF_TOKENS: usize = 5;

impl Lead<'_, '_> {
    /// Starts a worker on a job, in its task's lane if it has a task.
    pub(super) fn start(&mut self, feature: &Feature, job: &Job) -> Result<()> {
        if !self.may_start_now() {
            return Ok(());
        }
        self.look_for_escapes()?;
        if !self.escaped.is_empty() {
            return Ok(());
        }
        let team = self.team;
        let task = job.task.as_ref().and_then(|task| feature.task(task));
        let lane = match task {
            Some(task) => Some(self.prepare_lane(feature, &task.id, job.role.implements())?),
            None => None,
        };
        if job.task.as_deref() == Some(INTEGRATION) && feature.run.running.is_empty() {
            self.rebuild(feature)?;
            if let Some(branch) = feature.working_branch() {
                team.set_up_once(&branch.worktree)?;
                self.watch.accept(&branch.worktree)?;
            }
        }
        let worktree = lane.as_ref().map(|lane| lane.worktree.clone());
        let checkout = worktree.as_ref().unwrap_or(&feature.opening.root).clone();
        let host = self.backends.choose(feature, job, &checkout)?;
        let task_id = task_or_run(&feature.name, job.task.as_ref());
        let agent = Agent {
            id: format!("{task_id}-{}-{}", job.role, new_id()),
            role: job.role,
            task: job.task.clone(),
            session: None,
            worktree,
            time: time::now(),
        };

        let feature = team.features.record(&feature.name, vec![Fact::Started(agent.clone())])?;
        let brief = team.features.prepare(&feature, &agent)?;
        let is_sub_lead = job.role.implements()
            && task.is_some_and(|task| task.is_split && feature.progress(&task.id).reviews == 0);
        if is_sub_lead && self.resume_split(&feature, &agent)? {
            return Ok(());
        }
        let persona = Persona::for_role(job.role)?;
        let prompt = prompt(&brief, &persona, is_sub_lead);
        let mut command = host.headless_command(self.options.permissions);
        if let Some(model) = persona.model(&team.guard.config.pipeline.models, host) {
            command.extend(host.choosing_model(model));
        }

        // Both are stored first, since the lead may be killed as soon as the worker runs.
        self.suspect(agent.id.clone());
        team.ledger.log(TeamEvent::Dispatch {
            run: feature.name.clone(),
            worker: agent.id.clone(),
            task_id,
            role: job.role,
            backend: host.id.to_owned(),
            attempt: task.map_or(1, |task| feature.progress(&task.id).attempts),
        });
        let allowances = host.allowing(&self.check_commands);
        command.extend(allowances.iter().map(String::as_str));
        let mut variables = python_variables(&team.guard.world, &checkout);
        variables.push((WORKER_VARIABLE, agent.id.clone()));
        let process = team.keepers().launch(&Launch {
            name: &agent.id,
            command: &command,
            dir: &checkout,
            input: &prompt,
            variables: &variables,
            fence: None,
            time_limit: self.options.time_limit,
        })?;
        self.workers.push(Worker {
            run: feature.name,
            agent,
            lane,
            host,
            is_sub_lead,
            is_over_budget: false,
            process,
        });
        Ok(())
    }

    /// Waits for one of the running workers, and takes in its result.
    pub(super) fn await_a_worker(&mut self) -> Result<()> {
        let mut looks = 0;
        loop {
            if looks % LOOKS_PER_COUNT_OF_TOKENS == 0 {
                self.check_budgets()?;
            }
            looks += 1;
            if let Some(index) = self.worker_to_stop() {
                return self.take_in(index);
            }
            for _ in 0..POLLS_PER_LOOK_FOR_STOPS {
                if let Some(index) = self.ended_worker()? {
                    return self.take_in(index);
                }
                std::thread::sleep(POLL);
            }
        }
    }

    /// Takes in each worker that has ended or must be stopped, without waiting for any. `looks`
    /// counts the calls so far.
    pub(super) fn take_in_ended(&mut self, looks: usize) -> Result<()> {
        if looks.is_multiple_of(LOOKS_PER_COUNT_OF_TOKENS) {
            self.check_budgets()?;
        }
        while let Some(index) = self.ended_worker()?.or_else(|| self.worker_to_stop()) {
            self.take_in(index)?;
        }
        Ok(())
    }

    /// One that the floor or a budget has stopped, or after an escape any.
    fn worker_to_stop(&self) -> Option<usize> {
        let stops = self.floor_stops();
        self.workers.iter().position(|worker| {
            !self.escaped.is_empty()
                || worker.is_over_budget
                || stops.of(&worker.run, &worker.task_id()).is_some()
        })
    }

    fn ended_worker(&mut self) -> Result<Option<usize>> {
        for (index, worker) in self.workers.iter_mut().enumerate() {
            if worker.process.has_ended()? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

fn prompt(brief: &str, persona: &Persona, is_sub_lead: bool) -> String {
    let duty = if is_sub_lead { SUB_LEAD.to_owned() } else { persona.instructions() };
    format!("{brief}\n\n# Your role\n\nYou work unattended, and your brief is above.\n\n{duty}")
}
