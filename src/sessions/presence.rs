//! Who is there: one file for each session, whose time is when it was last heard from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Sessions, is_valid_id, short_id};
use crate::base::files::{self, folder_of, name_of};
use crate::base::record::Record;
use crate::base::text::{first_few, one_line};
use crate::base::time;
use crate::world::Process;

const LIFE: u64 = time::DAY;
const MAX_CARD_BYTES: u64 = 16 << 10;
const MAX_ROSTER_BYTES: u64 = 1 << 20;

/// What a session says of itself. Garbage in its place is an empty card.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    pub label: Option<String>,
    pub task: Option<String>,
    /// When the task was declared, or else when the session began.
    pub since: Option<u64>,
    pub host: Option<String>,
    pub worktree: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    process: Option<Process>,
}

impl Record for Card {}

#[derive(Clone)]
pub struct Session {
    pub id: String,
    pub last_seen: u64,
    pub card: Card,
}

impl Session {
    pub fn label(&self) -> String {
        self.card.label.clone().unwrap_or_else(|| short_id(&self.id))
    }
}

impl Sessions<'_> {
    fn card_file(&self, session: &str) -> PathBuf {
        self.world.presence_dir().join(session)
    }

    /// Other tools write these files too, so the version is not insisted on, and the text is not trusted.
    fn card(&self, session: &str) -> Card {
        let content =
            files::read_bounded(&self.card_file(session), MAX_CARD_BYTES).unwrap_or_default();
        let mut card: Card = serde_json::from_slice(&content).unwrap_or_default();
        for (text, limit) in [
            (&mut card.label, 64),
            (&mut card.task, 200),
            (&mut card.host, 16),
            (&mut card.worktree, 4096),
        ] {
            *text =
                text.as_deref().map(|text| one_line(text, limit)).filter(|text| !text.is_empty());
        }
        card
    }

    /// Creates a session's card, or brings it up to date and keeps what the session declared.
    pub fn register(&self, session: &str, host: &str) -> Result<()> {
        let old = self.card(session);
        let card = Card {
            label: old.label.clone().or(self
                .world
                .env
                .get("HARNESS_SESSION_LABEL")
                .map(str::to_owned)),
            since: old.since.or(Some(time::now())),
            host: Some(host.to_owned()),
            worktree: Some(self.repo.root.to_string_lossy().into_owned()),
            process: Process::host(),
            ..old.clone()
        };
        if card == old && self.heard_from(session) {
            return Ok(());
        }
        // Git must not see the folder even where no install has told it so.
        let ignore = folder_of(&self.world.presence_dir()).join(".gitignore");
        if !ignore.exists() {
            files::replace(&ignore, b"*\n", None)?;
        }
        card.save(&self.card_file(session))
    }

    /// Refreshes a session's time and nothing else. Says whether it has a card.
    pub fn heard_from(&self, session: &str) -> bool {
        files::refresh(&self.card_file(session)).is_ok()
    }

    pub(super) fn declare(
        &self,
        session: &str,
        label: Option<&str>,
        task: Option<Option<&str>>,
    ) -> Result<()> {
        let mut card = self.card(session);
        card.label = label.map(|label| one_line(label, 64)).or(card.label);
        if let Some(task) = task {
            (card.task, card.since) = (task.map(|task| one_line(task, 200)), Some(time::now()));
        }
        card.save(&self.card_file(session))
    }

    pub fn end(&self, session: &str) -> Result<()> {
        files::if_present(fs_err::remove_file(self.card_file(session)))?;
        self.release(session, &self.touched_keys(session))?;
        files::if_present(fs_err::remove_dir_all(self.own_folder(session)))?;
        Ok(())
    }

    /// Clears away what sessions that never said goodbye have left.
    pub fn prune(&self) {
        files::remove_older_than(&self.world.presence_dir(), LIFE);
        let is_abandoned = |folder: &PathBuf| {
            files::modified(folder).is_some_and(|at| time::age(at) > LIFE)
                && !self.is_live(name_of(folder))
        };
        files::entries(&self.state.join("sessions"))
            .filter(is_abandoned)
            .for_each(|folder| _ = self.end(name_of(&folder)));
        self.prune_mail();
    }

    fn present(&self, id: &str) -> Option<Session> {
        let last_seen = files::modified(&self.card_file(id))
            .filter(|at| is_valid_id(id) && time::age(*at) <= LIFE)?;
        let card = self.card(id);
        // A host that was killed never ends its session.
        (!card.process.as_ref().is_some_and(Process::is_gone)).then(|| Session {
            id: id.to_owned(),
            last_seen,
            card,
        })
    }

    /// Sessions that another tool lists in the worktree's `active.json`. The file is only ever read.
    fn roster(&self) -> impl Iterator<Item = Session> {
        let text = files::read_text(
            &self.repo.root.join(".claude/sessions/active.json"),
            MAX_ROSTER_BYTES,
        )
        .unwrap_or_default();
        let entries: BTreeMap<String, serde_json::Value> =
            serde_json::from_str(crate::base::text::without_bom(&text)).unwrap_or_default();
        entries.into_iter().filter_map(|(id, entry)| {
            let last_seen = entry["last_seen"].as_u64().filter(|at| {
                time::age(*at) <= LIFE && entry["status"] == "active" && is_valid_id(&id)
            })?;
            Some(Session { id, last_seen, card: Card::default() })
        })
    }

    pub fn is_live(&self, session: &str) -> bool {
        self.present(session).is_some() || self.roster().any(|listed| listed.id == session)
    }

    /// Read one by one, so that a caller who needs only the first pays only for that.
    pub fn each_live(&self) -> impl Iterator<Item = Session> {
        let present = files::entries(&self.world.presence_dir())
            .filter_map(|path| self.present(name_of(&path)));
        present.chain(
            std::iter::once_with(|| self.roster())
                .flatten()
                .filter(|listed| self.present(&listed.id).is_none()),
        )
    }

    /// Whether this checkout is where another live session works, and this one has not.
    pub fn is_taken_by_peer(&self, session: &str) -> bool {
        self.card(session).worktree.as_deref() != self.repo.root.to_str()
            && self.is_anyone_in(&self.repo.root, session)
    }

    /// Whether a live session other than `besides` works in this checkout.
    pub fn is_anyone_in(&self, root: &Path, besides: &str) -> bool {
        self.each_live()
            .any(|peer| peer.id != besides && peer.card.worktree.as_deref() == root.to_str())
    }

    /// The oldest first.
    pub fn live(&self) -> Vec<Session> {
        let mut sessions: Vec<Session> = self.each_live().collect();
        sessions.sort_by(|a, b| (a.card.since, &a.id).cmp(&(b.card.since, &b.id)));
        sessions
    }

    /// The live session that an id, the start of an id or a label names, if any does.
    pub fn find(&self, name: &str) -> Result<Option<String>> {
        ensure!(!name.is_empty(), "the session's name is empty");
        if self.is_live(name) {
            return Ok(Some(name.to_owned()));
        }
        let is_named = |session: &Session| {
            session.id.starts_with(name)
                || session.card.label.as_ref().is_some_and(|label| label.eq_ignore_ascii_case(name))
        };
        let mut found: Vec<String> =
            self.each_live().filter(is_named).map(|session| session.id).collect();
        if found.len() > 1 {
            bail!("`{}` could be {}; give more of the id", one_line(name, 64), first_few(found));
        }
        Ok(found.pop())
    }
}
