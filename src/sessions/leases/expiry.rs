//! When a lease stops counting: its editor is gone for good, or the edit was committed or reverted.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::edited::edited_among;
use super::lease::{Editor, Lease};
use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::base::{files, time};
use crate::sessions::desk::Attendance;
use crate::sessions::names::PathKey;
use crate::sessions::state::Sessions;
use crate::world::Repo;

/// A lease outlives its holder's last edit by this long.
const TIME_TO_LIVE: u64 = time::HOUR;
/// A lease is taken before the write. If the file is untouched after this long, none came.
const GRACE: u64 = 5 * time::MINUTE;
/// The same once its editor has moved on. Calls that run side by side need these seconds.
const SHORT_GRACE: u64 = 10;

/// One editor's work on one repository-relative path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Edit<'l> {
    path: &'l str,
    editor: &'l Editor,
}

/// The edits that no longer hold their leases.
pub(super) struct FinishedEdits<'l>(HashSet<Edit<'l>>);

impl FinishedEdits<'_> {
    /// The same without the edits of one session.
    pub fn except(mut self, session: &SessionId) -> Self {
        self.0.retain(|edit| edit.editor.session_id != *session);
        self
    }

    /// What is left of a lease without these edits.
    pub fn remove_from(&self, lease: Lease) -> Option<Lease> {
        let path = lease.repo_relative_path.clone();
        lease.without(|editor| self.0.contains(&Edit { path: &path, editor }))
    }
}

impl Sessions<'_> {
    /// The leases that still count, by path.
    pub fn leases(&self) -> Result<Vec<Lease>> {
        let stored = self.stored_leases()?;
        let finished = self.finished_edits(&stored);
        let mut leases: Vec<Lease> =
            stored.iter().filter_map(|lease| finished.remove_from(lease.clone())).collect();
        leases.sort_by(|a, b| a.repo_relative_path.cmp(&b.repo_relative_path));
        Ok(leases)
    }

    /// Finds the finished edits among `leases`, asking git about each checkout once.
    pub(super) fn finished_edits<'l>(&self, leases: &'l [Lease]) -> FinishedEdits<'l> {
        let mut finished = HashSet::new();
        let mut liveness = HashMap::new();
        let mut made = Vec::new();
        for lease in leases {
            for editor in lease.editors() {
                let edit = Edit { path: &lease.repo_relative_path, editor };
                let session = &editor.session_id;
                let age = self.age_of(edit);
                if age > TIME_TO_LIVE
                    && !*liveness.entry(session).or_insert_with(|| self.is_live(session))
                {
                    finished.insert(edit);
                } else if age > GRACE
                    || self.has_happened(edit)
                    || (age > SHORT_GRACE && self.has_moved_on(edit))
                {
                    made.push(edit);
                }
            }
        }
        finished.extend(committed_or_reverted(made));
        FinishedEdits(finished)
    }

    /// A time in the future cannot make a lease younger than its file.
    fn age_of(&self, edit: Edit) -> u64 {
        let written_at = files::modified(&self.lease_file(&PathKey::of(edit.path)));
        time::age(edit.editor.acquired_at.min(written_at.unwrap_or(u64::MAX)))
    }

    /// Whether its editor has made another call or ended its turn since it announced the write, as
    /// it does after an edit that failed or that the person turned down.
    fn has_moved_on(&self, edit: Edit) -> bool {
        let session = &edit.editor.session_id;
        let marked_at = files::changed_at(&self.touch_mark(session, edit.path));
        marked_at.is_some()
            && files::changed_at(&self.card_file(session)) > marked_at
            // One subagent's write may wait in a dialog while the others go on.
            && !Attendance::of(self.world, session).has_any_dialog()
    }

    /// Whether the file was changed, made or removed after its editor announced the write.
    fn has_happened(&self, edit: Edit) -> bool {
        let mark = self.touch_mark(&edit.editor.session_id, edit.path);
        let Some(marked_at) = files::changed_at(&mark) else { return false };
        let file = edit.editor.worktree.join(edit.path);
        match files::changed_at(&file) {
            Some(changed_at) => changed_at >= marked_at,
            None => files::changed_at(files::folder_of(&file)) > Some(marked_at),
        }
    }
}

/// The edits whose files are as the last commit has them, or whose worktree is gone.
fn committed_or_reverted(edits: Vec<Edit>) -> Vec<Edit> {
    let mut finished = Vec::new();
    let mut tops: HashMap<(&Path, &Path), Option<PathBuf>> = HashMap::new();
    let mut by_checkout: HashMap<PathBuf, BTreeMap<PathBuf, Vec<Edit>>> = HashMap::new();
    for edit in edits {
        let worktree: &Path = &edit.editor.worktree;
        let folder = files::folder_of(Path::new(edit.path));
        let top = tops.entry((worktree, folder)).or_insert_with(|| top_above(worktree, folder));
        let file = worktree.join(edit.path);
        match top.as_ref().and_then(|top| Some((top, file.strip_prefix(top).ok()?))) {
            Some((top, inside)) => {
                let by_file = by_checkout.entry(top.clone()).or_default();
                by_file.entry(inside.to_owned()).or_default().push(edit);
            }
            None => finished.push(edit),
        }
    }
    for (top, mut by_file) in by_checkout {
        let files: Vec<PathBuf> = by_file.keys().cloned().collect();
        // What git cannot tell about still counts.
        if let Some(edited) = Repo::at(&top).and_then(|repo| edited_among(&repo, &files).logged()) {
            by_file.retain(|file, _| !edited.contains(file));
            finished.extend(by_file.into_values().flatten());
        }
    }
    finished
}

/// The top of the worktree, or of a submodule in it, that holds this folder of the worktree.
fn top_above(worktree: &Path, folder: &Path) -> Option<PathBuf> {
    let repo = Repo::holding(&worktree.join(folder))?;
    repo.root.starts_with(worktree).then_some(repo.root)
}
