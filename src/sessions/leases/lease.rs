//! The record of who is editing one file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::base::time;

/// An edit this soon after the last one is not recorded.
const RENEWAL: u64 = time::MINUTE;
const MAX_WARNED: usize = 64;

/// A lease says which sessions have uncommitted edits in a file, and which of them came first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub repo_relative_path: String,
    #[serde(flatten)]
    pub holder: Editor,
    /// Sessions that edited the file all the same. The first takes over when the holder is done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Editor>,
    /// Sessions that have been refused once, and whose next attempt is therefore deliberate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warned: Vec<SessionId>,
}

impl Record for Lease {}

/// An editor is one session's part in a lease.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Editor {
    pub session_id: SessionId,
    pub worktree: PathBuf,
    /// Renewed by later edits.
    pub acquired_at: u64,
}

/// How a lease answers a session that wants to edit its file.
#[derive(Debug, PartialEq)]
pub(super) enum Admission {
    /// The session was an editor already.
    Renewed,
    /// The session now edits beside the holder.
    Joined,
    Refused,
}

impl Editor {
    /// Whether an edit at or after `time` is possible, given that not each one is recorded.
    pub fn may_have_edited_since(&self, time: u64) -> bool {
        self.acquired_at + RENEWAL >= time
    }
}

impl Lease {
    /// A lease with a holder and no other editors.
    pub(super) fn new(path: &str, holder: Editor) -> Self {
        Self { repo_relative_path: path.to_owned(), holder, others: Vec::new(), warned: Vec::new() }
    }

    /// The holder, and then the others.
    pub fn editors(&self) -> impl Iterator<Item = &Editor> {
        std::iter::once(&self.holder).chain(&self.others)
    }

    /// Whether a session is the holder or one of the others.
    pub fn has_editor(&self, session: &SessionId) -> bool {
        self.editors().any(|editor| editor.session_id == *session)
    }

    /// The editor that is most in a newcomer's way: one in the same checkout, or else the holder.
    pub(super) fn rival_of(&self, newcomer: &Editor) -> &Editor {
        self.editors().find(|editor| editor.worktree == newcomer.worktree).unwrap_or(&self.holder)
    }

    /// Whether it has recorded this editor so lately that there is no need to do so again.
    pub(super) fn is_fresh_for(&self, wanted: &Editor) -> bool {
        self.editors().any(|editor| {
            editor.session_id == wanted.session_id
                && editor.worktree == wanted.worktree
                && time::age(editor.acquired_at) < RENEWAL
        })
    }

    /// A newcomer is refused once, unless it insists, and joins at its next attempt.
    pub(super) fn admit(&mut self, wanted: &Editor, insist: bool) -> Admission {
        for editor in std::iter::once(&mut self.holder).chain(&mut self.others) {
            if editor.session_id == wanted.session_id {
                *editor = wanted.clone();
                return Admission::Renewed;
            }
        }
        if insist || self.warned.contains(&wanted.session_id) {
            // Once this edit is committed, its next one is a newcomer's again.
            self.warned.retain(|warned| *warned != wanted.session_id);
            self.others.push(wanted.clone());
            return Admission::Joined;
        }
        self.warned.drain(..self.warned.len().saturating_sub(MAX_WARNED));
        self.warned.push(wanted.session_id.clone());
        Admission::Refused
    }

    /// What is left of the lease without the editors who are done.
    pub(super) fn without(mut self, is_done: impl Fn(&Editor) -> bool) -> Option<Self> {
        self.others.retain(|editor| !is_done(editor));
        if is_done(&self.holder) {
            if self.others.is_empty() {
                return None;
            }
            self.holder = self.others.remove(0);
            self.warned.clear();
        }
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn editor(session: &str) -> Editor {
        Editor { session_id: SessionId::new(session), worktree: "/app".into(), acquired_at: 0 }
    }

    #[test]
    fn a_newcomer_is_refused_once_and_takes_over_when_the_holder_is_done() {
        let mut lease = Lease::new("a.rs", editor("first"));
        assert_eq!(lease.admit(&editor("first"), false), Admission::Renewed);
        assert_eq!(lease.admit(&editor("second"), false), Admission::Refused);
        assert_eq!(lease.admit(&editor("second"), false), Admission::Joined);

        let rest = lease.without(|editor| editor.session_id == "first").unwrap();
        assert_eq!(rest, Lease::new("a.rs", editor("second")));
        assert_eq!(rest.without(|_| true), None);
    }
}
