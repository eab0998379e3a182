//! Finding the paths that may have changed, from their metadata alone.
//!
//! Folders are read in the order of the cache's rows, so the two are compared as they go by. A
//! large checkout is walked in shares, each on a thread of its own.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs::{DirEntry, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::cache::{Cache, Known};
use super::entry::{Entry, Held, Reason, Stamp};
use super::share::{Share, in_parallel};
use super::sqlite;
use super::table::Row;
use crate::base::files;
use crate::effects::loss::{Evidence, evidence_for, valuables_in};
use crate::guard::undo::checkout::Checkout;
use crate::guard::undo::folder_modes::is_private;
use crate::world::{Repo, paths};

/// One scan takes up no more paths than this, which bounds its memory.
const MAX_SUSPECTS: usize = 110_000;

/// A suspect is a path whose row no longer holds.
pub struct Suspect {
    pub path: PathBuf,
    pub old: Option<Row>,
    pub seen: Seen,
}

/// This is what the walk saw at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Seen {
    /// A file or a link.
    File {
        size: u64,
        modified: i64,
    },
    /// A folder that is empty or private.
    Folder {
        mode: u32,
        is_empty: bool,
    },
    PassedOver,
    /// Nothing, or a folder that needs no row of its own.
    Nothing,
}

/// A survey is the result of a walk. Its paths are relative to the checkout.
#[derive(Default)]
pub struct Survey {
    pub suspects: Vec<Suspect>,
    /// What is not saved, and is not to be tried again.
    pub not_saved: Vec<(PathBuf, Reason)>,
    /// Git's new answers on which folders it ignores.
    pub ignored: BTreeMap<String, bool>,
    /// How many entries the folders had.
    pub walked: usize,
}

/// A budget is what all shares of a walk may use together.
pub struct Budget {
    deadline: Instant,
    suspects: AtomicUsize,
}

impl Budget {
    /// A budget of which nothing is used yet.
    pub fn until(deadline: Instant) -> Self {
        Self { deadline, suspects: AtomicUsize::new(0) }
    }

    fn is_spent(&self) -> bool {
        Instant::now() > self.deadline || self.suspects.load(Ordering::Relaxed) > MAX_SUSPECTS
    }
}

/// A listing is what one folder holds.
#[derive(Default)]
struct Listing {
    /// The entries that the walk's share reaches, by name.
    children: Vec<(OsString, DirEntry)>,
    has_entries: bool,
    has_git: bool,
}

/// A walk compares a checkout with its cache.
pub struct Walk<'a> {
    checkout: &'a Checkout,
    cache: &'a Cache,
    budget: &'a Budget,
    share: Share,
    /// Whether files that were too large get another try.
    retries: bool,
    /// Folders that wait for git to say whether it ignores them.
    undecided: BTreeSet<PathBuf>,
    /// The last folder that was found to have no link on its way. Most paths follow a sibling.
    real_folder: PathBuf,
    survey: Survey,
}

impl<'a> Walk<'a> {
    /// A walk that has looked at nothing yet.
    pub fn new(
        checkout: &'a Checkout,
        cache: &'a Cache,
        budget: &'a Budget,
        retries: bool,
    ) -> Self {
        Self {
            checkout,
            cache,
            budget,
            share: Share::default(),
            retries,
            undecided: BTreeSet::new(),
            real_folder: PathBuf::new(),
            survey: Survey::default(),
        }
    }

    /// Looks at all that is at and below `top`.
    pub fn tree(&mut self, top: &Path) -> io::Result<()> {
        if !top.as_os_str().is_empty() {
            return self.share_of_tree(top);
        }
        let walks = in_parallel(&self.cache.shares()?, |share| {
            let mut walk = Self::new(self.checkout, self.cache, self.budget, self.retries);
            walk.share = share.clone();
            walk.share_of_tree(top).map(|()| walk)
        });
        for walk in walks {
            let Self { undecided, survey, .. } = walk?;
            self.undecided.extend(undecided);
            self.survey.suspects.extend(survey.suspects);
            self.survey.not_saved.extend(survey.not_saved);
            self.survey.walked += survey.walked;
        }
        Ok(())
    }

    fn share_of_tree(&mut self, top: &Path) -> io::Result<()> {
        let mut known = self.cache.below_in(top, self.share.clone())?;
        let found = self.metadata(top);
        if found.as_ref().is_ok_and(Metadata::is_dir) && self.lies_in_rebuildable(top) {
            let old = known.next_if(|row| row.path() == top)?;
            return self.rebuildable(top, old, &mut known);
        }
        self.visit(top, found, &mut known)?;
        self.note_gone(&mut known, |_| true)
    }

    /// Looks at the files that git could not bring back at the last scan, apart from those that are
    /// below one of `tops`.
    pub fn known_unsaved(&mut self, tops: &[PathBuf]) -> io::Result<()> {
        let tops: HashSet<&Path> = tops.iter().map(PathBuf::as_path).collect();
        for row in self.cache.below(Path::new(""))? {
            let row = row?;
            if !Entry::is_committed(&row) && !row.path().ancestors().any(|at| tops.contains(at)) {
                let path = row.path().to_owned();
                self.single(&path, Some(row));
            }
        }
        Ok(())
    }

