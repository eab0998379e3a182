//! `harness lease`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::context::{Context, acting_session, sessions};
use super::session;
use super::ui::Ui;
use crate::base::text::{counted, one_line};
use crate::base::time;
use crate::sessions::{Lease, Request, Sessions, short_id};
use crate::world::{World, paths};

/// The subcommands of `harness lease`.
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

/// Lists or releases leases.
pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let world = &guard.world;
    let sessions = sessions(world)?;
    match command {
        Command::List => list(ui, world, &sessions.leases()?),
        Command::Release { paths, session_id } => {
            let session = acting_session(world, &sessions, session_id.as_deref())?;
            let released = release(world, &sessions, session.as_deref(), &paths)?;
            if ui.wants_json {
                ui.json(&json!({"released": released}))
            } else {
                ui.line(format_args!("Released {}.", counted(released.len(), "lease")))
            }
        }
    }
}

fn list(ui: &mut Ui, world: &World, leases: &[Lease]) -> Result<()> {
    if ui.wants_json {
        ui.json(&leases)
    } else if leases.is_empty() {
        ui.line("No file is leased.")
    } else {
        table(ui, world, leases)
    }
}

/// Gives the files that were released. No session means anyone's, and no paths mean all.
fn release(
    world: &World,
    sessions: &Sessions,
    session: Option<&str>,
    paths: &[PathBuf],
) -> Result<Vec<String>> {
    ensure!(
        session.is_some() || !paths.is_empty(),
        "name the files, or a session with --session-id"
    );
    let wanted: Vec<PathBuf> =
        paths.iter().map(|path| paths::real(&world.cwd.join(path))).collect();
    let mut leases = sessions.leases()?;
    if !wanted.is_empty() {
        leases.retain(|lease| {
            let file = world.root().join(&lease.repo_relative_path);
            wanted.iter().any(|path| file.starts_with(path))
        });
    }
    let mut released = Vec::new();
    for lease in &leases {
        for editor in lease.editors() {
            if session.is_none_or(|session| editor.session_id == session) {
                sessions.submit(&Request::Release {
                    session: editor.session_id.clone(),
                    paths: vec![lease.repo_relative_path.clone()],
                })?;
                released.push(lease.repo_relative_path.clone());
            }
        }
    }
    if released.is_empty()
        && !paths.is_empty()
        && let Some(lease) = leases.first()
    {
        bail!(
            "only its holder or a person can release that; ask with `harness inbox send --to {}`",
            short_id(&lease.holder.session_id)
        );
    }
    Ok(released)
}

/// Shows a row for each editor of each leased file.
pub fn table(ui: &mut Ui, world: &World, leases: &[Lease]) -> Result<()> {
    let mut rows = Vec::new();
    for lease in leases {
        for editor in lease.editors() {
            rows.push([
                one_line(&lease.repo_relative_path, 256),
                short_id(&editor.session_id),
                session::worktree_name(world, &editor.worktree),
                time::brief(time::age(editor.acquired_at)),
            ]);
        }
    }
    ui.table(["FILE", "SESSION", "WORKTREE", "AGE"], &rows)
}
