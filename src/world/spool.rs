//! Records that an agent's shell may not write itself.
//!
//! Codex's sandbox keeps that shell from writing `.git`. What is refused there waits in a private temporary folder, and
//! the next hook of any session, which runs outside the sandbox, takes it in.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::files;
use crate::base::id::ordered_name;
use crate::base::record::Record;
use crate::world::Environment;

pub struct Spool<'a> {
    state: &'a Path,
    name: &'static str,
}

impl<'a> Spool<'a> {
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

    pub fn leave(&self, record: &impl Record) -> Result<()> {
        let shared = Environment::temporary_state();
        ensure!(
            !shared.exists() || is_private(),
            "{} is not private to this user",
            shared.display()
        );
        record.save(&self.folder().join(format!("{}.json", ordered_name())))
    }

    /// Oldest first.
    pub fn waiting<T: Record>(&self) -> impl Iterator<Item = T> {
        self.files().into_iter().filter_map(|file| T::load(&file).ok()?)
    }

    /// Hands over each record. One for which `take` says false goes on waiting.
    pub fn drain<T: Record>(&self, mut take: impl FnMut(T) -> bool) {
        if self.files().is_empty() {
            return;
        }
        let Ok(_lock) = files::lock(&self.state.join(self.name).with_extension("lock")) else {
            return;
        };
        for file in self.files() {
            if T::load(&file).ok().flatten().is_none_or(&mut take) {
                let _ = std::fs::remove_file(file);
            }
        }
        let top = Environment::temporary_state();
        let _ = self
            .folder()
            .ancestors()
            .take_while(|folder| *folder != top)
            .try_for_each(std::fs::remove_dir);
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
