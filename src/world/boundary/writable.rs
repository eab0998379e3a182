//! The boundary as a list that the kernel can enforce.
//!
//! The kernel's rules only grant, and each holds for all that lies below its folder. So a folder
//! that holds something protected is granted around that: entry by entry.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::tools::{self, BASE_FOLDERS, CLOSED_NAMES, STATE_FOLDER};
use super::zones::{Boundary, Notes, TEMPORARY};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of, name_of};
use crate::base::pattern::any_wildcard;
use crate::world::paths;
use crate::world::repo::Repo;

/// A folder with more entries than this is granted around only in part.
const MAX_ENTRIES: usize = 1000;
const DEVICES: &str = "/dev";
/// Other ways to a disk or to memory, and the many consoles, each of which would cost a rule.
const CLOSED_DEVICES: &str = "nvme* ng* sg* bsg mtd* mapper md mem kmem port nvram zfs snapshot \
    tty0* tty1* tty2* tty3* tty4* tty5* tty6* tty7* tty8* tty9* vcs* *-control";
/// A shorter name of a program begins the names of too many folders that are not its own.
const SHORTEST_PREFIX: usize = 4;

/// A writable is a file, or a folder with all below it, that commands may change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Writable {
    /// It exists, and its links are resolved.
    pub path: PathBuf,
    pub rights: Rights,
}

/// Rights say which changes are allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rights {
    All,
    /// Making files and folders and writing to files, but not removing, renaming or truncating.
    CreateOnly,
    /// Making folders, and nothing else. The next command can write in them.
    FoldersOnly,
    /// Removing empty folders, and nothing else.
    RemoveFolders,
}

/// A listing collects what is writable, and keeps clear of what is protected.
struct Listing {
    /// Where each path that was looked at leads, if it exists. Most share their upper folders.
    resolved: HashMap<OsString, Option<PathBuf>>,
    /// The home directory, and the guard's and the hosts' own files. Nothing may be written there.
    sealed: Vec<PathBuf>,
    /// The repository's checkouts that are not this session's.
    checkouts: Vec<PathBuf>,
    list: Vec<Writable>,
}

impl Boundary {
    /// All that any command of the session may write.
    pub fn writable(&self) -> Vec<Writable> {
        let mut listing = self.empty_listing();
        // Work needs the top of its own folder, so nothing can be carved out of that.
        let (own, granted) = self.worktrees.split_at(self.own_count);
        for folder in own.iter().chain(self.repo.iter().map(|repo| &repo.common_dir)) {
            listing.push(folder, Rights::All);
        }
        for folder in granted.iter().chain(&self.single_paths) {
            match Repo::at(folder) {
                Some(repo) if !listing.holds_sealed(folder) => {
                    listing.push(folder, Rights::All);
                    listing.push(&repo.common_dir, Rights::All);
                }
                _ => listing.add(folder, Rights::All),
            }
        }
        listing.add_devices();
        for folder in self.system_scratch() {
            listing.add(&folder, Rights::All);
        }
        for notes in &self.notes {
            for name in notes.scratch.split_ascii_whitespace() {
                listing.add(&notes.folder.join(name), Rights::All);
            }
        }
        self.add_tools(&mut listing);
        self.add_base_folders(&mut listing);
        listing.list
    }

    /// A folder for `TMPDIR`, where `writable` could grant the usual one only around a checkout or
    /// the home directory. Programs could not remove their temporary files there.
    pub fn spare_temporary(&self, writable: &[Writable]) -> Option<PathBuf> {
        let usual = paths::real(&self.env.temporary());
        if writable.iter().any(|it| it.rights == Rights::All && usual.starts_with(&it.path)) {
            return None;
        }
        let user = nix::unistd::getuid();
        let spare = usual.join(format!("tmp-{user}"));
        files::make_private_folder(&spare).logged()?;
        // Anyone can make a folder or a link of that name there.
        let found = spare.symlink_metadata().logged()?;
        (found.is_dir() && found.uid() == user.as_raw() && spare.to_str().is_some())
            .then_some(spare)
    }

    /// Makes the folders such as `~/.config` that a fresh home directory lacks.
    pub fn make_base_folders(&self) {
        for (usual, variable) in BASE_FOLDERS {
            if !variable.is_empty() {
                files::make_private_folder(&self.env.folder(variable, usual)).logged();
            }
        }
    }

