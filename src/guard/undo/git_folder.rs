//! A copy of git's own folder, so that commits which were never pushed outlast a program that
//! removes `.git`.
//!
//! Git never changes an object's file, so the copy has hard links to those and takes next to no
//! room. It is renewed only when a branch, a tag or the stash has changed.

use std::collections::HashSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::change::{Change, Content, GitFolder, Occurrence, Version};
use super::checkout::Checkout;
use super::folder_modes::make_folders;
use super::mirror::{Mirror, Progress};
use super::scan::{NotSaved, Reason, Scan, with_suffix};
use crate::base::diagnostics::Logged;
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::base::{files, time};
use crate::config::UndoLimits;
use crate::world::Repo;

/// The file in git's folder whose text tells it from one that is made in its place.
const TOKEN: &str = "harness/undo-token";
const MAX_TOKEN_BYTES: u64 = 64;
const NAME_DIGITS: usize = 24;
const USUAL_MODE: u32 = 0o755;
/// A folder's time may be this many seconds behind the clock.
const CLOCK_SLACK: u64 = 3;

/// A checkout's note says which copy is its own, and how far that is up to date.
#[derive(Serialize, Deserialize)]
struct Note {
    folder: GitFolder,
    /// When a ref had last changed, at the last renewal that was not cut short.
    refs_changed: Option<(i64, i64)>,
    /// When the last whole renewal began.
    renewed: u64,
    /// The permissions of git's folder at that time.
    #[serde(default)]
    mode: Option<u32>,
}

impl Record for Note {}

/// Whether git's folder is as it was when its copy was last renewed. This is cheap to ask at each
/// scan, and a folder that has taken its place has other times.
pub(super) fn is_unchanged(checkout: &Checkout) -> bool {
    match (note_of(checkout), whole_repo(checkout)) {
        (Some(note), Some(repo)) => {
            note.folder.path.to_path() == repo.common_dir
                && note.refs_changed == last_change_of_refs(repo)
        }
        (None, None) => true,
        _ => false,
    }
}

/// The checkout's repository, unless a part of it has been removed.
fn whole_repo(checkout: &Checkout) -> Option<&Repo> {
    checkout.repo.as_ref().filter(|repo| is_repository(&repo.common_dir))
}

/// Adds the loss of git's folder to a scan, if it has gone since the last one.
pub(super) fn add_loss(checkout: &Checkout, scan: &mut Scan) {
    let Some(Note { folder, mode, .. }) = note_of(checkout) else { return };
    // A checkout that was moved has taken its folder along.
    let has_moved = || checkout.repo.as_ref().is_some_and(|repo| folder.is_at(&repo.common_dir));
    if folder.is_in_place() || has_moved() || !folder.has_copy(&checkout.user_state) {
        return;
    }
    let before = Version { mode: mode.unwrap_or(USUAL_MODE), content: Content::GitFolder(folder) };
    scan.changes.push(Change { path: Path::new(".git").into(), before: Some(before), after: None });
}

/// Brings the copy up to date, and tells the scan if that fails. A loss must be recorded by now.
pub(super) fn keep(checkout: &Checkout, limits: UndoLimits, scan: &mut Scan) {
    let kept = match whole_repo(checkout) {
        Some(repo) => renew(checkout, repo, limits),
        None => files::remove(note_file(checkout)).map_err(anyhow::Error::from),
    };
    let is_too_large = |error: &io::Error| error.kind() == io::ErrorKind::FileTooLarge;
    let reason = match &kept {
        Err(error) if error.downcast_ref().is_some_and(is_too_large) => Reason::TooLarge,
        _ => Reason::CannotStore,
    };
    if kept.logged().is_none() {
        scan.not_saved.push(NotSaved { path: ".git".into(), reason });
    }
}

fn renew(checkout: &Checkout, repo: &Repo, limits: UndoLimits) -> Result<()> {
    let folder = GitFolder::of(repo)?;
    let refs_changed = last_change_of_refs(repo);
    let has_copy = folder.has_copy(&checkout.user_state);
    let last = note_of(checkout).filter(|note| note.folder == folder);
    let began = time::now();
    let renewed = if has_copy { last.map_or(0, |last| last.renewed) } else { 0 };
    let home = folder.home(&checkout.user_state);
    let _lock = files::lock(&home.join("lock"))?;
    let mirror = Mirror {
        from: &repo.common_dir,
        to: &folder.copy(&checkout.user_state),
        unchanged_before: renewed.saturating_sub(CLOCK_SLACK),
        max_file_bytes: limits.max_snapshot_bytes,
    };
    let progress = mirror.run_briefly();
    let mode = Some(repo.common_dir.metadata()?.mode() & 0o7777);
    let mut note = Note { folder, refs_changed, renewed, mode };
    match progress {
        Ok(Progress::Whole) => note.renewed = began,
        Ok(Progress::CutShort) => note.refs_changed = None,
        // It is tried again when a ref next changes.
        Err(_) => {}
    }
    note.save(&note_file(checkout))?;
    progress.map(drop)
}

