//! What the boundary holds, and on which side of it a path lies.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::tools;
use crate::base::files;
use crate::base::pattern::any_wildcard;
use crate::world::environment::Environment;
use crate::world::paths::{self, is_below};
use crate::world::repo::Repo;
use crate::world::zone::Zone;

/// The folders in which every program on the machine keeps temporary files.
pub(super) const TEMPORARY: [&str; 5] =
    ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm"];
/// Each user's temporary folder on macOS.
const MACOS_TEMPORARY: &str = "/var/folders/*/*/T /private/var/folders/*/*/T";
const STREAMS: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/std* /dev/tty \
                       /dev/fd/* /proc/self/fd/*";

/// A boundary holds a session's worktrees, what it was granted, and scratch space. `cd` does not
/// move it.
#[derive(Clone, Debug)]
pub struct Boundary {
    /// The session's own folders, and then those that it was granted.
    pub(super) worktrees: Vec<PathBuf>,
    /// How many are its own: none for a session that started in the home directory or above it.
    pub(super) own_count: usize,
    /// What it was granted that is no folder, or not yet.
    pub(super) single_paths: Vec<PathBuf>,
    pub(super) repo: Option<Repo>,
    pub(super) home: PathBuf,
    pub(super) env: Environment,
    pub(super) notes: Vec<Notes>,
    /// A file that was made when the session began.
    transcript: Option<PathBuf>,
    /// Found when the first path falls outside all else.
    tool_caches: OnceLock<Vec<PathBuf>>,
}

/// Notes are the files in a host's own folder that it has the agent write, such as plans.
#[derive(Clone, Debug)]
pub struct Notes {
    pub folder: PathBuf,
    /// Space-separated wildcards for paths within the folder.
    pub patterns: &'static str,
    /// The folders within it that the agent's shell writes, with spaces between them.
    pub scratch: &'static str,
}

impl Boundary {
    /// The boundary around `worktrees`, of which the first belongs to `repo`.
    pub(in crate::world) fn new(
        worktrees: Vec<PathBuf>,
        repo: Option<Repo>,
        home: PathBuf,
        env: &Environment,
        transcript: Option<PathBuf>,
    ) -> Self {
        Self {
            own_count: worktrees.len(),
            worktrees,
            single_paths: Vec::new(),
            repo,
            home,
            env: env.clone(),
            notes: Vec::new(),
            transcript,
            tool_caches: OnceLock::new(),
        }
    }

    /// The top of each folder in which the session works.
    pub fn worktrees(&self) -> &[PathBuf] {
        &self.worktrees
    }

    /// The folders that it was granted, and the worktrees that it has made.
    pub fn granted(&self) -> &[PathBuf] {
        &self.worktrees[self.own_count..]
    }

    /// The innermost folder in which the session works that holds `path`.
    pub fn worktree_holding(&self, path: &Path) -> Option<&PathBuf> {
        self.worktrees.iter().filter(|worktree| path.starts_with(worktree)).max()
    }

    /// Takes in a file or folder whose links are resolved. The home directory is never taken whole.
    pub fn grant(&mut self, path: &Path) {
        let is_inside = self.worktree_holding(path).is_some() && self.zone(path) == Zone::Worktree;
        if is_inside || self.home.starts_with(path) {
            return;
        }
        let list =
            if paths::is_folder(path) { &mut self.worktrees } else { &mut self.single_paths };
        list.push(path.to_owned());
    }

    /// Whether `path` lies in any checkout of the session's repository, its own or another.
    pub fn is_in_repository(&self, path: &Path) -> bool {
        self.repo.as_ref().is_some_and(|own| {
            Repo::holding(path).is_some_and(|repo| repo.common_dir == own.common_dir)
        })
    }

    /// Counts a host's notes as scratch space.
    pub fn add_notes(&mut self, notes: Notes) {
        self.notes.push(notes);
    }

    /// The zone of a path whose links are resolved.
    pub fn zone(&self, path: &Path) -> Zone {
        if self.single_paths.iter().any(|granted| path.starts_with(granted)) {
            return Zone::Worktree;
        }
        if let Some(worktree) = self.worktree_holding(path) {
            // Submodules and nested clones are part of the project. Linked worktrees are not.
            if checkouts_between(worktree, path).any(|nested| self.shares_history(&nested)) {
                return Zone::OtherCheckout;
            }
            return Zone::Worktree;
        }
        if self.repo.as_ref().is_some_and(|repo| is_below(path, &repo.git_dir)) {
            return Zone::Worktree;
        }
        if any_wildcard(STREAMS, &path.to_string_lossy()) || self.is_note(path) {
            return Zone::Scratch;
        }
        let Some(scratch) = self.scratch_folder_of(path) else {
            return Zone::Outside;
        };
        if checkouts_between(&scratch, path).any(|repo| !self.is_throwaway(&repo)) {
            return Zone::OtherCheckout;
        }
        Zone::Scratch
    }

    /// The zone of a folder with all that it holds.
    pub fn zone_of_tree(&self, path: &Path) -> Zone {
        let zone = self.zone(path);
        if !matches!(zone, Zone::Worktree | Zone::Scratch) || !path.is_dir() {
            return zone;
        }
        let linked = self.repo.iter().flat_map(Repo::linked_worktrees);
        let mut known = linked.chain(self.worktrees.iter().cloned());
        let holds_checkout = known.any(|checkout| is_below(&checkout, path))
            || (zone == Zone::Scratch && self.holds_foreign_checkout(path));
        if holds_checkout { Zone::OtherCheckout } else { zone }
    }

    /// Whether `path` is a folder in which every program on the machine keeps files.
    pub fn is_shared_temporary(&self, path: &Path) -> bool {
        self.temporary_folders(path).iter().any(|folder| folder == path)
    }

    /// The temporary folders that may hold `path`.
    fn temporary_folders(&self, path: &Path) -> Vec<PathBuf> {
        let mut folders = Vec::from(TEMPORARY.map(PathBuf::from));
        let is_of_macos = |above: &&Path| any_wildcard(MACOS_TEMPORARY, &above.to_string_lossy());
        folders.extend(path.ancestors().filter(is_of_macos).last().map(Path::to_owned));
        if let Some(own) = self.env.absolute("TMPDIR").as_deref().map(paths::real)
            && !self.home.starts_with(&own)
        {
            folders.push(own);
        }
        folders
    }

    /// The temporary or cache folder that holds `path`. A home directory in one stays protected.
    fn scratch_folder_of(&self, path: &Path) -> Option<PathBuf> {
        if self.home.starts_with(path) {
            return None;
        }
        let is_at_home = path.starts_with(&self.home);
        for folder in self.temporary_folders(path).into_iter().rev() {
            if is_below(path, &folder) && (!is_at_home || folder.starts_with(&self.home)) {
                return Some(folder);
            }
        }
        let caches = self.tool_caches.get_or_init(|| self.find_tool_caches());
        caches.iter().find(|cache| path.starts_with(cache)).cloned()
    }

    /// Tools' single files, such as `known_hosts`, are theirs to write and not the agent's.
    fn find_tool_caches(&self) -> Vec<PathBuf> {
        let mut caches = Vec::new();
        for tool in tools::all() {
            let Some(folder) = tool.folder(&self.env, &self.home) else { continue };
            let folder = paths::real_beside(&self.home, &folder);
            caches.extend(tool.parts(&folder).filter(|part| part.is_folder).map(|part| part.path));
        }
        caches.retain(|cache| !self.home.starts_with(cache));
        caches
    }

    fn is_note(&self, path: &Path) -> bool {
        self.notes.iter().any(|notes| {
            path.strip_prefix(paths::real_beside(&self.home, &notes.folder))
                .is_ok_and(|inside| any_wildcard(notes.patterns, &inside.to_string_lossy()))
        })
    }

    fn shares_history(&self, other: &Repo) -> bool {
        self.repo
            .as_ref()
            .is_some_and(|repo| repo.common_dir == other.common_dir && repo.root != other.root)
    }

    /// Agents make repositories in scratch folders to try things out. One that was made during
    /// this session is scratch too.
    fn is_throwaway(&self, repo: &Repo) -> bool {
        !self.shares_history(repo) && self.is_new(&repo.common_dir)
    }

    /// Whether `path` was made during this session.
    pub(super) fn is_new(&self, path: &Path) -> bool {
        let born = |path: &Path| path.metadata().and_then(|metadata| metadata.created()).ok();
        let Some(session_began) = self.transcript.as_deref().and_then(born) else {
            return false;
        };
        born(path) > Some(session_began)
    }

    /// Looks two levels down. Deeper clones are those that tools keep in their caches.
    fn holds_foreign_checkout(&self, folder: &Path) -> bool {
        let is_foreign = |path: &Path| Repo::at(path).is_some_and(|repo| !self.is_throwaway(&repo));
        subfolders(folder)
            .any(|child| is_foreign(&child) || subfolders(&child).any(|below| is_foreign(&below)))
    }
}

/// The checkouts that hold `path` and lie below `top`.
fn checkouts_between(top: &Path, path: &Path) -> impl Iterator<Item = Repo> {
    path.ancestors().take_while(move |folder| *folder != top).filter_map(Repo::at)
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::entries(folder).filter(|path| paths::is_folder(path))
}
