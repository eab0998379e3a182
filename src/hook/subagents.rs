//! A subagent starts or ends. In a feature, it is given its job and its result is recorded.

use std::path::Path;

use anyhow::Result;

use super::context::Hook;
use super::texts::notes;
use crate::base::diagnostics::Logged;
use crate::features::{Features, Report};
use crate::hosts::event::Reply;
use crate::hosts::subagents;
use crate::install;

/// Ties the subagent to its dispatch, and briefs it.
pub fn starts(hook: &Hook) -> Reply {
    let briefing = install::briefing(&hook.guard.world, hook.guard.host);
    let Some(features) = hook.features() else {
        return notes([briefing]);
    };
    let key = dispatch_key(hook, hook.event.whereabouts.transcript.as_deref());
    match features.enlist(&hook.event.actor, key.as_deref(), true) {
        Ok(brief) => notes([brief, briefing]),
        Err(error) => Reply::Note(format!(
            "harness: your task could not be recorded ({error:#}). End now and say so."
        )),
    }
}

/// For a subagent whose dispatch could not be told at its start. Gives its brief.
pub fn enlist_at_first_call(hook: &Hook, features: &Features) -> Result<Option<String>> {
    let key = dispatch_key(hook, hook.event.whereabouts.transcript.as_deref());
    features.enlist(&hook.event.actor, key.as_deref(), false)
}

/// Records the subagent's last message, or sends it back to give a well-formed one.
pub fn ends(hook: &Hook, message: &str, transcript: Option<&Path>) -> Reply {
    let Some(features) = hook.features() else {
        return Reply::Pass;
    };
    // A result that cannot be recorded leaves its task running, and status says how to go on.
    match finish(hook, &features, message, transcript).logged().flatten() {
        Some(complaint) => Reply::Block(complaint),
        None => Reply::Pass,
    }
}

fn finish(
    hook: &Hook,
    features: &Features,
    message: &str,
    transcript: Option<&Path>,
) -> Result<Option<String>> {
    // One that called no tool is still without its job.
    let parents = hook.event.whereabouts.transcript.as_deref();
    let key = dispatch_key(hook, subagents::link_at_stop(hook.guard.host, parents, transcript));
    let unheard_brief = features.enlist(&hook.event.actor, key.as_deref(), false)?;

    let open = features.open()?;
    let Some((feature, agent)) = features.assignment(&open, &hook.event.actor) else {
        return Ok(None);
    };
    // A team's lead takes in its own workers.
    if agent.session.is_none() {
        return Ok(None);
    }
    if unheard_brief.is_some() {
        features.forget_reads(&feature.name, &agent.id)?;
    }
    let report = Report {
        message,
        tokens: transcript.map_or(0, subagents::tokens_spent),
        may_return: hook.is_first_time(&format!("returned {}", agent.id)),
    };
    let complaint = features.finish(feature, agent, &report)?;
    if agent.task.is_some() && complaint.is_none() {
        // If this fails, the gate that waits for them tries again.
        features.get(&feature.name).and_then(|now| features.start_checks(&now)).logged();
    }
    Ok(complaint)
}

fn dispatch_key(hook: &Hook, transcript: Option<&Path>) -> Option<String> {
    subagents::dispatch_key(hook.guard.host, transcript?, hook.event.actor.agent.as_ref()?)
}