    /// Makes the missing scratch space of each tool for which `is_used` holds. Inside the fence,
    /// the tool could not make it in the home directory itself.
    pub fn make_tool_folders(&self, is_used: impl Fn(&str) -> bool) {
        for tool in tools::all() {
            if !tool.programs.split_ascii_whitespace().any(&is_used) {
                continue;
            }
            let Some(folder) = tool.folder(&self.env, &self.home) else { continue };
            for part in tool.parts(&folder).filter(|part| !paths::exists(&part.path)) {
                if part.is_folder {
                    files::make_private_folder(&part.path).logged();
                } else if files::make_private_folder(folder_of(&part.path)).logged().is_some() {
                    File::create_new(&part.path).logged();
                }
            }
        }
    }

    fn empty_listing(&self) -> Listing {
        let mut sealed = vec![self.home.clone()];
        let own = self.env.own_folders();
        let hosts = self.notes.iter().map(|notes| &notes.folder);
        sealed.extend(own.iter().chain(hosts).map(|folder| paths::real_beside(&self.home, folder)));
        let mut checkouts: Vec<PathBuf> = self.repo.iter().flat_map(Repo::checkouts).collect();
        checkouts.retain(|checkout| !self.worktrees.contains(checkout));
        let resolved = HashMap::from([(self.home.clone().into(), Some(self.home.clone()))]);
        Listing { resolved, sealed, checkouts, list: Vec::new() }
    }

    fn system_scratch(&self) -> Vec<PathBuf> {
        let mut folders = Vec::from(TEMPORARY.map(PathBuf::from));
        folders.extend(self.env.absolute("XDG_RUNTIME_DIR"));
        if let Some(own) = self.env.absolute("TMPDIR") {
            if cfg!(target_os = "macos") && own.ends_with("T") {
                // Compilers keep their caches beside it.
                folders.push(own.with_file_name("C"));
            }
            folders.push(own);
        }
        folders
    }

    fn add_tools(&self, listing: &mut Listing) {
        // One look at the home directory rules out most rows.
        let at_home: BTreeSet<OsString> =
            files::entries(&self.home).filter_map(|path| Some(path.file_name()?.into())).collect();
        for tool in tools::all() {
            let Some(folder) = tool.folder(&self.env, &self.home) else { continue };
            let top = folder.strip_prefix(&self.home).ok().and_then(|inside| inside.iter().next());
            if top.is_none_or(|top| at_home.contains(top)) && listing.resolve(&folder).is_some() {
                for part in tool.parts(&folder) {
                    listing.add(&part.path, Rights::All);
                }
            }
        }
    }

    /// Lets any tool make a folder under `~/.config` and the like, and use it in this session.
    fn add_base_folders(&self, listing: &mut Listing) {
        for (usual, base) in self.base_folders() {
            // A right to write reaches the old files too, which only logs and the like can bear.
            let is_open = usual == STATE_FOLDER && !listing.holds_protected(&base);
            listing.push(&base, if is_open { Rights::CreateOnly } else { Rights::FoldersOnly });
            for entry in entries_without_links(&base) {
                if self.is_new(&entry) && !self.is_closed(&entry) {
                    listing.add_resolved(&entry, Rights::All);
                }
            }
        }
    }

    /// What a call that runs these programs may add to: their own folders under `~/.config` and
    /// the like.
    pub fn folders_of_programs(&self, programs: &[&str]) -> Vec<Writable> {
        let mut own = Vec::new();
        for (_, base) in self.base_folders() {
            own.extend(entries_without_links(&base).filter(|entry| {
                programs.iter().any(|program| is_named_after(name_of(entry), program))
                    && !self.is_closed(entry)
            }));
        }
        if own.is_empty() {
            return Vec::new();
        }
        let mut listing = self.empty_listing();
        for folder in own {
            listing.add_resolved(&folder, Rights::CreateOnly);
        }
        listing.list
    }

