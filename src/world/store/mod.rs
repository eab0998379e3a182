//! State on disk: plain, private files, each format with a version.

mod answers;
pub mod log;
mod marks;
mod rolling;
mod spool;

use std::path::Path;

pub use answers::{Answer, AnswerSlot};
use anyhow::{Context, Result, ensure};
pub use marks::{
    approve_asked_scripts, approve_script, is_first_time, last_seen, note_asked_script, note_event,
    note_worker, was_guarded,
};
pub use rolling::{Cursor, Rolling};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use spool::Spool;

use crate::base::files;

const MAX_RECORD_BYTES: u64 = 16 << 20;

/// A stored JSON value. Its version is written beside its own fields.
pub trait Record: Serialize + DeserializeOwned {
    const VERSION: u32 = 1;

    fn to_line(&self) -> Result<Vec<u8>> {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            version: u32,
            #[serde(flatten)]
            record: &'a T,
        }
        let mut line = serde_json::to_vec(&Versioned { version: Self::VERSION, record: self })?;
        line.push(b'\n');
        Ok(line)
    }

    fn from_line(line: &[u8]) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Header {
            version: u32,
        }
        let line = str::from_utf8(line)?;
        let Header { version } = serde_json::from_str(line)?;
        ensure!(
            version == Self::VERSION,
            "it is format version {version}; upgrade harness to read it"
        );
        Ok(serde_json::from_str(line)?)
    }

    /// `None` if there is no such file.
    fn load(path: &Path) -> Result<Option<Self>> {
        let read = || {
            files::if_present(files::read_bounded(path, MAX_RECORD_BYTES))?
                .map(|line| Self::from_line(&line))
                .transpose()
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn save(&self, path: &Path) -> Result<()> {
        files::replace(path, &self.to_line()?, None)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// A short id that is easy to type and to read aloud.
pub fn new_id() -> String {
    const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
    (0..6).map(|_| char::from(LETTERS[fastrand::usize(..LETTERS.len())])).collect()
}

/// A new name that sorts after those made before it.
pub fn ordered_name() -> String {
    let micros = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    format!("{micros:013x}-{}", &new_id()[..4])
}
