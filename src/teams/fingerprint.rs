//! Noticing what a worker changes outside its worktree. This detects; it does not confine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::sha256_hex;
use crate::config::FILE_NAME;
use crate::effects::secrets::is_secret_file;
use crate::features::share_repository;
use crate::hosts;
use crate::world::git::{EVERYTHING, Look};
use crate::world::{Repo, World, paths};

/// What is watched in the home directory.
const SENSITIVE: [&str; 13] = [
    ".aws",
    ".ssh",
    ".gnupg",
    ".config/gcloud",
    ".netrc",
    ".npmrc",
    ".gitconfig",
    ".bashrc",
    ".bash_profile",
    ".profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
];
/// What those programs rewrite in ordinary use.
const OFTEN_REWRITTEN: &str =
    "logs virtenv cache random_seed trustdb.gpg *.lock .#lk* access_tokens.db known_hosts";
/// A larger file is known by the time of its last change, which no program can set.
const MAX_HASHED_BYTES: u64 = 1 << 20;

/// A fingerprint holds the state of each file that is watched in one place, by its path.
type Fingerprint = BTreeMap<String, String>;
/// The places are the home directory and each checkout, with the last fingerprint of each.
pub type Places = BTreeMap<PathBuf, Fingerprint>;

/// A change is a file that differs from the last look.
pub struct Change {
    /// The checkout that it belongs to. `None` stands for the settings outside any.
    pub checkout: Option<PathBuf>,
    pub path: PathBuf,
}

/// A watch tells what has changed in the person's settings and checkouts between two looks.
pub struct Watch<'a> {
    world: &'a World,
    pub(super) places: Places,
}

impl<'a> Watch<'a> {
    /// A watch that has not looked yet.
    pub fn new(world: &'a World) -> Self {
        Self { world, places: BTreeMap::new() }
    }

    /// What has changed since the last look. A checkout that `is_busy` is left out.
    pub fn look(&mut self, is_busy: impl Fn(&Path) -> bool) -> Result<Vec<Change>> {
        let now = self.fingerprints(&is_busy)?;
        let before = std::mem::replace(&mut self.places, now);
        let mut changes = Vec::new();
        for (place, old) in before {
            if is_busy(&place) {
                continue;
            }
            let is_home = place == self.world.home;
            let checkout = if is_home { None } else { Some(place.clone()) };
            let paths = match self.places.get(&place) {
                Some(new) => differences(&old, new),
                None => vec![place],
            };
            for path in paths {
                changes.push(Change { checkout: checkout.clone(), path });
            }
        }
        Ok(changes)
    }

    /// Whether a file of a checkout is a secret, or a setting of a host or of the guard.
    pub fn is_sensitive(&self, checkout: &Path, path: &Path) -> bool {
        let relative = path.strip_prefix(checkout).unwrap_or(path);
        relative == Path::new(FILE_NAME)
            || is_host_setting(relative)
            || is_secret_file(path, &self.world.home)
    }

    /// Takes a checkout as it is, after the lead or the lane's own worker has changed it.
    pub fn accept(&mut self, root: &Path) -> Result<()> {
        self.places.remove(root);
        if let Some(checkout) = Repo::at(root) {
            self.places.insert(root.to_owned(), self.of_checkout(&checkout)?);
        }
        Ok(())
    }

    /// Takes note of one commit that the lead has put on a checkout.
    ///
    /// No more is accepted, because workers have been running meanwhile.
    pub fn accept_commit(&mut self, root: &Path, commit: &str) {
        let Some((checkout, known)) = Repo::at(root).zip(self.places.get_mut(root)) else {
            return;
        };
        let parent = checkout.resolve(&format!("{commit}^"));
        if let Some(state) = known.get_mut(&head_file(&checkout))
            && *state == head_state(&checkout, parent.as_deref())
        {
            *state = head_state(&checkout, Some(commit));
        }
    }

    fn fingerprints(&self, is_busy: impl Fn(&Path) -> bool) -> Result<Places> {
        let mut places = Places::from([(self.world.home.clone(), self.of_settings())]);
        let Some(repo) = &self.world.repo else {
            return Ok(places);
        };
        for root in repo.checkouts() {
            // A copy of a repository still lists the original's worktrees.
            if !is_busy(&root)
                && let Some(checkout) = Repo::at(&root)
                && share_repository(repo, &checkout)
            {
                places.insert(checkout.root.clone(), self.of_checkout(&checkout)?);
            }
        }
        Ok(places)
    }

