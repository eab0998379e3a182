//! Where messages are kept. Each is one file, which moves from `unread` to `read` once it is shown.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::delivery::Delivery;
use super::message::{Draft, Message, TERMINAL, Urgency};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::base::time;
use crate::sessions::names::is_valid_id;
use crate::sessions::state::Sessions;

const MAX_BODY_BYTES: usize = 64 << 10;
const MAX_UNREAD: usize = 10_000;
/// How many messages may answer one another with no person speaking in between.
const MAX_ROUNDS: u32 = 8;
/// An exchange that has been still for this long is over.
const EXCHANGE_LIFE: u64 = 30 * time::MINUTE;
/// How often in a row messages may prolong one turn. Codex has no limit of its own.
const MAX_PROLONGED: u32 = 5;
const MESSAGE_LIFE: u64 = 30 * time::DAY;
/// So few that the cost of starting a session does not grow with the store.
const MAILBOXES_PRUNED_AT_ONCE: usize = 2;

/// A folder of a session's mailbox.
#[derive(Clone, Copy)]
enum Tray {
    Unread,
    Read,
    Sent,
    /// For each peer, the round of the last message read from it.
    Rounds,
}

impl Tray {
    fn name(self) -> &'static str {
        match self {
            Self::Unread => "unread",
            Self::Read => "read",
            Self::Sent => "sent",
            Self::Rounds => "rounds",
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Count {
    count: u32,
}

impl Record for Count {}

impl Sessions<'_> {
    /// Checks a draft and addresses it. Nothing is stored yet.
    pub fn compose(&self, draft: &Draft) -> Result<Message> {
        ensure!(
            draft.body.len() <= MAX_BODY_BYTES,
            "a message may have {} KiB at most; put the rest in a file and name that",
            MAX_BODY_BYTES >> 10
        );
        let recipient = self.recipient(draft.to)?;
        let mut message = Message::new(&Draft { to: &recipient, ..*draft });
        ensure!(!message.body.is_empty(), "the message is empty");
        let mut unread = files::entries(&self.tray(&recipient, Tray::Unread));
        ensure!(unread.nth(MAX_UNREAD).is_none(), "that inbox is full");
        message.round += self.rounds_so_far(draft.from, &recipient);
        ensure!(
            message.round <= MAX_ROUNDS,
            "this exchange has reached its round cap of {MAX_ROUNDS} messages; \
             go on with your own work, or ask the person"
        );
        Ok(message)
    }

    /// A session that is not running can be written to by its whole id, for when it resumes.
    fn recipient(&self, name: &str) -> Result<SessionId> {
        let id = SessionId::new(name);
        let is_uuid = name.len() == 36 && name.split('-').count() == 5;
        if is_valid_id(name) && (is_uuid || name == TERMINAL || self.mailbox(&id).is_dir()) {
            return Ok(id);
        }
        self.named(name)
    }

    /// How many messages the exchange has had that `sender` is about to continue.
    fn rounds_so_far(&self, sender: &SessionId, recipient: &SessionId) -> u32 {
        let file = self.tray(sender, Tray::Rounds).join(recipient.as_str());
        if *sender == TERMINAL || files::is_older_than(&file, EXCHANGE_LIFE) {
            return 0;
        }
        stored_count(&file)
    }

    /// Stores a message for its recipient. Doing it twice delivers once.
    pub(in crate::sessions) fn deliver(&self, message: &Message) -> Result<()> {
        ensure!(message.has_valid_ids(), "a name in the message is not an id");
        message.save(&self.tray(&message.from_agent, Tray::Sent).join(&message.id))?;
        if self.received_file(message, Tray::Read).exists() {
            return Ok(());
        }
        message.save(&self.received_file(message, Tray::Unread))?;
        self.call_attention(&message.to_agent)
    }

    /// How many messages wait for a session.
    pub fn unread_count(&self, session: &SessionId) -> usize {
        self.files_in(session, Tray::Unread).len()
    }

    /// The oldest unread messages that fit into one reply. Nothing is marked.
    pub fn delivery(&self, session: &SessionId, team: Option<&str>) -> Option<Delivery> {
        let paths = self.files_in(session, Tray::Unread);
        let messages = paths
            .iter()
            .filter_map(|path| load(path))
            .filter(|message| team.is_none_or(|team| message.team == team));
        Delivery::of(messages, paths.len())
    }

    /// Whether a message waits that is at least this urgent.
    pub fn has_unread(&self, session: &SessionId, least: Urgency) -> bool {
        self.unread_of(session, least).next().is_some()
    }

    /// The unread messages that are urgent and new to one of the session's subagents.
    pub fn delivery_to_subagent(&self, session: &SessionId, agent: &str) -> Option<Delivery> {
        let marks = self.own_folder(session).join("shown-to-subagents");
        let is_new = |message: &Message| {
            let mark = marks.join(sha256_hex(format!("{agent} {}", message.id)));
            files::open_private(&mark, File::options().write(true).create_new(true)).is_ok()
        };
        Delivery::of(self.unread_of(session, Urgency::HoldsChanges).filter(is_new), 0)
    }

    fn unread_of(&self, session: &SessionId, least: Urgency) -> impl Iterator<Item = Message> {
        let paths = self.files_in(session, Tray::Unread).into_iter();
        paths.filter_map(|path| load(&path)).filter(move |message| message.urgency >= least)
    }

    /// One message to a session, read or not.
    pub fn message(&self, session: &SessionId, id: &str) -> Option<Message> {
        if !is_valid_id(id) {
            return None;
        }
        let load_from = |tray| load(&self.tray(session, tray).join(id));
        load_from(Tray::Unread).or_else(|| load_from(Tray::Read))
    }

    pub(in crate::sessions) fn mark_read(&self, messages: &[Message]) -> Result<()> {
        for message in messages.iter().filter(|message| message.has_valid_ids()) {
            let unread = self.received_file(message, Tray::Unread);
            let read = self.received_file(message, Tray::Read);
            // The file's time is what tells its sender when it was read.
            files::if_present(files::refresh(&unread))?;
            let rename = || std::fs::rename(&unread, &read);
            files::if_present(files::in_private_folder(files::folder_of(&read), rename))?;

            let rounds = self.tray(&message.to_agent, Tray::Rounds);
            Count { count: message.round }.save(&rounds.join(message.from_agent.as_str()))?;
        }
        Ok(())
    }

    /// Each message that a session sent, and when it was read.
    pub fn sent(&self, session: &SessionId) -> Vec<(Message, Option<u64>)> {
        let mut sent = Vec::new();
        for path in self.files_in(session, Tray::Sent) {
            let Some(message) = load(&path) else { continue };
            let is_unread = self.received_file(&message, Tray::Unread).exists();
            let read_at = files::modified(&self.received_file(&message, Tray::Read));
            // A send that was cut short left it in neither tray.
            if is_unread || read_at.is_some() {
                sent.push((message, read_at));
            }
        }
        sent
    }

    /// Whether messages may prolong this turn once more. If that cannot be counted, they may not.
    pub fn may_prolong(&self, session: &SessionId, is_prolonged: bool) -> bool {
        let file = self.own_folder(session).join("prolonged");
        let count = if is_prolonged { stored_count(&file) + 1 } else { 1 };
        count <= MAX_PROLONGED && Count { count }.save(&file).logged().is_some()
    }

    /// Starts each of a session's exchanges afresh, because the person has spoken.
    pub fn reset_rounds(&self, session: &SessionId) {
        files::if_present(fs_err::remove_dir_all(self.tray(session, Tray::Rounds))).logged();
    }

    /// Removes old messages from a few mailboxes, and the folders that have long been empty.
    pub(in crate::sessions) fn prune_mail(&self) {
        let mailboxes = files::entries(&self.mailboxes());
        for mailbox in fastrand::choose_multiple(mailboxes, MAILBOXES_PRUNED_AT_ONCE) {
            for tray in files::entries(&mailbox) {
                files::remove_older_than(&tray, MESSAGE_LIFE);
                if files::is_older_than(&tray, MESSAGE_LIFE) && files::remove_if_empty(&tray) {
                    files::remove_if_empty(&mailbox);
                }
            }
        }
    }

    fn mailboxes(&self) -> PathBuf {
        self.state.join("inbox")
    }

    fn mailbox(&self, owner: &SessionId) -> PathBuf {
        self.mailboxes().join(owner.as_str())
    }

    fn tray(&self, owner: &SessionId, tray: Tray) -> PathBuf {
        self.mailbox(owner).join(tray.name())
    }

    /// The place of a message in a tray of its recipient.
    fn received_file(&self, message: &Message, tray: Tray) -> PathBuf {
        self.tray(&message.to_agent, tray).join(&message.id)
    }

    /// The messages of a tray, oldest first.
    fn files_in(&self, owner: &SessionId, tray: Tray) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = files::entries(&self.tray(owner, tray))
            .filter(|path| is_valid_id(name_of(path)))
            .collect();
        paths.sort_unstable();
        paths
    }
}

fn load(path: &Path) -> Option<Message> {
    Message::load(path).logged()?
}

fn stored_count(path: &Path) -> u32 {
    Count::load(path).logged().flatten().map_or(0, |stored| stored.count)
}