/// Git changes a ref by renaming a file, which changes the folder of that file.
fn last_change_of_refs(repo: &Repo) -> Option<(i64, i64)> {
    let mut places = vec![repo.git_dir.join("HEAD")];
    let shared = ["config", "packed-refs", "reftable", "refs", "refs/tags"];
    places.extend(shared.map(|name| repo.common_dir.join(name)));
    let mut pending = vec![repo.common_dir.join("refs/heads")];
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
        places.push(folder);
    }
    places.iter().filter_map(|place| files::changed_at(place)).max()
}

fn note_file(checkout: &Checkout) -> PathBuf {
    checkout.folder.join("git-folder.json")
}

fn note_of(checkout: &Checkout) -> Option<Note> {
    Note::load(&note_file(checkout)).logged().flatten()
}

/// The git folder that a change has lost, if it is such a change.
pub(super) fn lost_by(change: &Change) -> Option<&GitFolder> {
    match &change.before.as_ref()?.content {
        Content::GitFolder(folder) => Some(folder),
        _ => None,
    }
}

/// The folders in the store that have the copies which a checkout and its timeline need.
pub(super) fn needed_by(checkout: &Checkout, occurrences: &[Occurrence]) -> Vec<PathBuf> {
    let present = note_of(checkout).map(|note| note.folder);
    let lost = occurrences.iter().flat_map(|it| &it.changes).filter_map(lost_by);
    present.iter().chain(lost).map(|folder| folder.home(&checkout.user_state)).collect()
}

/// Removes each copy that is not `needed`, or has taken more than `max_bytes` alone for a day.
pub(super) fn evict(user_state: &Path, needed: &HashSet<PathBuf>, max_bytes: u64) {
    for home in files::entries(&all_copies(user_state)) {
        let packs = files::entries(&home.join("git/objects/pack"));
        let mut own_bytes = 0;
        for pack in packs.filter_map(|pack| pack.metadata().logged()) {
            // Removing the repository's own link has set this time.
            if pack.nlink() == 1 && time::age(pack.ctime().cast_unsigned()) > time::DAY {
                own_bytes += pack.len();
            }
        }
        if !needed.contains(&home) || own_bytes > max_bytes {
            fs_err::remove_dir_all(home).logged();
        }
    }
}

/// The folder of the store that has all copies.
pub(super) fn all_copies(user_state: &Path) -> PathBuf {
    user_state.join("undo/git-folders")
}

impl GitFolder {
    /// The folder of `repo`, which gets its token now if it has none.
    fn of(repo: &Repo) -> Result<Self> {
        let file = repo.common_dir.join(TOKEN);
        if !file.exists() {
            let new = files::temporary_beside(&file)?;
            fs_err::write(new.path(), format!("{:032x}", fastrand::u128(..)))?;
            // Another worktree may have been quicker.
            new.persist_noclobber(&file).logged();
        }
        let token = files::read_text(&file, MAX_TOKEN_BYTES)?;
        Ok(Self { path: repo.common_dir.as_path().into(), token })
    }

    /// Whether it is where it was.
    pub(super) fn is_in_place(&self) -> bool {
        self.is_at(&self.path.to_path())
    }

    fn is_at(&self, folder: &Path) -> bool {
        let token = files::read_text(&folder.join(TOKEN), MAX_TOKEN_BYTES);
        is_repository(folder) && token.is_ok_and(|token| token == self.token)
    }

    /// Where it can come back: to its own place, unless another repository has been made there.
    /// `None` if it is back already.
    pub(super) fn free_place(&self) -> Option<PathBuf> {
        let own = self.path.to_path();
        let beside = with_suffix(&own, &format!("~{:.6}", self.token));
        let places = [own, beside];
        if places.iter().any(|place| self.is_at(place)) {
            return None;
        }
        places.into_iter().find(|place| !is_repository(place))
    }

    /// Makes it again at `place`, from its copy and with the permissions `mode`.
    pub(super) fn restore(&self, place: &Path, mode: u32, checkout: &Checkout) -> Result<()> {
        let user_state = &checkout.user_state;
        ensure!(self.has_copy(user_state), "its copy is gone");
        make_folders(&checkout.root, &|folder| checkout.last_mode_of(folder))?;
        make_folders(place, &|folder| (folder == place).then_some(mode))?;
        files::replace(&place.join(TOKEN), self.token.as_bytes(), None)?;
        let from = &self.copy(user_state);
        Mirror { from, to: place, unchanged_before: 0, max_file_bytes: u64::MAX }.run()
    }

    /// Its copy, in which git can run.
    pub(super) fn copy(&self, user_state: &Path) -> PathBuf {
        self.home(user_state).join("git")
    }

    fn has_copy(&self, user_state: &Path) -> bool {
        is_repository(&self.copy(user_state))
    }

    /// A repository that is copied takes its token along, so the path counts too.
    fn home(&self, user_state: &Path) -> PathBuf {
        let name = sha256_hex(format!("{} {}", self.token, self.path.to_path().display()));
        all_copies(user_state).join(&name[..NAME_DIGITS])
    }
}

fn is_repository(folder: &Path) -> bool {
    ["HEAD", "objects", "refs"].iter().all(|name| folder.join(name).exists())
}
