//! Which host runs which worker. None is started where the guard would not fire.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::options::RunOptions;
use super::rests::{Rest, Rests};
use crate::base::id::TaskId;
use crate::base::text::one_line;
use crate::base::time;
use crate::features::{Feature, Job};
use crate::hosts::{self, Host};
use crate::teams::installation::Installation;
use crate::world::World;

/// The backends are the hosts that a run can give its jobs to.
pub struct Backends<'a> {
    world: &'a World,
    installation: &'a dyn Installation,
    options: &'a RunOptions,
    usable: Vec<&'static Host>,
    /// The other hosts, each with what is in its way.
    unusable: Vec<(&'static Host, String)>,
    /// Each time that a host gave no result for a task's review.
    failed_reviews: Vec<(TaskId, &'static Host)>,
    /// Each time that a host was given a task to build.
    builders: Vec<(TaskId, &'static Host)>,
    pub rests: Rests,
}

impl<'a> Backends<'a> {
    /// Finds out which hosts are installed and guarded.
    pub fn new(
        world: &'a World,
        installation: &'a dyn Installation,
        options: &'a RunOptions,
    ) -> Self {
        let mut usable = Vec::new();
        let mut unusable = Vec::new();
        for host in hosts::ALL {
            let obstacle = match world.env.find_program(host.program) {
                None => Some(format!("`{}` is not on PATH", host.program)),
                Some(_) => installation.obstacle(world, host),
            };
            match obstacle {
                None => usable.push(host),
                Some(obstacle) => unusable.push((host, obstacle)),
            }
        }
        Self {
            world,
            installation,
            options,
            usable,
            unusable,
            failed_reviews: Vec::new(),
            builders: Vec::new(),
            rests: Rests::default(),
        }
    }

    /// The host that builds when none was chosen.
    pub fn first_usable(&self) -> Result<&'static Host> {
        self.usable.first().copied().with_context(|| {
            let mut message = "no host can run a guarded worker here:".to_owned();
            for (host, obstacle) in &self.unusable {
                message += &format!("\n{}: {obstacle}", host.name);
            }
            message
        })
    }

    /// Fails, before anything starts, if a job would have no host.
    pub fn check(&self, feature: &Feature) -> Result<()> {
        for task in self.options.backends.iter().filter_map(|choice| choice.task.as_ref()) {
            ensure!(
                feature.task(task).is_some(),
                "--backend names `{}`, which is not a task",
                one_line(task, 80)
            );
        }
        if let Some(reviewer) = self.options.reviewer {
            self.require(reviewer)?;
        }
        for task in feature.tasks() {
            self.author(feature, Some(&task.id))?;
        }
        Ok(())
    }

    /// The host for a job that is to be done in `checkout`.
    pub fn choose(
        &mut self,
        feature: &Feature,
        job: &Job,
        checkout: &Path,
    ) -> Result<&'static Host> {
        let author = self.author(feature, job.task.as_ref())?;
        let built = self.builders.iter().rfind(|(task, _)| job.task.as_ref() == Some(task));
        let host = if job.role.inspects() {
            self.reviewer(job, built.map_or(author, |(_, host)| host))
        } else {
            self.awake(author)
        };
        if let Some(task) = &job.task
            && job.role.implements()
        {
            self.builders.push((task.clone(), host));
        }
        // A checkout has settings of its own.
        let world = World::at(self.world.env.clone(), checkout.to_owned());
        if let Some(obstacle) = self.installation.obstacle(&world, host) {
            let place = checkout.display();
            bail!("no worker is started on {} in {place}, because {obstacle}", host.name);
        }
        Ok(host)
    }

    /// The rest that ends first, if every host that may be used is resting.
    pub fn shortest_rest(&self) -> Option<Rest> {
        let rests: Option<Vec<Rest>> = self.stand_ins().map(|host| self.rest_of(host)).collect();
        rests?.into_iter().min_by_key(|rest| rest.until)
    }

    fn rest_of(&self, host: &Host) -> Option<Rest> {
        self.rests.of(host, time::now())
    }

    /// The hosts that may take over a job. A person who has named both the builder and the
    /// reviewer has chosen who sees the code.
    fn stand_ins(&self) -> impl Iterator<Item = &'static Host> {
        let named = self.chosen(None).zip(self.options.reviewer);
        let is_allowed = move |host: &&Host| {
            named.is_none_or(|(builder, reviewer)| [builder, reviewer].contains(host))
        };
        self.usable.iter().copied().filter(is_allowed)
    }

    /// This host, or another while it rests.
    fn awake(&self, host: &'static Host) -> &'static Host {
        let mut hosts = [host].into_iter().chain(self.stand_ins());
        hosts.find(|host| self.rest_of(host).is_none()).unwrap_or(host)
    }

    /// Sends the task's next review to another host, if there is one.
    pub fn note_failed_review(&mut self, task: &TaskId, host: &'static Host) {
        self.failed_reviews.push((task.clone(), host));
    }

    /// The person's choice for the task wins over the plan's, and that over their choice for all.
    fn author(&self, feature: &Feature, task: Option<&TaskId>) -> Result<&'static Host> {
        let planned = planned_host(feature, task)?;
        let for_task = task.and_then(|task| self.chosen(Some(task)));
        match for_task.or(planned).or(self.chosen(None)) {
            Some(host) => self.require(host),
            None => self.first_usable(),
        }
    }

    /// The host that has failed this review least often, and of those not the author's.
    fn reviewer(&self, job: &Job, author: &'static Host) -> &'static Host {
        let failures = |host: &Host| {
            let of_host = self.failed_reviews.iter().filter(|(_, failed)| *failed == host);
            of_host.filter(|(task, _)| job.task.as_ref() == Some(task)).count()
        };
        let rank = |host: &&Host| (self.rest_of(host).is_some(), failures(host), *host == author);
        let best = self.usable.iter().copied().min_by_key(rank);
        self.awake(self.options.reviewer.or(best).unwrap_or(author))
    }

    fn chosen(&self, task: Option<&TaskId>) -> Option<&'static Host> {
        let choice = self.options.backends.iter().rfind(|choice| choice.task.as_ref() == task)?;
        Some(choice.host)
    }

    fn require(&self, host: &'static Host) -> Result<&'static Host> {
        if let Some((_, obstacle)) = self.unusable.iter().find(|(other, _)| *other == host) {
            bail!("no worker is started on {}, because {obstacle}", host.name);
        }
        Ok(host)
    }
}

fn planned_host(feature: &Feature, task: Option<&TaskId>) -> Result<Option<&'static Host>> {
    let Some(name) = task.and_then(|task| feature.task(task)?.backend.as_deref()) else {
        return Ok(None);
    };
    let host = Host::named(name).with_context(|| {
        format!("`{}` is not a backend; write {}", one_line(name, 40), hosts::choices())
    })?;
    Ok(Some(host))
}
