//! Which of the files that a call would destroy its checkpoint will hold, and whose they are.
//!
//! This is a forecast, and writes nothing. What the checkpoint then fails to save is asked about.

use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::owners::{Owner, owner_of};
use super::stakes::root_holding;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::id::SessionId;
use crate::config::UndoLimits;
use crate::effects::facts::{Custodies, Custody};
use crate::effects::loss::{Losses, is_in_rebuildable, is_rebuildable};
use crate::effects::{Effect, Step};
use crate::world::World;

/// How many files and folders are looked into for one call.
const MAX_ENTRIES: usize = 5_000;

/// An inquiry looks into the paths of one call.
struct Inquiry<'a> {
    world: &'a World,
    session: Option<&'a SessionId>,
    entries_left: usize,
    /// How many more bytes the checkpoint has room for.
    room: u64,
}

/// The custody of all that `steps` would lose. Without a `session`, nothing counts as its own.
pub fn custodies(
    steps: &[Step],
    losses: &Losses,
    world: &World,
    limits: UndoLimits,
    session: Option<&SessionId>,
) -> Custodies {
    let mut paths: Vec<&PathBuf> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        if let Effect::DestroyRows { file, .. } = &step.effect {
            paths.push(file);
        } else if let Some(Ok(loss)) = losses.of_step(index) {
            paths.extend(&loss.files);
        }
    }
    paths.sort();
    paths.dedup();
    let room = limits.max_snapshot_bytes;
    let mut inquiry = Inquiry { world, session, entries_left: MAX_ENTRIES, room };
    paths.into_iter().map(|path| (path.clone(), inquiry.custody_of(path))).collect()
}

impl Inquiry<'_> {
    fn custody_of(&mut self, path: &Path) -> Custody {
        if self.entries_left == 0 {
            return Custody::Unknown;
        }
        let Some(root) = root_holding(self.world, path) else { return Custody::Unknown };
        let checkout = Checkout::as_filed(&root, &self.world.env);
        if is_in_rebuildable(checkout.repo.as_ref(), &root, path) {
            return Custody::Unknown;
        }
        self.weakest_at(&checkout, path).unwrap_or(Custody::Unknown)
    }

    /// The weakest custody at or below `path`. `None` if some of it would not be saved.
    fn weakest_at(&mut self, checkout: &Checkout, path: &Path) -> Option<Custody> {
        self.entries_left = self.entries_left.checked_sub(1)?;
        // No checkpoint holds a repository's history.
        if path.ends_with(".git") {
            return None;
        }
        let Some(metadata) = files::if_present(fs_err::symlink_metadata(path)).logged()? else {
            return Some(Custody::Saved);
        };
        if metadata.is_dir() {
            let mut weakest = Custody::Own;
            for entry in fs_err::read_dir(path).logged()? {
                let below = entry.logged()?.path();
                if !is_rebuildable(checkout.repo.as_ref(), &below) {
                    weakest = weakest.max(self.weakest_at(checkout, &below)?);
                }
            }
            return Some(weakest);
        }
        if !metadata.is_symlink() {
            files::open(path).logged()?;
            self.room = self.room.checked_sub(metadata.len())?;
        }
        Some(match owner_of(checkout, path) {
            Owner::Session(owner) if Some(&owner) == self.session => Custody::Own,
            _ => Custody::Saved,
        })
    }
}
