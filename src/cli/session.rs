//! `harness session`.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::context::{Context, acting_session, sessions};
use super::ui::Ui;
use crate::base::id::SessionId;
use crate::base::time;
use crate::guard::fence::{Protection, State};
use crate::hosts::is_agent_shell;
use crate::sessions::{Request, Session, Sessions, short_id};
use crate::world::World;

/// A terminal with fewer columns gets a table without the worktree, idle time and defences.
const WIDE_TERMINAL: usize = 80;

/// This is a live session, with what `harness status` shows beside it.
pub struct SessionState {
    pub session: Session,
    /// The number of its unread messages.
    pub unread: usize,
    pub protection: Protection,
}

/// The subcommands of `harness session`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the live sessions
    List,
    /// Tell the others what this session is doing
    #[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
    Declare {
        /// What it is working on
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
    /// Hold sessions at their next call
    Pause(Which),
    /// Let paused sessions go on
    Resume(Which),
}

/// These arguments choose among the live sessions of the repository.
#[derive(clap::Args)]
pub struct Which {
    /// A session's id, the start of one, or a label
    #[arg(value_name = "ID", required_unless_present = "all")]
    names: Vec<String>,
    /// Every live session of this repository
    #[arg(long, conflicts_with = "names")]
    all: bool,
}

/// Lists, pauses or resumes live sessions, or records what one declares.
pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let world = &guard.world;
    let sessions = sessions(world)?;
    let (task, label, session_id) = match command {
        Command::List => return list(ui, &sessions),
        Command::Pause(which) => return pause(ui, &sessions, &which.chosen(world, &sessions)?),
        Command::Resume(which) => return resume(ui, &sessions, &which.chosen(world, &sessions)?),
        Command::Declare { task, label, clear, session_id } => {
            (if clear { Some(String::new()) } else { task }, label, session_id)
        }
    };
    let session = acting_session(world, &sessions, session_id.as_deref())?
        .context("this is no session's shell; name one with --session-id")?;
    ensure!(
        sessions.is_live(&session) || session_id.is_none(),
        "no live session is called `{session}`; `harness session list` shows them"
    );
    let label = label.or(world.env.get("HARNESS_SESSION_LABEL").map(str::to_owned));
    let request = Request::Declare { session, label, task };
    sessions.submit(&request)?;
    if ui.wants_json { ui.json(&request) } else { ui.line("Declared.") }
}

impl Which {
    fn chosen(&self, world: &World, sessions: &Sessions) -> Result<Vec<SessionId>> {
        ensure!(
            !is_agent_shell(&world.env),
            "only a person can pause or resume a session, at a terminal of their own"
        );
        let mut chosen = Vec::new();
        for name in &self.names {
            chosen.push(sessions.named(name)?);
        }
        if self.all {
            chosen.extend(sessions.live().into_iter().map(|session| session.id));
        }
        ensure!(!chosen.is_empty(), "no session is live in this repository");
        Ok(chosen)
    }
}

fn pause(ui: &mut Ui, sessions: &Sessions, chosen: &[SessionId]) -> Result<()> {
    let mut lines = Vec::new();
    for session in chosen {
        sessions.pause(session)?;
        let id = short_id(session);
        lines
            .push(format!("Paused {id} from its next call. To go on: harness session resume {id}"));
    }
    if ui.wants_json { ui.json(&json!({"paused": chosen})) } else { ui.line(lines.join("\n")) }
}

/// Lets sessions go on, and says which of them need a prompt for that.
pub fn resume(ui: &mut Ui, sessions: &Sessions, chosen: &[SessionId]) -> Result<()> {
    let mut lines = Vec::new();
    for session in chosen {
        let id = short_id(session);
        lines.push(if !sessions.is_paused(session) {
            format!("{id} was not paused.")
        } else if sessions.is_halted(session) && !sessions.can_wake(session) {
            format!("Resumed {id}. It was told to end its turn, so give it a prompt to go on.")
        } else {
            format!("Resumed {id}.")
        });
        sessions.resume(session)?;
    }
    if ui.wants_json { ui.json(&json!({"resumed": chosen})) } else { ui.line(lines.join("\n")) }
}

fn list(ui: &mut Ui, sessions: &Sessions) -> Result<()> {
    let live = sessions.live();
    if ui.wants_json {
        return ui.json(&live.iter().map(as_json).collect::<Vec<_>>());
    }
    if live.is_empty() {
        return ui.line("No session is live.");
    }
    let mut rows = Vec::new();
    for session in &live {
        let mut task = or_dash(session.card.task.as_deref());
        if sessions.is_paused(&session.id) {
            task.insert_str(0, "(paused) ");
        }
        rows.push([session.id.to_string(), session.label(), task, elapsed(session)]);
    }
    ui.table(["SESSION", "LABEL", "TASK", "ELAPSED"], &rows)
}

/// A session as `--json` shows it.
pub fn as_json(session: &Session) -> Value {
    let card = &session.card;
    json!({
        "session_id": session.id,
        "label": session.label(),
        "task": card.task,
        "host": card.host,
        "worktree": card.worktree,
        "since": card.since,
        "elapsed_seconds": card.since.map(time::age),
        "last_seen": session.last_seen,
    })
}

/// Shows sessions in as many columns as the terminal has room for.
pub fn table(ui: &mut Ui, world: &World, sessions: &[SessionState]) -> Result<()> {
    let rows: Vec<_> = sessions.iter().map(|state| row(world, state)).collect();
    if ui.size().is_some_and(|(_, columns)| columns < WIDE_TERMINAL) {
        let narrow: Vec<_> = rows
            .into_iter()
            .map(|[name, host, _, task, age, _, unread, ..]| [name, host, task, age, unread])
            .collect();
        return ui.table(["SESSION", "HOST", "TASK", "AGE", "MAIL"], &narrow);
    }
    let titles = ["SESSION", "HOST", "WORKTREE", "TASK", "AGE", "IDLE", "UNREAD", "FENCE", "MASK"];
    ui.table(titles, &rows)
}

fn row(world: &World, state: &SessionState) -> [String; 9] {
    let SessionState { session, unread, protection } = state;
    let card = &session.card;
    let name = match &card.label {
        Some(label) => format!("{label} {}", short_id(&session.id)),
        None => short_id(&session.id),
    };
    let worktree = card.worktree.as_ref().map(|root| worktree_name(world, root.as_ref()));
    [
        name,
        or_dash(card.host.as_deref()),
        or_dash(worktree.as_deref()),
        or_dash(card.task.as_deref()),
        elapsed(session),
        time::brief(time::age(session.last_seen)),
        unread.to_string(),
        word_for(&protection.fence).to_owned(),
        word_for(&protection.mask).to_owned(),
    ]
}

fn word_for(state: &State) -> &'static str {
    match state {
        State::Live => "live",
        State::Off(_) => "off",
        State::NotYetSeen => "-",
    }
}

/// A worktree as a table names it.
pub fn worktree_name(world: &World, worktree: &Path) -> String {
    if worktree == world.root() { "here".to_owned() } else { world.show(worktree) }
}

fn elapsed(session: &Session) -> String {
    or_dash(session.card.since.map(|since| time::brief(time::age(since))).as_deref())
}

fn or_dash(text: Option<&str>) -> String {
    text.unwrap_or("-").to_owned()
}
