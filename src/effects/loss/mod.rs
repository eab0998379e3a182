//! What a git command would throw away. Worked out once, for the verdict and for the snapshot.

mod commits;
mod earlier;
mod ignored;
mod push;
mod rebuildable;
mod worktree;

use std::path::PathBuf;

use anyhow::{Context, Result};
pub use push::{PushPlan, Update};
use rebuildable::split_rebuildable;
pub use rebuildable::{is_in_rebuildable, is_rebuildable, valuables_in};
use serde::{Deserialize, Serialize};

use crate::base::text::one_line;
use crate::effects::{Effect, GitAction, GitSite, Step};
use crate::world::{Repo, World, Zone};

/// Each step that discards something costs calls to git. A command with more than this is asked about unseen.
const MAX_STEPS: usize = 24;

/// A fact, or the reason why it could not be found out.
pub type Known<T> = Result<T, String>;

pub(super) fn known<T>(answer: Result<T>) -> Known<T> {
    answer.map_err(|error| one_line(&error.to_string(), 160))
}

#[derive(Clone, Debug, Default)]
pub struct Loss {
    /// Files and folders whose present content git could not bring back.
    pub files: Vec<PathBuf>,
    /// Worth saving, but not a question: an earlier step should have put them away, or they may not have changed.
    pub at_risk: Vec<PathBuf>,
    /// Files that an earlier step of the command writes.
    pub written_first: Vec<PathBuf>,
    pub follows_unknown_changes: bool,
    pub refs: Vec<LostRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostRef {
    pub kind: RefKind,
    /// A branch's name or a stash's message.
    pub name: String,
    pub commit: String,
    /// How many commits no other branch, tag or remote has.
    pub unique_commits: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefKind {
    Stash,
    DeletedBranch,
    MovedBranch,
}

impl Loss {
    pub fn lost_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(self.written_first.iter().filter(|path| !self.files.contains(path)))
    }

    pub fn to_save(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.at_risk)
    }
}

/// The loss of each step that has one, or why it is not known.
#[derive(Default)]
pub struct Losses(Vec<(usize, Known<Loss>)>);

impl Losses {
    pub fn of(steps: &[Step], world: &World) -> Self {
        let mut losses = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let Effect::Git(site, action) = &step.effect else { continue };
            let is_scratch = || {
                site.dir
                    .as_ref()
                    .is_some_and(|dir| world.boundary.zone(&dir.join(".git")) == Zone::Scratch)
            };
            // A switch or a merge seldom loses anything, so one that cannot be looked at is let be.
            let is_in_sight = site.repo.is_some()
                && losses.len() < MAX_STEPS
                && site.dir.as_ref().is_some_and(|dir| dir.is_dir());
            if (discards(action) || (is_in_sight && may_take_ignored_files(action)))
                && !is_scratch()
            {
                let loss = if losses.len() < MAX_STEPS {
                    loss(site, action, &steps[..index], steps)
                } else {
                    Err(anyhow::anyhow!("too many steps to check"))
                };
                losses.push((index, known(loss)));
            }
        }
        Self(losses)
    }

    pub fn of_step(&self, index: usize) -> Option<&Known<Loss>> {
        self.0.binary_search_by_key(&index, |(step, _)| *step).ok().map(|at| &self.0[at].1)
    }
}

fn discards(action: &GitAction) -> bool {
    use GitAction::{Clean, DeleteBranch, Discard, DropStash, MoveBranch, RemoveWorktree};
    matches!(
        action,
        Discard(_)
            | Clean(_)
            | MoveBranch { .. }
            | DeleteBranch(_)
            | DropStash(_)
            | RemoveWorktree { is_forced: true, .. }
    )
}

fn may_take_ignored_files(action: &GitAction) -> bool {
    use GitAction::{Narrow, Receive, RemoveWorktree, Switch};
    matches!(action, Switch { .. } | Receive(_) | Narrow { .. } | RemoveWorktree { .. })
}

/// One discarding step, in its repository.
struct Scene<'a> {
    site: &'a GitSite,
    repo: &'a Repo,
    dir: &'a PathBuf,
    earlier: &'a [Step],
    all: &'a [Step],
}

fn loss(site: &GitSite, action: &GitAction, earlier: &[Step], all: &[Step]) -> Result<Loss> {
    let dir = site.dir.as_ref().context("the folder that it runs in cannot be worked out")?;
    let repo = site
        .repo
        .as_ref()
        .filter(|_| dir.is_dir())
        .context("the repository that it runs in cannot be looked at yet")?;
    let scene = Scene { site, repo, dir, earlier, all };
    match action {
        GitAction::Discard(discard) => scene.discard(discard),
        GitAction::Switch { to, is_forced } => scene.switch(to, *is_forced),
        GitAction::Receive(incoming) => scene.receive(incoming),
        GitAction::Narrow { kept, keeps_present } => scene.narrow(kept, *keeps_present),
        GitAction::Clean(selection) => scene.clean(selection),
        GitAction::RemoveWorktree { path, is_forced } => {
            worktree::remove_worktree(site, path, *is_forced)
        }
        GitAction::MoveBranch { branch, to } => scene.move_branch(branch.as_deref(), to),
        GitAction::DeleteBranch(name) => scene.delete_branch(name),
        GitAction::DropStash(which) => scene.drop_stash(which.as_deref()),
        _ => Ok(Loss::default()),
    }
}
