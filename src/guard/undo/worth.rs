//! How much it would hurt to lose each version that a timeline holds.

use std::collections::{HashMap, HashSet};

use super::change::{Author, Change, Content, Occurrence, Version};
use super::stored_path::StoredPath;
use crate::base::id::ContentId;

/// A file that has been removed this often is one that a program makes again.
const ROUTINE_REMOVALS: usize = 3;

/// The worth of some stored bytes. What is worth least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Worth {
    pub kind: Kind,
    /// No call is known to have made it, so no call could make it again.
    pub is_original: bool,
    /// When it was last there.
    pub time: u64,
}

/// A kind says what has become of a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// A later version of its file has been saved since.
    Superseded,
    /// The file still holds it.
    Present,
    /// The file now holds other work.
    Replaced,
    /// It went and left nothing in its place.
    Lost,
}

/// The worth of all that a checkout's timeline needs. The same bytes may be named more than once.
pub(super) fn of_timeline(occurrences: &[Occurrence]) -> Vec<(ContentId, Worth)> {
    let mut removals: HashMap<&StoredPath, usize> = HashMap::new();
    let mut made_by_calls = HashSet::new();
    for occurrence in occurrences {
        for change in &occurrence.changes {
            if change.loses_work() && leaves_nothing(change) {
                *removals.entry(&change.path).or_default() += 1;
            }
            if matches!(occurrence.author, Author::Call { .. }) {
                made_by_calls.extend(saved(change.after.as_ref()).map(|id| (&change.path, id)));
            }
        }
    }
    let mut worths = Vec::new();
    let mut changed_later = HashSet::new();
    for occurrence in occurrences.iter().rev() {
        let time = occurrence.time;
        if let Some(refs) = &occurrence.refs {
            for id in refs.contents() {
                worths.push((id.clone(), Worth { kind: Kind::Lost, is_original: true, time }));
            }
        }
        for change in &occurrence.changes {
            let Some(id) = saved(change.before.as_ref()) else { continue };
            let is_latest = changed_later.insert(&change.path);
            let is_original = !made_by_calls.contains(&(&change.path, id));
            let is_routine = removals.get(&change.path) >= Some(&ROUTINE_REMOVALS);
            // What a call took from the person counts however often the call's own work followed.
            let was_taken = is_original && occurrence.author != Author::Unknown;
            let kind = if leaves_nothing(change) && !is_routine {
                Kind::Lost
            } else if is_latest || (was_taken && !is_routine) {
                Kind::Replaced
            } else {
                Kind::Superseded
            };
            worths.push((id.clone(), Worth { kind, is_original, time }));
        }
    }
    worths
}

/// Whether the occurrence took something away and left nothing in its place.
pub(super) fn holds_loss(occurrence: &Occurrence) -> bool {
    let is_loss =
        |change: &Change| saved(change.before.as_ref()).is_some() && leaves_nothing(change);
    occurrence.refs.is_some() || occurrence.changes.iter().any(is_loss)
}

/// Where the store keeps a version, if it does.
pub(super) fn saved(version: Option<&Version>) -> Option<&ContentId> {
    match &version?.content {
        Content::Saved(id) => Some(id),
        _ => None,
    }
}

fn leaves_nothing(change: &Change) -> bool {
    change.after.as_ref().is_none_or(|version| matches!(version.content, Content::Committed(_)))
}
