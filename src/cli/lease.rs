//! `harness lease`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::context::{Context, acting_session, sessions};
use super::session;
use super::ui::Ui;
use crate::base::text::{counted, one_line};
use crate::base::time;
use crate::sessions::{Lease, Request, short_id};
use crate::world::{World, paths};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the files that sessions are editing
    List,
    /// Give up leases: a session its own, a person anyone's
    Release {
        /// Files or folders [default: all of the session's]
        paths: Vec<PathBuf>,
        /// The session [default: the one whose shell this is]
        #[arg(long, value_name = "ID")]
        session_id: Option<String>,
    },
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let (world, sessions) = (&guard.world, sessions(&guard.world)?);
    let leases = sessions.leases()?;
    let Command::Release { paths, session_id } = command else {
        return match ui.wants_json {
            true => ui.json(&leases),
            false if leases.is_empty() => ui.line("No file is leased."),
            false => table(ui, world, &leases),
        };
    };
    let session = acting_session(world, &sessions, session_id.as_deref())?;
    ensure!(
        session.is_some() || !paths.is_empty(),
        "name the files, or a session with --session-id"
    );
    let wanted: Vec<PathBuf> =
        paths.iter().map(|path| paths::real(&world.cwd.join(path))).collect();
    let is_wanted = |lease: &&Lease| {
        wanted.is_empty()
            || wanted
                .iter()
                .any(|path| world.root().join(&lease.repo_relative_path).starts_with(path))
    };
    let named: Vec<&Lease> = leases.iter().filter(is_wanted).collect();
    let mut released = Vec::new();
    for lease in &named {
        for editor in lease
            .editors()
            .filter(|editor| session.as_ref().is_none_or(|session| *session == editor.session_id))
        {
            sessions.submit(&Request::Release {
                session: editor.session_id.clone(),
                paths: vec![lease.repo_relative_path.clone()],
            })?;
            released.push(&lease.repo_relative_path);
        }
    }
    ensure!(
        !released.is_empty() || named.is_empty() || paths.is_empty(),
        "only its holder or a person can release that; ask with `harness inbox send --to {}`",
        short_id(&named[0].holder.session_id)
    );
    if ui.wants_json {
        ui.json(&json!({"released": released}))
    } else {
        ui.line(format_args!("Released {}.", counted(released.len(), "lease")))
    }
}

pub fn table(ui: &mut Ui, world: &World, leases: &[Lease]) -> Result<()> {
    let rows = leases.iter().flat_map(|lease| {
        lease.editors().map(|editor| {
            [
                one_line(&lease.repo_relative_path, 256),
                short_id(&editor.session_id),
                session::place(world, &editor.worktree),
                time::brief(time::age(editor.acquired_at)),
            ]
        })
    });
    ui.table(["FILE", "SESSION", "WORKTREE", "AGE"], &rows.collect::<Vec<_>>())
}
