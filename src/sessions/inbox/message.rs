//! One message from a session to another.

use serde::{Deserialize, Serialize};

use crate::base::id::{SessionId, ordered_name};
use crate::base::record::Record;
use crate::base::text::{is_deceptive, one_line};
use crate::base::time;
use crate::sessions::names::is_valid_id;

/// Stands for a session's id where a person sends or reads messages at a terminal.
pub const TERMINAL: &str = "terminal";
const MAX_TEAM_BYTES: usize = 64;
const MAX_SUBJECT_BYTES: usize = 200;

/// A message is a text that one session has addressed to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub team: String,
    pub from_agent: SessionId,
    pub to_agent: SessionId,
    pub subject: String,
    pub body: String,
    pub created_at: u64,
    /// Its place in a chain of answers, from 1.
    pub round: u32,
    #[serde(default)]
    pub urgency: Urgency,
}

/// An urgency says how far a message may interrupt its recipient. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// It comes along with the next call or prompt.
    CanWait,
    /// It is read before the session changes anything more.
    HoldsChanges,
    /// It prolongs a turn or starts one. All that a person or an agent writes is of this kind.
    #[default]
    Wakes,
}

impl Record for Message {}

/// A draft is a message as its sender gives it.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub team: &'a str,
    pub from: &'a SessionId,
    /// A session's id, the start of one, or a label.
    pub to: &'a str,
    pub subject: &'a str,
    pub body: &'a str,
}

impl Message {
    /// Takes the draft as it is: its recipient must be a whole id.
    pub fn new(draft: &Draft) -> Self {
        Self {
            id: ordered_name(),
            team: one_line(&cleaned(draft.team), MAX_TEAM_BYTES),
            from_agent: draft.from.clone(),
            to_agent: SessionId::new(draft.to),
            subject: one_line(&cleaned(draft.subject), MAX_SUBJECT_BYTES),
            body: cleaned(draft.body).trim().to_owned(),
            created_at: time::now(),
            round: 1,
            urgency: Urgency::Wakes,
        }
    }

    /// Whether each of its ids may be a file's name.
    pub(super) fn has_valid_ids(&self) -> bool {
        is_valid_id(&self.id) && is_valid_id(&self.from_agent) && is_valid_id(&self.to_agent)
    }
}

/// Text without escape sequences or control and direction characters, but with its lines and tabs.
pub fn cleaned(text: &str) -> String {
    let visible = console::strip_ansi_codes(text);
    visible.chars().filter(|c| matches!(c, '\n' | '\t') || !is_deceptive(*c)).collect()
}
