//! Telling the files that some sessions have changed from those that only others have.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::calls::Calls;
use super::change::Author;
use super::checkout::Checkout;
use super::recorder::look;
use super::scan::Scope;
use super::timeline::Timeline;
use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::config::UndoLimits;

/// Authorship is who has changed a checkout's files. Of a file in neither set, nothing is known.
#[derive(Default)]
pub struct Authorship {
    /// Changed by the sessions that were asked about, or while one of their calls was running.
    pub ours: BTreeSet<PathBuf>,
    /// Changed only by other sessions, or between calls.
    pub others: BTreeSet<PathBuf>,
}

/// Says who has changed the checkout's files from the time `since` on. That is up to date for
/// `paths`.
pub fn authorship(
    checkout: &Checkout,
    limits: UndoLimits,
    paths: &[PathBuf],
    is_ours: impl Fn(&SessionId) -> bool,
    since: u64,
) -> Result<Authorship> {
    let _lock = checkout.lock()?;
    look(checkout, limits, scope_for(checkout, paths))?;
    let mut found = Authorship::default();
    for occurrence in Timeline::of(checkout).read_since(since)? {
        let occurrence = occurrence?;
        let files = match &occurrence.author {
            Author::Call { session, .. } | Author::Undo { session: Some(session), .. }
                if is_ours(session) =>
            {
                &mut found.ours
            }
            _ => &mut found.others,
        };
        files.extend(occurrence.changes.iter().map(|change| change.path.to_path()));
    }
    for call in Calls::of(checkout)?.calls {
        if is_ours(&call.session) {
            found.ours.extend(call.held.iter().map(|seen| seen.change.path.to_path()));
        }
    }
    found.others.retain(|path| !found.ours.contains(path));
    Ok(found)
}

/// Only a walk can tell when a file first changed, and later changes are told from a first walk.
fn scope_for<'a>(checkout: &Checkout, paths: &'a [PathBuf]) -> Scope<'a> {
    let are_known = || {
        let unsaved = checkout.unsaved().logged().unwrap_or_default();
        let known: BTreeSet<PathBuf> = unsaved.into_iter().map(|(path, _)| path).collect();
        paths.iter().all(|path| known.contains(path))
    };
    if checkout.has_been_walked() && (paths.is_empty() || are_known()) {
        Scope::Paths(paths)
    } else {
        Scope::Everything
    }
}
