//! Scanning a checkout: saving all that git could not bring back, and saying what has changed.
//!
//! `walk` compares metadata with the `cache`, and `settle` reads only the files that differ. A file
//! counts as committed if its bytes hash to the commit's blob, so no filter, attribute or flag in
//! the index can hide an edit. Git runs only when `HEAD`, the index or the ignore rules have
//! changed.

mod cache;
mod commit;
mod entry;
mod pace;
mod save;
mod settle;
mod share;
pub(super) mod sqlite;
mod staged;
mod table;
mod walk;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cache::Cache;
pub use entry::Reason;
use entry::{Entry, Stamp, changed_at, now};
use pace::Stopwatch;
use save::Saver;
use settle::Settlement;
pub(super) use sqlite::{main_file, parts as database_parts};
pub(super) use staged::with_suffix;
use walk::{Budget, Survey, Walk};

use super::change::{Change, Content, Version};
use super::checkout::Checkout;
use crate::base::diagnostics::Logged;
use crate::config::UndoLimits;
use crate::world::paths;

/// How many paths are kept track of one by one, in a checkout that has not been walked.
const MAX_SINGLE_PATHS: usize = 500;
/// The time for finding files, and the time for finding and saving them. What is left then waits
/// for the next scan.
const WALK_TIME: Duration = Duration::from_millis(1_500);
const SCAN_TIME: Duration = Duration::from_millis(2_500);
/// Saving gets this long even after a walk that overran, so that every scan makes headway.
const MIN_SAVING_TIME: Duration = Duration::from_secs(1);

/// A scope says what a scan looks at. Paths are absolute, or relative to the checkout.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Everything,
    /// Everything, unless the checkout is so large that the walk would be felt and the last one is
    /// recent. Then only these paths, and the files that were unsaved at the last scan.
    Routine(&'a [PathBuf]),
    /// These files and folders.
    Paths(&'a [PathBuf]),
}

/// A scan is what one look at a checkout has found.
#[derive(Debug, Default)]
pub struct Scan {
    /// Each file whose bytes, mode or link differ from the last scan. A file that no scan could
    /// have seen before is no change.
    pub changes: Vec<Change>,
    /// Changes that were already there when a routine scan last left out the walk, so nobody can
    /// tell who made them.
    pub earlier: Vec<Change>,
    /// The files among those changes that are new, by their whole paths.
    pub new_files: Vec<PathBuf>,
    /// All within the scope that could not be brought back as it is now.
    pub not_saved: Vec<NotSaved>,
    /// Whether a routine scan left out the walk. It has then missed files that are new, and first
    /// edits of committed files, unless they were named.
    pub is_partial: bool,
    /// Whether so many single paths have been scanned that their list slows every scan down. One
    /// walk of the whole checkout takes its place.
    pub wants_walk: bool,
}

/// This is a file or folder that undo could not bring back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotSaved {
    /// Relative to the checkout.
    pub path: PathBuf,
    pub reason: Reason,
}

impl Checkout {
    /// Saves what is in `scope`, and says what has changed. The caller holds the lock.
    pub fn scan(&self, scope: Scope, limits: UndoLimits) -> Result<Scan> {
        self.scan_and_record(scope, limits, Ok)
    }

