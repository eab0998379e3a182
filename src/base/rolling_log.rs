//! An append-only log of bounded size: two files, of which the older goes when the newer is full.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::diagnostics::Logged;
use super::files;
use super::record::Record;

/// The size at which the newer file becomes the older.
const MAX_FILE_BYTES: u64 = 512 << 10;
/// More than any cursor needs.
const SAVED_BYTES: usize = 96;

/// A rolling log holds the latest records, one to a line. Any process may append at any time.
pub struct RollingLog {
    older: PathBuf,
    newer: PathBuf,
}

/// A cursor says how far a reader has got. It names its file by inode, which a rename keeps.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    file: u64,
    offset: u64,
}

impl Record for Cursor {}

impl Cursor {
    /// Saves it in place and at one length, because replacing a file costs as much as the rest of a
    /// call.
    pub fn overwrite(&self, path: &Path) -> Result<()> {
        let mut line = self.to_line()?;
        line.resize(SAVED_BYTES, b' ');
        Ok(files::open_private(path, File::options().create(true).write(true))?.write_all(&line)?)
    }
}

impl RollingLog {
    /// The log whose files in `folder` begin with `name`.
    pub fn new(folder: &Path, name: &str) -> Self {
        Self {
            older: folder.join(format!("{name}.1.jsonl")),
            newer: folder.join(format!("{name}.jsonl")),
        }
    }

    /// Adds records in one write, so that those of two processes never mix.
    pub fn append(&self, records: &[impl Record]) -> Result<()> {
        let lines = records.iter().map(Record::to_line).collect::<Result<Vec<_>>>()?;
        let mut file = files::open_private(&self.newer, File::options().create(true).append(true))?;
        file.write_all(&lines.concat())?;
        // Of the writers that find it full, the first to get the lock moves it aside, and the
        // others then find it gone.
        if file.metadata()?.len() > MAX_FILE_BYTES
            && file.try_lock().is_ok()
            && self.newer.metadata()?.len() > MAX_FILE_BYTES
        {
            std::fs::rename(&self.newer, &self.older)?;
        }
        Ok(())
    }

    /// The place after the last record.
    pub fn end(&self) -> Cursor {
        let metadata = self.newer.metadata().or_else(|_| self.older.metadata());
        metadata
            .map(|metadata| Cursor { file: metadata.ino(), offset: metadata.len() })
            .unwrap_or_default()
    }

    /// The records after `from`, oldest first, and where they end. A line that a crash cut off is
    /// skipped.
    pub fn read<T: Record>(&self, from: Cursor) -> Result<(Vec<T>, Cursor)> {
        // In this order, a rotation between the two gives one file twice, and hides none.
        let newer = open(&self.newer)?;
        let newer_inode = newer.as_ref().map(|(_, metadata)| metadata.ino());
        let mut older = if newer_inode == Some(from.file) { None } else { open(&self.older)? };
        older.take_if(|(_, metadata)| Some(metadata.ino()) == newer_inode);

        let mut content = Vec::new();
        let mut end = from;
        for (mut file, metadata) in older.into_iter().chain(newer) {
            end = Cursor { file: metadata.ino(), offset: 0 };
            if end.file == from.file && from.offset <= metadata.len() {
                end.offset = file.seek(SeekFrom::Start(from.offset))?;
            }
            end.offset += file.read_to_end(&mut content)? as u64;
        }
        let lines = content.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
        let records = lines.filter_map(|line| T::from_line(line).logged()).collect();
        Ok((records, end))
    }

    /// As `read`, and `cursor` moves to the end of the records.
    pub fn read_on<T: Record>(&self, cursor: &mut Cursor) -> Result<Vec<T>> {
        let (records, end) = self.read(*cursor)?;
        *cursor = end;
        Ok(records)
    }
}

fn open(path: &Path) -> Result<Option<(File, Metadata)>> {
    let Some(file) = files::if_present(files::open(path))? else { return Ok(None) };
    let metadata = file.metadata()?;
    Ok(Some((file, metadata)))
}
