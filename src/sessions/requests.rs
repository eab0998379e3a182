//! What a `harness` command asks the shared state to record.
//!
//! Codex's sandbox keeps the agent's shell from writing `.git`. A request that is refused there waits in a private
//! temporary folder, and the next hook of any session, which runs outside the sandbox, records it.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::inbox::Message;
use super::{Sessions, is_valid_id, key};
use crate::store::{self, Record};
use crate::support::files;

use crate::world::Environment;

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
        let is_forbidden = |error: &anyhow::Error| {
            let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<std::io::Error>());
            causes.any(|cause| matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem))
        };
        match self.record(request) {
            Err(error) if is_forbidden(&error) && crate::hosts::is_agent_shell(&self.world.env) => {
                let shared = Environment::temporary_state();
                ensure!(!shared.exists() || is_private(), "{} is not private to this user", shared.display());
                request.save(&self.waiting_room().join(format!("{}.json", store::ordered_name())))
            }
            result => result,
        }
    }

    fn record(&self, request: &Request) -> Result<()> {
        match request {
            Request::Send(message) => self.deliver(message),
            Request::MarkRead { messages } => self.mark_read(messages),
            Request::Declare { session, .. } | Request::Release { session, .. } if !is_valid_id(session) => {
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

    fn waiting_room(&self) -> PathBuf {
        // Every call looks here, so the name is not worth a hash.

        Environment::temporary_state().join("requests").join(self.state.strip_prefix("/").unwrap_or(&self.state))
    }

    /// Records the requests that are waiting. One that cannot be recorded yet goes on waiting.
    pub fn record_waiting(&self) {
        let Some(room) = is_private().then(|| self.waiting_room()).filter(|room| room.exists()) else { return };
        let Ok(_lock) = files::lock(&self.state.join("requests.lock")) else { return };
        let mut waiting: Vec<PathBuf> =
            files::entries(&room).filter(|file| file.extension().is_some_and(|kind| kind == "json")).collect();
        waiting.sort();
        for file in waiting {
            if Request::load(&file).ok().flatten().is_none_or(|request| self.record(&request).is_ok()) {
                let _ = std::fs::remove_file(file);
            }
        }
        let top = Environment::temporary_state();
        let _ = room.ancestors().take_while(|folder| *folder != top).try_for_each(std::fs::remove_dir);
    }
}

/// Anyone can make a folder of that name in `/tmp`.
fn is_private() -> bool {
    let folder = Environment::temporary_state().symlink_metadata();
    folder.is_ok_and(|folder| {
        folder.is_dir() && folder.uid() == nix::unistd::getuid().as_raw() && folder.mode() & 0o077 == 0
    })
}
