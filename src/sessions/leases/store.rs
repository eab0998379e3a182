//! The files that hold the leases.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::lease::Lease;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::sessions::names::PathKey;
use crate::sessions::state::Sessions;

const MAX_LEASE_BYTES: u64 = 64 << 10;
/// Releasing goes in batches, so that other sessions never wait long for the lock.
const RELEASES_PER_LOCK: usize = 256;

/// What is found where a lease would be.
pub(super) enum Stored {
    Free,
    Corrupted,
    Held(Lease),
}

impl Sessions<'_> {
    /// The lease on a repository-relative path as it is stored, even if it has run out.
    pub fn lease(&self, path: &str) -> Option<Lease> {
        held(&self.lease_file(&PathKey::of(path)))
    }

    /// Every lease as it is stored.
    pub(super) fn stored_leases(&self) -> Result<Vec<Lease>> {
        let folder = self.lease_folder();
        if let Err(error) = folder.read_dir()
            && error.kind() != std::io::ErrorKind::NotFound
        {
            let failure = format!("the lease store {} is unreachable", folder.display());
            return Err(error).context(failure);
        }
        Ok(files::entries(&folder).filter_map(|file| held(&file)).collect())
    }

    /// Gives up a session's part in the leases with these keys.
    pub(in crate::sessions) fn release(&self, session: &SessionId, keys: &[PathKey]) -> Result<()> {
        for batch in keys.chunks(RELEASES_PER_LOCK) {
            let _lock = self.lock_leases()?;
            for key in batch {
                let file = self.lease_file(key);
                let Some(lease) = held(&file).filter(|lease| lease.has_editor(session)) else {
                    continue;
                };
                match lease.without(|editor| editor.session_id == *session) {
                    Some(rest) => rest.save(&file)?,
                    None => fs_err::remove_file(file)?,
                }
            }
        }
        Ok(())
    }

    /// Held while leases are read and changed together. No process is started under it.
    pub(super) fn lock_leases(&self) -> Result<File> {
        files::lock(&self.state.join("leases.lock")).context("cannot lock the lease store")
    }

    /// Where the lease with this key is kept.
    pub(super) fn lease_file(&self, key: &PathKey) -> PathBuf {
        self.lease_folder().join(format!("{}.lock", key.as_str()))
    }

    fn lease_folder(&self) -> PathBuf {
        self.state.join("leases")
    }
}

/// What a lease's file says. A missing one is free.
pub(super) fn read(file: &Path) -> Result<Stored> {
    let content = files::if_present(files::read_bounded(file, MAX_LEASE_BYTES))
        .with_context(|| format!("cannot read {}", file.display()))?;
    Ok(match content {
        None => Stored::Free,
        // Its writer is still at work under the lock, or was killed there.
        Some(content) if content.is_empty() => Stored::Free,
        Some(content) => Lease::from_line(&content).map_or(Stored::Corrupted, Stored::Held),
    })
}

/// The lease in a file, if it holds one that can be read.
pub(super) fn held(file: &Path) -> Option<Lease> {
    match read(file).logged()? {
        Stored::Held(lease) => Some(lease),
        Stored::Free | Stored::Corrupted => None,
    }
}

/// A new lease is made by exclusive creation. An existing one is replaced by one rename, so it is
/// never absent.
pub(super) fn write(file: &Path, lease: &Lease) -> Result<()> {
    match files::open_private(file, File::options().write(true).create_new(true)) {
        Ok(mut new) => Ok(new.write_all(&lease.to_line()?)?),
        Err(_) => lease.save(file),
    }
}
