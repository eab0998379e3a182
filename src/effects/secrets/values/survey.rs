//! Finding a project's secret files without walking its whole tree for each command.
//!
//! Between turns the tree is walked, and the paths are kept. A command then looks only into those
//! of the upper folders that have changed since. A new file further down is added when a checkpoint
//! comes across it.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::diagnostics::Logged;
use crate::base::pattern::any_wildcard;
use crate::base::record::Record;
use crate::base::text::{listed, sha256_hex};
use crate::base::{files, time};
use crate::effects::secrets::files::{is_risky_to_commit, is_secret_file_name};
use crate::world::World;

/// How many names are looked at between turns, and how many before a command.
const MAX_NAMES: usize = 100_000;
const MAX_NAMES_IN_PASSING: usize = 1_000;
const MAX_WATCHED_FOLDERS: usize = 100;
const MAX_FILES: usize = 200;
/// A survey serves for this many seconds before the end of a turn renews it.
const LIFE: u64 = 60;
/// What these hold is other people's, generated, or another checkout.
const SKIPPED_FOLDERS: &str = ".git node_modules target vendor venv .venv site-packages \
    __pycache__ .tox .next .cache .gradle Pods worktrees .harness-worktrees";
/// Files of settings. One that git ignores is often kept out of it for the passwords in it.
const SETTINGS_STEMS: &str = "*config* *settings* *secret* *local* *override* application* \
    database* parameters* *mcp terraform *.auto gradle key keystore";
const SETTINGS_FORMATS: &str = "yml yaml json toml ini cfg conf properties tfvars";
/// The files of settings in these folders are a build's copies of committed ones.
const BUILT_FOLDERS: &str = "build dist out bin obj";
const MAX_SETTINGS_FILES: usize = 2_000;

/// A survey holds paths below the project's top, and never a value.
#[derive(Default, Serialize, Deserialize)]
struct Survey {
    began: u64,
    files: Vec<String>,
    /// The files of settings that git ignores.
    #[serde(default)]
    settings: Vec<String>,
    /// The uppermost folders.
    watched: Vec<String>,
}

impl Record for Survey {}

impl Survey {
    /// The last survey of the project, or an empty one.
    fn of(world: &World) -> Self {
        Self::load(&file_of(world)).logged().flatten().unwrap_or_default()
    }

    /// Puts what a walk has found before the older files, some of which may be gone.
    fn take_in(&mut self, walk: &Walk) {
        let ignored = walk.world.repo.as_ref().map(|repo| repo.ignored_among(&walk.settings));
        let ignored = ignored.unwrap_or_default();
        for (list, found) in [(&mut self.files, &walk.files), (&mut self.settings, &ignored)] {
            let found = Vec::from_iter(found.iter().filter_map(|file| walk.relative(file)));
            list.retain(|file| !found.contains(file));
            list.splice(..0, found);
            list.truncate(MAX_FILES);
        }
    }
}

/// These are the files of a project that may have secrets. Some may be gone.
pub struct ProjectFiles {
    /// Those that are secret by their names.
    pub secret: BTreeSet<PathBuf>,
    /// The files of settings that git ignores.
    pub settings: BTreeSet<PathBuf>,
    /// The files of settings that are newer than the survey. Git has not been asked about them.
    pub new_settings: Vec<PathBuf>,
}

/// The files of the last survey, and those that have been made since.
pub fn project_files(world: &World) -> ProjectFiles {
    let root = world.root();
    let survey = Survey::of(world);
    let mut walk = Walk::new(world, survey.began);
    for folder in &survey.watched {
        walk.add_if_changed(root.join(folder));
    }
    walk.run(MAX_NAMES_IN_PASSING);
    // A linked worktree has no copy of what git ignores, so its programs read the original.
    if world.main_checkout() != root {
        walk.look_into(world.main_checkout());
    }
    let settings: BTreeSet<PathBuf> = survey.settings.iter().map(|file| root.join(file)).collect();
    let mut new_settings = walk.settings;
    new_settings.retain(|file| {
        file.starts_with(root) && !settings.contains(file) && has_changed(file, survey.began)
    });
    ProjectFiles {
        secret: survey.files.iter().map(|file| root.join(file)).chain(walk.files).collect(),
        settings,
        new_settings,
    }
}

