//! `harness status`.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::ui::{self, Ui};
use super::{Context, features, lease, session, sessions};
use crate::consent::Approvals;
use crate::guard::Guard;
use crate::sessions::inbox::TERMINAL;
use crate::sessions::short_id;
use crate::support::text::{counted, one_line};
use crate::support::time;
use crate::teams::ledger;

#[derive(clap::Args)]
pub struct Options {
    /// Show it again every two seconds
    #[arg(short, long)]
    watch: bool,
}

pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    loop {
        show(ui, guard, options.watch)?;
        if !options.watch {
            return Ok(());
        }
        std::thread::sleep(Duration::from_secs(2));
    }
}

fn show(ui: &mut Ui, guard: &Guard, clears: bool) -> Result<()> {
    let world = &guard.world;
    let open = features(guard)?.open().unwrap_or_default();
    let open: Vec<_> = open
        .iter()
        .map(|it| [it.name.clone(), it.state().to_string(), format!("{}/{}", it.tasks_done(), it.tasks().len())])
        .collect();
    let mut ledger = ledger::read(&world.state_dir()).unwrap_or_default();
    ledger.retain(|entry| time::age(entry.time) < time::DAY);
    ledger.reverse();
    let sessions = sessions(world)?;
    let live: Vec<_> = sessions
        .live()
        .into_iter()
        .map(|session| {
            let unread = sessions.unread_count(&session.id);
            (session, unread)
        })
        .collect();
    let (leases, approvals, own_mail) =
        (sessions.leases(), Approvals::of(world).waiting(), sessions.unread_count(TERMINAL));
    if ui.wants_json {
        let with_unread = |(session, unread): &(_, usize)| {
            let mut fields = session::as_json(session);
            fields["unread"] = json!(unread);
            fields
        };
        let live: Vec<_> = live.iter().map(with_unread).collect();
        let problem = leases.as_ref().err().map(|error| format!("{error:#}"));
        return ui.json(&json!({"sessions": live, "leases": leases.ok(), "approvals": approvals, "unread_for_terminal": own_mail, "features": open.iter().map(|[name, state, _]| json!({"feature": name, "state": state})).collect::<Vec<_>>(), "ledger": ledger, "problem": problem}));
    }
    if clears {
        ui.clear()?;
    }
    let parts = 3 + usize::from(!open.is_empty()) + usize::from(!ledger.is_empty());
    // One screen: on a terminal each part gets a share of the rows.
    let room = ui.size().map_or(usize::MAX, |(rows, _)| (rows.saturating_sub(4 * parts + 1) / parts).max(3));
    part(ui, "Sessions", &live, room, |ui, live| session::table(ui, world, live))?;
    ui.line("")?;
    match &leases {
        Ok(leases) => part(ui, "Leases", leases, room, |ui, leases| lease::table(ui, world, leases))?,
        Err(error) => ui.line(format_args!("{} {error:#}", ui::bad("Leases:")))?,
    }
    ui.line("")?;
    let newest_first: Vec<_> = approvals
        .iter()
        .rev()
        .map(|request| [request.id.clone(), short_id(&request.session), one_line(&request.call, 200)])
        .collect();
    part(ui, "Waiting for `harness approve`", &newest_first, room, |ui, rows| {
        ui.table(["ID", "SESSION", "CALL"], rows)
    })?;
    if !open.is_empty() {
        ui.line("")?;
        part(ui, "Open features", &open, room, |ui, rows| ui.table(["FEATURE", "STATE", "TASKS"], rows))?;
    }
    if !ledger.is_empty() {
        let row = |entry: &ledger::Entry| {
            [time::brief(time::age(entry.time)), entry.event.kind().to_owned(), entry.event.to_string()]
        };
        ui.line("")?;
        part(ui, "Team, in the last day", &ledger.iter().map(row).collect::<Vec<_>>(), room.min(20), |ui, rows| {
            ui.table(["AGO", "EVENT", ""], rows)
        })?;
    }
    if own_mail > 0 {
        ui.line(format_args!("\n{} for you: harness inbox check", counted(own_mail, "message")))?;
    }
    Ok(())
}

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
