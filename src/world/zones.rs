//! Whose a path is: the session's, nobody's, or someone else's.

use std::path::{Path, PathBuf};

use super::paths::{self, is_below};
use super::{Repo, World};
use crate::base::files;
use crate::base::pattern::any_wildcard;

const TEMPORARY: [&str; 5] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm"];
/// Each user's temporary folder on macOS.
const MACOS_TEMPORARY: &str = "/var/folders/*/*/T /private/var/folders/*/*/T";
const CACHES: [&str; 2] = [".cache", "Library/Caches"];
/// The hosts' own plan and memory folders, below the home directory.
const HOST_NOTES: &str = ".claude/plans/* .claude/todos/* .claude/projects/*/memory/* .claude/agent-memory/* \
                          .codex/memories/* .codex/plans/* .cursor/plans/*";
const STREAMS: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/std* /dev/tty /dev/fd/* /proc/self/fd/*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Worktree,
    /// Temporary folders, caches, the hosts' notes and harmless devices.
    Scratch,
    OtherCheckout,
    Outside,
}

impl World {
    /// The zone of a resolved path.
    pub fn zone(&self, path: &Path) -> Zone {
        if let Some(worktree) = self.worktrees.iter().find(|worktree| path.starts_with(worktree)) {
            // Submodules and nested clones are part of the project. Linked worktrees are other sessions' checkouts.
            let mut between =
                path.ancestors().take_while(|folder| folder != worktree).filter_map(Repo::at);
            return if between.any(|nested| self.shares_history(&nested)) {
                Zone::OtherCheckout
            } else {
                Zone::Worktree
            };
        }
        if self.repo.as_ref().is_some_and(|repo| is_below(path, &repo.git_dir)) {
            return Zone::Worktree;
        }
        if any_wildcard(STREAMS, &path.to_string_lossy()) || self.is_host_note(path) {
            return Zone::Scratch;
        }
        let Some(scratch) = self.scratch_folder_of(path) else { return Zone::Outside };
        let mut between =
            path.ancestors().take_while(|folder| *folder != scratch).filter_map(Repo::at);
        if between.any(|repo| !self.is_throwaway(&repo)) {
            Zone::OtherCheckout
        } else {
            Zone::Scratch
        }
    }

    /// The zone of a folder with all that it holds.
    pub fn zone_of_tree(&self, path: &Path) -> Zone {
        let zone = self.zone(path);
        if !matches!(zone, Zone::Worktree | Zone::Scratch) || !path.is_dir() {
            return zone;
        }
        let mut known =
            self.repo.iter().flat_map(Repo::linked_worktrees).chain(self.worktrees.iter().cloned());
        let holds_checkout = known.any(|checkout| is_below(&checkout, path))
            || (zone == Zone::Scratch && self.holds_foreign_checkout(path));
        if holds_checkout { Zone::OtherCheckout } else { zone }
    }

    /// A folder in which every program on the machine keeps files.
    pub fn is_shared_temporary(&self, path: &Path) -> bool {
        self.temporary_folders(path).any(|folder| folder == path)
    }

    /// The temporary folders that may hold `path`.
    fn temporary_folders(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        let own = self
            .env
            .get("TMPDIR")
            .map(Path::new)
            .filter(|folder| folder.is_absolute())
            .map(paths::real);
        let own = own.filter(|folder| !self.home.starts_with(folder));
        let of_macos = path
            .ancestors()
            .filter(|above| any_wildcard(MACOS_TEMPORARY, &above.to_string_lossy()))
            .last();
        TEMPORARY.into_iter().map(Path::new).chain(of_macos).map(Path::to_owned).chain(own)
    }

    fn scratch_folder_of(&self, path: &Path) -> Option<PathBuf> {
        if self.home.starts_with(path) {
            return None;
        }
        let at_home = path.starts_with(&self.home);
        let temporary = self
            .temporary_folders(path)
            .filter(|folder| !at_home || folder.starts_with(&self.home));
        let mut caches = CACHES.into_iter().map(|cache| self.home.join(cache));
        temporary
            .filter(|folder| is_below(path, folder))
            .last()
            .or_else(|| caches.find(|cache| path.starts_with(cache)))
    }

    fn is_host_note(&self, path: &Path) -> bool {
        let moved = [("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex"), ("", ".cursor")];
        moved.into_iter().any(|(variable, name)| {
            let inside = path.strip_prefix(paths::real(&self.env.folder(variable, name)));
            inside.is_ok_and(|inside| {
                any_wildcard(HOST_NOTES, &format!("{name}/{}", inside.display()))
            })
        })
    }

    fn shares_history(&self, other: &Repo) -> bool {
        self.repo
            .as_ref()
            .is_some_and(|repo| repo.common_dir == other.common_dir && repo.root != other.root)
    }

    /// Agents make repositories in scratch folders to try things out. One made during this session is scratch too.
    fn is_throwaway(&self, repo: &Repo) -> bool {
        let born = |path: &Path| path.metadata().and_then(|metadata| metadata.created()).ok();
        let session_began = self.transcript.as_deref().and_then(born);
        !self.shares_history(repo)
            && session_began.is_some_and(|began| born(&repo.common_dir) > Some(began))
    }

    /// Looks two levels down. Deeper clones are those that tools keep in their caches.
    fn holds_foreign_checkout(&self, folder: &Path) -> bool {
        let is_foreign = |path: &Path| Repo::at(path).is_some_and(|repo| !self.is_throwaway(&repo));
        subfolders(folder)
            .any(|child| is_foreign(&child) || subfolders(&child).any(|below| is_foreign(&below)))
    }
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::entries(folder).filter(|path| paths::is_folder(path))
}