/// Walks the project for its secret files, unless that has just been done.
pub fn renew_survey(world: &World) -> Result<()> {
    if time::now().abs_diff(Survey::of(world).began) < LIFE {
        return Ok(());
    }
    let mut survey = Survey { began: time::now(), ..Survey::default() };
    let mut walk = Walk::new(world, 0);
    walk.run(MAX_NAMES);
    survey.take_in(&walk);
    let watched = walk.visited.iter().skip(1).take(MAX_WATCHED_FOLDERS);
    survey.watched = watched.filter_map(|folder| walk.relative(folder)).collect();
    survey.save(&file_of(world))
}

/// Adds those of some new files that may have secrets, however deep in the project they lie.
pub fn add_to_survey(world: &World, new_files: &[PathBuf]) -> Result<()> {
    let mut walk = Walk::new(world, 0);
    for file in new_files {
        if let Some(folder) = file.parent()
            && folder.starts_with(world.root())
            && !walk.lies_in(SKIPPED_FOLDERS, folder)
        {
            walk.note_file(folder, file.file_name().unwrap_or_default());
        }
    }
    if walk.files.is_empty() && walk.settings.is_empty() {
        return Ok(());
    }
    let mut survey = Survey::of(world);
    survey.take_in(&walk);
    survey.save(&file_of(world))
}

fn file_of(world: &World) -> PathBuf {
    let checkout = sha256_hex(world.root().as_os_str().as_encoded_bytes());
    world.state_dir().join("secret-files").join(checkout)
}

/// A walk goes through the folders that have changed since some time, the upper ones first.
struct Walk<'a> {
    world: &'a World,
    since: u64,
    pending: VecDeque<PathBuf>,
    visited: Vec<PathBuf>,
    files: Vec<PathBuf>,
    settings: Vec<PathBuf>,
}

impl<'a> Walk<'a> {
    fn new(world: &'a World, since: u64) -> Self {
        let pending = VecDeque::from([world.root().to_owned()]);
        Self { world, since, pending, visited: Vec::new(), files: Vec::new(), settings: Vec::new() }
    }

    fn add_if_changed(&mut self, folder: PathBuf) {
        let is_changed = self.since == 0
            || (has_changed(&folder, self.since) && !self.pending.contains(&folder));
        if is_changed {
            self.pending.push_back(folder);
        }
    }

    fn run(&mut self, most_names: usize) {
        // The home directory is no project, and on macOS its folders ask for permission.
        let is_project = !self.world.home.starts_with(self.world.root());
        let mut names = 0;
        while let Some(folder) = self.pending.pop_front() {
            names += self.look_into(&folder);
            self.visited.push(folder);
            if names >= most_names || !is_project {
                break;
            }
        }
    }

    /// Notes a folder's secret files and subfolders, and says how many names it holds.
    fn look_into(&mut self, folder: &Path) -> usize {
        let mut names = 0;
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            names += 1;
            let name = entry.file_name();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.note_file(folder, &name);
            } else if !listed(SKIPPED_FOLDERS, &name.to_string_lossy()) {
                self.add_if_changed(entry.path());
            }
        }
        names
    }

    /// Notes a file if it is secret or has settings.
    fn note_file(&mut self, folder: &Path, file_name: &OsStr) {
        // In a folder such as `.kube` or `secrets`, a file of any name may be secret.
        let folder_name = files::name_of(folder);
        let is_suspect = folder_name.starts_with('.') || folder_name.starts_with("secret");
        let name = file_name.to_string_lossy();
        if (is_suspect || name == ".npmrc" || is_secret_file_name(&name))
            && self.files.len() < MAX_FILES
            && is_risky_to_commit(&folder.join(file_name), &self.world.home)
        {
            self.files.push(folder.join(file_name));
        } else if is_settings_name(&name)
            && self.settings.len() < MAX_SETTINGS_FILES
            && !self.lies_in(BUILT_FOLDERS, folder)
        {
            self.settings.push(folder.join(file_name));
        }
    }

    /// Whether one of these names is on the way from the project's top to `folder`.
    fn lies_in(&self, names: &str, folder: &Path) -> bool {
        let inside = folder.strip_prefix(self.world.root()).unwrap_or(folder);
        inside.iter().any(|name| listed(names, &name.to_string_lossy()))
    }

    fn relative(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(self.world.root()).ok()?.to_str()?.to_owned())
    }
}

fn has_changed(path: &Path, since: u64) -> bool {
    files::changed_at(path).is_some_and(|(at, _)| at >= since.cast_signed())
}

fn is_settings_name(name: &str) -> bool {
    let Some((stem, format)) = name.rsplit_once('.') else { return false };
    listed(SETTINGS_FORMATS, format) && any_wildcard(SETTINGS_STEMS, &stem.to_ascii_lowercase())
}
