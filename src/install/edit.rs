//! One change to one file.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

/// An edit is the change to one file.
#[derive(Serialize)]
pub struct Edit {
    pub path: PathBuf,
    pub action: Change,
    pub purpose: String,
    /// The folder of files like this one, if there are many of them.
    #[serde(skip)]
    pub collection: Option<PathBuf>,
    /// `None` removes the file.
    #[serde(skip)]
    pub(super) text: Option<String>,
    /// What the file held when the edit was worked out.
    #[serde(skip)]
    pub(super) based_on: Option<String>,
    #[serde(skip)]
    pub(super) new_mode: u32,
}

/// What an edit does to its file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Create,
    Update,
    Remove,
}

impl Change {
    /// `None` stands for no file, and is the answer where nothing changes.
    pub(super) fn between(current: &Option<String>, text: &Option<String>) -> Option<Self> {
        match (current, text) {
            _ if current == text => None,
            (None, _) => Some(Self::Create),
            (_, None) => Some(Self::Remove),
            _ => Some(Self::Update),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
