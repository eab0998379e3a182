//! `harness replay`.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::context::Context;
use super::ui;
use crate::base::text::{counted, one_line};
use crate::guard::replay::{replay, transcripts_in};
use crate::hosts::transcripts;
use crate::policy::Remedy;

#[derive(clap::Args)]
pub struct Options {
    /// Transcript files or folders [default: Claude Code's and Codex's own]
    transcripts: Vec<PathBuf>,
}

pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    crate::world::confinement::confine(None);
    let usual: Vec<PathBuf> = transcripts::usual_folders(&guard.world.env)
        .into_iter()
        .filter(|folder| folder.is_dir())
        .collect();
    for named in &options.transcripts {
        ensure!(named.exists(), "{} does not exist", named.display());
    }
    let files: Vec<PathBuf> =
        (if options.transcripts.is_empty() { &usual } else { &options.transcripts })
            .iter()
            .flat_map(|path| transcripts_in(path))
            .collect();
    let bytes =
        files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum();
    let bar = ProgressBar::new(bytes)
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?);
    let report = replay(&files, &guard.world.env, |read| bar.inc(read));
    bar.finish_and_clear();
    if ui.wants_json {
        return ui.json(&report);
    }
    if files.is_empty() {
        return ui.line("Found no transcripts of Claude Code or Codex. Name some: harness replay FILE_OR_FOLDER…");
    }
    let mut groups: Vec<_> = report.rules.iter().collect();
    groups.sort_by_key(|(_, group)| Reverse(group.count));
    for (rule, group) in groups {
        ui.line(format_args!(
            "{} {}  {}",
            ui::verdict(group.verdict),
            ui::strong(rule),
            counted(group.count, "call")
        ))?;
        for example in &group.examples {
            ui.line(format_args!(
                "    {}\n      {}",
                one_line(&example.call, 110),
                ui::faint(&example.harm)
            ))?;
        }
        Remedy::lines(&group.quiet_with).iter().try_for_each(|line| {
            ui.line(format_args!("    to quiet it, in harness.toml: {line}"))
        })?;
        ui.line("")?;
    }
    ui.line(format_args!(
        "{} of {} in {} would have been stopped, judged against the files as they are now.",
        report.stopped,
        counted(report.calls, "tool call"),
        counted(report.transcripts, "transcript")
    ))?;
    if report.skipped_lines > 0 {
        ui.line(format_args!("Skipped {}.", counted(report.skipped_lines, "cut-off line")))?;
    }
    report.unreadable.iter().try_for_each(|error| {
        ui.line(format_args!("{} {}", ui::bad("unreadable:"), one_line(error, 400)))
    })
}
