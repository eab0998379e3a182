//! One worker, from its prompt to its result.

use anyhow::{Context, Result, anyhow, bail};

use super::{Lead, POLL, lanes};
use crate::contract::Persona;
use crate::features::gates::WORKER_VARIABLE;
use crate::features::{Agent, Class, Fact, Feature, INTEGRATION, Job, Report, Status};
use crate::hosts::{Host, headless};
use crate::store;
use crate::support::text::one_line;
use crate::support::time;
use crate::teams::Lane;
use crate::teams::ledger::{CompanionResult, Event};
use crate::teams::process::{self, Kept, TIMED_OUT};

pub struct Worker {
    run: String,
    pub agent: Agent,

    lane: Option<Lane>,
    host: &'static Host,
    is_sub_lead: bool,
    process: Kept,
}

impl Lead<'_, '_> {
    pub(super) fn start(&mut self, feature: &Feature, job: &Job) -> Result<()> {
        if !self.look()? {
            return Ok(());
        }
        let task = job.task.as_ref().and_then(|task| feature.task(task));
        let lane = task.map(|task| self.lane_for(feature, task, job.role.implements())).transpose()?;
        if job.task.as_deref() == Some(INTEGRATION) && feature.running.is_empty() {
            self.rebuild()?;
        }
        let checkout = lane.as_ref().map_or(&feature.opening.root, |lane| &lane.worktree).clone();
        let (host, features) = (self.backend_for(feature, job, &checkout)?, &self.team.features);
        let id = format!("{}-{}-{}", job.task.as_deref().unwrap_or(&feature.name), job.role, store::new_id());
        let agent = Agent {
            id,
            role: job.role,
            task: job.task.clone(),
            session: None,
            worktree: lane.as_ref().map(|_| checkout.clone()),
            time: time::now(),
        };
        let feature = features.record(&feature.name, vec![Fact::Started(agent.clone())])?;
        let brief = features.prepare(&feature, &agent)?;
        let is_sub_lead =
            job.role.implements() && task.is_some_and(|task| task.is_split && feature.progress(&task.id).reviews == 0);
        if is_sub_lead && self.resume_split(&feature, &agent)? {
            return Ok(());
        }
        let persona =
            Persona::all()?.into_iter().find(|persona| persona.role == job.role).context("the role has no persona")?;
        let duty = if is_sub_lead { lanes::SUB_LEAD.to_owned() } else { persona.instructions() };
        let prompt = format!("{brief}\n\n# Your role\n\nYou work unattended, and your brief is above.\n\n{duty}");
        self.suspect(agent.id.clone());
        let process = self.team.launch(&process::Job {
            name: &agent.id,
            command: &host.headless_command(self.orders.permissions),
            dir: &checkout,
            input: &prompt,
            variable: Some((WORKER_VARIABLE, &agent.id)),
            time_limit: self.orders.time_limit,
        })?;
        let attempt = task.map_or(1, |task| feature.progress(&task.id).attempts);
        self.team.log(Event::Dispatch {
            run: feature.name.clone(),
            worker: agent.id.clone(),
            task_id: task_id(&feature.name, &agent),
            role: job.role,
            backend: host.id.to_owned(),
            attempt,
        });

        self.workers.push(Worker { run: feature.name, agent, lane, host, is_sub_lead, process });
        Ok(())
    }

