//! What a timeline holds. This is a stored format: a later release must read all of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::stored_path::StoredPath;
use crate::base::id::{ContentId, ObjectId, SessionId};
use crate::base::record::Record;
use crate::effects::loss::LostRef;

/// An occurrence is one entry of a checkout's timeline: who changed which files, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occurrence {
    /// Short, for a person to type.
    pub id: String,
    pub time: u64,
    pub author: Author,
    pub changes: Vec<Change>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refs: Option<SavedRefs>,
}

/// An author is whoever made the changes of an occurrence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// An agent's tool call.
    Call {
        session: SessionId,
        /// The same for all calls that answer one prompt.
        turn: String,
        /// The call in one line, with its secrets left out.
        command: String,
    },
    /// `harness undo`, run by this session or else by a person.
    Undo {
        session: Option<SessionId>,
        /// The ids of the occurrences that it took back.
        of: Vec<String>,
    },
    /// The person or a background process, between two calls.
    Unknown,
}

/// A change is what became of one file. `None` means that the file was not there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Relative to the checkout.
    pub path: StoredPath,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// A version is one state of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub mode: u32,
    pub content: Content,
}

/// Content says where a version's bytes can be had again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// In undo's own store.
    Saved(ContentId),
    /// In a commit, whose blob is checked out to exactly these bytes.
    Committed(ObjectId),
    Link(StoredPath),
    /// A folder that no file in it would bring back as it was: it is empty, or it is private.
    #[serde(rename = "empty_folder")]
    Folder,
    /// It was too large or unreadable, and cannot be brought back.
    NotSaved,
    /// It is git's own folder, of which undo has a copy.
    GitFolder(GitFolder),
}

/// A git folder is what the checkouts of one repository share: usually `.git`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GitFolder {
    /// Absolute.
    pub path: StoredPath,
    /// Tells it from another that is made in its place.
    pub token: String,
}

/// These are branches and stashes that a call dropped, with the commits that only they held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRefs {
    pub refs: Vec<LostRef>,
    /// A git pack.
    pub pack: ContentId,
    /// Git's own files for the objects that were too large to go into the pack.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub loose: BTreeMap<ObjectId, ContentId>,
}

impl SavedRefs {
    /// All that the store must have for them to come back.
    pub fn contents(&self) -> impl Iterator<Item = &ContentId> {
        self.loose.values().chain([&self.pack])
    }
}

impl Record for Occurrence {}

impl Occurrence {
    /// Whether it comes from a snapshot of 0.2.0, which named no session.
    pub fn is_migrated(&self) -> bool {
        matches!(&self.author, Author::Call { session, .. } if session.is_empty())
    }
}

impl Change {
    /// Whether it replaced or removed something that git could not bring back.
    pub fn loses_work(&self) -> bool {
        self.before
            .as_ref()
            .is_some_and(|version| !matches!(version.content, Content::Committed(_)))
    }
}
