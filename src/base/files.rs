//! File operations with the guarantees that stored state needs: private, atomic and bounded.

use std::fs::{DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use nix::fcntl::{AT_FDCWD, OFlag};
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::time::TimeSpec;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::NamedTempFile;

use super::diagnostics::Logged;
use super::time;

/// How much of a file is looked at to tell a program from a script.
const SNIFFED_BYTES: u64 = 128;
/// A holder of a lock that is suspended must not stall a hook until its host gives up on it.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

/// Runs `create`, and once more after making the folder if that was missing, so the usual case
/// costs one call.
pub fn in_private_folder<T>(folder: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            make_private_folder(folder)?;
            create()
        }
        result => result,
    }
}

/// Makes a folder, and any above it that are missing, so that only the owner can enter them.
pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// The parent of a path, or the path itself if it has none.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A file that only its owner can read, and that vanishes unless it is persisted.
pub fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    in_private_folder(folder_of(path), || NamedTempFile::new_in(folder_of(path)))
}

/// Replaces a file. Readers see the old content or the new, never a part.
pub fn replace(path: &Path, content: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut file = temporary_beside(path)?;
    file.write_all(content)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.persist(path)?;
    Ok(())
}

/// As `replace`, for a file that is replaced all the time and that a power cut may leave empty.
///
/// A rename over another file makes ext4 write the new one out at once, and an exchange does not.
pub fn replace_lazily(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = temporary_beside(path)?;
    file.write_all(content)?;
    // After an exchange, it is the old content that goes with the temporary name.
    if renameat_with(CWD, file.path(), CWD, path, RenameFlags::EXCHANGE).is_err() {
        file.persist(path)?;
    }
    Ok(())
}

/// Replaces a file of the user's, with its permissions kept.
pub fn write_keeping_mode(path: &Path, text: &str, new_mode: u32) -> anyhow::Result<()> {
    fs_err::create_dir_all(folder_of(path))?;
    let permissions =
        path.metadata().map_or(Permissions::from_mode(new_mode), |existing| existing.permissions());
    replace(path, text.as_bytes(), Some(permissions))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Opens a regular file. A pipe, device or folder in its place is an error, and cannot stall the
/// caller. Every file that the hook reads or writes in place is opened here.
pub fn open_regular(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    Ok(open_with_length(path, options)?.0)
}

fn open_with_length(path: &Path, options: &mut OpenOptions) -> io::Result<(File, u64)> {
    let file = options.custom_flags((OFlag::O_NONBLOCK | OFlag::O_NOCTTY).bits()).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, metadata.len()))
}

/// Opens a regular file for reading.
pub fn open(path: &Path) -> io::Result<File> {
    open_regular(path, File::options().read(true))
}

/// Opens a regular file. If that makes the file or its folder, only the owner can read them.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.mode(0o600);
    in_private_folder(folder_of(path), || open_regular(path, &mut options.clone()))
}

/// Holds an exclusive lock until the file is dropped. The system releases it if the process dies.
pub fn lock(path: &Path) -> io::Result<File> {
    lock_within(path, LOCK_PATIENCE)
}

/// As `lock`, with the time for which it waits for another holder.
pub fn lock_within(path: &Path, patience: Duration) -> io::Result<File> {
    acquire(path, patience, File::try_lock)
}

/// As `lock`, but any number of processes may hold this kind at once.
pub fn lock_shared(path: &Path) -> io::Result<File> {
    acquire(path, LOCK_PATIENCE, File::try_lock_shared)
}

fn acquire(
    path: &Path,
    patience: Duration,
    attempt: fn(&File) -> Result<(), TryLockError>,
) -> io::Result<File> {
    let file = open_private(path, File::options().create(true).read(true).write(true))?;
    let deadline = Instant::now() + patience;
    while let Err(error) = attempt(&file) {
        if matches!(error, TryLockError::Error(_)) || Instant::now() > deadline {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_micros(500));
    }
    Ok(file)
}

