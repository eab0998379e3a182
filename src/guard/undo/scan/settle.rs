//! Saving what a walk has found, and telling which of it is a change.

use std::collections::HashSet;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::commit::blob_of;
use super::entry::{Entry, Held, Reason, Stamp};
use super::save::{Found, Saver};
use super::sqlite;
use super::table::Table;
use super::walk::{Seen, Suspect};
use crate::base::id::ObjectId;
use crate::effects::loss::{is_named_as_by_product, is_valuable_name};
use crate::guard::undo::change::Change;
use crate::guard::undo::checkout::Checkout;
use crate::guard::undo::folder_modes::is_more_open;
use crate::guard::undo::stored_path::StoredPath;

/// With more suspects than this, reading the commit's table through is quicker than searching it.
const MAX_SEARCHES: usize = 100;
/// No database is smaller than one page.
const MIN_DATABASE_BYTES: u64 = 512;

/// The order in which files are saved while there is room and time. Within a rank, the smallest is
/// first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Secrets, databases, and tracked files that have been edited.
    Precious,
    Ordinary,
    /// A tracked file that is seen for the first time. Git most likely has it, and surely has those
    /// that were written longest ago, so here the newest is first.
    Tracked,
    /// The history of a nested repository, which most likely has a remote.
    History,
}

/// A settlement takes suspects into the cache.
pub struct Settlement<'a> {
    checkout: &'a Checkout,
    cache: &'a mut Cache,
    saver: Saver<'a>,
    commit: Table,
    /// Folders whose files were not all known before.
    unknown: HashSet<PathBuf>,
    /// The parts of the databases that are done.
    done: HashSet<PathBuf>,
    pub changes: Vec<Change>,
    pub not_saved: Vec<(PathBuf, Reason)>,
}

impl<'a> Settlement<'a> {
    pub fn new(checkout: &'a Checkout, cache: &'a mut Cache, saver: Saver<'a>) -> Self {
        Self {
            commit: cache.summary.commit.table(&checkout.folder),
            checkout,
            cache,
            saver,
            unknown: HashSet::new(),
            done: HashSet::new(),
            changes: Vec::new(),
            not_saved: Vec::new(),
        }
    }

    pub fn settle(&mut self, mut suspects: Vec<Suspect>) -> io::Result<()> {
        suspects.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        self.unknown = self.passed_over(&suspects)?;
        let mut blobs = self.blobs(&suspects)?;
        let mut order: Vec<usize> = (0..suspects.len()).collect();
        order.sort_by_cached_key(|&at| rank(&suspects[at], blobs[at].is_some()));
        for at in order {
            let Suspect { path, old, seen } = &suspects[at];
            let old = old.as_ref().and_then(Entry::from_row);
            match seen {
                _ if self.done.contains(path) => {}
                Seen::File { size, .. } => self.file(path, *size, old, blobs[at].take())?,
                _ => self.other(path, *seen, old, was_filled(&suspects[at..])),
            }
        }
        self.changes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(())
    }

    /// The folders above new paths that the last scan did not walk.
    fn passed_over(&self, suspects: &[Suspect]) -> io::Result<HashSet<PathBuf>> {
        let mut asked = HashSet::new();
        let mut folders = HashSet::new();
        for suspect in suspects.iter().filter(|suspect| suspect.old.is_none()) {
            if !self.cache.summary.covers(&suspect.path) {
                continue;
            }
            for above in suspect.path.ancestors().skip(1) {
                if asked.insert(above)
                    && self.cache.get(above)?.is_some_and(|entry| entry.held == Held::PassedOver)
                {
                    folders.insert(above.to_owned());
                }
            }
        }
        Ok(folders)
    }

    /// What the commit has for each suspect.
    fn blobs(&self, suspects: &[Suspect]) -> io::Result<Vec<Option<ObjectId>>> {
        if suspects.len() <= MAX_SEARCHES {
            return suspects.iter().map(|suspect| self.blob(&suspect.path)).collect();
        }
        let mut rows = self.commit.below(Path::new(""))?;
        let blob =
            |suspect: &Suspect| Ok(rows.advance_to(&suspect.path)?.as_ref().and_then(blob_of));
        suspects.iter().map(blob).collect()
    }

    fn blob(&self, path: &Path) -> io::Result<Option<ObjectId>> {
        Ok(self.commit.below(path)?.advance_to(path)?.as_ref().and_then(blob_of))
    }

