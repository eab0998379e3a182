//! Snapshots of what a call is about to destroy, and putting them back.
//!
//! A snapshot is one private file outside git's object store, so it touches no index, ref or stash
//! and is never pushed.

mod calls;
pub mod change;
pub mod checkout;
mod checkpoints;
mod collect;
pub mod eviction;
pub mod objects;
mod owners;
mod recorder;
pub mod refs;
mod restore;
pub mod scan;
mod snapshot;
mod stakes;
pub mod stored_path;
mod targets;
mod tickets;
pub mod timeline;
mod worth;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
pub use calls::Ending;
pub use checkpoints::{Checkpoints, Gap, Gaps};
pub use owners::{Owner, owner_of};
pub use recorder::catch_up;
pub use restore::{Restored, restore};
pub use snapshot::{Manifest, Occasion, Snapshot};
pub use targets::Targets;
pub use tickets::{begin_turn, turn_of};
pub use timeline::Timeline;

use crate::base::text::{first_few, one_line};
use crate::base::{files, time};
use crate::config::UndoLimits;
use crate::world::World;

/// What a small snapshot counts as against the total size, which so bounds their number too.
const MIN_CHARGE: u64 = 256 << 10;

pub struct Snapshots {
    folder: PathBuf,
}

/// Saves what git could not bring back of `targets`. An error names what could not be saved.
pub fn save(
    targets: &[Targets],
    limits: UndoLimits,
    occasion: impl Fn() -> Occasion,
) -> Result<()> {
    for targets in targets {
        save_one(targets, limits, occasion()).with_context(|| {
            let names = first_few(targets.paths().map(|path| targets.project.show(path)));
            format!("destroys {names}, which could not be saved for `harness undo`")
        })?;
    }
    Ok(())
}

fn save_one(targets: &Targets, limits: UndoLimits, occasion: Occasion) -> Result<()> {
    let contents = targets.contents(limits.max_snapshot_bytes)?;
    if contents.is_worth_saving() {
        let manifest = Manifest::new(&targets.project, &targets.root, occasion, &contents);
        Snapshots::of(&targets.project).add(manifest, &contents, limits)?;
    }
    ensure!(
        !contents.is_partial,
        "it is larger than {} MiB (undo.maxSnapshotMb), so only what fits is saved",
        limits.max_snapshot_bytes >> 20
    );
    Ok(())
}

impl Snapshots {
    pub fn of(world: &World) -> Self {
        Self { folder: world.state_dir().join("undo") }
    }

    /// Oldest first. Names begin with the time.
    fn files(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = files::entries(&self.folder)
            .filter(|path| path.extension().is_some_and(|kind| kind == "snapshot"))
            .collect();
        paths.sort_unstable();
        paths
    }

    /// Newest first. One that cannot be read is an error of its own, and hides no other.
    pub fn list(&self) -> impl Iterator<Item = Result<Snapshot>> + use<> {
        self.files().into_iter().rev().map(Snapshot::open)
    }

    pub fn find(&self, id: &str) -> Result<Snapshot> {
        let path = self.files().into_iter().find(|path| {
            files::name_of(path).ends_with(&format!("-{}.snapshot", id.to_ascii_lowercase()))
        });
        Snapshot::open(path.with_context(|| {
            format!("there is no snapshot `{}`; `harness undo --list` shows them", one_line(id, 40))
        })?)
    }

    fn add(
        &self,
        manifest: Manifest,
        contents: &snapshot::Contents,
        limits: UndoLimits,
    ) -> Result<String> {
        let existing = self.files();
        // Counting on from the newest keeps the order even when the clock jumps back.
        let newest = existing
            .last()
            .and_then(|path| files::name_of(path).split('-').next()?.parse::<u64>().ok());
        let order = (time::now() * 1000).max(newest.map_or(0, |newest| newest + 1));

        let path = self.folder.join(format!("{order:015}-{}.snapshot", manifest.id));
        snapshot::write(&path, &manifest, contents)?;
        // Looking at every snapshot after each small one would be felt.
        let size = path.metadata()?.len();
        if existing.len() < 64 || size > MIN_CHARGE || fastrand::u8(..32) == 0 {
            self.prune(existing, limits.max_total_bytes.saturating_sub(size), limits.max_age);
        }
        Ok(manifest.id)
    }

    fn prune(&self, older: Vec<PathBuf>, mut room: u64, max_age: u64) {
        for path in older.iter().rev() {
            let size = path.metadata().map_or(0, |metadata| metadata.len()).max(MIN_CHARGE);
            if size > room || files::modified(path).is_some_and(|at| time::age(at) > max_age) {
                let _ = std::fs::remove_file(path);
            } else {
                room -= size;
            }
        }
        // What a killed hook left half-written.
        let is_abandoned = |path: &PathBuf| {
            files::name_of(path).starts_with(".tmp")
                && files::modified(path).is_some_and(|at| time::age(at) > time::HOUR)
        };
        files::entries(&self.folder)
            .filter(is_abandoned)
            .for_each(|path| _ = std::fs::remove_file(path));
    }
}
