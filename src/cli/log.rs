//! `harness log`.

use anyhow::Result;

use super::context::Context;
use super::ui;
use crate::base::text::one_line;
use crate::base::time;
use crate::guard::log;
use crate::teams::ledger;

#[derive(clap::Args)]
pub struct Options {
    /// How many of the latest entries to show
    #[arg(short = 'n', long, default_value_t = 30)]
    limit: usize,
}

#[derive(serde::Serialize)]
struct Line {
    #[serde(flatten)]
    entry: log::Entry,
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<ledger::Event>,
}

pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    let state = guard.world.state_dir();
    let of_team = |entry: ledger::Entry| {
        let (host, session, tool, outcome) =
            (String::new(), String::new(), "team".to_owned(), entry.event.kind().to_owned());
        Line {
            entry: log::Entry {
                time: entry.time,
                host,
                session,
                tool,
                outcome,
                findings: Vec::new(),
            },
            team: Some(entry.event),
        }
    };
    let of_guard = log::read(&state)?.into_iter().map(|entry| Line { entry, team: None });
    let mut lines: Vec<Line> =
        of_guard.chain(ledger::read(&state)?.into_iter().map(of_team)).collect();
    lines.sort_by_key(|line| line.entry.time);
    let latest = &lines[lines.len().saturating_sub(options.limit)..];
    if ui.wants_json {
        return ui.json(&latest);
    }
    if lines.is_empty() {
        return ui.line("Nothing has been stopped here.");
    }
    for Line { entry, team } in latest {
        let who = one_line(&format!("{} {:.8} {}", entry.host, entry.session, entry.tool), 200);
        let what = team.as_ref().map_or_else(
            || format!("{}  {who}", ui::strong(one_line(&entry.outcome, 16))),
            super::team::describe,
        );
        ui.line(format_args!("{}  {what}", ui::faint(time::local(entry.time))))?;
        entry.findings.iter().try_for_each(|reason| {
            ui.line(format_args!(
                "    {}",
                one_line(&format!("{}: {}", reason.rule, reason.harm), 800)
            ))
        })?;
    }
    Ok(())
}
