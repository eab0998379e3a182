//! Planning a feature with nobody there: each document gets a worker, in its own worktree.

use anyhow::Result;

use super::outcome::RunOutcome;
use super::state::{ActiveRun, Lead};
use crate::base::id::FeatureName;
use crate::features::contract::Role;
use crate::features::{Feature, Job};

/// The tries that drafters get. The architect has a second, at what the requirements gate found.
const TRIES: [Role; 5] = [
    Role::RequirementsAnalyst,
    Role::ContextReader,
    Role::Architect,
    Role::Architect,
    Role::LogicBuilder,
];

impl Lead<'_, '_> {
    /// As `run`, for a feature that may have no more than its description.
    pub fn plan_and_run(&mut self, name: &FeatureName) -> Result<RunOutcome> {
        let features = &self.team.features;
        let mut tries = TRIES.to_vec();
        self.runs = vec![ActiveRun::new(name, None)];
        let feature = self.take_over(name)?;
        if feature.is_open() {
            self.enter_branch(&feature)?;
        }
        loop {
            let feature = self.take_over(name)?;
            let Some(job) = self.next_draft(&feature, &mut tries)? else {
                return self.run(name);
            };
            features.record(name, features.discovered(&feature, job.role).into_iter().collect())?;
            let delays = self.delays;
            self.start(&feature, &job)?;
            while !self.workers.is_empty() {
                self.await_a_worker()?;
            }
            if self.delays > delays {
                tries.push(job.role);
            }
            if let Some(outcome) = self.early_outcome() {
                return Ok(outcome);
            }
        }
    }

    /// The drafter's job that is due and can start. It uses up one of the `tries`.
    fn next_draft(&self, feature: &Feature, tries: &mut Vec<Role>) -> Result<Option<Job>> {
        let features = &self.team.features;
        let due = features.next_drafter(feature)?;
        let Some(index) = tries.iter().position(|role| Some(*role) == due) else {
            return Ok(None);
        };
        let job = Job { role: tries.remove(index), task: None };
        let is_parked = self.floor_stops().of(&feature.name, &feature.name).is_some();
        if is_parked || features.obstacle(feature, &job)?.is_some() {
            return Ok(None);
        }
        Ok(Some(job))
    }
}
