//! An append-only log of bounded size: two files, of which the older goes when the newer is full.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::base::files;

const HALF_BYTES: u64 = 512 << 10;

pub struct RollingLog {
    older: PathBuf,
    newer: PathBuf,
}

/// How far a reader has got.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    file: u64,
    offset: u64,
}

impl Record for Cursor {}

impl Cursor {
    /// In place and at one length, because replacing a file costs as much as the rest of a call.
    pub fn overwrite(&self, path: &Path) -> Result<()> {
        let mut line = self.to_line()?;
        line.resize(96, b' ');
        Ok(files::open_private(path, File::options().create(true).write(true))?.write_all(&line)?)
    }
}

impl RollingLog {
    pub fn new(folder: &Path, name: &str) -> Self {
        Self {
            older: folder.join(format!("{name}.1.jsonl")),
            newer: folder.join(format!("{name}.jsonl")),
        }
    }

    pub fn append(&self, records: &[impl Record]) -> Result<()> {
        let lines = records.iter().map(Record::to_line).collect::<Result<Vec<_>>>()?;
        let mut file = files::open_private(&self.newer, File::options().create(true).append(true))?;
        file.write_all(&lines.concat())?;
        // Of the writers that find it full, the first to get the lock moves it aside, and the others then find it gone.
        if file.metadata()?.len() > HALF_BYTES
            && file.try_lock().is_ok()
            && self.newer.metadata()?.len() > HALF_BYTES
        {
            std::fs::rename(&self.newer, &self.older)?;
        }
        Ok(())
    }

    pub fn end(&self) -> Cursor {
        let metadata = self.newer.metadata().or_else(|_| self.older.metadata());
        metadata
            .map(|metadata| Cursor { file: metadata.ino(), offset: metadata.len() })
            .unwrap_or_default()
    }

    /// The records after `from`, oldest first, and where they end. A line that a crash cut off is skipped.
    pub fn read<T: Record>(&self, from: Cursor) -> Result<(Vec<T>, Cursor)> {
        let (mut content, mut end) = (Vec::new(), from);
        for path in [&self.older, &self.newer] {
            let Some(mut file) = files::if_present(files::open(path))? else { continue };
            end = Cursor { file: file.metadata()?.ino(), offset: 0 };
            if end.file == from.file && from.offset <= file.metadata()?.len() {
                content.clear();
                end.offset = file.seek(SeekFrom::Start(from.offset))?;
            } else if *path == self.older && self.end().file == from.file {
                continue;
            }
            end.offset += file.read_to_end(&mut content)? as u64;
        }
        Ok((
            content
                .split(|byte| *byte == b'\n')
                .filter_map(|line| T::from_line(line).ok())
                .collect(),
            end,
        ))
    }
}
