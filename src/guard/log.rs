//! What was stopped and why. It holds no command text, so it can hold no secret.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::record::Record;
use crate::base::rolling_log::{Cursor, RollingLog};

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

pub fn append(state: &Path, entry: Entry) -> Result<()> {
    RollingLog::new(state, "log").append(&[entry])
}

/// Oldest first.
pub fn read(state: &Path) -> Result<Vec<Entry>> {
    Ok(RollingLog::new(state, "log").read(Cursor::default())?.0)
}
