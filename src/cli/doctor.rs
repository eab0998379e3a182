//! `harness doctor`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::context::{self, Context};
use super::exit::Status;
use super::ui;
use crate::base::diagnostics::Logged;
use crate::base::text::counted;
use crate::hosts;
use crate::install::doctor::{LiveSession, State, examine, site_of};
use crate::world::World;

/// Prints every check, and fails if one found a problem.
pub fn run(Context { guard, ui }: &mut Context) -> Result<Status> {
    let sections = examine(guard, &live_sessions(&guard.world));
    let checks = sections.iter().flat_map(|section| &section.checks);
    let problems = checks.clone().filter(|check| check.state == State::Problem).count();
    let is_any_off = checks.clone().any(|check| check.state == State::Off);
    if ui.wants_json {
        let capabilities: BTreeMap<_, _> =
            hosts::ALL.into_iter().map(|host| (host.id, &host.capabilities)).collect();
        ui.json(&json!({"ok": problems == 0, "sections": sections, "capabilities": capabilities}))?;
        return Ok(super::exit::exit_code(problems == 0));
    }
    for section in &sections {
        ui.line(ui::strong(&section.title))?;
        for check in &section.checks {
            let sign = match check.state {
                State::Ok => ui::good("✓"),
                State::Info => ui::faint("·"),
                State::Off => ui::bad("!"),
                State::Problem => ui::bad("✗"),
            };
            ui.line(format_args!("  {sign} {}", check.text))?;
            if let Some(fix) = &check.fix {
                ui.line(format_args!("    fix: {fix}"))?;
            }
        }
    }
    ui.line(if problems == 0 {
        // A host without entries is no problem, but must not be taken for guarded.
        let guarded = hosts::ALL.into_iter().filter(|host| site_of(&guard.world, host).is_some());
        let names: Vec<&str> = guarded.map(|host| host.name).collect();
        let exception = if is_any_off { ", except for what is marked with !" } else { "" };
        ui::good(format!("\nThe guard is live for {}{exception}.", names.join(", ")))
    } else {
        ui::bad(format_args!("\n{}.", counted(problems, "problem")))
    })?;
    Ok(super::exit::exit_code(problems == 0))
}

/// Outside a repository there are none.
fn live_sessions(world: &World) -> Vec<LiveSession> {
    let mut live = Vec::new();
    for session in context::sessions(world).logged().iter().flat_map(|sessions| sessions.live()) {
        if let Some(host) = session.card.host.as_deref().and_then(hosts::Host::named) {
            live.push(LiveSession { id: session.id, host });
        }
    }
    live
}
