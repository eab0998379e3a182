//! Which host runs which worker. None is started where the guard would not fire.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Lead;
use crate::base::text::one_line;
use crate::features::{Feature, Job};
use crate::guard::Guard;
use crate::hosts::{self, Host};
use crate::install::doctor;
use crate::world::World;

/// Each host, and why it cannot be used if it cannot.
pub struct Backends(Vec<(&'static Host, Option<String>)>);

impl Backends {
    pub fn available(guard: &Guard) -> Self {
        let obstacle = |host: &'static Host| match guard.world.env.find_program(host.program) {
            None => Some(format!("`{}` is not on PATH", host.program)),
            Some(_) => doctor::obstacle(&guard.world, host),
        };
        Self(hosts::ALL.map(|host| (host, obstacle(host))).into())
    }

    fn usable(&self) -> Result<Vec<&'static Host>> {
        let usable: Vec<&'static Host> = self
            .0
            .iter()
            .filter(|(_, obstacle)| obstacle.is_none())
            .map(|(host, _)| *host)
            .collect();
        let reasons: String = self
            .0
            .iter()
            .map(|(host, obstacle)| {
                format!("\n{}: {}", host.name, obstacle.as_deref().unwrap_or_default())
            })
            .collect();
        ensure!(!usable.is_empty(), "no host can run a guarded worker here:{reasons}");
        Ok(usable)
    }

    fn require(&self, host: &'static Host) -> Result<&'static Host> {
        match self
            .0
            .iter()
            .find_map(|(known, obstacle)| obstacle.as_ref().filter(|_| *known == host))
        {
            Some(obstacle) => bail!("no worker is started on {}, because {obstacle}", host.name),
            None => Ok(host),
        }
    }
}

impl Lead<'_, '_> {
    pub fn check_hosts(&self) -> Result<()> {
        self.backends.usable().map(drop)
    }

    /// Before anything starts.
    pub(super) fn check_backends(&self, feature: &Feature) -> Result<()> {
        for task in self.orders.backends.iter().filter_map(|(task, _)| task.as_ref()) {
            ensure!(
                feature.task(task).is_some(),
                "--backend names `{}`, which is not a task",
                one_line(task, 80)
            );
        }
        self.orders.reviewer.map(|host| self.backends.require(host)).transpose()?;
        feature
            .tasks()
            .iter()
            .try_for_each(|task| self.author_of(feature, Some(&task.id)).map(drop))
    }

    fn author_of(&self, feature: &Feature, task: Option<&str>) -> Result<&'static Host> {
        let ordered = |wanted: Option<&str>| {
            self.orders
                .backends
                .iter()
                .rfind(|(task, _)| task.as_deref() == wanted)
                .map(|(_, host)| *host)
        };
        let planned = task.and_then(|task| feature.task(task)?.backend.as_deref());
        let planned = planned
            .map(|name| {
                Host::named(name).with_context(|| {
                    format!("`{}` is not a backend; write {}", one_line(name, 40), hosts::choices())
                })
            })
            .transpose()?;
        match task.and_then(|task| ordered(Some(task))).or(planned).or(ordered(None)) {
            Some(host) => self.backends.require(host),
            None => Ok(self.backends.usable()?[0]),
        }
    }

    /// A reviewer is on another host than the author where there is one, and on the next after a failure to deliver.
    pub(super) fn backend_for(
        &self,
        feature: &Feature,
        job: &Job,
        checkout: &Path,
    ) -> Result<&'static Host> {
        let author = self.author_of(feature, job.task.as_deref())?;
        let host = match (job.role.inspects(), self.orders.reviewer) {
            (false, _) => author,
            (true, Some(reviewer)) => reviewer,
            (true, None) => {
                let failures = |host: &'static Host| {
                    self.failed_reviews.iter().filter(|it| it.0 == job.task && it.1 == host).count()
                };
                let usable = self.backends.usable()?;
                usable
                    .into_iter()
                    .min_by_key(|host| (failures(host), *host == author))
                    .unwrap_or(author)
            }
        };
        // A checkout has settings of its own.
        match doctor::obstacle(
            &World::at(self.team.guard.world.env.clone(), checkout.to_owned()),
            host,
        ) {
            Some(obstacle) => {
                bail!(
                    "no worker is started on {} in {}, because {obstacle}",
                    host.name,
                    checkout.display()
                )
            }
            None => Ok(host),
        }
    }
}
