//! The lead's loop: land what has passed, start what is ready, and take in each worker that ends.
//!
//! It keeps nothing that matters in memory. The engine and git say where each task is, so the same command resumes.

mod backends;
mod closing;
mod escapes;
mod lanes;
mod planning;
mod workers;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use backends::Backends;

use workers::Worker;

use super::ledger::Event;
use super::{Team, Watch};
use crate::base::id::{FeatureName, TaskId};
use crate::features::{Agent, Feature, Job, gates};
use crate::guard::consent::{Approvals, Request};
use crate::hosts::Host;
use crate::hosts::headless::Permissions;
use crate::policy::rules;

use crate::base::text::{first_few, one_line};
use crate::world::git::{EVERYTHING, Look};

const POLL: Duration = Duration::from_millis(25);

/// What the person chose.
pub struct Orders {
    pub jobs: usize,
    pub time_limit: Duration,
    pub permissions: Permissions,
    /// Each for one task, or for all that have none.
    pub backends: Vec<(Option<String>, &'static Host)>,
    pub reviewer: Option<&'static Host>,
    /// Tasks whose stopped call the person will not allow.
    pub unparked: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Landed,
    /// With the one question for the person.
    Waiting(String),
    Escaped(Vec<String>),
}

impl Ending {
    pub fn held_by(error: &anyhow::Error) -> Self {
        Self::Waiting(one_line(&format!("Can you clear this? {error:#}"), 900))
    }

    pub fn question(&self) -> Option<String> {
        match self {
            Self::Landed => None,
            Self::Waiting(question) => Some(question.clone()),
            Self::Escaped(files) => Some(format!(
                "worktree-escape: did you change {}? If not, a worker or a check did, outside its worktree.",
                first_few(files)
            )),
        }
    }
}

/// A feature or a list that is being worked through. A sub-lead's has the agent of the lane that it splits.
struct Run {
    name: String,
    parent: Option<(String, Agent)>,
}

pub struct Lead<'a, 't> {
    team: &'a Team<'t>,
    orders: &'a Orders,
    backends: Backends,
    watch: Watch<'a>,
    runs: Vec<Run>,
    workers: Vec<Worker>,
    /// Those that have run since the last look.
    suspects: Vec<String>,
    looked_at: u64,
    escaped: Vec<String>,
    /// The runs and tasks that cannot go on without the person, and the first error that has made one so.
    stalled: Vec<(FeatureName, Option<TaskId>)>,
    trouble: Option<anyhow::Error>,
    /// Each host that gave no result for a task's review.
    failed_reviews: Vec<(Option<TaskId>, &'static Host)>,
}

impl<'a, 't> Lead<'a, 't> {
    pub fn new(team: &'a Team<'t>, orders: &'a Orders) -> Result<Self> {
        team.wait_for_old_keepers()?;
        team.enable_rerere()?;
        let (backends, watch) = (Backends::available(team.guard), Watch::new(&team.guard.world));
        let mut lead = Self {
            team,
            orders,
            backends,
            watch,
            runs: Vec::new(),
            workers: Vec::new(),
            suspects: Vec::new(),
            escaped: Vec::new(),
            stalled: Vec::new(),
            looked_at: 0,
            trouble: None,
            failed_reviews: Vec::new(),
        };
        lead.recall_last_look();
        Ok(lead)
    }

    /// Takes an approved feature, or a list, as far as it goes without a person.
    pub fn run(&mut self, name: &str) -> Result<Ending> {
        let features = &self.team.features;
        features.use_grant(&features.get(name)?)?;
        let feature = self.take_over(name)?;
        if !feature.is_open() {
            return if feature.is_closed {
                Ok(Ending::Landed)
            } else {
                bail!("`{name}` is cancelled")
            };
        }
        if feature.awaits_first_approval() {
            return self.waiting(name);
        }
        let changes =
            self.team.trunk.changes(&self.team.trunk.root, Look::EachUntracked, EVERYTHING)?;
        let is_in_the_way = |path: &&PathBuf| {
            !feature.is_task_list()
                && !feature.are_tasks_done()
                && feature.run.plans_to_write(path)
                && !feature.folder().holds(path)
        };
        let uncommitted = first_few(
            changes
                .iter()
                .map(|change| &change.path)
                .filter(is_in_the_way)
                .map(|path| path.display()),
        );
        ensure!(
            uncommitted.is_empty(),
            "workers start from the last commit, and would not see the changes to {uncommitted}; commit or stash them"
        );
        self.check_backends(&feature)?;
        if self.team.guard.world.env.get("HARNESS_AUTO_APPROVE") == Some("on") {
            self.team.log(Event::AutoApprove { run: name.to_owned() });
        }
        self.runs = vec![Run { name: name.to_owned(), parent: None }];
        self.drive()?;
        self.early_ending().map_or_else(|| self.close(name), Ok)
    }

