//! `harness log`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::context::Context;
use super::desk::everywhere;
use super::ui::{self, Ui};
use crate::base::id::SessionId;
use crate::base::rolling_log::Cursor;
use crate::base::text::one_line;
use crate::base::time;
use crate::guard::consent::Approvals;
use crate::guard::log;
use crate::sessions::desk::{Desk, open_requests};
use crate::teams::ledger::{self, LedgerEntry};
use crate::world::World;

const DEFAULT_LIMIT: usize = 30;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);
/// The ending of a question that has none yet.
const WAITING: &str = "waiting";

/// The arguments of `harness log`.
#[derive(clap::Args)]
pub struct Options {
    /// How many of the latest entries to show [default: 30, or all with --since]
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// Show every repository's entries, as it does outside a repository
    #[arg(short, long)]
    all: bool,
    /// Show one session's entries, wherever it ran: give its label or the start of its id
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Show entries from this time on, such as 10m, 14:30 or 2025-03-01
    #[arg(long, value_name = "TIME", value_parser = time::parse_past)]
    since: Option<u64>,
    /// Go on showing entries as they come. With --json, each is one line
    #[arg(short, long)]
    follow: bool,
}

/// A line is an entry of the guard's log, or an event of a team in the same form.
#[derive(serde::Serialize)]
struct Line {
    #[serde(flatten)]
    entry: log::LoggedCall,
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<ledger::TeamEvent>,
    /// Set where several repositories are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    repository: Option<String>,
    /// How the question that it opens has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    ending: Option<String>,
}

impl Line {
    fn of_call(entry: log::LoggedCall) -> Self {
        Self { entry, team: None, repository: None, ending: None }
    }

    fn of_team(LedgerEntry { time, event }: LedgerEntry) -> Self {
        let entry = log::LoggedCall {
            time,
            tool: "team".to_owned(),
            outcome: event.kind().to_owned(),
            ..Default::default()
        };
        Self { team: Some(event), ..Self::of_call(entry) }
    }

    fn show(&self, ui: &mut Ui) -> Result<()> {
        let entry = &self.entry;
        let mut what = match &self.team {
            Some(event) => super::team::describe(event),
            None => {
                let id = entry.request.as_deref().unwrap_or_default();
                let who = format!("{} {:.8} {}  {id}", entry.host, entry.session, entry.tool);
                format!("{}  {}", ui::strong(one_line(&entry.outcome, 16)), one_line(&who, 200))
            }
        };
        if let Some(ending) = &self.ending {
            what += &format!(" → {}", ui::strong(ending));
        }
        if let Some(repository) = &self.repository {
            what += &format!("  {}", ui::faint(repository));
        }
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

/// A reader gives each entry that the options ask for once.
struct Reader<'a> {
    here: &'a World,
    options: &'a Options,
    /// The live sessions whose label is the one asked for.
    labelled: Vec<SessionId>,
    /// How far it has got in each folder of state.
    positions: BTreeMap<PathBuf, Position>,
}

/// A position is a place in one repository's log, and one in its ledger.
#[derive(Default)]
struct Position {
    log: Cursor,
    ledger: Cursor,
}

impl<'a> Reader<'a> {
    fn new(here: &'a World, options: &'a Options) -> Self {
        let mut labelled = Vec::new();
        if let Some(name) = &options.session {
            let seats = Desk::load(&here.env).seats.into_iter();
            let named = seats.filter(|seat| seat.label.eq_ignore_ascii_case(name));
            labelled.extend(named.map(|seat| seat.session));
        }
        Self { here, options, labelled, positions: BTreeMap::new() }
    }

    /// What has been added since the last time, in order of time.
    fn read_on(&mut self) -> Result<Vec<Line>> {
        let Self { here, options, .. } = *self;
        let is_everywhere = options.all || options.session.is_some() || here.repo.is_none();
        let mut lines = Vec::new();
        for world in if is_everywhere { everywhere(here) } else { vec![here.clone()] } {
            for mut line in self.read_on_in(&world)? {
                if is_everywhere && world.repo.is_some() {
                    line.repository = Some(here.show_from_home(world.project()));
                }
                lines.push(line);
            }
        }
        lines.retain(|line| self.is_wanted(&line.entry));
        lines.sort_by_key(|line| line.entry.time);
        Ok(lines)
    }

    fn read_on_in(&mut self, world: &World) -> Result<Vec<Line>> {
        // Some endings are only logged once somebody looks.
        Approvals::of(world).clear_expired();
        let open = open_requests(world);
        let state = world.state_dir();
        let position = self.positions.entry(state.clone()).or_default();
        let calls = log::read_on(&state, &mut position.log)?;
        let mut endings = log::endings(&calls);
        for request in open {
            endings.insert(request.id, WAITING.to_owned());
        }
        let mut lines = Vec::new();
        for call in calls {
            let ending = call.opened_request().and_then(|id| endings.get(id)).cloned();
            lines.push(Line { ending, ..Line::of_call(call) });
        }
        lines.extend(ledger::read_on(&state, &mut position.ledger)?.into_iter().map(Line::of_team));
        Ok(lines)
    }

    fn is_wanted(&self, entry: &log::LoggedCall) -> bool {
        let is_named =
            |name: &str| entry.session.starts_with(name) || self.labelled.contains(&entry.session);
        self.options.since.is_none_or(|since| entry.time >= since)
            && self.options.session.as_deref().is_none_or(is_named)
    }
}

/// Shows the latest entries of the guard's log and the teams' ledger, in order of time.
pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    let mut reader = Reader::new(&guard.world, options);
    let mut lines = reader.read_on()?;
    let is_empty = lines.is_empty();
    let default_limit = if options.since.is_some() { usize::MAX } else { DEFAULT_LIMIT };
    lines.drain(..lines.len().saturating_sub(options.limit.unwrap_or(default_limit)));
    if !options.follow && ui.wants_json {
        return ui.json(&lines);
    }
    if !options.follow && is_empty {
        let is_filtered = options.since.is_some() || options.session.is_some();
        return ui.line(if is_filtered {
            "No entry fits."
        } else {
            "Nothing has been stopped here."
        });
    }
    loop {
        for line in &lines {
            if ui.wants_json {
                ui.line(serde_json::to_string(line)?)?;
            } else {
                line.show(ui)?;
            }
        }
        if !options.follow {
            return Ok(());
        }
        std::thread::sleep(FOLLOW_INTERVAL);
        lines = reader.read_on()?;
    }
}
