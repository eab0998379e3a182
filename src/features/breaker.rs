//! The circuit breaker. What trips it is recorded as a fact, and stays until a person answers.

use super::{Cause, Class, Feature, Progress, Status, Trip};
use crate::config::{Pipeline, Retries};

impl Class {
    pub fn retries(self, table: &Retries) -> u32 {
        match self {
            Self::Security => table.security,
            Self::Ambiguity => table.ambiguity,
            Self::Contract => table.contract,
            Self::Mechanical => table.mechanical,
            Self::Transient => table.transient,
            Self::Timeout => table.timeout,
            Self::Protocol => table.protocol,
        }
    }

    /// Whether a reviewer finds it in the work, as opposed to an agent failing to deliver.
    pub fn is_finding(self) -> bool {
        self <= Self::Mechanical
    }
}

/// What trips it now and has not already.
pub fn new_trips(feature: &Feature, limits: &Pipeline) -> Vec<Trip> {
    let mut trips: Vec<Trip> = feature
        .run
        .begun()
        .filter_map(|(task, progress)| escalation(task, progress, limits))
        .collect();
    let escalations = feature.run.escalations + trips.len() as u32;
    let causes = [
        (
            Cause::TooManyEscalations,
            !trips.is_empty() && escalations > limits.max_escalations,
            format!("{escalations} escalations under one plan, so the plan itself needs to change"),
        ),
        (
            Cause::FootprintViolations,
            limits.violations_to_halt > 0 && feature.run.violations >= limits.violations_to_halt,
            format!("{} writes outside a footprint", feature.run.violations),
        ),
        (
            Cause::Burndown,
            has_burned(feature, limits.burndown_halt_percent)
                && feature.stage() != crate::features::contract::State::Complete,
            format!(
                "{} of {} tokens spent",
                feature.run.burned,
                feature.run.budget().unwrap_or_default()
            ),
        ),
    ];
    let new = causes.into_iter().filter(|(cause, holds, _)| {
        *holds && feature.run.trips.iter().all(|trip| trip.cause != *cause)
    });
    trips.extend(new.map(|(cause, _, detail)| Trip { cause, task: None, detail }));
    trips
}

pub fn has_burned(feature: &Feature, percent: u32) -> bool {
    let is_spent = |budget: u64| {
        u128::from(feature.run.burned) * 100 >= u128::from(budget) * u128::from(percent)
    };
    percent > 0 && feature.run.budget().is_some_and(is_spent)
}

fn escalation(
    task: &crate::base::id::TaskId,
    progress: &Progress,
    limits: &Pipeline,
) -> Option<Trip> {
    let class = progress.pending.filter(|_| progress.status != Status::Escalate)?;
    let (failures, retries) = (*progress.failures.get(&class)?, class.retries(&limits.retries));
    let (cause, detail) = match () {
        () if retries == 0 => {
            (Cause::ZeroRetryClass, format!("a failure of class {class} is never retried"))
        }
        () if progress.is_repeat => {
            (Cause::RepeatFinding, "a finding came back after its retry".to_owned())
        }
        () if failures > retries => {
            (Cause::RetryCap, format!("{failures} failures of class {class}"))
        }
        () if progress.is_unassigned && class.is_finding() => (
            Cause::UnassignedFinding,
            "no task's footprint holds the files that the review faults".to_owned(),
        ),
        () => return None,
    };
    Some(Trip { cause, task: Some(task.to_owned()), detail })
}
