//! Records that an agent's shell may not write itself.
//!
//! Codex's sandbox keeps that shell from writing `.git`. What is refused there waits in a private
//! temporary folder, and the next hook of any session, which runs outside the sandbox, takes it in.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::id::ordered_name;
use crate::base::record::Record;
use crate::world::Environment;

/// A spool holds one kind of record for one repository until a hook takes it in.
pub struct Spool<'a> {
    state: &'a Path,
    name: &'static str,
}

impl<'a> Spool<'a> {
    /// The spool called `name` for the repository whose state is kept in `state`.
    pub fn new(state: &'a Path, name: &'static str) -> Self {
        Self { state, name }
    }

    /// Whether any sandboxed command of this user has ever left anything.
    pub fn is_in_use() -> bool {
        is_private()
    }

    /// Whether a write failed for lack of permission.
    pub fn is_needed_after(error: &anyhow::Error) -> bool {
        let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<std::io::Error>());
        causes.any(|cause| {
            matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
        })
    }

    /// Stores a record for the next hook.
    pub fn leave(&self, record: &impl Record) -> Result<()> {
        let shared = Environment::temporary_state();
        ensure!(
            !shared.exists() || is_private(),
            "{} is not private to this user",
            shared.display()
        );
        record.save(&self.folder().join(format!("{}.json", ordered_name())))
    }

    /// The records that wait, oldest first.
    pub fn waiting<T: Record>(&self) -> impl Iterator<Item = T> {
        self.files().into_iter().filter_map(|file| T::load(&file).logged()?)
    }

    /// Hands over each record. One for which `take` says false goes on waiting.
    pub fn drain<T: Record>(&self, mut take: impl FnMut(T) -> bool) {
        if self.files().is_empty() {
            return;
        }
        let lock_file = self.state.join(self.name).with_extension("lock");
        let Some(_lock) = files::lock(&lock_file).logged() else { return };
        for file in self.files() {
            // A record that cannot be read would wait for ever.
            let is_done = match T::load(&file).logged().flatten() {
                Some(record) => take(record),
                None => true,
            };
            if is_done {
                fs_err::remove_file(file).logged();
            }
        }
        self.remove_empty_folders();
    }

    fn remove_empty_folders(&self) {
        let top = Environment::temporary_state();
        for folder in self.folder().ancestors() {
            if folder == top || !files::remove_if_empty(folder) {
                break;
            }
        }
    }

    fn folder(&self) -> PathBuf {
        // Every call looks here, so the name is not worth a hash.
        Environment::temporary_state()
            .join(self.name)
            .join(self.state.strip_prefix("/").unwrap_or(self.state))
    }

    fn files(&self) -> Vec<PathBuf> {
        let is_record =
            |file: &PathBuf| file.extension().is_some_and(|kind| kind == "json") && is_private();
        let mut waiting: Vec<PathBuf> = files::entries(&self.folder()).filter(is_record).collect();
        waiting.sort_unstable();
        waiting
    }
}

/// Anyone can make a folder of that name in `/tmp`.
fn is_private() -> bool {
    let folder = Environment::temporary_state().symlink_metadata();
    folder.is_ok_and(|folder| {
        folder.is_dir()
            && folder.uid() == nix::unistd::getuid().as_raw()
            && folder.mode() & 0o077 == 0
    })
}
