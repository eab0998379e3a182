//! The facts of a whole call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::custody::Custodies;
use super::file::FileFacts;
use super::git::GitFacts;
use super::guarded::GuardedFiles;
use super::secrets::{self, SecretFacts};
use crate::base::display::shown_path;
use crate::effects::loss::Losses;
use crate::effects::{Access, Effect, Step};
use crate::hosts;
use crate::hosts::event::ToolCall;
use crate::world::World;

/// Facts are what the disk and git say about each step of a call, by the step's position.
pub struct Facts {
    pub project: Project,
    /// For each step that reads, changes or sends a file.
    pub files: BTreeMap<usize, FileFacts>,
    /// For each step that runs git.
    pub git: BTreeMap<usize, GitFacts>,
    /// For each step that shows, writes or commits text that is known.
    pub secrets: BTreeMap<usize, SecretFacts>,
    pub losses: Losses,
    pub custodies: Custodies,
}

/// A project is the folder that a session works on.
pub struct Project {
    pub root: PathBuf,
    pub is_repository: bool,
    /// For each host, the patterns of the files that instruct it.
    pub instruction_files: Vec<&'static str>,
    home: PathBuf,
}

impl Facts {
    /// Finds out what the `steps` of `call` call for. `is_masked` says whether its output is
    /// masked.
    pub fn gather(call: &ToolCall, steps: &[Step], world: &World, is_masked: bool) -> Self {
        let guarded = GuardedFiles::of(world);
        let mut files = BTreeMap::new();
        let mut git = BTreeMap::new();
        for (index, step) in steps.iter().enumerate() {
            match &step.effect {
                Effect::File(access, place) => {
                    files.insert(index, FileFacts::of(*access, place, world, &guarded));
                }
                Effect::SendSecret { file, .. } => {
                    files.insert(index, FileFacts::of(Access::Read, file, world, &guarded));
                }
                Effect::Git(site, action) => {
                    git.insert(index, GitFacts::of(site, action, world));
                }
                _ => {}
            }
        }
        let project = Project {
            root: world.root().to_owned(),
            is_repository: world.repo.is_some(),
            instruction_files: hosts::ALL.iter().map(|host| host.instruction_files).collect(),
            home: world.home.clone(),
        };
        let losses = Losses::of(steps, world);
        let secrets = secrets::gather(call, steps, &files, world, is_masked);
        Self { project, files, git, secrets, losses, custodies: Custodies::default() }
    }
}

impl Project {
    /// A path as a person would write it from the project's top, safe to print.
    pub fn show(&self, path: &Path) -> String {
        shown_path(path, &self.root, &self.home)
    }
}
