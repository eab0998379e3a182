//! Taking the leases for a write.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::lease::{Admission, Editor, Lease};
use super::store::{self, Stored};
use crate::base::id::SessionId;
use crate::base::time;
use crate::sessions::names::PathKey;
use crate::sessions::state::Sessions;
use crate::world::marks;

/// A conflict is a path that a session wants to write and another holds.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub path: String,
    pub holder: Editor,
}

impl Conflict {
    /// Names an occasion for this file and this pair of sessions, whichever of them came first.
    pub fn topic(&self, newcomer: &SessionId, occasion: &str) -> String {
        let mut pair = [newcomer, &self.holder.session_id];
        pair.sort();
        format!("lease {occasion} {} {} {}", pair[0], pair[1], self.path)
    }
}

/// A claim is what came of asking for the leases of one write.
#[derive(Debug, Default)]
pub struct Claim {
    /// If there are any, no lease was taken and the write must not happen.
    pub refused: Vec<Conflict>,
    /// The holders who have to be told of a deliberate retry.
    pub overridden: Vec<Conflict>,
    /// Paths whose records could not be read, and were replaced.
    pub corrupted: Vec<String>,
}

/// A path whose lease has to be written.
struct Wanted<'p> {
    path: &'p str,
    file: PathBuf,
}

impl Sessions<'_> {
    /// Takes the leases for a write, all or none. With `insist`, the caller is not refused first.
    pub fn claim(&self, session: &SessionId, paths: &[String], insist: bool) -> Result<Claim> {
        let me = Editor {
            session_id: session.clone(),
            worktree: self.repo.root.clone(),
            acquired_at: time::now(),
        };
        let mut wanted = Vec::new();
        let mut held_by_others = Vec::new();
        for path in paths {
            let file = self.lease_file(&PathKey::of(path));
            match store::held(&file) {
                // Another editor whose work is committed must leave before this write, or the
                // changed file would count as theirs again.
                Some(lease) if lease.editors().any(|editor| editor.session_id != *session) => {
                    held_by_others.push(lease);
                }
                Some(lease) if lease.is_fresh_for(&me) => continue,
                _ => {}
            }
            wanted.push(Wanted { path, file });
        }
        if wanted.is_empty() {
            return Ok(Claim::default());
        }
        // This may start git, so it comes before the lock. An editor who renews meanwhile stays.
        let finished = self.finished_edits(&held_by_others).except(session);
        let _lock = self.lock_leases()?;
        take(&self.state, wanted, &me, insist, |lease| finished.remove_from(lease))
    }
}

/// The part of a claim that runs under the lock. `remaining` gives what still counts of a lease.
fn take(
    state: &Path,
    wanted: Vec<Wanted>,
    me: &Editor,
    insist: bool,
    remaining: impl Fn(Lease) -> Option<Lease>,
) -> Result<Claim> {
    let mut claim = Claim::default();
    let mut granted = Vec::new();
    let mut warned = Vec::new();
    for Wanted { path, file } in wanted {
        let current = match store::read(&file)? {
            Stored::Held(lease) => remaining(lease),
            Stored::Free => None,
            Stored::Corrupted => {
                claim.corrupted.push(path.to_owned());
                None
            }
        };
        let mut lease = current.unwrap_or_else(|| Lease::new(path, me.clone()));
        let conflict = Conflict { path: path.to_owned(), holder: lease.rival_of(me).clone() };
        let is_elsewhere = conflict.holder.worktree != me.worktree;
        // Between worktrees nothing is overwritten, so one refusal has said all there is to say.
        let has_been_refused = is_elsewhere
            && !lease.has_editor(&me.session_id)
            && !marks::is_first_time(state, &conflict.topic(&me.session_id, "refused"));
        match lease.admit(me, insist || has_been_refused) {
            Admission::Renewed => granted.push((file, lease)),
            Admission::Joined => {
                claim.overridden.push(conflict);
                granted.push((file, lease));
            }
            Admission::Refused => {
                claim.refused.push(conflict);
                warned.push((file, lease));
            }
        }
    }
    // One refusal stops the whole write, so then only the warnings are recorded.
    if !warned.is_empty() {
        granted.clear();
        claim.overridden.clear();
    }
    for (file, lease) in granted.iter().chain(&warned) {
        store::write(file, lease)?;
    }
    Ok(claim)
}
