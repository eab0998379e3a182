//! `harness status`.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::context::{Context, features, sessions};
use super::session::SessionState;
use super::ui::{self, Ui};
use super::{lease, session};
use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::base::text::{counted, one_line};
use crate::base::time;
use crate::features::Feature;
use crate::guard::Guard;
use crate::guard::consent::Request;
use crate::guard::fence::{self, Protection, State};
use crate::hosts::Host;
use crate::sessions::desk::{away, open_requests};
use crate::sessions::inbox::TERMINAL;
use crate::sessions::{Lease, short_id};
use crate::teams::ledger::{self, LedgerEntry};
use crate::world::World;

/// The most events of a team that are shown.
const MAX_EVENTS: usize = 20;

/// The arguments of `harness status`.
#[derive(clap::Args)]
pub struct Options {
    /// Show every live session on the machine, as it does outside a repository
    #[arg(short, long)]
    pub all: bool,
    /// Keep it up to date. At a terminal, you can answer, pause and write to sessions from there
    #[arg(short, long)]
    pub watch: bool,
}

/// Shows what is going on in this repository, once or again and again.
pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    loop {
        if options.all || guard.world.repo.is_none() {
            super::desk::show(ui, &guard.world)?;
        } else {
            show_repository(ui, guard, options)?;
        }
        if !options.watch {
            return Ok(());
        }
        std::thread::sleep(Duration::from_secs(2));
    }
}

fn show_repository(ui: &mut Ui, guard: &Guard, options: &Options) -> Result<()> {
    let overview = Overview::of(guard)?;
    if ui.wants_json {
        return ui.json(&overview.as_json());
    }
    if options.watch {
        ui.clear()?;
    }
    overview.show(ui, &guard.world)
}

/// Shows the overview of the guard's repository once.
pub fn show(guard: &Guard, ui: &mut Ui) -> Result<()> {
    Overview::of(guard)?.show(ui, &guard.world)
}

/// An overview is gathered before any of it is shown, so a watched screen is never blank for long.
struct Overview {
    live: Vec<SessionState>,
    /// A sentence for each reason why the fence or the mask is off.
    defences_off: Vec<String>,
    leases: Result<Vec<Lease>>,
    approvals: Vec<Request>,
    unread_for_terminal: usize,
    open_features: Vec<Feature>,
    /// Those of the last day, newest first.
    team_events: Vec<LedgerEntry>,
}

impl Overview {
    fn of(guard: &Guard) -> Result<Self> {
        let world = &guard.world;
        let sessions = sessions(world)?;
        let mut live = Vec::new();
        for session in sessions.live() {
            let unread = sessions.unread_count(&session.id);
            let protection = match session.card.host.as_deref().and_then(Host::named) {
                Some(host) => fence::protection(host, &world.env, &guard.config, &session.id),
                None => Protection::default(),
            };
            live.push(SessionState { session, unread, protection });
        }
        let mut team_events = ledger::read(&world.state_dir()).logged().unwrap_or_default();
        team_events.retain(|entry| time::age(entry.time) < time::DAY);
        team_events.retain(|entry| !entry.event.is_only_progress());
        team_events.reverse();
        Ok(Self {
            defences_off: defences_off(guard, &live),
            live,
            leases: sessions.leases(),
            approvals: open_requests(world),
            unread_for_terminal: sessions.unread_count(&SessionId::new(TERMINAL)),
            open_features: features(guard)?.open().logged().unwrap_or_default(),
            team_events,
        })
    }

    fn as_json(&self) -> Value {
        let mut sessions = Vec::new();
        for SessionState { session, unread, protection } in &self.live {
            let mut fields = session::as_json(session);
            fields["unread"] = json!(unread);
            fields["fence"] = state_as_json(&protection.fence);
            fields["mask"] = state_as_json(&protection.mask);
            sessions.push(fields);
        }
        let mut features = Vec::new();
        for feature in &self.open_features {
            features.push(json!({"feature": feature.name, "state": feature.state()}));
        }
        json!({
            "sessions": sessions,
            "leases": self.leases.as_ref().ok(),
            "approvals": self.approvals,
            "unread_for_terminal": self.unread_for_terminal,
            "features": features,
            "ledger": self.team_events,
            "problem": self.leases.as_ref().err().map(|error| format!("{error:#}")),
        })
    }

