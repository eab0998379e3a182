//! When the user-level entries that stand in for a project's have to act.
//!
//! Codex loads no project hooks in a linked worktree that has no `.codex` folder, and makes such
//! worktrees itself. The user's hooks load everywhere, so they must be silent everywhere else.

use std::path::PathBuf;

use super::Site;
use crate::base::files::{self, folder_of};
use crate::base::text::sha256_hex;
use crate::hosts::Host;
use crate::world::{Environment, Repo};

const KEEP_MARKS_SECONDS: u64 = 30 * 24 * 60 * 60;

/// Whether the guard is installed for this worktree, and no other entry runs for the session.
pub fn is_needed(host: &Host, env: &Environment, session: &str) -> bool {
    let Some(worktree) = linked_worktree() else { return false };
    // A session keeps the hooks that it started with, though any checkout can make the folder.
    let mark = mark(&worktree, session);
    let has_stood_in = mark.exists();
    if !has_stood_in && worktree.root.join(host.folder).is_dir() {
        return false;
    }
    let is_guarded = |repo| Site { env, repo }.guarded_hosts().contains(&host);
    if !is_guarded(Some(&worktree)) || is_guarded(None) {
        return false;
    }
    if !has_stood_in {
        files::remove_older_than(folder_of(&mark), KEEP_MARKS_SECONDS);
    }
    // `harness doctor` reports state that cannot be written.
    let _ = files::touch(&mark);
    true
}

/// Lets the stand-in go, now that another entry runs for the session, as it may after a resume.
pub fn relieve(host: &Host, session: &str) {
    if host.worktree_mark.is_some()
        && let Some(worktree) = linked_worktree()
    {
        let _ = std::fs::remove_file(mark(&worktree, session));
    }
}

/// Codex runs its hooks in the folder where the session started.
fn linked_worktree() -> Option<Repo> {
    Repo::holding(&std::env::current_dir().ok()?).filter(|repo| repo.git_dir != repo.common_dir)
}

fn mark(worktree: &Repo, session: &str) -> PathBuf {
    worktree.common_dir.join("harness/stand-in").join(sha256_hex(session))
}
