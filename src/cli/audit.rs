//! `harness contract check` and `trace`. Both read only files, so they work in any clone.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::contract::texts;
use super::exit::{Status, exit_code};
use super::ui::{self, Ui};

use crate::base::text::{counted, first_few, one_line};
use crate::features::Folder;
use crate::features::audit::{self, Checked, Row};
use crate::guard::Guard;

#[derive(clap::Args)]
pub struct CheckOptions {
    /// These must be finished [default: all under specs/]
    features: Vec<String>,
    /// Compare with the tree only the features that have changed since this commit, such as origin/main
    #[arg(long, value_name = "REVISION")]
    since: Option<String>,
}

#[derive(clap::Args)]
pub struct TraceOptions {
    feature: String,
    /// Print a table for a pull request
    #[arg(long)]
    markdown: bool,
}

fn ensure_recorded(recorded: &[String], name: &str) -> Result<()> {
    ensure!(
        recorded.iter().any(|known| known == name),
        "specs/ has no record of a feature `{}`",
        one_line(name, 80)
    );
    Ok(())
}

pub fn check(
    Guard { world, config, .. }: &Guard,
    ui: &mut Ui,
    options: &CheckOptions,
) -> Result<Status> {
    let (root, recorded) = (world.root(), audit::recorded_features(world.root()));
    options.features.iter().try_for_each(|name| ensure_recorded(&recorded, name))?;
    let repo = world.repo.as_ref().context("this is not a git repository")?;
    let (since, max_reworks) = (options.since.as_deref(), config.pipeline.retries.reworks());
    let all = audit::check_all(repo, &options.features, since, max_reworks)?;
    let drift = super::install::drift(root)?;
    let is_valid = drift.is_empty() && all.iter().all(|(_, checked)| checked.faults.is_empty());

    if ui.wants_json {
        let as_json = |(name, checked): &(String, Checked)| json!({"feature": name, "state": checked.state, "errors": texts(&checked.faults), "notes": checked.notes});
        let features: Vec<_> = all.iter().map(as_json).collect();
        return ui
            .json(&json!({"valid": is_valid, "features": features, "roles": texts(&drift)}))
            .map(|()| exit_code(is_valid));
    }
    ui.line(format_args!(
        "Harness check: {}",
        if is_valid { ui::good("PASS") } else { ui::bad("BLOCK") }
    ))?;
    for (name, checked) in &all {
        ui.line(format_args!(
            "{name}: {}, {}",
            checked.state,
            counted(checked.reviewed.len(), "reviewed file")
        ))?;
        checked.faults.iter().try_for_each(|fault| ui.line(format_args!("- {fault}")))?;
        checked
            .notes
            .iter()
            .try_for_each(|note| ui.line(format_args!("Note: {}", one_line(note, 300))))?;
    }
    ui.line(if drift.is_empty() { "Role files: no drift" } else { "Role files:" })?;
    drift.iter().try_for_each(|fault| ui.line(format_args!("- {fault}")))?;
    Ok(exit_code(is_valid))
}

pub fn trace(
    guard: &Guard,
    ui: &mut Ui,
    TraceOptions { feature: name, markdown }: &TraceOptions,
) -> Result<()> {
    ensure_recorded(&audit::recorded_features(guard.world.root()), name)?;
    let rows = audit::trace(&Folder { root: guard.world.root(), name })
        .with_context(|| format!("cannot trace `{name}`"))?;
    let status = |row: &Row| {
        format!(
            "{:?}{}",
            row.status,
            row.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default()
        )
    };
    let cells = |row: &Row| {
        let verdicts = row.verification.iter().map(|(words, _)| words);
        [
            format!("{} {}", row.requirement, row.text),
            first_few(&row.design),
            first_few(&row.change),
            first_few(verdicts),
            status(row),
        ]
        .map(|cell| one_line(&cell, 700))
    };
    match (ui.wants_json, markdown) {
        (true, _) => ui.json(&rows),
        (_, false) => ui.table(
            ["REQUIREMENT", "DESIGN", "CHANGE", "VERIFICATION", "STATUS"],
            &rows.iter().map(cells).collect::<Vec<_>>(),
        ),
        (_, true) => {
            ui.line(
                "| Requirement | Design | Change | Verification | Status |\n|---|---|---|---|---|",
            )?;
            rows.iter().try_for_each(|row| {
                ui.line(format_args!(
                    "| {} |",
                    cells(row).map(|cell| as_plain_text(&cell)).join(" | ")
                ))
            })
        }
    }
}

/// Keeps a requirement from breaking the table, or becoming markup or a mention.
fn as_plain_text(text: &str) -> String {
    let escaped = |c: char| match c {
        '@' => "@<!---->".to_owned(),
        _ if "\\`*_[]<>|~&$#!".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