/// The content of a regular file of at most `limit` bytes.
pub fn read_bounded(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, length) = open_with_length(path, File::options().read(true))?;
    if length > limit {
        return Err(io::Error::other(format!("larger than {limit} bytes")));
    }
    let mut content = Vec::with_capacity(length as usize);
    file.take(limit).read_to_end(&mut content)?;
    Ok(content)
}

/// The last `limit` bytes of a regular file, or all of a shorter one.
pub fn read_tail(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (mut file, length) = open_with_length(path, File::options().read(true))?;
    file.seek(SeekFrom::Start(length.saturating_sub(limit)))?;
    let mut tail = Vec::new();
    file.take(limit).read_to_end(&mut tail)?;
    Ok(tail)
}

/// The content of a regular UTF-8 file of at most `limit` bytes.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    String::from_utf8(read_bounded(path, limit)?)
        .map_err(|_| io::Error::other("not UTF-8 text; save it as UTF-8"))
}

/// A script in any encoding. `None` for what a shell cannot run as text either.
pub fn read_script(path: &Path, limit: u64) -> io::Result<Option<String>> {
    let Ok(metadata) = path.metadata() else { return Ok(None) };
    if metadata.is_dir() || path == Path::new("/dev/null") {
        return Ok(None);
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let Ok(mut file) = File::open(path) else { return Ok(None) };
    let mut bytes = Vec::new();
    (&mut file).take(SNIFFED_BYTES).read_to_end(&mut bytes)?;
    let mut first_line = bytes.iter().take_while(|byte| **byte != b'\n');
    if first_line.any(|byte| *byte == 0) {
        return Ok(None);
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

/// As `read_text`, with `None` if there is no such file and the path in any error.
pub fn read_optional(path: &Path, limit: u64) -> anyhow::Result<Option<String>> {
    if_present(read_text(path, limit)).with_context(|| format!("cannot read {}", path.display()))
}

/// Turns "there is no such file" into `None` and keeps every other failure.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// What a folder holds; nothing if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The last component as text; empty if there is none or it is not UTF-8.
pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// When a file, or a link itself, was last written. `None` if there is none.
pub fn modified(path: &Path) -> Option<u64> {
    path.symlink_metadata().and_then(|metadata| metadata.modified()).ok().map(time::seconds)
}

/// Whether a file's time is within `seconds` of now, either way, so that a clock that jumps
/// prolongs nothing.
pub fn is_recent(path: &Path, seconds: u64) -> bool {
    modified(path).is_some_and(|at| time::now().abs_diff(at) < seconds)
}

/// When a file last changed in any way, by the file system's own clock. Unlike its time, no program
/// can set this.
pub fn changed_at(path: &Path) -> Option<(i64, i64)> {
    path.symlink_metadata().ok().map(|metadata| (metadata.ctime(), metadata.ctime_nsec()))
}

/// Sets the time of a file that exists, in one system call.
pub fn refresh(path: &Path) -> io::Result<()> {
    let now = TimeSpec::UTIME_NOW;
    Ok(utimensat(AT_FDCWD, path, &now, &now, UtimensatFlags::NoFollowSymlink)?)
}

/// Sets a file's time to now, and creates it empty if it is missing.
pub fn touch(path: &Path) -> io::Result<()> {
    if refresh(path).is_err() {
        open_private(path, File::options().create(true).write(true))?;
    }
    Ok(())
}

/// Removes a file. One that is not there is no error.
pub fn remove(path: impl AsRef<Path>) -> io::Result<()> {
    if_present(fs_err::remove_file(path)).map(drop)
}

/// Removes a folder unless it holds something. Says whether it did.
pub fn remove_if_empty(folder: &Path) -> bool {
    std::fs::remove_dir(folder).is_ok()
}

/// Whether a file exists and was last written more than `seconds` ago.
pub fn is_older_than(path: &Path, seconds: u64) -> bool {
    modified(path).is_some_and(|at| time::age(at) > seconds)
}

/// Removes each file of a folder that was last written more than `seconds` ago.
pub fn remove_older_than(folder: &Path, seconds: u64) {
    for path in entries(folder) {
        if is_older_than(&path, seconds) {
            remove(path).logged();
        }
    }
}
