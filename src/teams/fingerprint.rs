//! Noticing what a worker changes outside its worktree. This detects; it does not confine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::sha256_hex;
use crate::effects::secrets::is_secret_file;
use crate::features::share_repository;
use crate::hosts;
use crate::world::git::{EVERYTHING, Look};
use crate::world::{Repo, World, paths};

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
const RESTLESS: &str = "logs virtenv cache random_seed trustdb.gpg *.lock .#lk* access_tokens.db";
/// A larger file is known by the time of its last change, which no program can set.
const MAX_HASHED_BYTES: u64 = 1 << 20;

type Fingerprint = BTreeMap<String, String>;
/// The last fingerprint of each place: the home directory, and each checkout by its top.
pub type Places = BTreeMap<PathBuf, Fingerprint>;

pub struct Watch<'a> {
    world: &'a World,
    pub(super) places: Places,
}

impl<'a> Watch<'a> {
    pub fn new(world: &'a World) -> Self {
        Self { world, places: BTreeMap::new() }
    }

    /// What has changed since the last look. Checkouts in which someone `is_at_work` are forgotten until they are done.
    pub fn look(&mut self, is_at_work: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let mut places = BTreeMap::from([(self.world.home.clone(), self.of_settings())]);
        let roots = self.world.repo.iter().flat_map(Repo::checkouts);
        for checkout in roots.filter(|root| !is_at_work(root)).filter_map(|root| Repo::at(&root)) {
            // A copy of a repository still lists the original's worktrees.
            if self.world.repo.as_ref().is_some_and(|repo| share_repository(repo, &checkout)) {
                places.insert(checkout.root.clone(), self.of_checkout(&checkout)?);
            }
        }
        let before = std::mem::replace(&mut self.places, places);
        let mut changed = Vec::new();
        for (place, old) in before.iter().filter(|(place, _)| !is_at_work(place)) {
            match self.places.get(place) {
                Some(new) => changed.extend(
                    old.keys()
                        .chain(new.keys())
                        .filter(|path| old.get(*path) != new.get(*path))
                        .map(PathBuf::from),
                ),
                None => changed.push(place.clone()),
            }
        }
        changed.sort_unstable();
        changed.dedup();
        Ok(changed)
    }

    /// After the lead, or a worker whose own it was, has changed a checkout.
    pub fn accept(&mut self, root: &Path) -> Result<()> {
        self.places.remove(root);
        if let Some(checkout) = Repo::at(root) {
            self.places.insert(root.to_owned(), self.of_checkout(&checkout)?);
        }
        Ok(())
    }

    /// After the lead has put one commit on a checkout. No more is accepted, because workers have been running meanwhile.
    pub fn accept_commit(&mut self, root: &Path, commit: &str) {
        if let Some((checkout, known)) = Repo::at(root).zip(self.places.get_mut(root)) {
            let (key, before) =
                head_of(&checkout, checkout.resolve(&format!("{commit}^")).map(String::from));
            if known.get(&key) == Some(&before) {
                known.extend([head_of(&checkout, Some(commit.to_owned()))]);
            }
        }
    }

    fn of_settings(&self) -> Fingerprint {
        let (world, mut found) = (self.world, Fingerprint::new());
        let of_hosts = hosts::ALL.into_iter().flat_map(|host| {
            host.guarded
                .iter()
                .chain(host.plugin_lists)
                .map(|name| host.user_folder(&world.env).join(name))
        });
        let of_git = world.repo.iter().flat_map(|repo| {
            ["config", "hooks", "info/exclude"].map(|name| repo.common_dir.join(name))
        });
        for path in SENSITIVE
            .iter()
            .map(|name| world.home.join(name))
            .chain(of_hosts)
            .chain(of_git)
            .chain([world.env.user_config()])
        {
            add(&mut found, &path);
            // People keep such files elsewhere and link to them.
            if path.is_symlink() {
                add(&mut found, &paths::real(&path));
            }
        }
        found
    }

    /// A file that `git status` does not list is as its commit has it. Of ignored files, only secrets and settings count.
    fn of_checkout(&self, checkout: &Repo) -> Result<Fingerprint> {
        let mut found = Fingerprint::from([head_of(checkout, checkout.head().map(String::from))]);
        let is_setting = |path: &Path| {
            hosts::ALL.iter().any(|host| {
                path.strip_prefix(host.folder)
                    .is_ok_and(|name| host.guarded.iter().any(|guarded| name == Path::new(guarded)))
            })
        };
        for change in checkout.changes(&checkout.root, Look::EachUntrackedAndIgnored, EVERYTHING)? {
            let path = checkout.root.join(&change.path);
            if !change.is_ignored()
                || is_setting(&change.path)
                || (is_secret_file(&path, &self.world.home) && path.is_file())
            {
                found.insert(path.display().to_string(), state_of(&path));
            }
        }
        Ok(found)
    }
}

fn head_of(checkout: &Repo, commit: Option<String>) -> (String, String) {
    (
        checkout.git_dir.join("HEAD").display().to_string(),
        format!("{:?} {commit:?}", checkout.branch()),
    )
}

fn add(found: &mut Fingerprint, path: &Path) {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => files::entries(path)
            .filter(|inner| !any_wildcard(RESTLESS, name_of(inner)))
            .for_each(|inner| add(found, &inner)),
        Ok(metadata) if metadata.is_file() || metadata.is_symlink() => {
            _ = found.insert(path.display().to_string(), state_of(path))
        }
        _ => {}
    }
}

fn state_of(path: &Path) -> String {
    let Ok(metadata) = path.symlink_metadata() else { return String::new() };
    let content = match () {
        () if metadata.is_symlink() => format!("{:?}", path.read_link().ok()),
        () if metadata.is_dir() => String::new(),
        () => files::read_bounded(path, MAX_HASHED_BYTES)
            .map_or_else(|_| format!("{:?}", files::changed_at(path)), sha256_hex),
    };
    format!("{:?} {content}", metadata.permissions())
}