    fn file(
        &mut self,
        path: &Path,
        size: u64,
        old: Option<Entry>,
        blob: Option<ObjectId>,
    ) -> io::Result<()> {
        let root = &self.checkout.root;
        let was_kept = old.as_ref().is_some_and(|old| old.held != Held::PassedOver);
        if blob.is_none() && !was_kept && is_named_as_by_product(path) {
            let metadata = root.join(path).symlink_metadata().ok();
            let entry = metadata.map(|file| Entry::new(&file, Held::PassedOver));
            self.take(path, old, Found { entry, is_changed: false });
            return Ok(());
        }
        let main = sqlite::main_file(path);
        let may_be_database = size >= MIN_DATABASE_BYTES || main != path;
        if may_be_database
            && !self.saver.is_out_of_time()
            && let Some(_reading) = sqlite::Reading::begin(&root.join(main))
        {
            return self.database(main);
        }
        let found = self.saver.save(&root.join(path), old.as_ref(), blob.as_ref());
        self.take(path, old, found);
        Ok(())
    }

    fn database(&mut self, main: &Path) -> io::Result<()> {
        // One part is no use without the others, and a log is sound wherever it is cut off.
        let mut saver = Saver { deadline: None, attempts: 1, ..self.saver };
        for part in sqlite::parts(main) {
            let full = self.checkout.root.join(&part);
            let old = self.cache.get(&part)?;
            let stamp = full.symlink_metadata().ok().as_ref().map(Stamp::of);
            let is_current = old.as_ref().is_some_and(|old| {
                old.is_settled && Some(old.stamp) == stamp && !matches!(old.held, Held::NotSaved(_))
            });
            if !is_current {
                let blob = self.blob(&part)?;
                let found = saver.save(&full, old.as_ref(), blob.as_ref());
                self.take(&part, old, found);
            }
            self.done.insert(part);
        }
        self.saver.room = saver.room;
        Ok(())
    }

    fn other(&mut self, path: &Path, seen: Seen, old: Option<Entry>, was_filled: bool) {
        let full = self.checkout.root.join(path);
        let folder = full.symlink_metadata().ok().filter(Metadata::is_dir);
        let entry = match seen {
            Seen::Folder { .. } => folder.as_ref().map(|folder| Entry::new(folder, Held::Folder)),
            Seen::PassedOver => Some(Entry::passed_over()),
            Seen::Nothing | Seen::File { .. } => None,
        };
        // A folder that was filled or emptied is itself as it was. One that was opened is not.
        let is_as_before = folder.is_some_and(|folder| match &old {
            Some(old) if old.held == Held::Folder => !is_more_open(folder.mode(), old.mode),
            Some(old) => old.held == Held::PassedOver,
            None => was_filled,
        });
        let is_changed = !is_as_before;
        self.take(path, old, Found { entry, is_changed });
    }

    fn take(&mut self, path: &Path, old: Option<Entry>, found: Found) {
        let Found { entry, is_changed } = found;
        if let Some(Entry { held: Held::NotSaved(reason), .. }) = entry {
            self.not_saved.push((path.to_owned(), reason));
        }
        if entry != old {
            self.cache.set(path.to_owned(), entry.as_ref());
        }
        let was_known = match &old {
            Some(old) => old.held != Held::PassedOver,
            None => {
                self.cache.summary.covers(path)
                    && !path.ancestors().any(|above| self.unknown.contains(above))
            }
        };
        if is_changed && was_known && !self.is_bookkeeping(path) {
            let before = old.as_ref().and_then(Entry::version);
            let after = entry.as_ref().and_then(Entry::version);
            if before.is_some() || after.is_some() {
                self.changes.push(Change { path: StoredPath::from(path), before, after });
            }
        }
    }

    /// What git does inside a nested repository's `.git` is no change. Losing all of it is one.
    fn is_bookkeeping(&self, path: &Path) -> bool {
        nested_git_dir(path).is_some_and(|dir| self.checkout.root.join(dir).join("HEAD").exists())
    }
}

/// Whether the first suspect is a folder that was there at the last scan, as far as the rest show.
fn was_filled(suspects: &[Suspect]) -> bool {
    let [folder, later @ ..] = suspects else { return false };
    // The rows below a folder come right after its own.
    let mut below = later.iter().take_while(|next| next.path.starts_with(&folder.path));
    match folder.seen {
        Seen::Folder { is_empty: false, .. } => {
            !below.any(|it| it.old.is_none() && matches!(it.seen, Seen::File { .. }))
        }
        _ => below.next().is_some_and(|next| next.seen == Seen::Nothing),
    }
}

fn nested_git_dir(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| above.ends_with(".git"))
}

fn rank(suspect: &Suspect, is_tracked: bool) -> (Rank, u64) {
    let Seen::File { size, modified } = suspect.seen else { return (Rank::History, u64::MAX) };
    let old = suspect.old.as_ref().and_then(Entry::from_row);
    let was_read = old.is_some_and(|old| old.held != Held::NotSaved(Reason::OutOfTime));
    let rank = if nested_git_dir(&suspect.path).is_some() {
        Rank::History
    } else if is_tracked && !was_read {
        return (Rank::Tracked, i64::MAX.abs_diff(modified));
    } else if is_tracked || is_valuable_name(sqlite::main_file(&suspect.path)) {
        Rank::Precious
    } else {
        Rank::Ordinary
    };
    (rank, size)
}
