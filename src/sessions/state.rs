//! What the sessions of one repository share, and where each part of it is kept.

use std::path::{Path, PathBuf};

use super::names::PathKey;
use crate::base::id::SessionId;
use crate::world::{Repo, World};

/// The state that the sessions of one repository share, as seen from one checkout.
pub struct Sessions<'w> {
    pub(super) world: &'w World,
    pub(super) repo: &'w Repo,
    pub(super) state: PathBuf,
}

impl<'w> Sessions<'w> {
    /// `None` outside a repository, where there is nothing to share.
    pub fn of(world: &'w World) -> Option<Self> {
        Some(Self { world, repo: world.repo.as_ref()?, state: world.state_dir() })
    }

    /// A checkout as this session would call it.
    pub fn place_name(&self, worktree: &Path) -> String {
        if worktree == self.repo.root {
            "this checkout".to_owned()
        } else {
            self.world.show(worktree)
        }
    }

    /// Holds the own folder of each session.
    pub(super) fn own_folders(&self) -> PathBuf {
        self.state.join("sessions")
    }

    /// What is kept for one session until it ends.
    pub(super) fn own_folder(&self, session: &SessionId) -> PathBuf {
        self.own_folders().join(session.as_str())
    }

    /// Holds the session's touch marks.
    pub(super) fn touch_marks(&self, session: &SessionId) -> PathBuf {
        self.own_folder(session).join("touched")
    }

    /// An empty file whose time is when the session last read or wrote `path`.
    pub(super) fn touch_mark(&self, session: &SessionId, path: &str) -> PathBuf {
        self.touch_marks(session).join(PathKey::of(path).as_str())
    }

    /// A path of this checkout as every worktree knows it.
    pub(super) fn relative<'p>(&self, path: &'p Path) -> Option<&'p str> {
        path.strip_prefix(&self.repo.root).ok()?.to_str().filter(|relative| !relative.is_empty())
    }
}