    /// As `scan`, but the scan counts only once `record` has succeeded. If the process dies before
    /// that, the next scan finds the same changes.
    pub fn scan_and_record<T>(
        &self,
        scope: Scope,
        limits: UndoLimits,
        record: impl FnOnce(Scan) -> Result<T>,
    ) -> Result<T> {
        let mut cache = Cache::load(&self.folder);
        let scan = match self.look(&mut cache, scope, limits) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Cache::discard(&self.folder)?;
                cache = Cache::load(&self.folder);
                self.look(&mut cache, scope, limits)
            }
            result => result,
        };
        let recorded = record(scan.context("cannot read undo's last scan")?)?;
        cache.save()?;
        Ok(recorded)
    }

    /// Whether a scan has been through all of it, so that the next would find any change.
    pub fn has_been_walked(&self) -> bool {
        Cache::load(&self.folder).summary.covers(Path::new(""))
    }

    /// What git could not bring back at the last scan, by paths relative to the checkout.
    pub fn unsaved(&self) -> Result<Vec<(PathBuf, Version)>> {
        let cache = Cache::load(&self.folder);
        let mut unsaved: Vec<_> = cache.summary.staged.versions().collect();
        for row in cache.below(Path::new(""))? {
            let row = row?;
            if let Some(version) = Entry::from_row(&row).and_then(|entry| entry.version())
                && !matches!(version.content, Content::Committed(_))
            {
                unsaved.push((row.path().to_owned(), version));
            }
        }
        Ok(unsaved)
    }

    /// Takes these files out of the last scan, so that the next one saves them anew.
    pub(super) fn forget<'a>(&self, paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let mut cache = Cache::load(&self.folder);
        for path in paths {
            cache.set(path.clone(), None);
        }
        cache.save()
    }

    fn look(&self, cache: &mut Cache, scope: Scope, limits: UndoLimits) -> io::Result<Scan> {
        let is_partial = matches!(scope, Scope::Routine(_))
            && cache.summary.slow_walk.is_some_and(|walk| walk.is_recent());
        let tops = match scope {
            Scope::Paths(paths) => self.tops(paths),
            Scope::Routine(paths) if is_partial => self.tops(paths),
            Scope::Routine(_) | Scope::Everything => vec![PathBuf::new()],
        };
        self.follow_commit(cache)?;
        self.follow_ignore_rules(cache);

        let max_bytes = limits.max_snapshot_bytes;
        let retries = matches!(scope, Scope::Paths(_)) || max_bytes > cache.summary.max_bytes;
        let stopwatch = Stopwatch::start();
        let began = stopwatch.began;
        let budget = Budget::until(began + WALK_TIME);
        let mut walk = Walk::new(self, cache, &budget, retries);
        for top in &tops {
            walk.tree(top)?;
        }
        if is_partial {
            walk.known_unsaved(&tops)?;
        }
        let survey = walk.finish()?;
        let slow_walk = stopwatch.slow_walk(survey.walked);

        let mut scan = Scan { is_partial, ..self.settle(cache, survey, max_bytes, began)? };
        let summary = &mut cache.summary;
        if tops == [PathBuf::new()] {
            if let Some(put_off) = summary.slow_walk.and_then(|walk| walk.put_off) {
                let is_earlier = |change: &mut Change| self.changed_before(change, put_off);
                scan.earlier = scan.changes.extract_if(.., is_earlier).collect();
            }
            summary.max_bytes = max_bytes;
            summary.slow_walk = slow_walk;
        } else if is_partial && let Some(walk) = &mut summary.slow_walk {
            walk.put_off = Some(now());
        }
        if !matches!(scope, Scope::Paths(_)) {
            let lost = summary.staged.refresh(self, &summary.commit);
            scan.changes.extend(lost.logged().unwrap_or_default());
        }
        for top in &tops {
            summary.cover(top);
        }
        scan.wants_walk = self.repo.is_some() && summary.covered.len() > MAX_SINGLE_PATHS;
        Ok(scan)
    }

    /// Saves what a walk that `began` has found.
    fn settle(
        &self,
        cache: &mut Cache,
        survey: Survey,
        max_bytes: u64,
        began: Instant,
    ) -> io::Result<Scan> {
        let Survey { suspects, not_saved, ignored, .. } = survey;
        let saver = Saver {
            objects: &self.objects,
            room: max_bytes,
            max_file_bytes: max_bytes,
            deadline: Some((began + SCAN_TIME).max(Instant::now() + MIN_SAVING_TIME)),
            attempts: save::ATTEMPTS,
        };
        let mut settlement = Settlement::new(self, cache, saver);
        settlement.settle(suspects)?;
        let new = settlement.changes.iter().filter(|change| change.before.is_none());
        let new_files = new.map(|change| self.root.join(change.path.to_path())).collect();
        let mut scan = Scan { changes: settlement.changes, new_files, ..Scan::default() };
        for (path, reason) in not_saved.into_iter().chain(settlement.not_saved) {
            scan.not_saved.push(NotSaved { path, reason });
        }
        scan.not_saved.sort_by(|one, other| one.path.cmp(&other.path));
        scan.not_saved.dedup();

        cache.summary.ignored.extend(ignored);
        if scan.changes.iter().any(|change| change.path.to_path().ends_with(".gitignore")) {
            cache.summary.ignored.clear();
        }
        Ok(scan)
    }

    /// The paths within the checkout, each with the other parts of its database, and none below
    /// another.
    fn tops(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let mut tops = Vec::new();
        for path in paths {
            let full = paths::normalized(&self.root.join(path));
            if self.root.starts_with(&full) {
                return vec![PathBuf::new()];
            }
            if let Ok(relative) = full.strip_prefix(&self.root)
                && !relative.starts_with(".git")
            {
                tops.extend(sqlite::parts(sqlite::main_file(relative)));
            }
        }
        tops.sort();
        tops.dedup_by(|later, earlier| later.starts_with(earlier));
        tops
    }

    /// Has the files in which a new commit differs from the last one looked at again. If git fails,
    /// the last one stands.
    fn follow_commit(&self, cache: &mut Cache) -> io::Result<()> {
        let last = cache.summary.commit.clone();
        let Some(commit) = last.refreshed(self.repo.as_ref(), &self.folder).logged() else {
            return Ok(());
        };
        if commit.id != last.id && !cache.summary.covered.is_empty() {
            let differences = commit.differences(&last, &self.folder)?;
            let mut affected = Vec::new();
            for row in cache.below(Path::new(""))? {
                let row = row?;
                if differences.binary_search_by(|path| path.as_path().cmp(row.path())).is_ok() {
                    affected.push(row);
                }
            }
            for row in affected {
                let entry = Entry::from_row(&row).map(|entry| Entry { is_settled: false, ..entry });
                cache.set(row.path().to_owned(), entry.as_ref());
            }
        }
        cache.summary.commit = commit;
        Ok(())
    }

    fn follow_ignore_rules(&self, cache: &mut Cache) {
        let Some(repo) = &self.repo else { return };
        let rules = [repo.root.join(".gitignore"), repo.common_dir.join("info/exclude")];
        let stamp = Stamp::of_all(&rules);
        if stamp != cache.summary.ignore_rules {
            cache.summary.ignore_rules = stamp;
            cache.summary.ignored.clear();
        }
    }

    /// Whether a change is older than `time`. A removal is as old as its folder's last change.
    fn changed_before(&self, change: &Change, time: Duration) -> bool {
        let path = self.root.join(change.path.to_path());
        let nearest = path.ancestors().find_map(|above| above.symlink_metadata().ok());
        nearest.is_some_and(|metadata| changed_at(&metadata) < time)
    }
}
