//! Undo's store of content. Each file is named for its hash, so the same bytes are kept once.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of, name_of};
use crate::base::id::ContentId;
use crate::base::text::hex;
use crate::base::time;
use crate::world::Environment;

const CHUNK_BYTES: usize = 32 << 10;
/// What one byte of the tally of growth stands for.
const TALLY_BYTES: u64 = 4 << 10;
/// Holds what is still being written.
const INCOMING: &str = "incoming";

/// The objects are the saved content of all of one user's checkouts.
#[derive(Clone, Debug)]
pub struct Objects {
    folder: PathBuf,
}

impl Objects {
    /// The store of this user.
    pub fn of(env: &Environment) -> Self {
        Self { folder: env.user_state().join("undo/objects") }
    }

    /// Saves a regular file, unless the store has its content already.
    pub fn put_file(&self, path: &Path) -> Result<ContentId> {
        let failure = || format!("cannot save {}", path.display());
        let file = files::open(path).with_context(failure)?;
        let id = id_of(&file).with_context(failure)?;
        if self.renew_whole(&id, file.metadata()?.len()) {
            return Ok(id);
        }
        self.put_open(&file).with_context(failure)
    }

    /// Saves an open file from its start. The id is that of the copy, so it is right even if the
    /// file changes meanwhile.
    pub fn put_open(&self, mut file: &File) -> Result<ContentId> {
        let copy = self.incoming()?;
        if !reflink(file, copy.as_file()) {
            file.rewind()?;
            // A log that grows as fast as it is read must still have an end.
            return self.fill(copy, file.take(file.metadata()?.len()));
        }
        let id = id_of(copy.as_file())?;
        self.keep(copy, id)
    }

    /// Saves all that `source` gives, without holding it in memory.
    pub fn put_stream(&self, source: impl Read) -> Result<ContentId> {
        self.fill(self.incoming()?, source)
    }

    /// Opens saved content for reading.
    pub fn open(&self, id: &ContentId) -> Result<File> {
        files::open(&self.path_of(id)).context("its saved content is no longer there")
    }

    /// The bytes that some content takes. `None` if the store does not have it.
    pub fn size(&self, id: &ContentId) -> Option<u64> {
        self.path_of(id).metadata().ok().map(|metadata| metadata.len())
    }

    /// Counts some content as saved just now. Says whether the store has it.
    pub fn renew(&self, id: &ContentId) -> bool {
        files::refresh(&self.path_of(id)).is_ok()
    }

    /// As `renew`, but only if all `bytes` are there. A power cut can leave an object empty.
    pub fn renew_whole(&self, id: &ContentId, bytes: u64) -> bool {
        self.size(id) == Some(bytes) && self.renew(id)
    }

    /// Removes some content, if it is there.
    pub fn remove(&self, id: &ContentId) -> Result<()> {
        files::remove(self.path_of(id))?;
        Ok(())
    }

    /// All that the store has, each with its bytes, in no order.
    pub fn sizes(&self) -> impl Iterator<Item = (ContentId, u64)> + use<> {
        let groups = files::entries(&self.folder).filter(|group| !group.ends_with(INCOMING));
        groups.flat_map(|group| {
            // An entry is looked up from its own folder, and not by its whole path.
            group.read_dir().into_iter().flatten().flatten().map(move |entry| {
                let id = [name_of(&group), &entry.file_name().to_string_lossy()].concat();
                (ContentId::new(id), entry.metadata().map_or(0, |metadata| metadata.len()))
            })
        })
    }

    /// Removes what a killed process left half-written.
    pub fn remove_abandoned(&self) {
        files::remove_older_than(&self.folder.join(INCOMING), time::HOUR);
    }

    /// Keeps eviction away until the file is dropped.
    pub(super) fn lock_shared(&self) -> io::Result<File> {
        files::lock_shared(&self.folder.with_file_name("lock"))
    }

    /// Keeps everyone else from the store. It fails at once if someone is using it.
    pub(super) fn lock_alone(&self) -> io::Result<File> {
        files::lock_within(&self.folder.with_file_name("lock"), Duration::ZERO)
    }

    /// Whether anything has ever been saved.
    pub(super) fn exist(&self) -> bool {
        self.folder.exists()
    }

    /// The most that has been saved since `reset_growth`, in bytes.
    pub(super) fn growth(&self) -> u64 {
        self.tally().metadata().map_or(0, |tally| tally.len() * TALLY_BYTES)
    }

    /// Counts the growth from now on.
    pub(super) fn reset_growth(&self) -> io::Result<()> {
        files::remove(self.tally())
    }

    /// Its length counts what has been saved, so that any process can add to it without a lock.
    fn tally(&self) -> PathBuf {
        self.folder.with_file_name("growth")
    }

    fn count(&self, bytes: u64) -> io::Result<()> {
        let mut tally =
            files::open_private(&self.tally(), File::options().create(true).append(true))?;
        tally.write_all(&vec![b'.'; bytes.div_ceil(TALLY_BYTES) as usize])
    }

    /// The file that holds some content.
    pub(super) fn path_of(&self, id: &ContentId) -> PathBuf {
        // An id comes from a stored record, and a damaged one must not lead out of the store.
        match id.split_at_checked(2) {
            Some((group, rest)) if id.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
                self.folder.join(group).join(rest)
            }
            _ => self.folder.join("invalid"),
        }
    }

    fn incoming(&self) -> io::Result<NamedTempFile> {
        files::temporary_beside(&self.folder.join(INCOMING).join("object"))
    }

    fn fill(&self, mut copy: NamedTempFile, source: impl Read) -> Result<ContentId> {
        let mut hash = Sha256::new();
        read_in_chunks(source, |chunk| {
            hash.update(chunk);
            copy.write_all(chunk)
        })?;
        self.keep(copy, ContentId::new(hex(&hash.finalize())))
    }

    fn keep(&self, copy: NamedTempFile, id: ContentId) -> Result<ContentId> {
        let bytes = copy.as_file().metadata()?.len();
        if self.renew_whole(&id, bytes) {
            return Ok(id);
        }
        let path = self.path_of(&id);
        self.count(bytes).logged();
        let mut copy = copy.into_temp_path();
        files::in_private_folder(folder_of(&path), || std::fs::rename(&copy, &path))?;
        copy.disable_cleanup(true);
        Ok(id)
    }
}

/// The id that the store would give to all that `source` gives.
pub fn id_of(source: impl Read) -> io::Result<ContentId> {
    let mut hash = Sha256::new();
    read_in_chunks(source, |chunk| {
        hash.update(chunk);
        Ok(())
    })?;
    Ok(ContentId::new(hex(&hash.finalize())))
}

/// Hands all that `source` gives to `take`, a piece at a time.
pub(super) fn read_in_chunks(
    mut source: impl Read,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = [0; CHUNK_BYTES];
    loop {
        match source.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => take(&buffer[..length])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// Has `copy` share the blocks of `source`. Says whether the file system could.
#[cfg(target_os = "linux")]
fn reflink(source: &File, copy: &File) -> bool {
    rustix::fs::ioctl_ficlone(copy, source).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn reflink(_source: &File, _copy: &File) -> bool {
    false
}