    fn early_ending(&self) -> Option<Ending> {
        let escape = (!self.escaped.is_empty()).then(|| Ending::Escaped(self.escaped.clone()));
        escape.or_else(|| self.trouble.as_ref().map(Ending::held_by))
    }

    /// Ends what an interrupted lead left running in the engine. That counts against no task.
    fn take_over(&mut self, name: &str) -> Result<Feature> {
        if !self.suspects.is_empty() {
            self.look()?;
        }
        let features = &self.team.features;
        let feature = features.get(name)?;
        for agent in feature.run.running.iter().filter(|agent| agent.session.is_none()) {
            let outcome = "the lead was interrupted; what the worker had written is still there";
            features.interrupt(&feature, agent, 0, outcome)?;
            self.team.log_lost_worker(&agent.id, outcome);
        }
        for task in &self.orders.unparked {
            Approvals::of(&self.team.guard.world).withdraw(&gates::worker_session(name, task));
        }
        features.get(name)
    }

    fn drive(&mut self) -> Result<()> {
        self.look()?;
        loop {
            while self.escaped.is_empty() && self.take_a_step()? {}
            if self.workers.is_empty() {
                return self.look().map(drop);
            }
            self.await_a_worker()?;
        }
    }

    /// Says whether there was anything to do.
    fn take_a_step(&mut self) -> Result<bool> {
        for index in (0..self.runs.len()).rev() {
            let feature = self.team.features.get(&self.runs[index].name)?;
            let is_stalled = |task: Option<&TaskId>| {
                self.stalled.contains(&(feature.name.clone(), task.cloned()))
            };
            let mut ids = feature.tasks().iter().map(|task| &task.id);
            if let Some(task) =
                ids.find(|id| feature.progress(id).unmerged.is_some() && !is_stalled(Some(id)))
            {
                self.land(&feature, task)
                    .unwrap_or_else(|error| self.stall(&feature, Some(task), error));
                return Ok(true);
            }
            let mut jobs = feature.ready();
            // Finishing what has begun frees its dependents soonest.
            jobs.sort_by_key(|job| !job.role.inspects());
            let is_unparked = |job: &Job| {
                self.parked(&feature.name, job.task.as_deref().unwrap_or(&feature.name)).is_none()
                    && !is_stalled(job.task.as_ref())
            };
            let job = match jobs.into_iter().find(is_unparked) {
                Some(job) if self.team.features.obstacle(&feature, &job)?.is_none() => Some(job),
                _ => None,
            };
            match job {
                Some(job) if self.workers.len() < self.orders.jobs => {
                    self.start(&feature, &job)
                        .unwrap_or_else(|error| self.stall(&feature, job.task.as_ref(), error));
                    return Ok(true);
                }
                None if feature.run.running.is_empty() && index > 0 => {
                    return self.end_split(index, &feature).map(|()| true);
                }
                _ => {}
            }
        }
        Ok(false)
    }

    /// Trouble with one task does not end the workers of the others.
    fn stall(&mut self, feature: &Feature, task: Option<&TaskId>, error: anyhow::Error) {
        self.stalled.push((feature.name.clone(), task.cloned()));
        self.trouble.get_or_insert(error);
    }

    /// The floor stop that keeps a task waiting for the person.
    fn parked(&self, run: &str, task: &str) -> Option<Request> {
        let session = gates::worker_session(run, task);
        let is_floor =
            |reason: &String| reason.split_once(':').is_some_and(|(rule, _)| rules::is_floor(rule));
        let mut waiting = Approvals::of(&self.team.guard.world).waiting().into_iter();
        waiting.find(|request| request.session == session && request.reasons.iter().any(is_floor))
    }

    /// The one thing that the person is needed for.
    fn waiting(&self, name: &str) -> Result<Ending> {
        let features = &self.team.features;
        let feature = features.get(name)?;
        let lanes = feature
            .tasks()
            .iter()
            .filter_map(|task| features.find(&lanes::split_name(name, &task.id)).ok()?)
            .filter(Feature::is_open);
        for run in [feature.clone()].into_iter().chain(lanes) {
            let tasks = run
                .tasks()
                .iter()
                .map(|task| &*task.id)
                .chain([crate::features::INTEGRATION, name]);
            if let Some((task, request)) =
                tasks.into_iter().find_map(|task| Some((task, self.parked(&run.name, task)?)))
            {
                let (call, id) = (one_line(&request.call, 200), &request.id);
                return Ok(Ending::Waiting(format!(
                    "May `{task}` run `{call}`? To allow it once: harness approve {id}. To go on without it, add: --unpark {task}"
                )));
            }
            if !run.run.trips.is_empty() {
                return Ok(Ending::Waiting(features.question(&run)?));
            }
        }
        Ok(Ending::Waiting(features.question(&feature)?))
    }
}
