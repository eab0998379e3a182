//! The unsaved work of others that a session's turn has removed.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::change::{Author, Change, Content, Occurrence};
use super::checkout::Checkout;
use super::git_folder;
use super::owners::is_foreign;
use super::scan::main_file;
use super::stakes::root_holding;
use super::tickets::{start_of_turn, turn_of};
use super::timeline::Timeline;
use super::worth::saved;
use crate::base::diagnostics::Logged;
use crate::base::id::{ContentId, SessionId};
use crate::world::{Repo, World};

/// A removal is one call that took away work which was not its session's, and which is still gone.
pub struct Removal {
    /// The id of its occurrence.
    pub id: String,
    /// Absolute.
    pub paths: Vec<PathBuf>,
}

/// The removals of the session's present turn, the newest of each checkout first.
pub fn removals_in_turn(world: &World, session: &SessionId) -> Vec<Removal> {
    let turn = turn_of(&world.env, session);
    let since = start_of_turn(&world.env, session).unwrap_or(0);
    let is_of_turn = |author: &Author| match author {
        Author::Call { session: by, turn: during, .. } => by == session && *during == turn,
        Author::Undo { .. } | Author::Unknown => false,
    };
    let worktrees = world.boundary.worktrees().iter().chain([&world.cwd]);
    let mut roots: Vec<PathBuf> = worktrees.filter_map(|top| root_holding(world, top)).collect();
    roots.sort();
    roots.dedup();
    let checkouts = roots.iter().map(|root| Checkout::as_filed(root, &world.env));
    checkouts.flat_map(|checkout| removals_in(&checkout, since, is_of_turn)).collect()
}

fn removals_in(
    checkout: &Checkout,
    since: u64,
    is_wanted: impl Fn(&Author) -> bool,
) -> Vec<Removal> {
    let lines = Timeline::of(checkout).read_since(since).logged().unwrap_or_default();
    let newest_first: Vec<Occurrence> = lines.into_iter().filter_map(Logged::logged).collect();
    // What was only moved, or has been brought back since.
    let mut reappeared = HashSet::new();
    let mut removals = Vec::new();
    for Occurrence { id, author, changes, .. } in &newest_first {
        reappeared.extend(changes.iter().filter_map(|change| saved(change.after.as_ref())));
        if !is_wanted(author) {
            continue;
        }
        let mut removed = Vec::new();
        for change in changes {
            let path = checkout.root.join(change.path.to_path());
            // SQLite removes its log whenever it has copied that into the database.
            let is_log = main_file(&path) != path;
            if let Some(content) = saved(change.before.as_ref())
                && !is_log
                && leaves_nothing(checkout, change)
                && !reappeared.contains(content)
                && is_foreign(checkout, content)
            {
                removed.push((path, content));
            }
        }
        if let Some(repo) = &checkout.repo {
            drop_what_git_holds(&mut removed, checkout, repo).logged();
        }
        let mut paths: Vec<PathBuf> = removed.into_iter().map(|(path, _)| path).collect();
        let histories = changes.iter().filter_map(git_folder::lost_by);
        paths.extend(histories.filter(|it| it.free_place().is_some()).map(|it| it.path.to_path()));
        if !paths.is_empty() {
            removals.push(Removal { id: id.clone(), paths });
        }
    }
    removals
}

/// Whether the file was deleted, emptied or put back as it was committed, and not just edited.
fn leaves_nothing(checkout: &Checkout, change: &Change) -> bool {
    match change.after.as_ref().map(|version| &version.content) {
        Some(Content::Saved(id)) => checkout.objects.size(id) == Some(0),
        Some(Content::NotSaved | Content::GitFolder(_)) => false,
        Some(Content::Committed(_) | Content::Link(_) | Content::Folder) | None => true,
    }
}

/// A call may have committed or stashed the work before it left the worktree.
fn drop_what_git_holds(
    removed: &mut Vec<(PathBuf, &ContentId)>,
    checkout: &Checkout,
    repo: &Repo,
) -> Result<()> {
    if removed.is_empty() {
        return Ok(());
    }
    let mut copies = String::new();
    for (_, content) in removed.iter() {
        copies += &format!("{}\n", checkout.objects.path_of(content).display());
    }
    let hash = repo.git(["hash-object", "--no-filters", "--stdin-paths"]);
    let blobs = hash.with_input(copies.as_bytes()).output()?;
    let answers = repo.git(["cat-file", "--batch-check"]).with_input(&blobs).line()?;
    let mut answers = answers.lines();
    removed.retain(|_| answers.next().is_none_or(|answer| answer.ends_with("missing")));
    Ok(())
}
