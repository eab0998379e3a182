//! Who is editing which file: one record for each repository-relative path, shared by all worktrees.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Write;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Sessions, key};
use crate::base::record::Record;
use crate::base::{files, time};
use crate::world::Repo;
use crate::world::git::{Look, literal};

/// A lease outlives its holder's last edit by this long.
const TIME_TO_LIVE: u64 = time::HOUR;
/// A lease is taken before the write. If the file is still untouched after this long, the write never came.
const GRACE: u64 = 5 * time::MINUTE;
/// An edit this soon after the last one is not recorded.
const RENEWAL: u64 = time::MINUTE;
const MAX_LEASE_BYTES: u64 = 64 << 10;
const MAX_WARNED: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub repo_relative_path: String,
    #[serde(flatten)]
    pub holder: Editor,
    /// Sessions that edited the file all the same. The first takes over when the holder is done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Editor>,
    /// Sessions that have been refused once, and whose next attempt is therefore deliberate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warned: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Editor {
    pub session_id: String,
    pub worktree: PathBuf,
    /// Renewed by later edits.
    pub acquired_at: u64,
}

impl Record for Lease {}

#[derive(Clone, Debug)]
pub struct Conflict {
    pub path: String,
    pub holder: Editor,
}

#[derive(Debug, Default)]
pub struct Claim {
    /// If there are any, no lease was taken and the write must not happen.
    pub refused: Vec<Conflict>,
    /// The holders who have to be told of a deliberate retry.
    pub overridden: Vec<Conflict>,
    /// Paths whose records could not be read, and were replaced.
    pub corrupted: Vec<String>,
}

enum Stored {
    Free,
    Corrupted,
    Held(Lease),
}

impl Editor {
    pub fn may_have_edited_since(&self, time: u64) -> bool {
        self.acquired_at + RENEWAL >= time
    }
}

impl Lease {
    pub fn editors(&self) -> impl Iterator<Item = &Editor> {
        [&self.holder].into_iter().chain(&self.others)
    }

    fn without(mut self, is_done: impl Fn(&Editor) -> bool) -> Option<Self> {
        self.others.retain(|editor| !is_done(editor));
        if is_done(&self.holder) {
            self.holder = (!self.others.is_empty()).then(|| self.others.remove(0))?;
            self.warned.clear();
        }
        Some(self)
    }
}