    fn show(&self, ui: &mut Ui, world: &World) -> Result<()> {
        let room = self.rows_for_each_part(ui);
        part(ui, "Sessions", &self.live, room, |ui, live| session::table(ui, world, live))?;
        for line in &self.defences_off {
            ui.line(ui::bad(line))?;
        }
        ui.line("")?;
        match &self.leases {
            Ok(all) => part(ui, "Leases", all, room, |ui, some| lease::table(ui, world, some))?,
            Err(error) => ui.line(format_args!("{} {error:#}", ui::bad("Leases:")))?,
        }
        ui.line("")?;
        let newest_first: Vec<&Request> = self.approvals.iter().rev().collect();
        part(ui, "Waiting for `harness approve`", &newest_first, room, approval_table)?;
        if !self.open_features.is_empty() {
            ui.line("")?;
            part(ui, "Open features", &self.open_features, room, feature_table)?;
        }
        if !self.team_events.is_empty() {
            let room = room.min(MAX_EVENTS);
            ui.line("")?;
            part(ui, "Team, in the last day", &self.team_events, room, event_table)?;
        }
        if let Some(since) = away::since(&world.env) {
            ui.line(format_args!("\n{}", super::away::reminder(since)))?;
        }
        if self.unread_for_terminal > 0 {
            let messages = counted(self.unread_for_terminal, "message");
            ui.line(format_args!("\n{messages} for you: harness inbox check"))?;
        }
        Ok(())
    }

    /// On a terminal all has to fit on one screen, so each part gets a share of the rows.
    fn rows_for_each_part(&self, ui: &Ui) -> usize {
        let Some((rows, _)) = ui.size() else {
            return usize::MAX;
        };
        let optional_parts = [!self.open_features.is_empty(), !self.team_events.is_empty()];
        let parts = 3 + optional_parts.into_iter().filter(|is_shown| *is_shown).count();
        let titles_and_gaps = 4 * parts + 1 + self.defences_off.len();
        (rows.saturating_sub(titles_and_gaps) / parts).max(3)
    }
}

/// What the person has turned off is named even while no session is live.
fn defences_off(guard: &Guard, live: &[SessionState]) -> Vec<String> {
    let Guard { world, config, .. } = guard;
    let fences = live.iter().map(|state| &state.protection.fence).collect::<Vec<_>>();
    let masks = live.iter().map(|state| &state.protection.mask).collect();
    let mut lines = Vec::new();
    for (name, is_wanted, states) in
        [("fence", config.wants_fence, fences), ("mask", config.wants_mask, masks)]
    {
        if !is_wanted {
            let file = world.show(&world.env.user_config());
            lines.push(format!("The {name} is turned off in {file}."));
            continue;
        }
        for state in states {
            if let State::Off(reason) = state {
                lines.push(format!("Where the {name} is off, {}.", one_line(reason, 200)));
            }
        }
    }
    lines.sort();
    lines.dedup();
    lines
}

fn state_as_json(state: &State) -> Value {
    match state {
        State::Live => json!({"state": "live"}),
        State::Off(reason) => json!({"state": "off", "reason": reason}),
        State::NotYetSeen => json!({"state": "not-yet-seen"}),
    }
}

/// Shows a title with the number of items, and a table of as many as there is room for.
fn part<T>(
    ui: &mut Ui,
    title: &str,
    items: &[T],
    room: usize,
    table: impl FnOnce(&mut Ui, &[T]) -> Result<()>,
) -> Result<()> {
    let count = match items.len() {
        0 => "none".to_owned(),
        all if all > room => format!("{room} of {all}"),
        all => all.to_string(),
    };
    ui.line(format_args!("{}: {count}", ui::strong(title)))?;
    if items.is_empty() { Ok(()) } else { table(ui, &items[..items.len().min(room)]) }
}

fn approval_table(ui: &mut Ui, requests: &[&Request]) -> Result<()> {
    let mut rows = Vec::new();
    for request in requests {
        rows.push([request.id.clone(), short_id(&request.session), one_line(&request.call, 200)]);
    }
    ui.table(["ID", "SESSION", "CALL"], &rows)
}

fn feature_table(ui: &mut Ui, features: &[Feature]) -> Result<()> {
    let mut rows = Vec::new();
    for feature in features {
        let tasks = format!("{}/{}", feature.run.tasks_done(), feature.tasks().len());
        rows.push([feature.name.to_string(), feature.state().to_string(), tasks]);
    }
    ui.table(["FEATURE", "STATE", "TASKS"], &rows)
}

fn event_table(ui: &mut Ui, entries: &[LedgerEntry]) -> Result<()> {
    let mut rows = Vec::new();
    for LedgerEntry { time, event } in entries {
        rows.push([time::brief(time::age(*time)), event.kind().to_owned(), event.to_string()]);
    }
    ui.table(["AGO", "EVENT", ""], &rows)
}
