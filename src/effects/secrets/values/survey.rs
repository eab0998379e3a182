//! Finding a project's secret files without walking its whole tree for each command.
//!
//! Between turns the tree is walked, and the paths are kept. A command then looks only into those
//! of the upper folders that have changed since.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::diagnostics::Logged;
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

/// A survey holds paths below the project's top, and never a value.
#[derive(Default, Serialize, Deserialize)]
struct Survey {
    began: u64,
    files: Vec<String>,
    /// The uppermost folders.
    watched: Vec<String>,
}

impl Record for Survey {}

/// The secret files of the project. Some may be gone.
pub fn secret_files(world: &World) -> BTreeSet<PathBuf> {
    let root = world.root();
    let survey = Survey::load(&file_of(world)).logged().flatten().unwrap_or_default();
    let mut walk = Walk::new(world, survey.began);
    for folder in &survey.watched {
        walk.add_if_changed(root.join(folder));
    }
    walk.run(MAX_NAMES_IN_PASSING);
    // A linked worktree has no copy of what git ignores, so its programs read the original.
    if world.main_checkout() != root {
        walk.look_into(world.main_checkout());
    }
    survey.files.iter().map(|file| root.join(file)).chain(walk.files).collect()
}

/// Walks the project for its secret files, unless that has just been done.
pub fn renew_survey(world: &World) -> Result<()> {
    let file = file_of(world);
    if files::is_recent(&file, LIFE) {
        return Ok(());
    }
    let began = time::now();
    let mut walk = Walk::new(world, 0);
    walk.run(MAX_NAMES);
    let relative = |path: &PathBuf| Some(path.strip_prefix(world.root()).ok()?.to_str()?.into());
    let watched = walk.visited.iter().skip(1).take(MAX_WATCHED_FOLDERS);
    let survey = Survey {
        began,
        files: walk.files.iter().filter_map(relative).collect(),
        watched: watched.filter_map(relative).collect(),
    };
    survey.save(&file)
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
}

impl<'a> Walk<'a> {
    fn new(world: &'a World, since: u64) -> Self {
        let pending = VecDeque::from([world.root().to_owned()]);
        Self { world, since, pending, visited: Vec::new(), files: Vec::new() }
    }

    fn add_if_changed(&mut self, folder: PathBuf) {
        let is_changed = self.since == 0
            || (files::changed_at(&folder).is_some_and(|(at, _)| at >= self.since.cast_signed())
                && !self.pending.contains(&folder));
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
        // In a folder such as `.kube` or `secrets`, a file of any name may be secret.
        let folder_name = files::name_of(folder);
        let is_suspect = folder_name.starts_with('.') || folder_name.starts_with("secret");
        let mut names = 0;
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            names += 1;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !listed(SKIPPED_FOLDERS, &name) {
                    self.add_if_changed(entry.path());
                }
            } else if (is_suspect || name == ".npmrc" || is_secret_file_name(&name))
                && self.files.len() < MAX_FILES
                && is_risky_to_commit(&entry.path(), &self.world.home)
            {
                self.files.push(entry.path());
            }
        }
        names
    }
}
