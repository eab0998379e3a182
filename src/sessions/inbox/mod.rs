//! Messages between sessions. Each is one file, which moves from `unread` to `read` once it has been shown.

mod render;
mod verify;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use render::{Delivery, NOTICE};
use serde::{Deserialize, Serialize};
pub use verify::{Check, verify};

use super::{Sessions, is_valid_id};
use crate::base::files::{self, name_of};
use crate::base::id::ordered_name;
use crate::base::record::Record;
use crate::base::text::{is_deceptive, one_line};
use crate::base::time;

/// The sender of a message that no session sent.
pub const TERMINAL: &str = "terminal";
const MAX_BODY_BYTES: usize = 64 << 10;
const MAX_UNREAD: usize = 10_000;
/// How many messages may answer one another with no person speaking in between.
const MAX_ROUNDS: u32 = 8;
/// An exchange that has been still for this long is over.
const EXCHANGE_LIFE: u64 = 30 * time::MINUTE;
/// How often in a row messages may prolong one turn. Codex has no limit of its own.
const MAX_PROLONGED: u32 = 5;
const KEPT: u64 = 30 * time::DAY;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub team: String,
    pub from_agent: String,
    pub to_agent: String,
    pub subject: String,
    pub body: String,
    pub created_at: u64,
    /// Its place in a chain of answers, from 1.
    pub round: u32,
}

impl Record for Message {}

#[derive(Default, Serialize, Deserialize)]
struct Count {
    count: u32,
}

impl Record for Count {}

/// What a sender gives.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub team: &'a str,
    pub from: &'a str,
    pub to: &'a str,
    pub subject: &'a str,
    pub body: &'a str,
}

/// Text without escape sequences or control and direction characters, but with its lines and tabs.
pub fn cleaned(text: &str) -> String {
    let visible = console::strip_ansi_codes(text);
    visible.chars().filter(|c| matches!(c, '\n' | '\t') || !is_deceptive(*c)).collect()
}

impl Message {
    fn has_valid_names(&self) -> bool {
        [&self.id, &self.from_agent, &self.to_agent].iter().all(|name| is_valid_id(name))
    }

    /// Takes the draft as it is: its recipient must be a whole id.
    pub fn new(draft: &Draft) -> Self {
        Self {
            id: ordered_name(),
            team: one_line(&cleaned(draft.team), 64),
            from_agent: draft.from.to_owned(),
            to_agent: draft.to.to_owned(),
            subject: one_line(&cleaned(draft.subject), 200),
            body: cleaned(draft.body).trim().to_owned(),
            created_at: time::now(),
            round: 1,
        }
    }
}

