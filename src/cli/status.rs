//! `harness status`.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::context::{Context, features, sessions};
use super::ui::{self, Ui};
use super::{lease, session};
use crate::base::text::{counted, one_line};
use crate::base::time;
use crate::features::Feature;
use crate::guard::Guard;
use crate::guard::consent::{Approvals, Request};
use crate::sessions::inbox::TERMINAL;
use crate::sessions::{Lease, Session, short_id};
use crate::teams::ledger;
use crate::world::World;

#[derive(clap::Args)]
pub struct Options {
    /// Show it again every two seconds
    #[arg(short, long)]
    watch: bool,
}

pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    loop {
        let overview = Overview::of(guard)?;
        if options.watch && !ui.wants_json {
            ui.clear()?;
        }
        if ui.wants_json {
            ui.json(&overview.as_json())
        } else {
            show(ui, &guard.world, overview)
        }?;
        if !options.watch {
            return Ok(());
        }
        std::thread::sleep(Duration::from_secs(2));
    }
}

/// All is gathered before anything is shown, so that a watched screen is never blank for long.
struct Overview {
    /// Each with its number of unread messages.
    live: Vec<(Session, usize)>,
    leases: Result<Vec<Lease>>,
    approvals: Vec<Request>,
    own_mail: usize,
    open: Vec<Feature>,
    ledger: Vec<ledger::Entry>,
}

impl Overview {
    fn of(guard: &Guard) -> Result<Self> {
        let (world, sessions) = (&guard.world, sessions(&guard.world)?);
        let with_unread = |session: Session| {
            let unread = sessions.unread_count(&session.id);
            (session, unread)
        };
        let newest_first = ledger::read(&world.state_dir()).unwrap_or_default().into_iter().rev();
        Ok(Self {
            live: sessions.live().into_iter().map(with_unread).collect(),
            leases: sessions.leases(),
            approvals: Approvals::of(world).waiting(),
            own_mail: sessions.unread_count(TERMINAL),
            open: features(guard)?.open().unwrap_or_default(),
            ledger: newest_first.filter(|entry| time::age(entry.time) < time::DAY).collect(),
        })
    }

    fn as_json(&self) -> Value {
        let with_unread = |(session, unread): &(Session, usize)| {
            let mut fields = session::as_json(session);
            fields["unread"] = json!(unread);
            fields
        };
        let feature =
            |feature: &Feature| json!({"feature": feature.name, "state": feature.state()});
        json!({
            "sessions": self.live.iter().map(with_unread).collect::<Vec<_>>(),
            "leases": self.leases.as_ref().ok(),
            "approvals": self.approvals,
            "unread_for_terminal": self.own_mail,
            "features": self.open.iter().map(feature).collect::<Vec<_>>(),
            "ledger": self.ledger,
            "problem": self.leases.as_ref().err().map(|error| format!("{error:#}")),
        })
    }
}

fn show(ui: &mut Ui, world: &World, overview: Overview) -> Result<()> {
    let Overview { live, leases, approvals, own_mail, open, ledger } = overview;
    let parts = 3 + usize::from(!open.is_empty()) + usize::from(!ledger.is_empty());
    // One screen: on a terminal each part gets a share of the rows.
    let room = ui
        .size()
        .map_or(usize::MAX, |(rows, _)| (rows.saturating_sub(4 * parts + 1) / parts).max(3));
    part(ui, "Sessions", &live, room, |ui, live| session::table(ui, world, live))?;
    ui.line("")?;
    match &leases {
        Ok(leases) => {
            part(ui, "Leases", leases, room, |ui, leases| lease::table(ui, world, leases))?
        }
        Err(error) => ui.line(format_args!("{} {error:#}", ui::bad("Leases:")))?,
    }
    ui.line("")?;
    let newest_first: Vec<_> = approvals
        .iter()
        .rev()
        .map(|request| {
            [request.id.clone(), short_id(&request.session), one_line(&request.call, 200)]
        })
        .collect();
    part(ui, "Waiting for `harness approve`", &newest_first, room, |ui, rows| {
        ui.table(["ID", "SESSION", "CALL"], rows)
    })?;
    if !open.is_empty() {
        ui.line("")?;
        let row = |it: &Feature| {
            [
                it.name.clone(),
                it.state().to_string(),
                format!("{}/{}", it.tasks_done(), it.tasks().len()),
            ]
        };
        part(ui, "Open features", &open.iter().map(row).collect::<Vec<_>>(), room, |ui, rows| {
            ui.table(["FEATURE", "STATE", "TASKS"], rows)
        })?;
    }
    if !ledger.is_empty() {
        let row = |entry: &ledger::Entry| {
            [
                time::brief(time::age(entry.time)),
                entry.event.kind().to_owned(),
                entry.event.to_string(),
            ]
        };
        ui.line("")?;
        part(
            ui,
            "Team, in the last day",
            &ledger.iter().map(row).collect::<Vec<_>>(),
            room.min(20),
            |ui, rows| ui.table(["AGO", "EVENT", ""], rows),
        )?;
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
