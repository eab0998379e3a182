//! Teams: one lead runs headless workers in worktrees, has each result reviewed, and lands it.
//!
//! Retries, reviews and the breaker are the feature engine's. This adds the worktrees, the processes and the landing.

mod checks;
mod commits;
mod fingerprint;
mod hidden_work;
mod integrate;
mod lane;
mod lead;
pub mod ledger;
mod premerge;
pub mod process;
pub mod queue;
mod relocation;
mod spawn;
mod task_list;

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use fingerprint::Watch;
pub use integrate::Landing;
pub use lane::Lane;
pub use lead::{Ending, Lead, Orders};
pub use spawn::{Reaped, Spawned};
pub use task_list::open_task_list;

use crate::base::files;
use crate::features::Features;
use crate::guard::Guard;
use crate::world::Repo;
use crate::world::git::Git;

const WORKTREES: &str = ".harness-worktrees";

type Listener<'a> = Box<dyn FnMut(&ledger::Entry) + 'a>;

pub struct Team<'a> {
    guard: &'a Guard,
    pub features: Features<'a>,
    /// The checkout that tasks start from and land in.
    pub trunk: &'a Repo,
    state: PathBuf,
    /// The number of the last integration, once it is known.
    sequence: Cell<Option<u64>>,
    signs: OnceCell<bool>,
    is_staging_ready: Cell<bool>,
    has_rerere: Cell<bool>,
    listener: RefCell<Listener<'a>>,
    _lock: File,
}

impl<'a> Team<'a> {
    /// A repository has one lead at a time. `listener` hears of all that goes into the ledger.
    pub fn of(guard: &'a Guard, listener: impl FnMut(&ledger::Entry) + 'a) -> Result<Self> {
        let world = &guard.world;
        let (trunk, features) = world
            .repo
            .as_ref()
            .zip(Features::of(world, &guard.config))
            .context("a team works in a git repository, and this is not one")?;
        ensure!(
            !files::folder_of(&trunk.root).ends_with(WORKTREES),
            "this is a task's worktree; run it in the trunk's checkout"
        );
        let state = world.state_dir().join("team");
        let lock = files::lock(&state.join("lead.lock")).context(
            "another `harness team` or `queue` command is running here, or .git cannot be written",
        )?;
        relocation::claim_worktrees(trunk)?;
        Ok(Self {
            guard,
            features,
            trunk,
            state,
            sequence: Cell::new(None),
            signs: OnceCell::new(),
            is_staging_ready: Cell::new(false),
            has_rerere: Cell::new(false),
            listener: RefCell::new(Box::new(listener)),
            _lock: lock,
        })
    }
}

/// Git in a tree that a worker has written. Hooks could be the worker's own, so none run.
///
/// It outlives a lead that is killed, or it would leave its locks in the next one's way.
fn git_without_hooks(dir: &Path, args: &[&str]) -> Git {
    Git::new(
        dir,
        [
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.editor=true",
            "-c",
            "maintenance.auto=false",
        ],
    )
    .args(args)
    .uninterrupted()
}
