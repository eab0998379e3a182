//! The checkouts that a request is about.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::history::History;
use super::request::Request;
use super::snapshots;
use crate::base::diagnostics::Logged;
use crate::config::UndoLimits;
use crate::guard::undo::checkout::{Checkout, Lock};
use crate::guard::undo::recorder::catch_up;
use crate::guard::undo::timeline::Timeline;
use crate::world::{Repo, World, Zone};

/// A place is a checkout that is locked, and whose history reaches up to the present.
pub struct Place {
    pub checkout: Checkout,
    pub history: History,
    /// What could not be read of its timeline.
    pub damage: Vec<anyhow::Error>,
    _lock: Lock,
}

/// These are the checkouts that a request is about.
pub struct Places {
    pub all: Vec<Place>,
    /// The snapshots of 0.2.0 that could not be read.
    pub damage: Vec<anyhow::Error>,
}

impl Places {
    /// The checkout in which the request was made, those around it, those that were granted, and
    /// those that it names.
    pub fn open(request: &Request, world: &World, limits: UndoLimits) -> Result<Self> {
        let damage = snapshots::migrate(world);
        let mut checkouts = around(&request.cwd.to_path(), world)?;
        let mut paths = world.boundary.granted().to_vec();
        paths.extend(request.paths());
        for path in paths {
            let Some(named) = known_checkout_holding(&path, world)? else { continue };
            if checkouts.iter().all(|known| known.folder != named.folder) {
                checkouts.push(named);
            }
        }
        let mut all = Vec::new();
        for checkout in checkouts {
            ensure!(
                request.session.is_none() || is_in_reach(&checkout, world),
                "{} is not this session's worktree; ask the person to run this",
                world.show(&checkout.root)
            );
            all.push(Place::open(checkout, limits)?);
        }
        Ok(Self { all, damage })
    }

    /// The innermost place that holds `path`.
    pub fn holding(&self, path: &Path) -> Option<&Place> {
        let holders = self.all.iter().filter(|place| path.starts_with(&place.checkout.root));
        holders.max_by_key(|place| &place.checkout.root)
    }
}

impl Place {
    fn open(checkout: Checkout, limits: UndoLimits) -> Result<Self> {
        let lock = checkout.lock()?;
        // What is stored can be restored even if the checkout cannot be scanned.
        catch_up(&checkout, limits).logged();
        let mut occurrences = Vec::new();
        let mut damage = Vec::new();
        for line in Timeline::of(&checkout).read() {
            match line {
                Ok(occurrence) => occurrences.push(occurrence),
                Err(error) => damage.push(error),
            }
        }
        Ok(Self { checkout, history: History::new(occurrences), damage, _lock: lock })
    }

    /// A path in this checkout, relative to its top.
    pub fn relative(&self, path: &Path) -> Option<PathBuf> {
        path.strip_prefix(&self.checkout.root).ok().map(Path::to_owned)
    }
}

/// The checkouts that count without being named: the one that holds `cwd`, those below a folder
/// that is no repository, and the repository's worktrees that have been removed.
fn around(cwd: &Path, world: &World) -> Result<Vec<Checkout>> {
    let here = Checkout::holding(cwd, &world.env)?;
    // This finds a worktree that was moved, which must not pass for one that is gone.
    let mut present = vec![here.folder.clone()];
    for root in here.repo.iter().flat_map(Repo::checkouts).filter(|root| root.exists()) {
        present.push(Checkout::at(&root, &world.env)?.folder);
    }
    let mut checkouts = Checkout::all(&world.env);
    checkouts.retain(|other| {
        let is_near = match &here.repo {
            Some(repo) => other.repo.is_none() && other.was_worktree_of(repo),
            None => other.root.starts_with(cwd) && !world.home.starts_with(cwd),
        };
        is_near && !present.contains(&other.folder)
    });
    if here.folder.exists() {
        checkouts.insert(0, here);
    }
    Ok(checkouts)
}

/// A repository within a checkout may have been saved as a part of that.
fn known_checkout_holding(path: &Path, world: &World) -> Result<Option<Checkout>> {
    for folder in path.ancestors().filter(|above| !above.is_symlink() && !above.is_file()) {
        let checkout = Checkout::at(folder, &world.env)?;
        if checkout.folder.exists() {
            return Ok(Some(checkout));
        }
    }
    Ok(None)
}

fn is_in_reach(checkout: &Checkout, world: &World) -> bool {
    let was_ours = |repo: &Repo| checkout.repo.is_none() && checkout.was_worktree_of(repo);
    let is_top_of =
        |folder: &Path| Repo::holding(folder).is_some_and(|it| it.root == checkout.root);
    world.boundary.zone(&checkout.root) == Zone::Worktree
        || world.boundary.granted().iter().any(|folder| is_top_of(folder))
        || world.repo.as_ref().is_some_and(was_ours)
}
