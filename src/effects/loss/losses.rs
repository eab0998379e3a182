//! Choosing the steps of a command that can lose work, and examining each.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};

use super::git_step::GitStep;
use super::types::{Known, Loss, known};
use crate::effects::{Effect, GitAction, GitSite, Step};
use crate::world::{World, Zone};

/// Examining a step costs calls to git. The steps past this many are asked about unseen.
const MAX_STEPS: usize = 24;

/// This holds the loss of each step of a command that can have one, or why it is not known.
#[derive(Default)]
pub struct Losses(BTreeMap<usize, Known<Loss>>);

impl Losses {
    /// Asks git about each step that can lose work outside scratch space.
    pub fn of(steps: &[Step], world: &World) -> Self {
        let mut losses = BTreeMap::new();
        for (index, step) in steps.iter().enumerate() {
            let Effect::Git(site, action) = &step.effect else { continue };
            if !can_lose_work(site, action) || is_in_scratch(site, world) {
                continue;
            }
            let loss = if losses.len() < MAX_STEPS {
                examine(site, action, &steps[..index], steps)
            } else {
                Err(anyhow!("too many steps to check"))
            };
            losses.insert(index, known(loss));
        }
        Self(losses)
    }

    /// The loss of the step at `index`. `None` if that step cannot have one.
    pub fn of_step(&self, index: usize) -> Option<&Known<Loss>> {
        self.0.get(&index)
    }
}

fn can_lose_work(site: &GitSite, action: &GitAction) -> bool {
    match action {
        GitAction::Discard(_)
        | GitAction::Clean(_)
        | GitAction::MoveBranch { .. }
        | GitAction::DeleteBranch(_)
        | GitAction::DropStash(_)
        | GitAction::RemoveWorktree { is_forced: true, .. } => true,
        // These lose only ignored files, which a checkout that does not exist yet has none of.
        GitAction::Switch { .. }
        | GitAction::Receive(_)
        | GitAction::Narrow { .. }
        | GitAction::RemoveWorktree { .. } => {
            site.repo.is_some() && site.dir.as_ref().is_some_and(|dir| dir.is_dir())
        }
        _ => false,
    }
}

fn is_in_scratch(site: &GitSite, world: &World) -> bool {
    site.dir.as_ref().is_some_and(|dir| world.boundary.zone(&dir.join(".git")) == Zone::Scratch)
}

fn examine(site: &GitSite, action: &GitAction, preceding: &[Step], all: &[Step]) -> Result<Loss> {
    let dir = site.dir.as_ref().context("the folder that it runs in cannot be worked out")?;
    let repo = match &site.repo {
        Some(repo) if dir.is_dir() => repo,
        _ => return Err(anyhow!("the repository that it runs in cannot be looked at yet")),
    };
    let step = GitStep { site, repo, dir, preceding, all };
    match action {
        GitAction::Discard(discard) => step.discard(discard),
        GitAction::Switch { to, is_forced } => step.switch(to, *is_forced),
        GitAction::Receive(incoming) => step.receive(incoming),
        GitAction::Narrow { kept, keeps_present } => step.narrow(kept, *keeps_present),
        GitAction::Clean(clean) => step.clean(clean),
        GitAction::RemoveWorktree { path, is_forced } => step.remove_worktree(path, *is_forced),
        GitAction::MoveBranch { branch, to } => step.move_branch(branch.as_deref(), to),
        GitAction::DeleteBranch(name) => step.delete_branch(name),
        GitAction::DropStash(which) => step.drop_stash(which.as_deref()),
        _ => Ok(Loss::default()),
    }
}
