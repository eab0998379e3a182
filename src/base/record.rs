//! Versioned records: JSON values that are stored with the number of their format.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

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
