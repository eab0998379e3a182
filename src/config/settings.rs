//! The configuration as the rest of harness reads it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::custom::CustomRule;
use super::file::File;
use super::pipeline::Pipeline;
use super::values::{Level, ProjectPath};
use crate::base::id::RuleId;
use crate::base::pattern::{covers, glob_matches, wildcard};
use crate::base::{files, time};
use crate::world::paths;

const MEBIBYTE: u64 = 1 << 20;

/// The configuration is what both files say together. Its methods look at nothing but its values.
#[derive(Clone, Debug)]
pub struct Config {
    secret_allow: Vec<AllowedSecret>,
    pub release_auto: bool,
    egress_allow: Vec<String>,
    not_production: Vec<String>,
    /// Further folders inside the boundary, as they are spelled.
    pub worktree_allow: Vec<String>,
    /// The levels that the user has given to rules.
    pub levels: BTreeMap<RuleId, Level>,
    pub custom_rules: Vec<CustomRule>,
    protected_branches: Vec<String>,
    pub undo: UndoLimits,
    /// `fence.enabled`, which only the user's own file can set.
    pub wants_fence: bool,
    /// `mask.enabled`, likewise.
    pub wants_mask: bool,
    /// `notify.command`, likewise. `None` stands for the desktop's notifier.
    pub notify_command: Option<Vec<String>>,
    pub verifies_messages: bool,
    pub pipeline: Pipeline,
    /// What is wrong with the files, each naming its file.
    pub problems: Vec<String>,
}

/// These limits say how much undo keeps.
#[derive(Clone, Copy, Debug)]
pub struct UndoLimits {
    /// In seconds.
    pub max_age: u64,
    pub max_total_bytes: u64,
    pub max_snapshot_bytes: u64,
}

/// One entry of `runtimefloor.secretAllow`.
#[derive(Clone, Debug)]
enum AllowedSecret {
    Relative(String),
    /// With its links resolved.
    Absolute(PathBuf),
}

impl AllowedSecret {
    fn resolve(ProjectPath(entry): ProjectPath) -> Self {
        let path = Path::new(&entry);
        if path.is_absolute() { Self::Absolute(paths::real(path)) } else { Self::Relative(entry) }
    }

    /// `inside` is relative to `root`.
    fn covers(&self, inside: &Path, root: &Path) -> bool {
        match self {
            Self::Absolute(entry) => {
                entry.strip_prefix(root).is_ok_and(|entry| covers(&entry.to_string_lossy(), inside))
            }
            Self::Relative(entry) => {
                covers(entry, inside)
                    || (!entry.contains('/') && glob_matches(entry, files::name_of(inside)))
            }
        }
    }
}

impl From<File> for Config {
    fn from(file: File) -> Self {
        let pipeline = Pipeline::from(&file);
        let secret_allow = file.runtimefloor.secret_allow;
        Self {
            secret_allow: secret_allow.into_iter().map(AllowedSecret::resolve).collect(),
            release_auto: file.runtimefloor.release_auto,
            egress_allow: file.egress.allow.into_iter().map(|host| host.0).collect(),
            not_production: file.deploy.not_production,
            worktree_allow: file.worktree.allow,
            levels: file.rules,
            custom_rules: file.rule,
            protected_branches: file.git.protected_branches,
            undo: UndoLimits {
                max_age: u64::from(file.undo.max_age_days) * time::DAY,
                max_total_bytes: u64::from(file.undo.max_total_mb) * MEBIBYTE,
                max_snapshot_bytes: u64::from(file.undo.max_snapshot_mb) * MEBIBYTE,
            },
            wants_fence: file.fence.enabled,
            wants_mask: file.mask.enabled,
            notify_command: file.notify.command,
            verifies_messages: file.livemsg.verification.0,
            pipeline,
            problems: Vec::new(),
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::from(File::default())
    }
}

impl Config {
    /// Whether `egress.allow` covers a host, which is given in lower case.
    pub fn allows_host(&self, host: &str) -> bool {
        self.egress_allow.iter().any(|entry| wildcard(entry, host))
    }

    /// Whether `deploy.notProduction` covers a target, by its name alone or as `kind:name`.
    pub fn is_not_production(&self, kind: &str, name: &str) -> bool {
        self.not_production.iter().any(|entry| {
            let of_kind = entry.strip_prefix(kind).and_then(|rest| rest.strip_prefix(':'));
            wildcard(of_kind.unwrap_or(entry), name)
        })
    }

    /// Whether `runtimefloor.secretAllow` covers a file of the project at `root`.
    ///
    /// `path` has its links resolved, so an entry cannot reach out of the project.
    pub fn allows_secret(&self, path: &Path, root: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(root) else { return false };
        self.secret_allow.iter().any(|entry| entry.covers(inside, root))
    }

    /// Whether `git.protectedBranches` covers a branch.
    pub fn protects_branch(&self, branch: &str) -> bool {
        self.protected_branches.iter().any(|pattern| wildcard(pattern, branch))
    }

    /// The level of a user's own rule. An entry in `[rules]` wins over the rule's own.
    pub fn level_of(&self, rule: &CustomRule) -> Level {
        self.levels.get(&rule.id).copied().unwrap_or(rule.level)
    }

    /// Takes back whatever might permit more than the defaults do.
    pub(super) fn withdraw_exceptions(&mut self) {
        self.secret_allow.clear();
        self.egress_allow.clear();
        self.not_production.clear();
        self.worktree_allow.clear();
        self.release_auto = false;
        self.wants_fence = true;
        self.wants_mask = true;
        self.levels.retain(|_, level| *level == Level::Deny);
        self.pipeline = Pipeline::default();
    }
}
