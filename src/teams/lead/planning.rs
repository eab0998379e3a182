//! Planning a feature with nobody there: each document gets a worker, in the trunk's checkout.

use anyhow::Result;

use super::{Ending, Lead, Run};
use crate::features::Job;
use crate::features::contract::Role;

impl Lead<'_, '_> {
    /// As `run`, for a feature that may have no more than its description.
    pub fn plan_and_run(&mut self, name: &str) -> Result<Ending> {
        let features = &self.team.features;
        // The architect gets a second try, at what the requirements gate found.
        let mut tries =
            vec![Role::RequirementsAnalyst, Role::ContextReader, Role::Architect, Role::Architect];
        self.runs = vec![Run { name: name.to_owned(), parent: None }];
        loop {
            let feature = self.take_over(name)?;
            let due = features
                .next_drafter(&feature)?
                .and_then(|role| tries.iter().position(|left| *left == role));
            let Some(job) = due
                .filter(|_| self.parked(name, name).is_none())
                .map(|index| Job { role: tries.remove(index), task: None })
            else {
                break;
            };
            if features.obstacle(&feature, &job)?.is_some() {
                break;
            }
            features.record(
                &feature.name,
                features.discovered(&feature, job.role).into_iter().collect(),
            )?;
            self.start(&feature, &job)?;
            while !self.workers.is_empty() {
                self.await_a_worker()?;
            }
            if let Some(ending) = self.early_ending() {
                return Ok(ending);
            }
        }
        self.run(name)
    }
}
