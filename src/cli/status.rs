//! `harness status`.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::ui::{self, Ui};
use super::{Context, lease, session, sessions};
use crate::consent::Approvals;
use crate::sessions::inbox::TERMINAL;
use crate::sessions::short_id;
use crate::support::text::{counted, one_line};
use crate::world::World;

#[derive(clap::Args)]
pub struct Options {
    /// Show it again every two seconds
    #[arg(short, long)]
    watch: bool,
}

pub fn run(Context { guard, ui }: &mut Context, options: &Options) -> Result<()> {
    loop {
        show(ui, &guard.world, options.watch)?;
        if !options.watch {
            return Ok(());
        }
        std::thread::sleep(Duration::from_secs(2));
    }
}

fn show(ui: &mut Ui, world: &World, clears: bool) -> Result<()> {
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
        return ui.json(&json!({"sessions": live, "leases": leases.ok(), "approvals": approvals, "unread_for_terminal": own_mail, "problem": problem}));
    }
    if clears {
        ui.clear()?;
    }
    // One screen: on a terminal each part gets a share of the rows.
    let room = ui.size().map_or(usize::MAX, |(rows, _)| (rows.saturating_sub(13) / 3).max(3));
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