    /// Each base folder that exists, by its usual name and with its links resolved.
    fn base_folders(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        BASE_FOLDERS.into_iter().filter_map(|(usual, variable)| {
            let base = paths::real_beside(&self.home, &self.env.folder(variable, usual));
            (base.exists() && !self.home.starts_with(&base)).then_some((usual, base))
        })
    }

    /// Whether an entry of a base folder has credentials, starts programs, or is a host's.
    fn is_closed(&self, entry: &Path) -> bool {
        let name = name_of(entry).to_ascii_lowercase();
        let is_of_host = |notes: &Notes| name_of(&notes.folder).trim_start_matches('.') == name;
        any_wildcard(CLOSED_NAMES, &name) || self.notes.iter().any(is_of_host)
    }
}

impl Listing {
    fn push(&mut self, path: &Path, rights: Rights) {
        let is_covered = |known: &Writable| {
            (known.rights == Rights::All || known.rights == rights) && is_within(path, &known.path)
        };
        if !self.list.iter().any(is_covered) {
            self.list.push(Writable { path: path.to_owned(), rights });
        }
    }

    /// Grants terminals, graphics cards and the like. Its mode guards a disk from all but root.
    fn add_devices(&mut self) {
        if !cfg!(target_os = "linux") || !nix::unistd::geteuid().is_root() {
            return self.push(Path::new(DEVICES), Rights::All);
        }
        for entry in Path::new(DEVICES).read_dir().into_iter().flatten().flatten() {
            let may_be_disk =
                entry.file_type().map_or(true, |kind| kind.is_block_device() || kind.is_symlink());
            if !may_be_disk && !any_wildcard(CLOSED_DEVICES, &entry.file_name().to_string_lossy()) {
                self.list.push(Writable { path: entry.path(), rights: Rights::All });
            }
        }
    }

    /// Grants `path` if it exists, but for what is protected below it.
    fn add(&mut self, path: &Path, rights: Rights) {
        // A trailing slash would hide that the last name is a link.
        if let Some(real) = self.resolve(path.components().as_path()) {
            self.add_resolved(&real, rights);
        }
    }

    /// `path` with its links resolved, if it exists.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        if let Some(known) = self.resolved.get(path.as_os_str()) {
            return known.clone();
        }
        let real = match (path.symlink_metadata(), path.file_name()) {
            (Err(_), _) => None,
            (Ok(found), Some(name)) if !found.is_symlink() => {
                self.resolve(folder_of(path)).map(|folder| folder.join(name))
            }
            (Ok(_), _) => path.exists().then(|| paths::real(path)),
        };
        self.resolved.insert(path.into(), real.clone());
        real
    }

    fn add_resolved(&mut self, path: &Path, rights: Rights) {
        if self.sealed.iter().chain(&self.checkouts).any(|it| it.as_os_str() == path.as_os_str()) {
            return;
        }
        if !self.holds_protected(path) {
            return self.push(path, rights);
        }
        // `/tmp` must take new files even while someone has a worktree there.
        if !self.holds_sealed(path) {
            self.push(path, Rights::CreateOnly);
        }
        for entry in entries_without_links(path) {
            self.add_resolved(&entry, rights);
        }
    }

    fn holds_sealed(&self, folder: &Path) -> bool {
        self.sealed.iter().any(|sealed| is_within(sealed, folder))
    }

    fn holds_protected(&self, folder: &Path) -> bool {
        self.sealed
            .iter()
            .chain(&self.checkouts)
            .any(|protected| is_within(protected, folder) && protected != folder)
    }
}

/// `Path::starts_with` for resolved paths, at a fraction of its cost: each pair is compared.
fn is_within(path: &Path, folder: &Path) -> bool {
    path.as_os_str().as_bytes().starts_with(folder.as_os_str().as_bytes())
        && path.starts_with(folder)
}

/// Whether a folder such as `.wrangler` or `nextjs-nodejs` goes by a program's name.
fn is_named_after(folder: &str, program: &str) -> bool {
    let folder = folder.trim_start_matches('.').to_ascii_lowercase();
    let Some(rest) = folder.strip_prefix(program) else { return false };
    rest.is_empty() || program.len() >= SHORTEST_PREFIX
}

/// A rule on a link would hold for its target, which may lie anywhere.
fn entries_without_links(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
        .map(|entry| entry.path())
        .take(MAX_ENTRIES)
}
