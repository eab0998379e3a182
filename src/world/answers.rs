//! The answer to an event, left for the other hook entries that the host runs for the same event.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::diagnostics::Logged;
use crate::base::record::Record;
use crate::base::{files, time};

/// Half of the time that a host gives an entry, so that the second can still answer by itself.
const PATIENCE: Duration = Duration::from_secs(15);

/// An answer is what one entry made of an event.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// The entries that have run for the event.
    pub entries: Vec<String>,
    pub refusal: Option<String>,
}

impl Record for Answer {}

/// A slot is the place for one event's answer. Only one process holds it at a time.
pub struct AnswerSlot {
    path: PathBuf,
    file: File,
}

impl AnswerSlot {
    /// Waits until no other entry is at work on this occurrence of an event.
    pub fn hold(state: &Path, occurrence: &str) -> Result<Self> {
        let folder = state.join("answers");
        if fastrand::u8(..16) == 0 {
            files::remove_older_than(&folder, time::MINUTE);
        }
        let path = folder.join(occurrence);
        let file = files::lock_within(&path, PATIENCE)?;
        Ok(Self { path, file })
    }

    /// Empties the slot, and gives the answer that another entry has just left. One that this entry
    /// has seen was for an earlier event that only looks the same.
    pub fn take(&self, entry: &str) -> Option<Answer> {
        let is_fresh = files::is_recent(&self.path, PATIENCE.as_secs());
        let left = Answer::load(&self.path);
        self.file.set_len(0).logged()?;
        // An empty slot holds no record, which is no fault.
        left.ok()?.filter(|answer| is_fresh && !answer.entries.iter().any(|it| it == entry))
    }

    /// Leaves an answer, and lets the next entry in.
    pub fn leave(mut self, answer: &Answer) -> Result<()> {
        Ok(self.file.write_all(&answer.to_line()?)?)
    }
}
