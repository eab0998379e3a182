//! What was stopped and why. It holds no command text, so it can hold no secret.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Record;
use crate::support::files;

/// At this size the log becomes the older half, and the previous older half goes.
const HALF_BYTES: u64 = 512 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: u64,
    pub host: String,
    pub session: String,
    pub tool: String,
    /// A verdict, or `approved`.
    pub outcome: String,
    pub findings: Vec<Reason>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reason {
    pub rule: String,
    pub harm: String,
}

impl Record for Entry {}

fn halves(state: &Path) -> [PathBuf; 2] {
    [state.join("log.1.jsonl"), state.join("log.jsonl")]
}

pub fn append(state: &Path, entry: &Entry) -> Result<()> {
    let [older, newer] = halves(state);
    let mut file = files::open_private(&newer, File::options().create(true).append(true))?;
    file.lock()?;
    file.write_all(&entry.to_line()?)?;
    // Whoever held the lock before may already have moved this very file aside.
    if newer.metadata()?.len() > HALF_BYTES {
        std::fs::rename(newer, older)?;
    }
    Ok(())
}

/// Oldest first. A line that a crash cut off is skipped.
pub fn read(state: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for half in halves(state) {
        let content = files::if_present(fs_err::read(half))?.unwrap_or_default();
        entries.extend(content.split(|byte| *byte == b'\n').filter_map(|line| Entry::from_line(line).ok()));
    }
    Ok(entries)
}
