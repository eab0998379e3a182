//! `harness session`.

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::context::{Context, acting_session, sessions};
use super::ui::Ui;
use crate::base::time;
use crate::sessions::{Request, Session, short_id};
use crate::world::World;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the live sessions
    List,
    /// Tell the others what this session is doing
    #[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
    Declare {
        #[arg(long, group = "what")]
        task: Option<String>,
        /// A name that others can use in place of the id
        #[arg(long, group = "what")]
        label: Option<String>,
        /// Take the task back
        #[arg(long, group = "what", conflicts_with = "task")]
        clear: bool,
        /// The session [default: the one whose shell this is]
        #[arg(long, value_name = "ID")]
        session_id: Option<String>,
    },
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let (world, sessions) = (&guard.world, sessions(&guard.world)?);
    let Command::Declare { task, label, clear, session_id } = command else {
        let live = sessions.live();
        return match ui.wants_json {
            true => ui.json(&live.iter().map(as_json).collect::<Vec<_>>()),
            false if live.is_empty() => ui.line("No session is live."),
            false => ui.table(
                ["SESSION", "LABEL", "TASK", "ELAPSED"],
                &live
                    .iter()
                    .map(|session| {
                        [
                            session.id.clone(),
                            session.label(),
                            or_dash(&session.card.task),
                            elapsed(session),
                        ]
                    })
                    .collect::<Vec<_>>(),
            ),
        };
    };
    let session = acting_session(world, &sessions, session_id.as_deref())?
        .context("this is no session's shell; name one with --session-id")?;
    anyhow::ensure!(
        sessions.is_live(&session) || session_id.is_none(),
        "no live session is called `{session}`; `harness session list` shows them"
    );
    let label = label.or(world.env.get("HARNESS_SESSION_LABEL").map(str::to_owned));
    let request = Request::Declare { session, label, task: task.or(clear.then(String::new)) };
    sessions.submit(&request)?;
    if ui.wants_json { ui.json(&request) } else { ui.line("Declared.") }
}

pub fn as_json(session: &Session) -> Value {
    let card = &session.card;
    json!({
        "session_id": session.id, "label": session.label(), "task": card.task, "host": card.host, "worktree": card.worktree,
        "since": card.since, "elapsed_seconds": card.since.map(time::age), "last_seen": session.last_seen,
    })
}

/// The sessions as `harness status` shows them, with as many columns as the terminal has room for.
pub fn table(ui: &mut Ui, world: &World, sessions: &[(Session, usize)]) -> Result<()> {
    let row = |(session, unread): &(Session, usize)| {
        let place = session.card.worktree.as_ref().map(|worktree| place(world, worktree.as_ref()));
        let name = session.card.label.as_ref().map_or_else(
            || short_id(&session.id),
            |label| format!("{label} {}", short_id(&session.id)),
        );
        [
            name,
            or_dash(&session.card.host),
            or_dash(&place),
            or_dash(&session.card.task),
            elapsed(session),
            time::brief(time::age(session.last_seen)),
            unread.to_string(),
        ]
    };
    let rows: Vec<_> = sessions.iter().map(row).collect();
    if ui.size().is_some_and(|(_, columns)| columns < 72) {
        let narrow: Vec<_> = rows
            .into_iter()
            .map(|[name, host, _, task, age, _, unread]| [name, host, task, age, unread])
            .collect();
        return ui.table(["SESSION", "HOST", "TASK", "AGE", "MAIL"], &narrow);
    }
    ui.table(["SESSION", "HOST", "WORKTREE", "TASK", "AGE", "IDLE", "UNREAD"], &rows)
}

pub fn place(world: &World, worktree: &std::path::Path) -> String {
    if worktree == world.root() { "here".to_owned() } else { world.show(worktree) }
}

fn elapsed(session: &Session) -> String {
    or_dash(&session.card.since.map(|since| time::brief(time::age(since))))
}

fn or_dash(text: &Option<String>) -> String {
    text.clone().unwrap_or_else(|| "-".to_owned())
}
