//! Deciding whether a change outside the lanes is accounted for.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Lead;
use crate::base::record::Record;
use crate::base::time;
use crate::sessions::Sessions;
use crate::teams::WORKTREES;
use crate::teams::fingerprint::Places;
use crate::teams::ledger::Event;
use crate::world::Repo;

/// Stored while there are suspects, so that ending the lead does not hide what they did.
#[derive(Serialize, Deserialize)]
struct LastLook {
    time: u64,
    suspects: Vec<String>,
    places: Places,
}

impl Record for LastLook {}

impl Lead<'_, '_> {
    fn last_look_file(&self) -> PathBuf {
        self.team.state.join("last-look.json")
    }

    /// A look that cannot be read is itself reported as changed, since it could hide anything.
    pub(super) fn recall_last_look(&mut self) {
        let file = self.last_look_file();
        match LastLook::load(&file) {
            Ok(Some(last)) => {
                self.looked_at = last.time;
                self.suspects = last.suspects;
                self.watch.places = last.places;
            }
            Ok(None) => {}
            Err(_) => self.escaped = vec![self.team.guard.world.show(&file)],
        }
    }

    /// Lanes are left out, because the lead may be ended while it is changing one itself.
    pub(super) fn store_last_look(&self) {
        if self.suspects.is_empty() {
            _ = std::fs::remove_file(self.last_look_file());
            return;
        }
        let mut places = self.watch.places.clone();
        places.retain(|root, _| !root.starts_with(self.team.trunk.root.join(WORKTREES)));
        _ = LastLook { time: self.looked_at, suspects: self.suspects.clone(), places }
            .save(&self.last_look_file());
    }

    pub(super) fn suspect(&mut self, name: String) {
        self.suspects.push(name);
        self.store_last_look();
    }

    /// Compares all that is not a running worker's lane with the last look, and says whether the run may go on.
    pub(super) fn look(&mut self) -> Result<bool> {
        let (world, staging) = (&self.team.guard.world, self.team.staging());
        let lanes = self.workers.iter().filter_map(|worker| worker.agent.worktree.as_deref());
        let busy: Vec<&Path> = lanes.chain([&*staging]).collect();
        let since = std::mem::replace(&mut self.looked_at, time::now());
        let changed = self.watch.look(|root| busy.contains(&root))?;
        let open = self.team.features.open()?;
        let is_accounted_for = |path: &PathBuf| {
            let Some(checkout) =
                Repo::holding(path).filter(|it| it.common_dir == self.team.trunk.common_dir)
            else {
                return false;
            };
            let relative = path.strip_prefix(&checkout.root).unwrap_or(path);
            let lease = Sessions::of(world).and_then(|sessions| sessions.lease(relative.to_str()?));
            let mut editors = lease.iter().flat_map(|lease| lease.editors());
            editors.any(|editor| {
                editor.worktree == checkout.root && editor.may_have_edited_since(since)
            }) || open.iter().any(|feature| {
                let is_drafted =
                    feature.run.drafter().is_some() && feature.folder().within(relative).is_some();
                is_drafted || feature.folder().is_record(relative)
            })
        };
        let files: Vec<String> = changed
            .iter()
            .filter(|path| !is_accounted_for(path))
            .map(|path| world.show(path))
            .collect();
        let workers = std::mem::replace(
            &mut self.suspects,
            self.workers.iter().map(|worker| worker.agent.id.clone()).collect(),
        );
        if !files.is_empty() && !workers.is_empty() && self.escaped.is_empty() {
            self.team.log(Event::WorktreeEscape {
                workers,
                files: files.iter().take(100).cloned().collect(),
            });
            self.escaped = files;
        }
        self.store_last_look();
        Ok(self.escaped.is_empty())
    }
}
