//! The lead's loop: land what has passed, start what is ready, and take in each worker that ends.
//!
//! It keeps nothing that matters in memory. The engine and git say where each task is, so the same command resumes.

mod backends;
mod closing;
mod lanes;
mod planning;
mod workers;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use backends::Backends;

use workers::Worker;

use super::ledger::Event;
use super::{Team, Watch};
use crate::consent::{Approvals, Request};
use crate::features::{Agent, Feature, Job, gates};
use crate::hosts::Host;
use crate::hosts::headless::Permissions;
use crate::policy::rules;
use crate::sessions::Sessions;
use crate::support::text::{first_few, one_line};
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
    pub fn question(&self) -> Option<String> {
        match self {
            Self::Landed => None,
            Self::Waiting(question) => Some(question.clone()),
            Self::Escaped(files) => Some(format!(
                "worktree-escape: did you change {}? If not, a worker did, outside its worktree.",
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
    escaped: Vec<String>,
    /// The runs and tasks whose sub-leads' lists wait for the person.
    stalled: Vec<(String, Option<String>)>,
}

impl<'a, 't> Lead<'a, 't> {
    pub fn new(team: &'a Team<'t>, orders: &'a Orders) -> Result<Self> {
        team.wait_for_old_keepers()?;
        team.enable_rerere()?;
        let (backends, watch) = (Backends::available(team.guard), Watch::new(&team.guard.world));
        Ok(Self {
            team,
            orders,
            backends,
            watch,
            runs: Vec::new(),
            workers: Vec::new(),
            suspects: Vec::new(),
            escaped: Vec::new(),
            stalled: Vec::new(),
        })
    }

    /// Takes an approved feature, or a list, as far as it goes without a person.
    pub fn run(&mut self, name: &str) -> Result<Ending> {
        let features = &self.team.features;
        features.use_grant(&features.get(name)?)?;
        let feature = self.take_over(name)?;
        if !feature.is_open() {
            return if feature.is_closed { Ok(Ending::Landed) } else { bail!("`{name}` is cancelled") };
        }
        if feature.approval.is_none() {
            return self.waiting(name);
        }
        let changes = self.team.trunk.changes(&self.team.trunk.root, Look::EachUntracked, EVERYTHING)?;
        let is_in_the_way = |path: &&PathBuf| {
            !feature.opening.is_task_list
                && !feature.are_tasks_done()
                && feature.plans_to_write(path)
                && !feature.folder().holds(path)
        };
        let uncommitted =
            first_few(changes.iter().map(|change| &change.path).filter(is_in_the_way).map(|path| path.display()));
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
        if !self.escaped.is_empty() {
            return Ok(Ending::Escaped(self.escaped.clone()));
        }
        self.close(name)
    }

    /// Ends what an interrupted lead left running in the engine. That counts against no task.
    fn take_over(&self, name: &str) -> Result<Feature> {
        let features = &self.team.features;
        let feature = features.get(name)?;
        for agent in feature.running.iter().filter(|agent| agent.session.is_none()) {
            features.interrupt(
                &feature,
                agent,
                0,
                "the lead was interrupted; what the worker had written is still there",
            )?;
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
                return Ok(());
            }
            self.await_a_worker()?;
        }
    }

    /// Says whether there was anything to do.
    fn take_a_step(&mut self) -> Result<bool> {
        for index in (0..self.runs.len()).rev() {
            let feature = self.team.features.get(&self.runs[index].name)?;
            if let Some(task) = feature.tasks().iter().find(|task| feature.progress(&task.id).unmerged.is_some()) {
                self.land(&feature, &task.id)?;
                return Ok(true);
            }
            let mut jobs = feature.ready();
            // Finishing what has begun frees its dependents soonest.
            jobs.sort_by_key(|job| !job.role.inspects());
            let is_unparked = |job: &Job| {
                self.parked(&feature.name, job.task.as_deref().unwrap_or(&feature.name)).is_none()
                    && !self.stalled.contains(&(feature.name.clone(), job.task.clone()))
            };
            let job = match jobs.into_iter().find(is_unparked) {
                Some(job) if self.team.features.obstacle(&feature, &job)?.is_none() => Some(job),
                _ => None,
            };
            match job {
                Some(job) if self.workers.len() < self.orders.jobs => return self.start(&feature, &job).map(|()| true),
                None if feature.running.is_empty() && index > 0 => {
                    return self.end_split(index, &feature).map(|()| true);
                }
                _ => {}
            }
        }
        Ok(false)
    }

    /// The floor stop that keeps a task waiting for the person.
    fn parked(&self, run: &str, task: &str) -> Option<Request> {
        let session = gates::worker_session(run, task);
        let is_floor = |reason: &String| reason.split_once(':').is_some_and(|(rule, _)| rules::is_floor(rule));
        let mut waiting = Approvals::of(&self.team.guard.world).waiting().into_iter();
        waiting.find(|request| request.session == session && request.reasons.iter().any(is_floor))
    }

    /// Compares all that is not a running worker's own with the last look, and says whether the run may go on.
    fn look(&mut self) -> Result<bool> {
        let (world, staging) = (&self.team.guard.world, self.team.staging());
        let busy: Vec<&Path> = self.workers.iter().map(|worker| worker.checkout.as_path()).chain([&*staging]).collect();
        let changed = self.watch.look(|root| busy.contains(&root))?;
        let open = self.team.features.open()?;
        let is_accounted_for = |path: &PathBuf| {
            let Some(checkout) =
                crate::world::Repo::holding(path).filter(|checkout| checkout.common_dir == self.team.trunk.common_dir)
            else {
                return false;
            };
            let relative = path.strip_prefix(&checkout.root).unwrap_or(path);
            let lease = Sessions::of(world).and_then(|sessions| sessions.lease(relative.to_str()?));
            open.iter().any(|feature| feature.folder().is_record(relative))
                || lease.is_some_and(|lease| lease.editors().any(|editor| editor.worktree == checkout.root))
        };
        let files: Vec<String> =
            changed.iter().filter(|path| !is_accounted_for(path)).map(|path| world.show(path)).collect();
        let workers =
            std::mem::replace(&mut self.suspects, self.workers.iter().map(|worker| worker.agent.id.clone()).collect());
        if !files.is_empty() && !workers.is_empty() && self.escaped.is_empty() {
            self.team.log(Event::WorktreeEscape { workers, files: files.iter().take(100).cloned().collect() });
            self.escaped = files;
        }
        Ok(self.escaped.is_empty())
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
            let tasks = run.tasks().iter().map(|task| &*task.id).chain([crate::features::INTEGRATION, name]);
            if let Some((task, request)) =
                tasks.into_iter().find_map(|task| Some((task, self.parked(&run.name, task)?)))
            {
                let (call, id) = (one_line(&request.call, 200), &request.id);
                return Ok(Ending::Waiting(format!(
                    "May `{task}` run `{call}`? To allow it once: harness approve {id}. To go on without it, add: --unpark {task}"
                )));
            }
            if !run.trips.is_empty() {
                return Ok(Ending::Waiting(features.question(&run)?));
            }
        }
        Ok(Ending::Waiting(features.question(&feature)?))
    }
}
