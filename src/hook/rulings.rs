//! Carrying out what the features' gates have ruled on a call.

use std::time::Duration;

use anyhow::{Context, Result};

use super::context::Hook;
use super::subagents;
use super::texts::lines;
use crate::features::Class;
use crate::features::gates::{Prerequisite, Ruling};

/// Checks that end within this time cost the coordinator no turn.
const PATIENCE_FOR_CHECKS: Duration = Duration::from_secs(5);

/// Does what the engine needs before the call can be judged. Gives what the agent should be told.
pub fn catch_up(hook: &Hook, prerequisites: &[Prerequisite]) -> Option<String> {
    let mut news = Vec::new();
    for prerequisite in prerequisites {
        news.push(match meet(hook, prerequisite) {
            Ok(text) => text,
            Err(error) => Some(format!("harness: {error:#}.")),
        });
    }
    lines(news)
}

fn meet(hook: &Hook, prerequisite: &Prerequisite) -> Result<Option<String>> {
    let features = hook.features().context("there is no repository")?;
    match prerequisite {
        Prerequisite::Enlist => subagents::enlist_at_first_call(hook, &features),
        Prerequisite::WriteSpecs(name) => features.catch_up_specs(name).map(|()| None),
        Prerequisite::RunChecks(name) => {
            features.start_checks(&features.get(name)?)?;
            features.await_checks(name, PATIENCE_FOR_CHECKS);
            Ok(None)
        }
        Prerequisite::UseGrant(name) => {
            if !features.use_grant(&features.get(name)?)? {
                return Ok(None);
            }
            Ok(Some(format!(
                "harness: the plan of `{name}` is approved, as the person allowed beforehand."
            )))
        }
        Prerequisite::GiveUp(name, agents) => {
            let feature = features.get(name)?;
            for agent in agents {
                features.give_up(&feature, agent, 0, Class::Timeout, "its session ended")?;
            }
            Ok(None)
        }
    }
}

/// Writes the ruling's facts to the journals. Some of them hold only if the call `may_run`.
pub fn record(hook: &Hook, ruling: &Ruling, may_run: bool) -> Result<()> {
    let Some(features) = hook.features() else {
        return Ok(());
    };
    let mut facts = ruling.regardless.clone();
    if may_run {
        facts.extend_from_slice(&ruling.if_it_runs);
    }
    for group in facts.chunk_by(|(a, _), (b, _)| a == b) {
        let (feature, _) = &group[0];
        features.note(feature, group.iter().map(|(_, fact)| fact.clone()).collect())?;
    }
    if may_run && let Some(reads) = &ruling.reads {
        features.note_reads(&reads.feature, &reads.agent, &reads.paths)?;
    }
    Ok(())
}