    /// A worker that the floor has stopped, and every worker after an escape, is ended here.
    pub(super) fn await_a_worker(&mut self) -> Result<()> {
        for round in 0u64.. {
            for index in 0..self.workers.len() {
                let Worker { run, agent, .. } = &self.workers[index];
                let is_over =
                    !self.escaped.is_empty() || (round % 8 == 0 && self.parked(run, &task_id(run, agent)).is_some());
                if is_over || self.workers[index].process.exit_code()?.is_some() {
                    return self.take_in(index);
                }
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    fn take_in(&mut self, index: usize) -> Result<()> {
        let exit_code = self.workers[index].process.stop();
        let duration_ms = self.workers[index].process.started.elapsed().as_millis() as u64;
        self.look()?;
        let worker = self.workers.remove(index);
        self.suspects.retain(|id| *id != worker.agent.id);
        let Worker { run, agent, process, .. } = &worker;
        let (features, output) = (&self.team.features, headless::read_output(&process.output("out")));
        let (feature, errors) = (features.get(run)?, process.output("err"));
        let mut said = output.last_message.lines().chain(errors.lines().rev());
        let summary: String =
            one_line(said.find(|line| !line.trim().is_empty()).unwrap_or_default(), 800).chars().take(200).collect();
        let set_aside = |only_litter: bool| {
            let lane = worker.lane.as_ref().filter(|_| agent.role.inspects());
            lane.map(|lane| lane.set_aside(&lanes::attempt_reference(lane, agent), only_litter))
        };
        // If this fails, the review is void.
        _ = set_aside(true);
        let files =
            worker.lane.as_ref().filter(|_| agent.role.implements()).map(|lane| self.seal(&feature, agent, lane));
        let was_guarded = store::was_guarded(&self.team.guard.world.state_dir(), &agent.id);
        let parked = self.parked(run, &task_id(run, agent));
        let interrupt = |reason: String| features.interrupt(&feature, agent, output.tokens, &reason).map(|_| reason);
        let fail = |class: Class, reason: String| {
            features.give_up(&feature, agent, output.tokens, class, &reason).map(|_| format!("{class}: {reason}"))
        };
        let outcome = match &parked {
            _ if !self.escaped.is_empty() => interrupt("the run was stopped".to_owned())?,
            Some(request) => interrupt(format!(
                "the floor stopped `{}`; run that again only if the person has approved it",
                request.call
            ))?,
            None if exit_code == TIMED_OUT => fail(
                Class::Timeout,
                format!("it did not end within {}", time::brief(self.orders.time_limit.as_secs())),
            )?,
            None if exit_code != 0 => {
                fail(Class::Transient, format!("{} exited with {exit_code}: {summary}", worker.host.name))?
            }
            None if !was_guarded => interrupt("the guard never heard from it".to_owned())?,
            None if let Some(Err(error)) = &files => {
                fail(Class::Mechanical, format!("its work cannot be taken: {error:#}"))?
            }
            None if worker.is_sub_lead => self.split(&feature, agent, &output)?,
            None => {
                features.finish(
                    &feature,
                    agent,
                    &Report { message: &output.last_message, tokens: output.tokens, may_return: false },
                )?;
                in_words(&features.get(run)?, agent)
            }
        };
        _ = set_aside(false);
        let ended = self.team.features.get(run)?;
        match &agent.task {
            Some(task) if agent.role.inspects() && ended.progress(task).pending == Some(Class::Transient) => {
                self.failed_reviews.push((agent.task.clone(), worker.host))
            }
            None if exit_code != 0 && parked.is_none() => self.trouble = Some(anyhow!("{outcome}")),
            _ => {}
        }
        let files_changed = files.iter().flatten().flatten().take(200).map(|path| path.display().to_string()).collect();
        let bare = CompanionResult::new(worker.host.id.to_owned(), task_id(run, agent), exit_code);
        let result = CompanionResult { summary, files_changed, duration_ms, ..bare };
        self.team.log(Event::Result {
            worker: agent.id.clone(),
            role: agent.role,
            outcome,
            tokens: output.tokens,
            result,
        });
        if let Some(request) = parked {
            self.team.log(Event::Parked {
                task_id: task_id(run, agent),
                approval: request.id,
                reason: request.reasons.join("; "),
            });
        } else if exit_code == 0 && !was_guarded {
            bail!(
                "{} ran a worker without calling the hook, so the run is stopped; see `harness doctor`",
                worker.host.name
            );
        }
        self.store_last_look();
        worker.lane.map_or(Ok(()), |lane| self.watch.accept(&lane.worktree))
    }
}

fn task_id(run: &str, agent: &Agent) -> String {
    agent.task.as_deref().unwrap_or(run).to_owned()
}

fn in_words(feature: &Feature, agent: &Agent) -> String {
    let Some(progress) = agent.task.as_ref().map(|task| feature.progress(task)) else { return "done".to_owned() };
    match (progress.pending, progress.findings.last()) {
        (Some(class), Some(finding)) => format!("{class}: {}", finding.detail),
        _ if progress.status == Status::Done => "passed".to_owned(),
        _ => "done".to_owned(),
    }
}
