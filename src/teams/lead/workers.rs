//! One worker, from its prompt to its result.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};

use super::{Lead, POLL, lanes};
use crate::base::id::new_id;
use crate::base::text::one_line;
use crate::base::time;
use crate::features::contract::Persona;
use crate::features::gates::WORKER_VARIABLE;
use crate::features::{Agent, Class, Fact, Feature, INTEGRATION, Job, Report, Status};
use crate::guard::consent::Request;
use crate::hosts::Host;
use crate::hosts::headless::Transcript;
use crate::teams::Lane;
use crate::teams::ledger::{CompanionResult, Event};
use crate::teams::process::{self, Kept, TIMED_OUT};
use crate::world::marks;

const POLLS_PER_LOOK_FOR_STOPS: u64 = 8;

pub struct Worker {
    run: String,
    pub agent: Agent,

    lane: Option<Lane>,
    host: &'static Host,
    is_sub_lead: bool,
    process: Kept,
}

/// What there is to know of a worker that has ended.
struct Remains {
    exit_code: i32,
    output: Transcript,
    summary: String,
    /// The files of an author's lane, or why they could not be committed.
    files: Result<Vec<PathBuf>>,
    was_guarded: bool,
    parked: Option<Request>,
}

impl Lead<'_, '_> {
    pub(super) fn start(&mut self, feature: &Feature, job: &Job) -> Result<()> {
        if !self.look()? {
            return Ok(());
        }
        let task = job.task.as_ref().and_then(|task| feature.task(task));
        let lane =
            task.map(|task| self.lane_for(feature, task, job.role.implements())).transpose()?;
        if job.task.as_deref() == Some(INTEGRATION) && feature.run.running.is_empty() {
            self.rebuild()?;
        }
        let checkout = lane.as_ref().map_or(&feature.opening.root, |lane| &lane.worktree).clone();
        let (host, features) = (self.backend_for(feature, job, &checkout)?, &self.team.features);
        let id =
            format!("{}-{}-{}", job.task.as_deref().unwrap_or(&feature.name), job.role, new_id());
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
        let is_sub_lead = job.role.implements()
            && task.is_some_and(|task| task.is_split && feature.progress(&task.id).reviews == 0);
        if is_sub_lead && self.resume_split(&feature, &agent)? {
            return Ok(());
        }
        let persona = Persona::all()?
            .into_iter()
            .find(|persona| persona.role == job.role)
            .context("the role has no persona")?;
        let duty = if is_sub_lead { lanes::SUB_LEAD.to_owned() } else { persona.instructions() };
        let prompt = format!(
            "{brief}\n\n# Your role\n\nYou work unattended, and your brief is above.\n\n{duty}"
        );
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
            run: feature.name.to_string(),
            worker: agent.id.clone(),
            task_id: task_id(&feature.name, &agent),
            role: job.role,
            backend: host.id.to_owned(),
            attempt,
        });

        self.workers.push(Worker {
            run: feature.name.to_string(),
            agent,
            lane,
            host,
            is_sub_lead,
            process,
        });
        Ok(())
    }

    /// A worker that the floor has stopped, and every worker after an escape, is ended here.
    pub(super) fn await_a_worker(&mut self) -> Result<()> {
        for round in 0u64.. {
            for index in 0..self.workers.len() {
                let Worker { run, agent, .. } = &self.workers[index];
                let is_over = !self.escaped.is_empty()
                    || (round % POLLS_PER_LOOK_FOR_STOPS == 0
                        && self.parked(run, &task_id(run, agent)).is_some());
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
        let Worker { run, agent, host, lane, .. } = &worker;
        // If this fails, the review is void.
        let team = self.team;
        let set_aside = |only_litter: bool| {
            let reviewed = lane.as_ref().filter(|_| agent.role.inspects());
            _ = reviewed.map(|lane| team.set_aside(lane, &agent.id, only_litter));
        };
        set_aside(true);
        let remains = self.remains_of(&worker, exit_code)?;
        let outcome = self.judge(&worker, &remains)?;
        set_aside(false);

        let Remains { output, summary, files, was_guarded, parked, .. } = remains;
        match &agent.task {
            Some(task) if agent.role.inspects() => {
                let gave_nothing =
                    self.team.features.get(run)?.progress(task).pending == Some(Class::Transient);
                self.failed_reviews.extend(gave_nothing.then(|| (agent.task.clone(), *host)));
            }
            None if exit_code != 0 && parked.is_none() => self.trouble = Some(anyhow!("{outcome}")),
            _ => {}
        }
        let files_changed =
            files.iter().flatten().take(200).map(|path| path.display().to_string()).collect();
        let bare = CompanionResult::new(host.id.to_owned(), task_id(run, agent), exit_code);
        let (result, tokens) =
            (CompanionResult { summary, files_changed, duration_ms, ..bare }, output.tokens);
        self.team.log(Event::Result {
            worker: agent.id.clone(),
            role: agent.role,
            outcome,
            tokens,
            result,
        });
        if let Some(Request { id: approval, reasons, .. }) = parked {
            self.team.log(Event::Parked {
                task_id: task_id(run, agent),
                approval,
                reason: reasons.join("; "),
            });
        } else if exit_code == 0 && !was_guarded {
            bail!(
                "{} ran a worker without calling the hook, so the run is stopped; see `harness doctor`",
                host.name
            );
        }
        self.store_last_look();
        lane.as_ref().map_or(Ok(()), |lane| self.watch.accept(&lane.worktree))
    }

    fn remains_of(
        &self,
        Worker { run, agent, host, lane, process, .. }: &Worker,
        exit_code: i32,
    ) -> Result<Remains> {
        let (output, errors) = (host.read_output(&process.output("out")), process.output("err"));
        let said = output
            .last_message
            .lines()
            .chain(errors.lines().rev())
            .find(|line| !line.trim().is_empty());
        let (feature, authored) =
            (self.team.features.get(run)?, lane.as_ref().filter(|_| agent.role.implements()));
        Ok(Remains {
            exit_code,
            summary: one_line(said.unwrap_or_default(), 800).chars().take(200).collect(),
            output,
            files: authored.map_or(Ok(Vec::new()), |lane| self.seal(&feature, agent, lane)),
            was_guarded: marks::was_guarded(&self.team.guard.world.state_dir(), &agent.id),
            parked: self.parked(run, &task_id(run, agent)),
        })
    }

    /// Tells the engine how the worker has ended, and gives that in words.
    fn judge(&mut self, worker: &Worker, remains: &Remains) -> Result<String> {
        let (features, Worker { run, agent, host, .. }) = (&self.team.features, worker);
        let (feature, Remains { exit_code, output, summary, .. }) = (features.get(run)?, remains);
        let interrupt = |reason: String| {
            features.interrupt(&feature, agent, output.tokens, &reason).map(|_| reason)
        };
        let fail = |class: Class, reason: String| {
            features
                .give_up(&feature, agent, output.tokens, class, &reason)
                .map(|_| format!("{class}: {reason}"))
        };
        match (&remains.parked, &remains.files) {
            _ if !self.escaped.is_empty() => interrupt("the run was stopped".to_owned()),
            (Some(Request { call, .. }), _) => interrupt(format!(
                "the floor stopped `{call}`; run that again only if the person has approved it"
            )),
            _ if *exit_code == TIMED_OUT => fail(
                Class::Timeout,
                format!("it did not end within {}", time::brief(self.orders.time_limit.as_secs())),
            ),
            _ if *exit_code != 0 => {
                fail(Class::Transient, format!("{} exited with {exit_code}: {summary}", host.name))
            }
            _ if !remains.was_guarded => interrupt("the guard never heard from it".to_owned()),
            (_, Err(error)) => {
                fail(Class::Mechanical, format!("its work cannot be taken: {error:#}"))
            }
            _ if worker.is_sub_lead => self.split(&feature, agent, output),
            _ => {
                let report = Report {
                    message: &output.last_message,
                    tokens: output.tokens,
                    may_return: false,
                };
                features.finish(&feature, agent, &report)?;
                Ok(in_words(&features.get(run)?, agent))
            }
        }
    }
}

fn task_id(run: &str, agent: &Agent) -> String {
    agent.task.as_deref().unwrap_or(run).to_owned()
}

fn in_words(feature: &Feature, agent: &Agent) -> String {
    let Some(progress) = agent.task.as_ref().map(|task| feature.progress(task)) else {
        return "done".to_owned();
    };
    match (progress.pending, progress.findings.last()) {
        (Some(class), Some(finding)) => format!("{class}: {}", finding.detail),
        _ if progress.status == Status::Done => "passed".to_owned(),
        _ => "done".to_owned(),
    }
}
