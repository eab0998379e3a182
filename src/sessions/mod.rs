//! Parallel sessions in one repository: who is there, who edits what, and messages between them.
//!
//! All of it is plain files and all of it fails open: an error here never stops a tool call.

mod changes;
mod check;
pub mod inbox;
mod leases;
mod peers;
mod presence;
mod requests;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use changes::Touched;
pub use check::PeerWork;
pub use leases::{Claim, Conflict, Editor, Lease};
pub use peers::Clash;
pub use presence::{Card, Session};
pub use requests::Request;

use crate::base::files;
use crate::base::text::{one_line, sha256_hex};
use crate::world::{Repo, World};

/// The shared state of one repository.
pub struct Sessions<'w> {
    world: &'w World,
    repo: &'w Repo,
    state: PathBuf,
}

impl<'w> Sessions<'w> {
    /// `None` outside a repository, where there is nothing to share.
    pub fn of(world: &'w World) -> Option<Self> {
        Some(Self { world, repo: world.repo.as_ref()?, state: world.state_dir() })
    }

    /// What is kept for one session until it ends.
    fn own_folder(&self, session: &str) -> PathBuf {
        self.state.join("sessions").join(session)
    }

    /// Held while leases are read and changed together. No process is started under it.
    fn lock(&self) -> Result<File> {
        files::lock(&self.state.join("leases.lock")).context("cannot lock the lease store")
    }

    /// A path of this checkout as every worktree knows it.
    fn relative<'p>(&self, path: &'p Path) -> Option<&'p str> {
        path.strip_prefix(&self.repo.root).ok()?.to_str().filter(|relative| !relative.is_empty())
    }
}

/// Whether an id may be a file's name.
pub fn is_valid_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && !id.starts_with('.')
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// Codex's ids begin with the time, so fewer characters would often be the same for two sessions.
pub fn short_id(id: &str) -> String {
    one_line(&id.chars().take(13).collect::<String>(), 64)
}

/// The name under which the stores know a repository-relative path.
fn key(relative: &str) -> String {
    if cfg!(target_os = "macos") {
        sha256_hex(relative.to_lowercase())
    } else {
        sha256_hex(relative)
    }
}
