//! Turning what scans find into the timeline of one checkout. All of it runs under that one's lock.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::calls::{Call, Calls, Claims, Ending, Seen};
use super::change::{Author, Change, Occurrence, SavedRefs};
use super::checkout::Checkout;
use super::scan::{NotSaved, Scan, Scope};
use super::stakes::Stake;
use super::stored_path::StoredPath;
use super::timeline::Timeline;
use super::{git_folder, owners};
use crate::base::diagnostics::Logged;
use crate::base::id::new_id;
use crate::base::{files, time};
use crate::config::UndoLimits;
use crate::effects::loss::{LostRef, RefKind};
use crate::world::Repo;

/// How many changes a call in flight may hold. More would slow every other call down.
const MAX_HELD: usize = 5_000;

/// A recorder scans a checkout, and writes down who changed what.
pub(super) struct Recorder<'a> {
    checkout: &'a Checkout,
    limits: UndoLimits,
    calls: Calls,
}

/// Brings the timeline up to the present: scans the checkout, and ends the calls in flight. One
/// that is still running is taken up again when its host reports it. The caller holds the lock.
pub fn catch_up(checkout: &Checkout, limits: UndoLimits) -> Result<Vec<NotSaved>> {
    let scan = Recorder::new(checkout, limits)?.observe(Scope::Everything, None, |recorder| {
        for position in 0..recorder.calls.calls.len() {
            recorder.write_down(position, Ending::Implied)?;
        }
        Ok(())
    })?;
    Ok(scan.not_saved)
}

/// Scans the checkout, and leaves the calls in flight as they are. The caller holds the lock.
pub(super) fn look(checkout: &Checkout, limits: UndoLimits, scope: Scope) -> Result<()> {
    Recorder::new(checkout, limits)?.observe(scope, None, |_| Ok(()))?;
    Ok(())
}

impl<'a> Recorder<'a> {
    /// Takes up the calls in flight, and ends those whose session has gone.
    pub fn new(checkout: &'a Checkout, limits: UndoLimits) -> Result<Self> {
        // Without them, changes only have no author.
        let calls = Calls::of(checkout).logged().unwrap_or_default();
        let mut recorder = Self { checkout, limits, calls };
        for position in 0..recorder.calls.calls.len() {
            if recorder.calls.calls[position].is_overdue() {
                recorder.write_down(position, Ending::Interrupted)?;
            }
        }
        Ok(recorder)
    }

    /// Saves all that `call` can reach, and counts it as in flight. Gives the scan, without its
    /// changes.
    pub fn begin(self, call: Call, stake: &Stake) -> Result<Scan> {
        let declared = call.declared_paths();
        let scope = if stake.needs_walk() { Scope::Everything } else { call.scope(&declared) };
        self.observe(scope, None, |recorder| {
            recorder.calls.calls.retain(|known| known.key != call.key || !known.has_ended);
            // A host may run two entries for one call.
            if recorder.position_of(&call.key).is_none() {
                recorder.calls.calls.push(call);
            }
            Ok(())
        })
    }

    /// Writes down what the call with this key has changed. Gives the new files that it has seen.
    pub fn end(mut self, key: &str, ending: Ending) -> Result<Vec<PathBuf>> {
        let Some(position) = self.position_of(key) else {
            self.calls.store(self.checkout)?;
            return Ok(Vec::new());
        };
        let call = &mut self.calls.calls[position];
        if matches!(ending, Ending::Reported { .. }) {
            call.has_ended = false;
        }
        let declared = call.declared_paths();
        let scope = call.scope(&declared);
        let Self { checkout, limits, .. } = self;
        let scan = self.observe(scope, Some(key), |recorder| {
            recorder.write_down(position, ending)?;
            recorder.keep_only_if_it_may_go_on(position);
            Ok(())
        })?;
        if scan.wants_walk {
            look(checkout, limits, Scope::Everything)?;
        }
        Ok(scan.new_files)
    }

    /// Forgets a call that was refused after its checkpoint.
    pub fn cancel(mut self, key: &str) -> Result<()> {
        if let Some(position) = self.position_of(key) {
            let held = self.calls.calls.remove(position).held;
            self.append(Author::Unknown, held.into_iter().map(|seen| seen.change).collect(), None)?;
        }
        self.calls.store(self.checkout)
    }

    fn position_of(&self, key: &str) -> Option<usize> {
        self.calls.calls.iter().position(|call| call.key == key)
    }

    /// A file that a call named and has not touched may yet be changed by a process that it left
    /// behind. A folder would keep too much from other sessions, unless there is known to be one.
    fn keep_only_if_it_may_go_on(&mut self, position: usize) {
        let Call { declared, may_go_on, .. } = &mut self.calls.calls[position];
        declared.retain(|path| *may_go_on || !self.checkout.root.join(path.to_path()).is_dir());
        if declared.is_empty() {
            self.calls.calls.remove(position);
        }
    }

