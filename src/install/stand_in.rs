//! When the entries that stand in for others have to act: the user-level ones, and a team's.
//!
//! A host may load no project hooks in a linked worktree that lacks its folder, and make such
//! worktrees itself. The user's hooks load everywhere, so they must be silent everywhere else.

use std::path::{Path, PathBuf};

use super::entries::{Entries, Form};
use super::hook_files;
use super::site::Site;
use super::user_files::text_or_empty;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of};
use crate::base::text::sha256_hex;
use crate::hosts::hook_file::handlers;
use crate::hosts::{EventName, Host};
use crate::world::{Environment, Repo, paths};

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
    let site = Site { env, repo: Some(&worktree) };
    if !site.guarded_hosts().contains(&host) || site.of_user().guarded_hosts().contains(&host) {
        return false;
    }
    if !has_stood_in {
        files::remove_older_than(folder_of(&mark), KEEP_MARKS_SECONDS);
    }
    files::touch(&mark).logged();
    true
}

/// Whether the person's own entry runs for an event too, so that the team's entry need not act.
///
/// The entry is in a file of `owner`, and `runner` has started it for a session in `start`.
pub fn has_personal_entry(
    owner: &'static Host,
    runner: &Host,
    env: &Environment,
    start: &Path,
    event: EventName,
) -> bool {
    let Some(repo) = Repo::holding(&paths::real(start)) else { return false };
    // Of another host it is known only that it loads the files that lie side by side.
    let files = if runner == owner {
        vec![owner.hooks_file(env, Some(&repo)), owner.hooks_file(env, None)]
    } else {
        vec![repo.root.join(owner.folder).join(owner.project_hooks)]
    };
    let ours = Entries { host: owner, form: Form::Shell };
    files.iter().any(|file| {
        let parsed = hook_files::parse_for(owner, &text_or_empty(file));
        let Some(settings) = parsed.logged() else { return false };
        let mut all = handlers(&settings).into_iter();
        ours.form_in(&settings) != Some(Form::Shared)
            && all.any(|found| EventName::parse(found.event) == event && ours.include(found.value))
    })
}

/// Lets the stand-in go, now that another entry runs for the session, as it may after a resume.
pub fn relieve(host: &Host, session: &str) {
    if host.setup.stand_in_entries.is_some()
        && let Some(worktree) = linked_worktree()
    {
        files::if_present(fs_err::remove_file(mark(&worktree, session))).logged();
    }
}

/// Such a host runs its hooks in the folder where the session started.
fn linked_worktree() -> Option<Repo> {
    let start = std::env::current_dir().logged()?;
    Repo::holding(&start).filter(|repo| repo.git_dir != repo.common_dir)
}

fn mark(worktree: &Repo, session: &str) -> PathBuf {
    worktree.common_dir.join("harness/stand-in").join(sha256_hex(session))
}
