//! What `harness undo` is asked to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::guard::undo::stored_path::StoredPath;
use crate::world::paths::{self, LastLink};

/// A request is one `harness undo`, in a form that can wait for a hook to carry it out.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub time: u64,
    /// The agent that asks. `None` is a person.
    pub session: Option<SessionId>,
    pub cwd: StoredPath,
    /// Perhaps an id, and then paths.
    pub words: Vec<StoredPath>,
    pub span: Span,
    pub action: Action,
    pub wants_json: bool,
}

/// A span is how far back an undo goes when no id is given.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    Call,
    Turn,
    Since(u64),
}

/// An action is what becomes of the chosen changes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Restore,
    DryRun,
    Diff,
    List,
}

impl Record for Request {}

impl Request {
    /// The words as absolute paths. A link is taken as the file that it is.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        let absolute = |word: &StoredPath| {
            let path = self.cwd.to_path().join(word.to_path());
            paths::resolve(&path, LastLink::Keep, &paths::link_on_disk).unwrap_or(path)
        };
        self.words.iter().map(absolute).collect()
    }
}
