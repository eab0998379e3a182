//! A SQLite database is several files, which are valid only together.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::goal::{Goal, Goals};
use super::history::History;
use super::sources::Sources;
use crate::base::files;
use crate::guard::undo::change::Version;
use crate::guard::undo::scan::sqlite::{
    INDEX, JOURNAL, LOG, has_header, main_file, without_suffix,
};
use crate::guard::undo::scan::with_suffix;

/// A database is known by the path of its main file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Database(PathBuf);

impl Database {
    /// The databases of which `goals` name a file.
    pub fn among(goals: &Goals, sources: &Sources) -> Vec<Self> {
        let candidates: BTreeSet<Self> = goals.keys().map(|path| Self::around(path)).collect();
        candidates.into_iter().filter(|candidate| candidate.is_real(goals, sources)).collect()
    }

    /// The database that a file would be part of, by its name.
    pub fn around(path: &Path) -> Self {
        Self(without_suffix(path, INDEX).unwrap_or_else(|| main_file(path)).to_owned())
    }

    /// Takes its goals out of `goals`, and adds those for the files that did not change with them.
    pub fn take_goals(
        &self,
        goals: &mut Goals,
        history: &History,
        sources: &Sources,
    ) -> Result<Goals> {
        let parts = ["", LOG, JOURNAL, INDEX];
        let mut own: Goals =
            parts.iter().filter_map(|part| goals.remove_entry(&self.file(part))).collect();
        let oldest = own.values().map(|goal| goal.oldest).min().unwrap_or_default();
        let newest = own.values().map(|goal| goal.newest).max().unwrap_or_default();
        let buried = own.values().find_map(|goal| goal.buried);
        let is_fully_recorded = !history.occurrences[oldest].is_migrated();
        for part in parts {
            let path = self.file(part);
            let current = sources.current(&path)?;
            let state_at = |position: usize| match history.next_change(&path, position) {
                Some(change) => change.before.clone(),
                None => current.clone(),
            };
            let is_kept = match part {
                INDEX => false,
                JOURNAL => own.contains_key(&path),
                LOG => own.contains_key(&path) || is_fully_recorded,
                _ => true,
            };
            let wanted = if is_kept { state_at(oldest) } else { None };
            let expected = match own.get(&path) {
                _ if part == INDEX => current.clone(),
                Some(goal) => goal.expected.clone(),
                None => state_at(newest + 1),
            };
            own.insert(path, Goal { wanted, expected, oldest, newest, buried });
        }
        Ok(own)
    }

    /// The path of its main file.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether `path` is the index, whose presence alone is no reason to touch the database.
    pub fn is_index(&self, path: &Path) -> bool {
        path == self.file(INDEX)
    }

    fn file(&self, part: &str) -> PathBuf {
        with_suffix(&self.0, part)
    }

    fn is_real(&self, goals: &Goals, sources: &Sources) -> bool {
        let wanted: Option<&Version> = goals.get(&self.0).and_then(|goal| goal.wanted.as_ref());
        wanted.is_some_and(|version| sources.open(version).is_ok_and(has_header))
            || files::open(&sources.checkout.root.join(&self.0)).is_ok_and(has_header)
    }
}
