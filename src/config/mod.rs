//! `harness.toml`: the project's file over the user's, over the defaults.

mod custom;
mod file;
mod pipeline;
mod schema;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use custom::CustomRule;
pub use file::with_allowed_host;
pub use pipeline::{Pipeline, Retries};
pub use schema::schema;

use crate::base::pattern::{covers, glob_matches, wildcard};
use crate::base::{files, time};
use crate::world::{World, paths};

pub const FILE_NAME: &str = "harness.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    Note,
    Ask,
    Deny,
}

#[derive(Clone, Debug)]
pub struct Config {
    secret_allow: Vec<String>,
    pub release_auto: bool,
    egress_allow: Vec<String>,
    pub levels: BTreeMap<String, Level>,
    pub custom_rules: Vec<CustomRule>,
    protected_branches: Vec<String>,
    pub undo: UndoLimits,
    pub verifies_messages: bool,
    pub pipeline: Pipeline,
    /// What is wrong with the files, each naming its file.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct UndoLimits {
    pub max_age: u64,
    pub max_total_bytes: u64,
    pub max_snapshot_bytes: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            secret_allow: Vec::new(),
            release_auto: false,
            egress_allow: Vec::new(),
            levels: BTreeMap::new(),
            custom_rules: Vec::new(),
            protected_branches: vec!["main".to_owned(), "master".to_owned()],
            undo: UndoLimits {
                max_age: 14 * time::DAY,
                max_total_bytes: 1024 << 20,
                max_snapshot_bytes: 256 << 20,
            },
            verifies_messages: false,
            pipeline: Pipeline::default(),
            problems: Vec::new(),
        }
    }
}

impl Config {
    /// Never fails. A file that cannot be read is named in `problems`, and then no file grants an exception.
    pub fn load(world: &World, is_rule: fn(&str) -> bool) -> Self {
        let mut config = Self::default();
        let mut is_broken = false;
        for path in [world.env.user_config(), project_file(world)] {
            let shown = || world.show(&path);
            match file::read(&path) {
                Ok(None) => {}
                Ok(Some(file)) => {
                    let problems = file.apply_to(&mut config, is_rule);
                    config.problems.extend(
                        problems.into_iter().map(|problem| format!("{}: {problem}", shown())),
                    );
                }
                Err(problem) => {
                    is_broken = true;
                    config
                        .problems
                        .push(format!("{} is ignored and no exceptions apply: {problem}", shown()));
                }
            }
        }
        if let Some(switch) = world.env.get("HARNESS_LIVEMSG_VERIFICATION") {
            config.verifies_messages = is_on(switch).unwrap_or(config.verifies_messages);
        }
        if is_broken {
            (config.secret_allow, config.egress_allow, config.release_auto) =
                (Vec::new(), Vec::new(), false);
            config.levels.retain(|_, level| *level == Level::Deny);
            config.pipeline = Pipeline::default();
        }
        config
    }

    pub fn allows_host(&self, host: &str) -> bool {
        self.egress_allow.iter().any(|entry| wildcard(entry, host))
    }

    /// `path` has its links resolved, so an entry cannot reach out of the project.
    pub fn allows_secret(&self, path: &Path, root: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(root) else { return false };
        self.secret_allow.iter().any(|entry| match Path::new(entry).is_absolute() {
            true => paths::real(Path::new(entry))
                .strip_prefix(root)
                .is_ok_and(|entry| covers(&entry.to_string_lossy(), inside)),
            false => {
                covers(entry, inside)
                    || (!entry.contains('/') && glob_matches(entry, files::name_of(inside)))
            }
        })
    }

    pub fn protects_branch(&self, branch: &str) -> bool {
        self.protected_branches.iter().any(|pattern| wildcard(pattern, branch))
    }
}

/// A linked worktree that has no file of its own uses the main checkout's.
pub fn project_file(world: &World) -> PathBuf {
    // A repository that the agent has only walked into, or has just cloned, grants itself nothing.
    if world.spans_repositories() {
        return world.start.join(FILE_NAME);
    }
    let own = world.root().join(FILE_NAME);
    if world.root() == world.main_checkout() || own.exists() {
        own
    } else {
        world.main_checkout().join(FILE_NAME)
    }
}

fn is_on(switch: &str) -> Option<bool> {
    match switch.to_ascii_lowercase().as_str() {
        "on" | "true" => Some(true),
        "off" | "false" => Some(false),
        _ => None,
    }
}

impl Level {
    fn parse(word: &str) -> Result<Self, String> {
        match word.trim().to_ascii_lowercase().as_str() {
            "off" | "allow" => Ok(Self::Off),
            "note" | "warn" => Ok(Self::Note),
            "ask" => Ok(Self::Ask),
            "deny" => Ok(Self::Deny),
            _ => Err(format!(
                "`{word}` is not a level; write \"off\", \"note\", \"ask\" or \"deny\""
            )),
        }
    }
}