impl Sessions<'_> {
    fn tray(&self, owner: &str, tray: &str) -> PathBuf {
        self.state.join("inbox").join(owner).join(tray)
    }

    /// Checks a draft and addresses it. Nothing is stored yet.
    pub fn compose(&self, draft: &Draft) -> Result<Message> {
        ensure!(
            draft.body.len() <= MAX_BODY_BYTES,
            "a message may have {} KiB at most; put the rest in a file and name that",
            MAX_BODY_BYTES >> 10
        );
        let mut message = Message::new(&Draft { to: &self.recipient(draft.to)?, ..*draft });
        ensure!(!message.body.is_empty(), "the message is empty");
        ensure!(
            files::entries(&self.tray(&message.to_agent, "unread")).nth(MAX_UNREAD).is_none(),
            "that inbox is full"
        );
        let exchange = self.tray(draft.from, "rounds").join(&message.to_agent);
        let is_recent = files::modified(&exchange).is_some_and(|at| time::age(at) < EXCHANGE_LIFE);
        message.round += Count::load(&exchange)
            .ok()
            .flatten()
            .filter(|_| is_recent && draft.from != TERMINAL)
            .unwrap_or_default()
            .count;
        ensure!(
            message.round <= MAX_ROUNDS,
            "this exchange has reached its round cap of {MAX_ROUNDS} messages; go on with your own work, or ask the person"
        );
        Ok(message)
    }

    /// A session that is not running can be written to by its whole id, and reads the message when it resumes.
    fn recipient(&self, name: &str) -> Result<String> {
        let is_whole_id = name.len() == 36 && name.split('-').count() == 5;
        if is_valid_id(name) && (is_whole_id || name == TERMINAL || self.tray(name, "").is_dir()) {
            return Ok(name.to_owned());
        }
        self.find(name)?.with_context(|| {
            format!(
                "no live session is called `{}`; `harness session list` shows them",
                one_line(name, 64)
            )
        })
    }

    /// Doing it twice delivers once.
    pub(super) fn deliver(&self, message: &Message) -> Result<()> {
        ensure!(message.has_valid_names(), "a name in the message is not an id");
        let file = |owner: &str, tray: &str| self.tray(owner, tray).join(&message.id);
        message.save(&file(&message.from_agent, "sent"))?;
        if file(&message.to_agent, "read").exists() {
            Ok(())
        } else {
            message.save(&file(&message.to_agent, "unread"))
        }
    }

    /// Oldest first.
    fn files_in(&self, owner: &str, tray: &str) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = files::entries(&self.tray(owner, tray))
            .filter(|path| is_valid_id(name_of(path)))
            .collect();
        paths.sort_unstable();
        paths
    }

    pub fn unread_count(&self, session: &str) -> usize {
        self.files_in(session, "unread").len()
    }

    /// The oldest unread messages that fit into one reply. Nothing is marked.
    pub fn delivery(&self, session: &str, team: Option<&str>) -> Option<Delivery> {
        let paths = self.files_in(session, "unread");
        let messages = paths
            .iter()
            .filter_map(|path| load(path))
            .filter(|message| team.is_none_or(|team| message.team == team));
        Delivery::of(messages, paths.len())
    }

    pub fn message(&self, session: &str, id: &str) -> Option<Message> {
        ["unread", "read"]
            .iter()
            .filter(|_| is_valid_id(id))
            .find_map(|tray| load(&self.tray(session, tray).join(id)))
    }

    pub(super) fn mark_read(&self, messages: &[Message]) -> Result<()> {
        for message in messages.iter().filter(|message| message.has_valid_names()) {
            let (unread, read) = (
                self.tray(&message.to_agent, "unread").join(&message.id),
                self.tray(&message.to_agent, "read"),
            );
            files::if_present(files::refresh(&unread))?;
            files::if_present(files::in_private_folder(&read, || {
                std::fs::rename(&unread, read.join(&message.id))
            }))?;
            Count { count: message.round }
                .save(&self.tray(&message.to_agent, "rounds").join(&message.from_agent))?;
        }
        Ok(())
    }

    /// Each message that a session sent, and when it was read.
    pub fn sent(&self, session: &str) -> Vec<(Message, Option<u64>)> {
        let with_state = |message: Message| {
            let time_in =
                |tray: &str| files::modified(&self.tray(&message.to_agent, tray).join(&message.id));
            // A send that was cut short left it in neither.
            let (is_unread, read_at) = (time_in("unread").is_some(), time_in("read"));
            (is_unread || read_at.is_some()).then_some((message, read_at))
        };
        self.files_in(session, "sent").iter().filter_map(|path| with_state(load(path)?)).collect()
    }

    /// Whether messages may prolong this turn once more. If that cannot be counted, they may not.
    pub fn may_prolong(&self, session: &str, is_prolonged: bool) -> bool {
        let file = self.own_folder(session).join("prolonged");
        let count = 1 + Count::load(&file)
            .ok()
            .flatten()
            .filter(|_| is_prolonged)
            .unwrap_or_default()
            .count;
        count <= MAX_PROLONGED && Count { count }.save(&file).is_ok()
    }

    /// The person has spoken, so exchanges start afresh.
    pub fn reset_rounds(&self, session: &str) {
        let _ = std::fs::remove_dir_all(self.tray(session, "rounds"));
    }

    /// A few mailboxes at a time, so that the cost of starting a session does not grow with the store.
    pub(super) fn prune_mail(&self) {
        for mailbox in fastrand::choose_multiple(files::entries(&self.state.join("inbox")), 2) {
            for tray in files::entries(&mailbox) {
                files::remove_older_than(&tray, KEPT);
                if files::modified(&tray).is_some_and(|at| time::age(at) > KEPT) {
                    let _ = std::fs::remove_dir(&tray).and_then(|()| std::fs::remove_dir(&mailbox));
                }
            }
        }
    }
}

fn load(path: &Path) -> Option<Message> {
    Message::load(path).ok()?
}
