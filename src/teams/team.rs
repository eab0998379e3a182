//! The team of one repository: its lock, its ledger and its record of lanes.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::installation::Installation;
use super::lane::{self, Lane, WORKTREES};
use super::ledger::{Ledger, LedgerEntry};
use super::message_hook::MessageHook;
use super::relocation;
use crate::base::files::{self, name_of};
use crate::base::id::ObjectId;
use crate::base::record::Record;
use crate::features::{CommitMessage, Features, share_repository};
use crate::guard::Guard;
use crate::world::Repo;

/// The files to which tasks may only add, unless `team.shared` names others.
const SHARED_FILES: [&str; 3] = ["Plans.md", "CHANGELOG.md", "spec.md"];

/// A team makes, lands and removes the lanes of one repository. Only one exists at a time.
pub struct Team<'a> {
    pub features: Features<'a>,
    /// The person's checkout. Tasks that are spawned by hand start from it and land in it.
    pub trunk: &'a Repo,
    /// Its branch when the command began. The person may switch to another during a night's work.
    pub(super) target: Option<String>,
    pub(super) guard: &'a Guard,
    pub(super) installation: &'a dyn Installation,
    pub(super) ledger: Ledger<'a>,
    /// The folder of its stored state.
    pub(super) state: PathBuf,
    /// The number of the last integration, once it is known.
    pub(super) sequence: Cell<Option<u64>>,
    pub(super) signs_commits: OnceCell<bool>,
    pub(super) is_staging_ready: Cell<bool>,
    has_rerere: Cell<bool>,
    message_hook: Option<MessageHook>,
    _lock: File,
}

impl<'a> Team<'a> {
    /// Takes the repository's lock. `listener` hears of all that goes into the ledger.
    pub fn of(
        guard: &'a Guard,
        installation: &'a dyn Installation,
        listener: impl FnMut(&LedgerEntry) + 'a,
    ) -> Result<Self> {
        let world = &guard.world;
        let no_repository = "a team works in a git repository, and this is not one";
        let trunk = world.repo.as_ref().context(no_repository)?;
        let features = Features::lasting(guard).context(no_repository)?;
        ensure!(
            !files::folder_of(&trunk.root).ends_with(WORKTREES),
            "this is a team's worktree; run it in your own checkout"
        );
        let state = world.state_dir().join("team");
        let lock = files::lock(&state.join("lead.lock")).context(
            "another `harness team` or `queue` command is running here, or .git cannot be written",
        )?;
        relocation::claim_worktrees(trunk)?;
        Ok(Self {
            features,
            trunk,
            target: trunk.branch(),
            guard,
            installation,
            ledger: Ledger::new(world.state_dir(), listener),
            state,
            sequence: Cell::new(None),
            signs_commits: OnceCell::new(),
            is_staging_ready: Cell::new(false),
            message_hook: MessageHook::of(trunk)?,
            has_rerere: Cell::new(false),
            _lock: lock,
        })
    }

    /// The lane of this name, which has to exist.
    pub fn lane(&self, name: &str) -> Result<Lane> {
        self.find_lane(name)?
            .with_context(|| format!("there is no task `{name}`; `harness team spawn` makes one"))
    }

    /// The names of all lanes, in order.
    pub fn lane_names(&self) -> Vec<String> {
        let mut names: Vec<String> = files::entries(&self.state.join("lanes"))
            .filter_map(|file| name_of(&file).strip_suffix(".json").map(str::to_owned))
            .collect();
        names.sort_unstable();
        names
    }

    /// The lane of this name, if there is one.
    pub(super) fn find_lane(&self, name: &str) -> Result<Option<Lane>> {
        lane::check_name(name)?;
        Ok(Lane::load(&self.lane_file(name))?.map(|lane| lane.relocated_to(self.trunk)))
    }

    /// Stores a lane's record.
    pub(super) fn save(&self, lane: &Lane) -> Result<()> {
        lane.save(&self.lane_file(&lane.name))
    }

    /// Where a lane's record is stored.
    pub(super) fn lane_file(&self, name: &str) -> PathBuf {
        self.state.join("lanes").join(name).with_added_extension("json")
    }

    /// The commit of every task's branch, by its lane's name.
    pub(super) fn tips(&self) -> Result<BTreeMap<String, ObjectId>> {
        let format = "--format=%(refname:lstrip=3) %(objectname)";
        let listing = self.trunk.git(["for-each-ref", format, "refs/heads/task/"]).line()?;
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(name, tip)| (name.to_owned(), ObjectId::new(tip))).collect())
    }

    /// Whether trunk has all that the lane has committed up to `tip`.
    pub(super) fn has_landed(&self, lane: &Lane, tip: &str) -> bool {
        let is_on_trunk = |commit: &str| self.trunk.is_ancestor(commit, &lane.trunk_reference());
        let landing = lane.landing.as_ref();
        landing.is_some_and(|landing| landing.tip == tip && is_on_trunk(&landing.commit))
            || is_on_trunk(tip)
    }

    /// The folder that holds the team's worktrees.
    pub(super) fn worktrees_folder(&self) -> PathBuf {
        self.trunk.root.join(WORKTREES)
    }

    /// Makes that folder, so that git ignores it.
    pub(super) fn make_worktrees_folder(&self) -> Result<()> {
        let folder = self.worktrees_folder();
        ensure!(!folder.is_symlink(), "{} is a link", folder.display());
        if !folder.join(".gitignore").exists() {
            files::replace(&folder.join(".gitignore"), b"*\n", None)?;
        }
        Ok(())
    }

    /// The checkout at `root`, if it is one of this repository.
    pub(super) fn own_checkout(&self, root: &Path) -> Option<Repo> {
        Repo::at(root).filter(|found| share_repository(found, self.trunk))
    }

    /// The patterns of the files to which tasks may only add.
    pub(super) fn shared_files(&self) -> Vec<&str> {
        match &self.guard.config.pipeline.team_shared {
            Some(own) => own.iter().map(String::as_str).collect(),
            None => SHARED_FILES.into(),
        }
    }

    /// The patterns of the files that `team.rebuild` makes.
    pub(super) fn generated_files(&self) -> &[String] {
        self.guard.config.pipeline.team_generated.as_deref().unwrap_or_default()
    }

    /// The text of a commit's message, as the template and the person's hook leave it.
    pub(super) fn message(&self, message: &CommitMessage) -> Result<String> {
        let text = self.features.worded(message);
        match &self.message_hook {
            Some(hook) => hook.pass(&text, &self.state),
            None => Ok(text),
        }
    }

    /// Git then remembers how a conflict was resolved, and a later rebase does the same.
    pub(super) fn enable_rerere(&self) -> Result<()> {
        if !self.has_rerere.replace(true) {
            self.trunk.git(["config", "rerere.enabled", "true"]).uninterrupted().output()?;
        }
        Ok(())
    }
}