    /// Scans, hands out the changes, and lets `then` change the calls. The scan counts only once
    /// all of that is stored, so a kill at any point loses no change.
    fn observe(
        mut self,
        scope: Scope,
        ending: Option<&str>,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Scan> {
        self.checkout.scan_and_record(scope, self.limits, |mut scan| {
            let has_git_changed = !git_folder::is_unchanged(self.checkout);
            if has_git_changed {
                git_folder::add_loss(self.checkout, &mut scan);
            }
            self.hand_out(&mut scan, ending)?;
            then(&mut self)?;
            self.calls.store(self.checkout)?;
            if has_git_changed {
                git_folder::keep(self.checkout, self.limits, &mut scan);
            }
            Ok(scan)
        })
    }

    /// Takes each change from the scan to its call. Those that have none are written down at once.
    fn hand_out(&mut self, scan: &mut Scan, ending: Option<&str>) -> Result<()> {
        let mut claimed: Vec<_> = scan.earlier.drain(..).map(|change| (None, change)).collect();
        let claims = Claims::of(&self.calls);
        for change in scan.changes.drain(..) {
            let path = self.checkout.root.join(change.path.to_path());
            let was_running =
                |position: &usize| !self.calls.calls[*position].was_over_before(&path);
            let claimant = claims.claimant(&change.path, ending).filter(was_running);
            claimed.push((claimant, change));
        }
        self.release_overtaken(&claimed)?;

        let mut unknown = Vec::new();
        for (claimant, change) in claimed {
            match claimant.map(|position| &mut self.calls.calls[position]) {
                Some(call) if call.held.len() < MAX_HELD || Some(call.key.as_str()) == ending => {
                    let time = time_of(&change, &self.checkout.root);
                    call.held.push(Seen { change, time });
                }
                _ => unknown.push(change),
            }
        }
        self.append(Author::Unknown, unknown, None)
    }

    /// A held change of a file that has changed again is written down now, so that every version
    /// of the file is kept, and in order.
    fn release_overtaken(&mut self, claimed: &[(Option<usize>, Change)]) -> Result<()> {
        let overtaken: HashSet<&StoredPath> = claimed.iter().map(|(_, new)| &new.path).collect();
        let mut released = Vec::new();
        for call in &mut self.calls.calls {
            let held = call.held.extract_if(.., |seen| overtaken.contains(&seen.change.path));
            released.extend(held.map(|seen| seen.change));
        }
        self.append(Author::Unknown, released, None)
    }

    /// Ends the call at `position`, unless it has ended.
    fn write_down(&mut self, position: usize, ending: Ending) -> Result<()> {
        let call = &mut self.calls.calls[position];
        if call.has_ended {
            return Ok(());
        }
        let shares = call.end(ending);
        let author = call.author();
        let refs = take_dropped(&mut call.refs, self.checkout.repo.as_ref());
        // Without the host's word the changes may be the person's, and discarding those must ask.
        if matches!(ending, Ending::Reported { .. }) {
            // If this fails, the session is only asked about its own files.
            owners::note(self.checkout, &call.session, &shares.own).logged();
        }
        self.append(Author::Unknown, shares.unknown, None)?;
        self.append(author, shares.own, refs)
    }

    fn append(&self, author: Author, changes: Vec<Change>, refs: Option<SavedRefs>) -> Result<()> {
        if changes.is_empty() && refs.is_none() {
            return Ok(());
        }
        let occurrence = Occurrence { id: new_id(), time: time::now(), author, changes, refs };
        Timeline::of(self.checkout).append(&occurrence)
    }
}

/// When a change was made, at the latest. A file that arrives with its folder keeps its own time.
fn time_of(change: &Change, root: &Path) -> u64 {
    let path = root.join(change.path.to_path());
    let changed_at = |path: &Path| {
        files::changed_at(path).map_or_else(time::now, |(seconds, _)| seconds.cast_unsigned())
    };
    let folders = path.ancestors().skip(1).take_while(|folder| *folder != root);
    match change.before {
        Some(_) => changed_at(&path),
        None => folders.map(changed_at).fold(changed_at(&path), u64::max),
    }
}

/// Takes those of the saved refs that have really gone.
fn take_dropped(saved: &mut Option<SavedRefs>, repo: Option<&Repo>) -> Option<SavedRefs> {
    let saved = saved.as_mut()?;
    let is_gone =
        |lost: &mut LostRef| repo.is_none_or(|repo| is_in_place(lost, repo).logged() != Some(true));
    let refs: Vec<LostRef> = saved.refs.extract_if(.., is_gone).collect();
    if refs.is_empty() { None } else { Some(SavedRefs { refs, ..saved.clone() }) }
}

fn is_in_place(lost: &LostRef, repo: &Repo) -> Result<bool> {
    if lost.kind == RefKind::Stash {
        let stashes = repo.git(["stash", "list", "--format=%H"]).line()?;
        return Ok(stashes.lines().any(|commit| lost.commit == commit));
    }
    let holders = repo.git(["for-each-ref", "--count=1", "--contains", &lost.commit, "refs/heads"]);
    let head = repo.head();
    Ok(!holders.line()?.is_empty()
        || head.is_some_and(|head| repo.is_ancestor(&lost.commit, &head)))
}
