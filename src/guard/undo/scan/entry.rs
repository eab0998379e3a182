//! What the last scan knows of one path.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use percent_encoding::{CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

use super::table::Row;
use crate::base::id::{ContentId, ObjectId};
use crate::guard::undo::change::{Content, Version};
use crate::guard::undo::stored_path::StoredPath;

const SETTLED: &str = "=";
const UNSETTLED: &str = "?";

/// A stamp sums up a file's metadata. It changes whenever the file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp(u64);

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let times = [file.ctime(), file.ctime_nsec(), file.mtime(), file.mtime_nsec()];
        Self::summing((times, [file.ino(), file.len(), file.mode().into()]))
    }

    /// One stamp for several files, any of which may be missing.
    pub fn of_all(paths: &[PathBuf]) -> Self {
        let stamp = |path: &PathBuf| path.metadata().ok().as_ref().map(Self::of);
        Self::summing(paths.iter().map(stamp).collect::<Vec<_>>())
    }

    /// Whether a row has this stamp and needs no second look. It is asked of every file in every
    /// scan, so it reads no more of the row than it must.
    pub fn settles(self, row: &Row) -> bool {
        let digits = row.fields().strip_prefix(SETTLED.as_bytes()).and_then(|rest| rest.get(1..17));
        let digits = digits.and_then(|digits| str::from_utf8(digits).ok());
        digits.is_some_and(|digits| u64::from_str_radix(digits, 16) == Ok(self.0))
    }

    fn summing(parts: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        parts.hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// The time since 1970.
pub fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// When a file last changed in any way, as the time since 1970.
pub fn changed_at(file: &Metadata) -> Duration {
    Duration::new(file.ctime().try_into().unwrap_or(0), file.ctime_nsec().try_into().unwrap_or(0))
}

/// A reason says why something is not saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    TooLarge,
    Unreadable,
    /// The store did not take it, as when the disk is full.
    CannotStore,
    /// The scan ran out of time. The next one goes on with it.
    OutOfTime,
}

impl Reason {
    const ALL: [Self; 4] = [Self::TooLarge, Self::Unreadable, Self::CannotStore, Self::OutOfTime];
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "past the limit of undo.maxSnapshotMb",
            Self::Unreadable => "unreadable",
            Self::CannotStore => "undo's store cannot be written",
            Self::OutOfTime => "too much to save at once",
        })
    }
}

/// This says what is at a path, and where it can be had again.
#[derive(Clone, Debug, PartialEq)]
pub enum Held {
    Saved(ContentId),
    Committed(ObjectId),
    Link(PathBuf),
    /// A folder that is empty or private.
    Folder,
    NotSaved(Reason),
    /// A compiler's by-product, or a folder that was not walked. A file that turns up in such a
    /// folder need not be new.
    PassedOver,
}

/// An entry is the state of one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub stamp: Stamp,
    /// Whether the entry holds for as long as the stamp does.
    pub is_settled: bool,
    pub mode: u32,
    pub held: Held,
}

impl Entry {
    pub fn new(file: &Metadata, held: Held) -> Self {
        Self { stamp: Stamp::of(file), is_settled: true, mode: file.mode() & 0o7777, held }
    }

    pub fn passed_over() -> Self {
        Self { stamp: Stamp::default(), is_settled: false, mode: 0, held: Held::PassedOver }
    }

    /// `None` for a row that only says that its path is gone.
    pub fn from_row(row: &Row) -> Option<Self> {
        let mut fields = str::from_utf8(row.fields()).ok()?.splitn(5, ' ');
        let is_settled = fields.next()? == SETTLED;
        let stamp = Stamp(u64::from_str_radix(fields.next()?, 16).ok()?);
        let mode = u32::from_str_radix(fields.next()?, 8).ok()?;
        let held = match (fields.next()?, fields.next()?) {
            ("saved", id) => Held::Saved(ContentId::new(id)),
            ("git", id) => Held::Committed(ObjectId::new(id)),
            ("link", target) => {
                let target: Vec<u8> = percent_decode_str(target).collect();
                Held::Link(std::ffi::OsStr::from_bytes(&target).into())
            }
            ("empty", _) => Held::Folder,
            ("not", reason) => Held::NotSaved(*Reason::ALL.get(reason.parse::<usize>().ok()?)?),
            ("passed", _) => Held::PassedOver,
            _ => return None,
        };
        Some(Self { stamp, is_settled, mode, held })
    }

    /// Whether a row is that of a committed file, as most are. This is quicker than reading it.
    pub fn is_committed(row: &Row) -> bool {
        row.fields().split(|byte| *byte == b' ').nth(3) == Some(b"git")
    }

    pub fn to_row(&self, path: &Path) -> Row {
        let held = match &self.held {
            Held::Saved(id) => format!("saved {id}"),
            Held::Committed(id) => format!("git {id}"),
            Held::Link(target) => {
                const ESCAPED: &percent_encoding::AsciiSet = &CONTROLS.add(b'%');
                format!("link {}", percent_encode(target.as_os_str().as_bytes(), ESCAPED))
            }
            Held::Folder => "empty ".to_owned(),
            Held::NotSaved(reason) => format!("not {}", *reason as usize),
            Held::PassedOver => "passed ".to_owned(),
        };
        let settled = if self.is_settled { SETTLED } else { UNSETTLED };
        Row::new(&format!("{settled} {:016x} {:o} {held}", self.stamp.0, self.mode), path)
    }

    /// The entry as a timeline holds it.
    pub fn version(&self) -> Option<Version> {
        let content = match &self.held {
            Held::Saved(id) => Content::Saved(id.clone()),
            Held::Committed(id) => Content::Committed(id.clone()),
            Held::Link(target) => Content::Link(StoredPath::from(&**target)),
            Held::Folder => Content::Folder,
            Held::NotSaved(_) => Content::NotSaved,
            Held::PassedOver => return None,
        };
        Some(Version { mode: self.mode, content })
    }
}
