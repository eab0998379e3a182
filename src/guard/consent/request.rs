//! What waits for a person.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::id::{RuleId, SessionId, new_id, ordered_name};
use crate::base::record::Record;
use crate::base::text::one_line;
use crate::base::time;
use crate::guard::log::{LoggedCall, MAX_NAME_BYTES, MAX_REASONS, Reason};
use crate::policy::Subject;

/// People leave agents running, so a request waits long.
pub(super) const REQUEST_LIFE: u64 = time::DAY;
/// A longer call is stored without its end.
pub(super) const MAX_CALL_BYTES: usize = 16 << 10;

/// A request is a refused call, or a wish, that waits for a person's approval.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    pub time: u64,
    /// Sorts the requests by when they were last made.
    #[serde(default)]
    pub(super) order: String,
    pub host: String,
    pub session: String,
    pub cwd: String,
    /// The project whose grants an approval adds to.
    #[serde(default)]
    pub(super) project: Option<PathBuf>,
    #[serde(default)]
    pub tool: String,
    /// The whole call, with its secrets masked.
    pub call: String,
    /// Each is a rule, a colon and a harm.
    pub reasons: Vec<String>,
    /// Whether the floor is among the reasons. A record that does not say is taken to mean so.
    #[serde(default = "unstated_floor")]
    pub is_floor_stop: bool,
    /// The hosts that `egress.allow` would have to list.
    pub hosts: Vec<String>,
    /// What an approval with a scope grants.
    #[serde(default)]
    pub subjects: Vec<Subject>,
    /// The call's fingerprint once the subjects are granted, if it then still has findings.
    #[serde(default)]
    pub(super) remainder: Option<String>,
    /// Whether the host has put the question to the person in its own dialog.
    #[serde(default)]
    pub is_in_dialog: bool,
    /// Whether it comes from a team's worker, whose session ends with the refusal.
    #[serde(default)]
    pub is_of_worker: bool,
    /// Set if it asks for a grant, and not for one call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wish: Option<Wish>,
}

/// A wish is what an agent has asked for with `harness allow`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wish {
    pub subject: Subject,
    pub is_lasting: bool,
}

impl Record for Request {}

fn unstated_floor() -> bool {
    true
}

impl Request {
    /// A request that is made now, and says nothing yet.
    pub(super) fn blank() -> Self {
        Self { id: new_id(), time: time::now(), order: ordered_name(), ..Self::default() }
    }

    /// Whether it is too old to be approved.
    pub(super) fn has_expired(&self) -> bool {
        time::age(self.time) >= REQUEST_LIFE
    }

    /// Whether the call was too long to be stored whole.
    pub fn is_cut(&self) -> bool {
        // Masking and cleaning shorten it further.
        self.call.ends_with('…') && self.call.len() > MAX_CALL_BYTES / 4
    }

    /// What an approval with a scope grants, whether it is for a call or a wish.
    pub fn grantable(&self) -> &[Subject] {
        match &self.wish {
            Some(wish) => std::slice::from_ref(&wish.subject),
            None => &self.subjects,
        }
    }

    /// The line of the log that says what became of it.
    pub(super) fn logged(&self, outcome: &str) -> LoggedCall {
        let mut findings = Vec::new();
        for (rule, harm) in self.reasons.iter().filter_map(|reason| reason.split_once(": ")) {
            findings.push(Reason { rule: RuleId::new(rule), harm: harm.to_owned() });
        }
        findings.truncate(MAX_REASONS);
        LoggedCall {
            time: time::now(),
            host: self.host.clone(),
            session: SessionId::new(one_line(&self.session, MAX_NAME_BYTES)),
            tool: self.tool.clone(),
            outcome: outcome.to_owned(),
            findings,
            request: Some(self.id.clone()),
            grant: None,
        }
    }
}
