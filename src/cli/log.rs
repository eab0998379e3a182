//! `harness log`.

use anyhow::Result;

use super::{Context, ui};
use crate::store::log;
use crate::support::text::one_line;
use crate::support::time;

#[derive(clap::Args)]
pub struct Options {
    /// How many of the latest entries to show
    #[arg(short = 'n', long, default_value_t = 30)]
    limit: usize,
}

pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    let entries = log::read(&guard.world.state_dir())?;
    let latest = &entries[entries.len().saturating_sub(options.limit)..];
    if ui.wants_json {
        return ui.json(&latest);
    }
    if entries.is_empty() {
        return ui.line("Nothing has been stopped here.");
    }
    for entry in latest {
        let who = one_line(&format!("{} {:.8} {}", entry.host, entry.session, entry.tool), 200);
        ui.line(format_args!(
            "{}  {}  {who}",
            ui::faint(time::local(entry.time)),
            ui::strong(one_line(&entry.outcome, 16))
        ))?;
        entry.findings.iter().try_for_each(|reason| {
            ui.line(format_args!("    {}", one_line(&format!("{}: {}", reason.rule, reason.harm), 800)))
        })?;
    }
    Ok(())
}
