//! `harness log`.

use anyhow::Result;

use super::context::Context;
use super::ui::{self, Ui};
use crate::base::text::one_line;
use crate::base::time;
use crate::guard::consent::Approvals;
use crate::guard::log;
use crate::teams::ledger::{self, LedgerEntry};

/// The arguments of `harness log`.
#[derive(clap::Args)]
pub struct Options {
    /// How many of the latest entries to show
    #[arg(short = 'n', long, default_value_t = 30)]
    limit: usize,
}

/// A line is an entry of the guard's log, or an event of a team in the same form.
#[derive(serde::Serialize)]
struct Line {
    #[serde(flatten)]
    entry: log::LoggedCall,
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<ledger::TeamEvent>,
}

impl Line {
    fn of_team(LedgerEntry { time, event }: LedgerEntry) -> Self {
        let entry = log::LoggedCall {
            time,
            tool: "team".to_owned(),
            outcome: event.kind().to_owned(),
            ..Default::default()
        };
        Self { entry, team: Some(event) }
    }

    fn show(&self, ui: &mut Ui) -> Result<()> {
        let entry = &self.entry;
        let what = match &self.team {
            Some(event) => super::team::describe(event),
            None => {
                let id = entry.request.as_deref().unwrap_or_default();
                let who = format!("{} {:.8} {}  {id}", entry.host, entry.session, entry.tool);
                format!("{}  {}", ui::strong(one_line(&entry.outcome, 16)), one_line(&who, 200))
            }
        };
        ui.line(format_args!("{}  {what}", ui::faint(time::local(entry.time))))?;
        for finding in &entry.findings {
            let reason = format!("{}: {}", finding.rule, finding.harm);
            ui.line(format_args!("    {}", one_line(&reason, 800)))?;
        }
        if let Some(grant) = &entry.grant {
            ui.line(format_args!("    {}", one_line(grant, 800)))?;
        }
        Ok(())
    }
}

/// Shows the latest entries of the guard's log and the teams' ledger, in order of time.
pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    Approvals::of(&guard.world).clear_expired();
    let state = guard.world.state_dir();
    let mut lines: Vec<Line> =
        log::read(&state)?.into_iter().map(|entry| Line { entry, team: None }).collect();
    lines.extend(ledger::read(&state)?.into_iter().map(Line::of_team));
    lines.sort_by_key(|line| line.entry.time);
    let latest = &lines[lines.len().saturating_sub(options.limit)..];
    if ui.wants_json {
        return ui.json(&latest);
    }
    if lines.is_empty() {
        return ui.line("Nothing has been stopped here.");
    }
    for line in latest {
        line.show(ui)?;
    }
    Ok(())
}
