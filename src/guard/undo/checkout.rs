//! Where undo keeps what it knows of one checkout.
//!
//! The state is filed under the checkout's path, so it is still found when the checkout is gone. It
//! also names the top folder's inode, by which a checkout that was moved is known again.

use std::fs::{File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::objects::Objects;
use super::stored_path::StoredPath;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::world::{Environment, Repo, paths};

const LOCATION: &str = "location.json";
const LOCK: &str = "lock";
const NAME_DIGITS: usize = 24;

/// A checkout is a folder that undo watches. It need not be a repository, nor still exist.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// Its top.
    pub root: PathBuf,
    pub repo: Option<Repo>,
    /// Holds its state.
    pub folder: PathBuf,
    /// Holds its saved content.
    pub objects: Objects,
    /// Holds all of harness's own data, which is never scanned.
    pub(super) user_state: PathBuf,
}

/// A lock on a checkout is held until it is dropped.
pub struct Lock {
    _checkout: File,
    _store: File,
}

/// A location says which folder some state is about.
#[derive(PartialEq, Serialize, Deserialize)]
struct Location {
    root: StoredPath,
    identity: Option<Identity>,
    /// What git's worktrees share, if it was one of them.
    #[serde(default)]
    repository: Option<StoredPath>,
    /// The permissions of its top.
    #[serde(default)]
    mode: Option<u32>,
}

impl Record for Location {}

/// An identity stays with a folder that is renamed. A copy has another.
#[derive(PartialEq, Serialize, Deserialize)]
struct Identity {
    inode: u64,
    /// The number of a removed inode is soon given out again.
    born: SystemTime,
}

impl Identity {
    fn of(folder: &Path) -> Option<Self> {
        Self::in_metadata(&folder.metadata().ok()?)
    }

    fn in_metadata(metadata: &Metadata) -> Option<Self> {
        Some(Self { inode: metadata.ino(), born: metadata.created().ok()? })
    }
}

impl Checkout {
    /// The nearest repository or known checkout at or above `path`, or else the folder `path`.
    pub fn holding(path: &Path, env: &Environment) -> Result<Self> {
        let path = paths::real(path);
        let is_top = |folder: &&Path| {
            Repo::at(folder).is_some() || state_folder(folder, env).join(LOCATION).exists()
        };
        Self::at(path.ancestors().find(is_top).unwrap_or(&path), env)
    }

    /// The checkout whose top is `root`.
    pub fn at(root: &Path, env: &Environment) -> Result<Self> {
        let root = paths::real(root);
        let mut folder = state_folder(&root, env);
        if !folder.exists()
            && let Some(former) = folder_before_move(&root, env)
            && fs_err::rename(&former, &folder).logged().is_none()
            && former.exists()
        {
            // A sandboxed command can read the state where it is.
            folder = former;
        }
        Ok(Self::new(root, folder, env))
    }

    /// As `at`, but a move is not followed, so nothing is written.
    pub fn as_filed(root: &Path, env: &Environment) -> Self {
        let root = paths::real(root);
        let folder = state_folder(&root, env);
        Self::new(root, folder, env)
    }

    /// Every checkout that has state, whether or not it still exists.
    pub fn all(env: &Environment) -> Vec<Self> {
        let checkouts = locations(env);
        checkouts.map(|(folder, at)| Self::new(at.root.to_path(), folder, env)).collect()
    }

    /// Keeps other processes from its state, and eviction from the store.
    pub fn lock(&self) -> Result<Lock> {
        let store = self.objects.lock_shared().context("cannot lock undo's store")?;
        let lock = files::lock(&self.folder.join(LOCK))
            .with_context(|| format!("cannot lock undo's state in {}", self.folder.display()))?;
        files::refresh(&self.folder.join(LOCK))?;
        let path = self.folder.join(LOCATION);
        let stored = Location::load(&path).logged().flatten();
        let top = self.root.metadata().ok();
        let location = Location {
            root: StoredPath::from(&*self.root),
            identity: top.as_ref().and_then(Identity::in_metadata),
            mode: top.as_ref().map(|top| top.mode() & 0o7777),
            repository: self.repo.as_ref().map(|repo| StoredPath::from(&*repo.common_dir)),
        };
        // A folder that is gone from here keeps its identity, because it may only have been moved.
        if stored.is_none_or(|stored| stored != location && self.root.exists()) {
            location.save(&path)?;
        }
        Ok(Lock { _checkout: lock, _store: store })
    }

    /// Whether it belonged to `repo` when it was last seen.
    pub fn was_worktree_of(&self, repo: &Repo) -> bool {
        let location = Location::load(&self.folder.join(LOCATION)).logged().flatten();
        location.and_then(|at| at.repository).is_some_and(|at| at.to_path() == repo.common_dir)
    }

    /// The permissions that `folder` had when it was last seen, if it is the checkout's top.
    pub(super) fn last_mode_of(&self, folder: &Path) -> Option<u32> {
        if folder != self.root {
            return None;
        }
        Location::load(&self.folder.join(LOCATION)).logged().flatten()?.mode
    }

    /// When it was last locked.
    pub(super) fn last_used(&self) -> Option<u64> {
        files::modified(&self.folder.join(LOCK))
    }

    fn new(root: PathBuf, folder: PathBuf, env: &Environment) -> Self {
        Self {
            repo: Repo::at(&root),
            root,
            folder,
            objects: Objects::of(env),
            user_state: env.user_state(),
        }
    }
}

fn all_state(env: &Environment) -> PathBuf {
    env.user_state().join("undo/checkouts")
}

fn state_folder(root: &Path, env: &Environment) -> PathBuf {
    all_state(env).join(&sha256_hex(root.as_os_str().as_bytes())[..NAME_DIGITS])
}

/// Each folder of state, with what it is about.
fn locations(env: &Environment) -> impl Iterator<Item = (PathBuf, Location)> + use<> {
    files::entries(&all_state(env)).filter_map(|folder| {
        let location = Location::load(&folder.join(LOCATION)).logged()??;
        Some((folder, location))
    })
}

/// The state that `root` had under another name.
fn folder_before_move(root: &Path, env: &Environment) -> Option<PathBuf> {
    let identity = Some(Identity::of(root)?);
    let has_moved_here = |location: &Location| {
        location.identity == identity && Identity::of(&location.root.to_path()) != identity
    };
    locations(env).find(|(_, location)| has_moved_here(location)).map(|(folder, _)| folder)
}