impl Sessions<'_> {
    fn lease_file(&self, key: &str) -> PathBuf {
        self.state.join("leases").join(format!("{key}.lock"))
    }

    fn stored(&self, file: &Path) -> Result<Stored> {
        let content = files::if_present(files::read_bounded(file, MAX_LEASE_BYTES))
            .with_context(|| format!("cannot read {}", file.display()))?;
        Ok(match content {
            None => Stored::Free,
            // Its writer is still at work under the lock, or was killed there.
            Some(content) if content.is_empty() => Stored::Free,
            Some(content) => Lease::from_line(&content).map_or(Stored::Corrupted, Stored::Held),
        })
    }

    fn held(&self, file: &Path) -> Option<Lease> {
        if let Ok(Stored::Held(lease)) = self.stored(file) { Some(lease) } else { None }
    }

    pub fn lease(&self, path: &str) -> Option<Lease> {
        self.held(&self.lease_file(&key(path)))
    }

    /// Takes the leases for a write, all or none. With `insist`, the caller is not refused first.
    pub fn claim(&self, session: &str, paths: &[String], insist: bool) -> Result<Claim> {
        let me = Editor {
            session_id: session.to_owned(),
            worktree: self.repo.root.clone(),
            acquired_at: time::now(),
        };
        let is_me = |editor: &Editor| editor.session_id == session;
        let is_fresh = |editor: &Editor| {
            is_me(editor)
                && editor.worktree == me.worktree
                && time::age(editor.acquired_at) < RENEWAL
        };
        let (mut wanted, mut seen) = (Vec::new(), Vec::new());
        for path in paths {
            let file = self.lease_file(&key(path));
            match self.held(&file) {
                Some(lease) if lease.editors().any(is_fresh) => {}
                lease => {
                    seen.extend(lease.filter(|lease| !lease.editors().any(is_me)));
                    wanted.push((path, file));
                }
            }
        }
        let mut claim = Claim::default();
        if wanted.is_empty() {
            return Ok(claim);
        }
        // Worked out before the lock, because it may start git. It counts only for an editor who is still the same.
        let done = self.done(&seen);

        let _lock = self.lock()?;
        let (mut taken, mut refusals) = (Vec::new(), Vec::new());
        for (path, file) in wanted {
            let current = match self.stored(&file)? {
                Stored::Held(lease) => {
                    lease.without(|editor| done.contains(&(path.clone(), editor.clone())))
                }
                Stored::Free => None,
                Stored::Corrupted => {
                    claim.corrupted.push(path.clone());
                    None
                }
            };
            let mut lease = current.unwrap_or_else(|| Lease {
                repo_relative_path: path.clone(),
                holder: me.clone(),
                others: Vec::new(),
                warned: Vec::new(),
            });
            let conflict = Conflict { path: path.clone(), holder: lease.holder.clone() };
            if let Some(own) = [&mut lease.holder]
                .into_iter()
                .chain(&mut lease.others)
                .find(|editor| is_me(editor))
            {
                *own = me.clone();
            } else if insist || lease.warned.iter().any(|warned| warned == session) {
                lease.others.push(me.clone());
                claim.overridden.push(conflict);
            } else {
                lease.warned.drain(..lease.warned.len().saturating_sub(MAX_WARNED));
                lease.warned.push(session.to_owned());
                claim.refused.push(conflict);
                refusals.push((file, lease));
                continue;
            }
            taken.push((file, lease));
        }
        if !refusals.is_empty() {
            (taken, claim.overridden) = (refusals, Vec::new());
        }
        taken.iter().try_for_each(|(file, lease)| write(file, lease))?;
        Ok(claim)
    }

    /// Gives up a session's part in the leases with these keys.
    pub(super) fn release(&self, session: &str, keys: &[String]) -> Result<()> {
        let is_own = |editor: &Editor| editor.session_id == session;
        // In batches, so that other sessions never wait long for the lock.
        for batch in keys.chunks(256) {
            let _lock = self.lock()?;
            for file in batch.iter().map(|key| self.lease_file(key)) {
                match self
                    .held(&file)
                    .filter(|lease| lease.editors().any(is_own))
                    .map(|lease| lease.without(is_own))
                {
                    Some(Some(rest)) => rest.save(&file)?,
                    Some(None) => fs_err::remove_file(file)?,
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// The leases that still count, by path.
    pub fn leases(&self) -> Result<Vec<Lease>> {
        let folder = self.state.join("leases");
        if let Some(error) =
            folder.read_dir().err().filter(|error| error.kind() != std::io::ErrorKind::NotFound)
        {
            return Err(error)
                .with_context(|| format!("the lease store {} is unreachable", folder.display()));
        }
        let all: Vec<Lease> = files::entries(&folder).filter_map(|file| self.held(&file)).collect();
        let done = self.done(&all);
        let remaining = |lease: Lease| {
            let path = lease.repo_relative_path.clone();
            lease.without(|editor| done.contains(&(path.clone(), editor.clone())))
        };
        let mut leases: Vec<Lease> = all.into_iter().filter_map(remaining).collect();
        leases.sort_by(|a, b| a.repo_relative_path.cmp(&b.repo_relative_path));
        Ok(leases)
    }

    /// The editors who are gone for good, or whose edit has been committed or reverted.
    fn done(&self, leases: &[Lease]) -> HashSet<(String, Editor)> {
        let mut done = HashSet::new();
        let mut live = HashMap::new();
        let mut written: HashMap<&Path, Vec<(&str, &Editor)>> = HashMap::new();
        for lease in leases {
            let (path, file) =
                (&lease.repo_relative_path, self.lease_file(&key(&lease.repo_relative_path)));
            for editor in lease.editors() {
                let age =
                    time::age(editor.acquired_at.min(files::modified(&file).unwrap_or(u64::MAX)));
                if age > TIME_TO_LIVE
                    && !*live
                        .entry(&editor.session_id)
                        .or_insert_with(|| self.is_live(&editor.session_id))
                {
                    done.insert((path.clone(), editor.clone()));
                } else if age > GRACE
                    || was_written_since(
                        &editor.worktree.join(path),
                        &self.touch_mark(&editor.session_id, path),
                    )
                {
                    written.entry(&editor.worktree).or_default().push((path, editor));
                }
            }
        }
        for (worktree, edits) in written {
            let pathspecs = literal(edits.iter().map(|(path, _)| Path::new(path)));
            let changes = Repo::at(worktree)
                .map_or(Ok(Vec::new()), |repo| repo.changes(worktree, Look::Ignored, &pathspecs));
            let Ok(changed) = changes.map(|changes| {
                changes.into_iter().map(|change| change.path).collect::<HashSet<_>>()
            }) else {
                continue;
            };
            let is_clean = |path: &str| {
                !Path::new(path).ancestors().any(|above| changed.contains(above))
                    || (!worktree.join(path).exists() && !changed.contains(Path::new(path)))
            };
            done.extend(
                edits
                    .into_iter()
                    .filter(|(path, _)| is_clean(path))
                    .map(|(path, editor)| (path.to_owned(), editor.clone())),
            );
        }
        done
    }
}

/// A new lease is made by exclusive creation. An existing one is replaced by one rename, so it is never absent.
fn write(file: &Path, lease: &Lease) -> Result<()> {
    match files::open_private(file, File::options().write(true).create_new(true)) {
        Ok(mut new) => Ok(new.write_all(&lease.to_line()?)?),
        Err(_) => lease.save(file),
    }
}

/// Whether a file was changed, made or removed after `mark` was.
fn was_written_since(file: &Path, mark: &Path) -> bool {
    let changed = files::changed_at;
    let Some(marked) = changed(mark) else { return false };
    changed(file).map_or_else(|| changed(files::folder_of(file)) > Some(marked), |at| at >= marked)
}
