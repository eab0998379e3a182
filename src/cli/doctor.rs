//! `harness doctor`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::context::Context;
use super::exit::Status;
use super::ui;
use crate::base::text::counted;
use crate::hosts;
use crate::install::doctor::{State, examine, site_of};

/// Prints every check, and fails if one found a problem.
pub fn run(Context { guard, ui }: &mut Context) -> Result<Status> {
    let sections = examine(guard);
    let problems = sections
        .iter()
        .flat_map(|section| &section.checks)
        .filter(|check| check.state == State::Problem)
        .count();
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
        ui::good(format!("\nThe guard is live for {}.", names.join(", ")))
    } else {
        ui::bad(format_args!("\n{}.", counted(problems, "problem")))
    })?;
    Ok(super::exit::exit_code(problems == 0))
}
