//! The ways in which a person answers a run that has stopped.

use anyhow::{Result, ensure};

use super::lead::{job_names, open_splits};
use crate::base::diagnostics::Logged;
use crate::base::id::TaskId;
use crate::base::text::{one_line, sha256_hex};
use crate::features::gates::worker_session;
use crate::features::{Feature, Features};
use crate::guard::consent::Approvals;
use crate::world::World;

/// A hash of all that an answer could change: the decisions, the documents, and the stopped calls
/// that still wait.
pub fn answers_hash(world: &World, features: &Features, feature: &Feature) -> String {
    let mut parts = Vec::new();
    parts.extend(feature.folder().hashes().logged().unwrap_or_default().into_values());
    let waiting = Approvals::of(world).waiting();
    for run in with_splits(features, feature) {
        parts.push(run.decisions.to_string());
        for task in job_names(&run) {
            let session = worker_session(&run.name, task);
            let is_stopped = waiting.iter().any(|it| it.is_floor_stop && it.session == session);
            parts.push(is_stopped.to_string());
        }
    }
    sha256_hex(parts.join(" "))
}

/// Withdraws the stopped calls of these tasks. A name that none of the `runs` has is an error, and
/// then nothing is withdrawn.
pub fn unpark(
    world: &World,
    features: &Features,
    runs: &[Feature],
    tasks: &[TaskId],
) -> Result<()> {
    let runs: Vec<Feature> = runs.iter().flat_map(|run| with_splits(features, run)).collect();
    let mut sessions = Vec::new();
    for task in tasks {
        let having = runs.iter().filter(|run| job_names(run).any(|name| name == task.as_str()));
        let own: Vec<String> = having.map(|run| worker_session(&run.name, task)).collect();
        ensure!(!own.is_empty(), "--unpark names `{}`, which is not a task", one_line(task, 80));
        sessions.extend(own);
    }
    Approvals::of(world).decline(|request| sessions.contains(&request.session));
    Ok(())
}

fn with_splits(features: &Features, feature: &Feature) -> Vec<Feature> {
    let mut runs = open_splits(features, feature);
    runs.push(feature.clone());
    runs
}
