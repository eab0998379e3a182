//! Copying a SQLite database while a program has it open.
//!
//! The copy takes the locks that any reader takes, which <https://sqlite.org/walformat.html> lists.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use super::staged::with_suffix;
use crate::base::files;

pub const LOG: &str = "-wal";
pub const JOURNAL: &str = "-journal";
/// SQLite makes this index of the log anew, so it is never restored and is nobody's work.
pub const INDEX: &str = "-shm";
const MAGIC: &[u8; 16] = b"SQLite format 3\0";
/// While these bytes of the database are locked, no transaction is written to it.
const SHARED_BYTES: std::ops::Range<i64> = 0x4000_0002..0x4000_0200;
/// While these bytes of `-shm` are locked, the log is neither moved into the database nor begun
/// anew. Writers go on adding to it.
const READER_BYTES: std::ops::Range<i64> = 123..125;
const PATIENCE: Duration = Duration::from_millis(250);

/// The files that make up the database at `path`, in the order in which to copy them. A lock ends
/// when any handle of its file is closed, so what the database's own lock guards comes first.
pub fn parts(path: &Path) -> [PathBuf; 3] {
    [with_suffix(path, JOURNAL), path.to_owned(), with_suffix(path, LOG)]
}

/// The database that `path` would be a part of, by its name.
pub fn main_file(path: &Path) -> &Path {
    without_suffix(path, LOG).or_else(|| without_suffix(path, JOURNAL)).unwrap_or(path)
}

/// Whether this is the index of a database's log, which SQLite makes again.
pub fn is_shared_memory(path: &Path) -> bool {
    without_suffix(path, INDEX).is_some_and(|main| with_suffix(main, LOG).exists())
}

/// Whether some bytes begin as a database does.
pub fn has_header(mut file: impl Read) -> bool {
    let mut start = [0; MAGIC.len()];
    file.read_exact(&mut start).is_ok() && start == *MAGIC
}

/// The path without some text at the end of its name, if it ends so.
pub fn without_suffix<'a>(path: &'a Path, suffix: &str) -> Option<&'a Path> {
    let rest = path.as_os_str().as_bytes().strip_suffix(suffix.as_bytes())?;
    Some(Path::new(OsStr::from_bytes(rest)))
}

/// A reading keeps the parts of a database in step with each other until it is dropped.
pub struct Reading {
    _database: File,
    _shared_memory: Option<File>,
}

impl Reading {
    /// `None` if `path` is no database. If a writer keeps it locked, it is read without a lock.
    pub fn begin(path: &Path) -> Option<Self> {
        let database = files::open(path).ok()?;
        if !has_header(&database) {
            return None;
        }
        lock(&database, SHARED_BYTES);
        let shared_memory = files::open(&with_suffix(path, INDEX)).ok();
        if let Some(file) = &shared_memory {
            lock(file, READER_BYTES);
        }
        Some(Self { _database: database, _shared_memory: shared_memory })
    }
}

fn lock(file: &File, bytes: std::ops::Range<i64>) {
    let request = libc::flock {
        l_type: libc::F_RDLCK as libc::c_short,
        l_whence: libc::SEEK_SET as libc::c_short,
        l_start: bytes.start,
        l_len: bytes.end - bytes.start,
        l_pid: 0,
    };
    let deadline = Instant::now() + PATIENCE;
    while fcntl(file, FcntlArg::F_SETLK(&request)).is_err() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_micros(200));
    }
}
