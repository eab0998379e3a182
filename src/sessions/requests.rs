//! What a `harness` command asks the shared state to record.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::inbox::Message;
use super::{Sessions, is_valid_id, key};
use crate::base::record::Record;
use crate::hosts::is_agent_shell;
use crate::world::spool::Spool;

#[derive(Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request {
    Send(Message),
    MarkRead {
        messages: Vec<Message>,
    },
    /// `task` is `Some("")` to clear it.
    Declare {
        session: String,
        label: Option<String>,
        task: Option<String>,
    },
    Release {
        session: String,
        paths: Vec<String>,
    },
}

impl Record for Request {}

impl Sessions<'_> {
    pub fn submit(&self, request: &Request) -> Result<()> {
        match self.record(request) {
            Err(error) if Spool::is_needed_after(&error) && is_agent_shell(&self.world.env) => {
                self.spool().leave(request)
            }
            result => result,
        }
    }

    fn record(&self, request: &Request) -> Result<()> {
        match request {
            Request::Send(message) => self.deliver(message),
            Request::MarkRead { messages } => self.mark_read(messages),
            Request::Declare { session, .. } | Request::Release { session, .. }
                if !is_valid_id(session) =>
            {
                anyhow::bail!("that is not a session's id")
            }
            Request::Declare { session, label, task } => self.declare(
                session,
                label.as_deref(),
                task.as_deref().map(|task| Some(task).filter(|task| !task.is_empty())),
            ),
            Request::Release { session, paths } => {
                self.release(session, &paths.iter().map(|path| key(path)).collect::<Vec<_>>())
            }
        }
    }

    fn spool(&self) -> Spool<'_> {
        Spool::new(&self.state, "requests")
    }

    /// Records what sandboxed commands have left.
    pub fn record_waiting(&self) {
        self.spool().drain(|request| self.record(&request).is_ok());
    }
}