    fn of_settings(&self) -> Fingerprint {
        let mut found = Fingerprint::new();
        for path in self.settings() {
            add(&mut found, &path);
            // People keep such files elsewhere and link to them.
            if path.is_symlink() {
                add(&mut found, &paths::real(&path));
            }
        }
        if let Some(repo) = &self.world.repo {
            let file = repo.common_dir.join("config");
            found.insert(file.display().to_string(), state_of_configuration(repo, &file));
        }
        found
    }

    /// The person's credentials, and the settings of their shell, the hosts, git and the guard.
    fn settings(&self) -> Vec<PathBuf> {
        let world = self.world;
        let mut paths: Vec<PathBuf> = SENSITIVE.iter().map(|name| world.home.join(name)).collect();
        for host in hosts::ALL {
            let folder = host.user_folder(&world.env);
            paths
                .extend(host.guarded.iter().chain(host.plugin_lists).map(|name| folder.join(name)));
        }
        if let Some(repo) = &world.repo {
            let names = ["hooks", "info/exclude"];
            paths.extend(names.map(|name| repo.common_dir.join(name)));
        }
        paths.push(world.env.user_config());
        paths
    }

    /// A file that `git status` does not list is as its commit has it. Of ignored files, only
    /// secrets and settings count.
    fn of_checkout(&self, checkout: &Repo) -> Result<Fingerprint> {
        let head = head_state(checkout, checkout.head().as_deref());
        let mut found = Fingerprint::from([(head_file(checkout), head)]);
        for change in checkout.changes(&checkout.root, Look::EachUntrackedAndIgnored, EVERYTHING)? {
            let path = checkout.root.join(&change.path);
            if !change.is_ignored()
                || is_host_setting(&change.path)
                || (is_secret_file(&path, &self.world.home) && path.is_file())
            {
                found.insert(path.display().to_string(), state_of(&path));
            }
        }
        Ok(found)
    }
}

/// A file that has only been committed is no longer listed, and has not changed.
fn differences(old: &Fingerprint, new: &Fingerprint) -> Vec<PathBuf> {
    let paths: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let has_changed = |path: &&String| match new.get(*path) {
        Some(state) => old.get(*path) != Some(state),
        None => old[*path] != state_of(Path::new(path)),
    };
    paths.into_iter().filter(has_changed).map(PathBuf::from).collect()
}

/// Git's configuration without what it notes about branches as the person makes and pushes them.
fn state_of_configuration(repo: &Repo, file: &Path) -> String {
    let list = repo.git(["config", "--list", "-z", "--file"]).args([file]);
    let Some(mut entries) = list.records().logged() else {
        return state_of(file);
    };
    entries.retain(|entry| !entry.starts_with(b"branch."));
    sha256_hex(entries.join(&0))
}

fn is_host_setting(path: &Path) -> bool {
    hosts::ALL
        .iter()
        .any(|host| host.guarded.iter().any(|name| path == Path::new(host.folder).join(name)))
}

fn head_file(checkout: &Repo) -> String {
    checkout.git_dir.join("HEAD").display().to_string()
}

fn head_state(checkout: &Repo, commit: Option<&str>) -> String {
    format!("{:?} {commit:?}", checkout.branch())
}

/// Adds a file, or all that lies below a folder.
fn add(found: &mut Fingerprint, path: &Path) {
    let Ok(metadata) = path.symlink_metadata() else {
        return;
    };
    if metadata.is_dir() {
        for inner in files::entries(path) {
            if !any_wildcard(OFTEN_REWRITTEN, name_of(&inner)) {
                add(found, &inner);
            }
        }
    } else if metadata.is_file() || metadata.is_symlink() {
        found.insert(path.display().to_string(), state_of(path));
    }
}

fn state_of(path: &Path) -> String {
    let Ok(metadata) = path.symlink_metadata() else {
        return String::new();
    };
    let content = if metadata.is_symlink() {
        format!("{:?}", path.read_link().logged())
    } else if metadata.is_dir() {
        String::new()
    } else if let Ok(bytes) = files::read_bounded(path, MAX_HASHED_BYTES) {
        sha256_hex(bytes)
    } else {
        format!("{:?}", files::changed_at(path))
    };
    format!("{:?} {content}", metadata.permissions())
}
