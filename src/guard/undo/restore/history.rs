//! A checkout's timeline, and which of its occurrences a request means.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::request::Span;
use crate::base::id::SessionId;
use crate::guard::undo::change::{Author, Change, Content, Occurrence, Version};
use crate::guard::undo::scan::sqlite::{LOG, without_suffix};
use crate::guard::undo::stored_path::StoredPath;

/// A history is the occurrences of one checkout, oldest first. A position is an index into them.
pub struct History {
    pub occurrences: Vec<Occurrence>,
    /// For each file, the positions of its changes and their places in those occurrences.
    by_path: HashMap<StoredPath, Vec<(usize, usize)>>,
    taken_back: HashSet<String>,
}

impl History {
    /// Takes occurrences in the order in which they were stored.
    pub fn new(mut occurrences: Vec<Occurrence>) -> Self {
        // What was migrated is older than the rest, though it may have been stored later.
        occurrences.sort_by_key(|occurrence| !occurrence.is_migrated());
        let mut by_path: HashMap<StoredPath, Vec<(usize, usize)>> = HashMap::new();
        for (position, occurrence) in occurrences.iter().enumerate() {
            for (place, change) in occurrence.changes.iter().enumerate() {
                by_path.entry(change.path.clone()).or_default().push((position, place));
            }
        }
        let mut taken_back = HashSet::new();
        for occurrence in occurrences.iter().rev() {
            if let Author::Undo { of, .. } = &occurrence.author
                && !taken_back.contains(&occurrence.id)
            {
                taken_back.extend(of.iter().cloned());
            }
        }
        Self { occurrences, by_path, taken_back }
    }

    /// The position of the occurrence with this id.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.occurrences.iter().position(|occurrence| occurrence.id.eq_ignore_ascii_case(id))
    }

    /// Whether an undo that still stands has taken the occurrence back.
    pub fn is_taken_back(&self, occurrence: &Occurrence) -> bool {
        self.taken_back.contains(&occurrence.id)
    }

    /// The changes of one file with their positions, oldest first.
    pub fn changes_of(&self, path: &Path) -> impl DoubleEndedIterator<Item = (usize, &Change)> {
        let places = self.by_path.get(&path.into()).into_iter().flatten();
        places.map(|(position, place)| (*position, &self.occurrences[*position].changes[*place]))
    }

    /// Whether the occurrence at `position` changed anything at or below `path`. A file of a
    /// database stands for all of them.
    pub fn touches(&self, position: usize, path: &Path) -> bool {
        let changes = &self.occurrences[position].changes;
        changes.iter().any(|change| is_covered(&change.path.to_path(), path))
    }

    /// The first change of a file at `position` or later, which says what the file was then.
    pub fn next_change(&self, path: &Path, position: usize) -> Option<&Change> {
        self.changes_of(path).find(|(found, _)| *found >= position).map(|(_, change)| change)
    }

    /// The permissions that a folder had when it was last lost, if it was empty or private.
    pub fn mode_of_folder(&self, path: &Path) -> Option<u32> {
        let mut earlier = self.changes_of(path).filter_map(|(_, change)| change.before.as_ref());
        Some(earlier.rfind(|version| version.content == Content::Folder)?.mode)
    }

    /// The sets of calls that a span may mean, newest first. An agent means only its own.
    pub fn choices(&self, span: Span, asker: Option<&SessionId>) -> Vec<Vec<usize>> {
        let mut choices: Vec<Vec<usize>> = Vec::new();
        let mut turns = HashMap::new();
        for (position, occurrence) in self.occurrences.iter().enumerate().rev() {
            let Author::Call { session, turn, .. } = &occurrence.author else { continue };
            if self.is_taken_back(occurrence) || asker.is_some_and(|asker| asker != session) {
                continue;
            }
            let choice = match span {
                Span::Call if lost_something(occurrence) => choices.len(),
                Span::Since(time) if occurrence.time >= time => 0,
                Span::Turn => *turns.entry((session, turn)).or_insert(choices.len()),
                Span::Call | Span::Since(_) => continue,
            };
            match choices.get_mut(choice) {
                Some(calls) => calls.push(position),
                None => choices.push(vec![position]),
            }
        }
        choices
    }

    /// The occurrence that ended the last saved state of a file or a folder.
    pub fn last_state_of(&self, path: &Path, is_there: bool) -> Option<usize> {
        let is_file = self.changes_of(path).any(|(_, change)| holds_file(change.before.as_ref()));
        let mut candidates = Vec::new();
        for (position, occurrence) in self.occurrences.iter().enumerate() {
            let replaced = |change: &Change| {
                holds_file(change.before.as_ref()) && is_covered(&change.path.to_path(), path)
            };
            if !occurrence.changes.iter().any(replaced) {
                continue;
            }
            // Asking twice must not swing back, and a folder is not named for the person's own
            // last edit in it.
            let is_likely = match occurrence.author {
                Author::Call { .. } => true,
                Author::Unknown => is_file || !is_there,
                Author::Undo { .. } => !is_there,
            };
            candidates.push((is_likely, position));
        }
        candidates.into_iter().max().map(|(_, position)| position)
    }
}

/// Whether naming `name` covers `path`: that lies at or below it, or is its database's log.
pub fn is_covered(path: &Path, name: &Path) -> bool {
    path.starts_with(name) || without_suffix(path, LOG) == Some(name)
}

/// Whether a change lost a file that git could not bring back.
pub fn is_loss(change: &Change) -> bool {
    change.loses_work() && holds_file(change.before.as_ref())
}

/// Whether an occurrence lost a file, a branch or a stash.
pub fn lost_something(occurrence: &Occurrence) -> bool {
    occurrence.refs.is_some() || occurrence.changes.iter().any(is_loss)
}

/// Whether the version is that of a file or a link.
pub fn holds_file(version: Option<&Version>) -> bool {
    version.is_some_and(|version| version.content != Content::Folder)
}