    /// Walks the folders that had to wait, and gives the result.
    pub fn finish(mut self) -> io::Result<Survey> {
        while !self.undecided.is_empty() {
            let folders = Vec::from_iter(std::mem::take(&mut self.undecided));
            let ignored = self.checkout.repo.as_ref().map(|repo| repo.ignored_among(&folders));
            let ignored = BTreeSet::from_iter(ignored.unwrap_or_default());
            for folder in folders {
                let name = folder.to_string_lossy().into_owned();
                self.survey.ignored.insert(name, ignored.contains(&folder));
                self.tree(&folder)?;
            }
        }
        Ok(self.survey)
    }

    /// What is at `path` itself. Nothing is reached through a link.
    fn metadata(&mut self, path: &Path) -> io::Result<Metadata> {
        let root = &self.checkout.root;
        let folder = files::folder_of(path);
        if folder.as_os_str() != self.real_folder.as_os_str() {
            let mut above = folder.ancestors().filter(|above| !above.as_os_str().is_empty());
            if above.any(|above| root.join(above).is_symlink()) {
                return Err(io::ErrorKind::NotFound.into());
            }
            folder.clone_into(&mut self.real_folder);
        }
        root.join(path).symlink_metadata()
    }

    fn visit(
        &mut self,
        path: &Path,
        found: io::Result<Metadata>,
        known: &mut Known,
    ) -> io::Result<()> {
        // Comparing bytes is much quicker than comparing paths, and the next row is nearly always
        // the right one.
        let is_own = |row: &Row| row.path().as_os_str() == path.as_os_str();
        let mut old = known.next_if(is_own)?;
        if old.is_none() {
            self.note_gone(known, |row| row.path() < path)?;
            old = known.next_if(is_own)?;
        }
        match files::if_present(found) {
            Ok(Some(found)) if found.is_dir() => {
                return self.folder(path, found.mode() & 0o7777, old, known);
            }
            Ok(found) => self.file(path, found.as_ref(), old),
            Err(_) => return self.give_up(path, old, known, Reason::Unreadable),
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, metadata: Option<&Metadata>, old: Option<Row>) {
        // Sockets and pipes hold nothing.
        let Some(metadata) = metadata.filter(|file| file.is_file() || file.is_symlink()) else {
            return self.suspect(path, old, Seen::Nothing);
        };
        match &old {
            Some(row) if Stamp::of(metadata).settles(row) => {
                if Entry::is_committed(row) {
                    return;
                }
                match Entry::from_row(row).map(|entry| entry.held) {
                    Some(Held::NotSaved(_)) if self.retries => {}
                    Some(Held::NotSaved(reason)) => {
                        return self.survey.not_saved.push((path.to_owned(), reason));
                    }
                    _ => return,
                }
            }
            None if sqlite::is_shared_memory(&self.checkout.root.join(path)) => return,
            _ => {}
        }
        self.suspect(path, old, Seen::File { size: metadata.len(), modified: metadata.mtime() });
    }

    /// Looks at a path without walking it, if it is a folder.
    fn single(&mut self, path: &Path, old: Option<Row>) {
        match files::if_present(self.metadata(path)) {
            Ok(Some(metadata)) if metadata.is_dir() => {
                let held = old.as_ref().and_then(Entry::from_row).map(|entry| entry.held);
                if !matches!(held, Some(Held::Folder | Held::PassedOver)) {
                    self.suspect(path, old, Seen::Nothing);
                }
            }
            Ok(metadata) => self.file(path, metadata.as_ref(), old),
            Err(_) => self.survey.not_saved.push((path.to_owned(), Reason::Unreadable)),
        }
    }

    fn folder(
        &mut self,
        path: &Path,
        mode: u32,
        old: Option<Row>,
        known: &mut Known,
    ) -> io::Result<()> {
        let full = self.checkout.root.join(path);
        let is_top = path.as_os_str().is_empty();
        if !is_top {
            match self.is_rebuildable(path, &full) {
                Some(true) => return self.rebuildable(path, old, known),
                Some(false) => {}
                None => {
                    self.undecided.insert(path.to_owned());
                    return skip(known, path);
                }
            }
        }
        // The shares must agree on whether a folder was walked.
        if self.budget.is_spent() && !self.share.divides(path) {
            return self.give_up(path, old, known, Reason::OutOfTime);
        }
        let Ok(listing) = files::if_present(self.list(path, &full)) else {
            return self.give_up(path, old, known, Reason::Unreadable);
        };
        let Listing { children, has_entries, has_git } = listing.unwrap_or_default();
        if full == self.checkout.user_state || (has_git && !is_top && is_linked_worktree(&full)) {
            self.suspect(path, old, Seen::PassedOver);
            return skip(known, path);
        }
        let is_empty = !has_entries;
        let needs_row = !is_top && (is_empty || is_private(mode));
        let seen = if needs_row { Seen::Folder { mode, is_empty } } else { Seen::Nothing };
        self.suspect(path, old, seen);

        self.survey.walked += children.len();
        let mut child = PathBuf::new();
        for (name, entry) in children {
            if !(is_top && name == ".git") {
                path.clone_into(&mut child);
                child.push(name);
                self.visit(&child, entry.metadata(), known)?;
            }
        }
        Ok(())
    }

    fn list(&self, path: &Path, full: &Path) -> io::Result<Listing> {
        let is_divided = self.share.divides(path);
        let mut listing = Listing::default();
        for entry in full.read_dir()? {
            let entry = entry?;
            let name = entry.file_name();
            listing.has_entries = true;
            listing.has_git |= name == ".git";
            if !is_divided || self.share.reaches(&path.join(&name)) {
                listing.children.push((name, entry));
            }
        }
        listing.children.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        Ok(listing)
    }

    fn lies_in_rebuildable(&self, path: &Path) -> bool {
        let is_ignored =
            |folder| self.checkout.repo.as_ref().is_some_and(|repo| repo.ignores(folder));
        let mut above = path.ancestors().skip(1).filter(|above| !above.as_os_str().is_empty());
        above.any(|folder| {
            let known = self.is_rebuildable(folder, &self.checkout.root.join(folder));
            known.unwrap_or_else(|| is_ignored(folder))
        })
    }

    /// `None` if git has yet to be asked.
    fn is_rebuildable(&self, path: &Path, full: &Path) -> Option<bool> {
        match evidence_for(full) {
            Evidence::Enough => Some(true),
            Evidence::IfIgnored if self.checkout.repo.is_some() => {
                let name = path.to_string_lossy();
                let answers = [&self.survey.ignored, &self.cache.summary.ignored];
                answers.iter().find_map(|answers| answers.get(&*name)).copied()
            }
            Evidence::IfIgnored | Evidence::None => Some(false),
        }
    }

    /// Of a folder that a tool would make again, only these files count: those that are tracked,
    /// valuable, or known because a call once named them.
    fn rebuildable(&mut self, path: &Path, old: Option<Row>, known: &mut Known) -> io::Result<()> {
        self.suspect(path, old, Seen::PassedOver);
        let Checkout { root, folder, .. } = self.checkout;
        let mut wanted = BTreeMap::new();
        for row in self.cache.summary.commit.table(folder).below(path)? {
            wanted.insert(row?.path().to_owned(), None);
        }
        for valuable in valuables_in(&root.join(path)) {
            for part in sqlite::parts(valuable.strip_prefix(root).unwrap_or(&valuable)) {
                wanted.insert(part, None);
            }
        }
        while let Some(row) = known.next_if(|row| row.path().starts_with(path))? {
            wanted.insert(row.path().to_owned(), Some(row));
        }
        for (path, old) in wanted {
            if self.share.owns(&path) {
                self.single(&path, old);
            }
        }
        Ok(())
    }

    /// Leaves all that is known at and below `path` as it is.
    fn give_up(
        &mut self,
        path: &Path,
        old: Option<Row>,
        known: &mut Known,
        reason: Reason,
    ) -> io::Result<()> {
        self.survey.not_saved.push((path.to_owned(), reason));
        if old.is_none() {
            self.suspect(path, None, Seen::PassedOver);
        }
        skip(known, path)
    }

    fn note_gone(&mut self, known: &mut Known, is_past: impl Fn(&Row) -> bool) -> io::Result<()> {
        while let Some(row) = known.next_if(&is_past)? {
            let path = row.path().to_owned();
            self.suspect(&path, Some(row), Seen::Nothing);
        }
        Ok(())
    }

    fn suspect(&mut self, path: &Path, old: Option<Row>, seen: Seen) {
        let entry = || old.as_ref().and_then(Entry::from_row);
        let is_as_before = match seen {
            Seen::File { .. } => false,
            Seen::Folder { mode, .. } => {
                entry().is_some_and(|old| old.held == Held::Folder && old.mode == mode)
            }
            Seen::PassedOver => entry().is_some_and(|old| old.held == Held::PassedOver),
            Seen::Nothing => old.is_none(),
        };
        // Several shares pass through a folder that they divide, and only one has its row.
        if !is_as_before && self.share.owns(path) {
            self.budget.suspects.fetch_add(1, Ordering::Relaxed);
            self.survey.suspects.push(Suspect { path: path.to_owned(), old, seen });
        }
    }
}

fn skip(known: &mut Known, folder: &Path) -> io::Result<()> {
    while known.next_if(|row| row.path().starts_with(folder))?.is_some() {}
    Ok(())
}

/// Such a worktree is a checkout of its own.
fn is_linked_worktree(folder: &Path) -> bool {
    !paths::is_folder(&folder.join(".git"))
        && Repo::at(folder).is_some_and(|repo| repo.is_linked_worktree())
}
