//! What a `harness` command asks the shared state to record.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::inbox::Message;
use super::names::{PathKey, is_valid_id};
use super::state::Sessions;
use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::hosts::is_agent_shell;
use crate::world::spool::Spool;

/// A change to the shared state, in a form that can wait for a hook to make it.
#[derive(Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request {
    Send(Message),
    MarkRead {
        messages: Vec<Message>,
    },
    /// What is `None` stays as it is. An empty `task` clears the task.
    Declare {
        session: SessionId,
        label: Option<String>,
        task: Option<String>,
    },
    /// Gives up the session's leases on these repository-relative paths.
    Release {
        session: SessionId,
        paths: Vec<String>,
    },
}

impl Record for Request {}

impl Sessions<'_> {
    /// Carries out a request, or leaves it for the next hook if a sandbox forbids the write.
    pub fn submit(&self, request: &Request) -> Result<()> {
        match self.record(request) {
            Err(error) if Spool::is_needed_after(&error) && is_agent_shell(&self.world.env) => {
                self.spool().leave(request)
            }
            result => result,
        }
    }

    /// Records what sandboxed commands have left.
    pub fn record_waiting(&self) {
        self.spool().drain(|request| self.record(&request).logged().is_some());
    }

    fn record(&self, request: &Request) -> Result<()> {
        if let Request::Declare { session, .. } | Request::Release { session, .. } = request {
            ensure!(is_valid_id(session), "that is not a session's id");
        }
        match request {
            Request::Send(message) => self.deliver(message),
            Request::MarkRead { messages } => self.mark_read(messages),
            Request::Declare { session, label, task } => {
                self.declare(session, label.as_deref(), task.as_deref())
            }
            Request::Release { session, paths } => {
                let keys: Vec<PathKey> = paths.iter().map(|path| PathKey::of(path)).collect();
                self.release(session, &keys)
            }
        }
    }

    fn spool(&self) -> Spool<'_> {
        Spool::new(&self.state, "requests")
    }
}
