//! What a command that has not run yet would commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::pattern::covers;
use crate::base::text::one_line;
use crate::effects::{Access, Effect, Files, GitAction, GitSite, Step, Taking};
use crate::features::content::Tree;
use crate::world::git::Look;
use crate::world::paths;

/// Whether the step makes a commit, a merge or a pull request.
pub fn is_commit(step: &Step) -> bool {
    is_git_commit(step)
        || matches!(
            step.effect,
            Effect::Git(_, GitAction::Integrate(_) | GitAction::OpenPullRequest(_))
        )
}

fn is_git_commit(step: &Step) -> bool {
    matches!(step.effect, Effect::Git(_, GitAction::Take { verb: Taking::Commit, .. }))
}

/// A pending commit is one command, up to and including the step that commits.
pub struct PendingCommit<'s> {
    steps: &'s [Step],
    pub action: &'s GitAction,
    pub tree: Tree,
    /// The paths that it would record.
    pub recorded: BTreeSet<PathBuf>,
    /// The paths that it takes from the worktree, whatever the index has.
    refreshed: BTreeSet<PathBuf>,
}

impl<'s> PendingCommit<'s> {
    /// Plays the steps' writes, adds and commits against the checkout as it is now.
    pub fn of(steps: &'s [Step], action: &'s GitAction, tree: Tree) -> Result<Self> {
        let root = &tree.repo.root;
        let staged = tree.changes.iter().filter(|change| change.is_staged());
        let mut staged: BTreeSet<PathBuf> = staged.map(|change| change.path.clone()).collect();
        let mut recorded = BTreeSet::new();
        let mut refreshed = BTreeSet::new();
        let mut written = Vec::new();
        for step in steps {
            match &step.effect {
                Effect::File(access, place) if *access != Access::Read => {
                    written.extend(place.path.strip_prefix(root).ok());
                }
                Effect::Git(site, GitAction::Take { verb, pathspecs, files })
                    if matches!(verb, Taking::Add | Taking::Commit)
                        && site.repo.as_ref().is_none_or(|repo| repo.root == *root) =>
                {
                    let is_named = |path: &&PathBuf| is_named(path, site, pathspecs, root);
                    let candidates = within_reach(&tree, files, &written);
                    refreshed.extend(candidates.iter().filter(is_named).cloned());
                    if *files == Files::Ignored {
                        let dir = site.dir.as_deref().unwrap_or(root);
                        let ignored = tree.repo.changes(dir, Look::Ignored, pathspecs)?;
                        refreshed.extend(ignored.into_iter().map(|change| change.path));
                    }
                    staged.extend(refreshed.iter().cloned());
                    if *verb == Taking::Commit {
                        recorded.extend(staged.iter().filter(is_named).cloned());
                    }
                }
                _ => {}
            }
        }
        Ok(Self { steps, action, recorded, refreshed, tree })
    }

    /// In words, an earlier step that may leave the files other than they are now.
    pub fn earlier_change(&self, root: &Path) -> Option<String> {
        let last_commit = self.steps.iter().rposition(is_git_commit)?;
        self.steps[..last_commit].iter().find_map(|step| change_by(step, root))
    }

    /// The files that would be recorded from the index, where they differ from the worktree.
    pub fn staged_otherwise(&self) -> impl Iterator<Item = &PathBuf> {
        let changes = self.tree.changes.iter();
        changes
            .filter(|change| !change.is_tracked() || change.is_unstaged())
            .map(|change| &change.path)
            .filter(|path| self.recorded.contains(*path) && !self.refreshed.contains(*path))
    }
}

/// The paths that a git command which takes `files` from the worktree could take.
fn within_reach(tree: &Tree, files: &Files, written: &[&Path]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for change in &tree.changes {
        let kind = if change.is_tracked() { Files::Tracked } else { Files::Untracked };
        if *files >= kind {
            paths.push(change.path.clone());
        }
    }
    if *files != Files::Staged {
        paths.extend(written.iter().map(|path| path.to_path_buf()));
    }
    paths
}

fn change_by(step: &Step, root: &Path) -> Option<String> {
    match &step.effect {
        Effect::Run(argv) if step.hides_writes() => {
            Some(format!("`{}` runs", one_line(&argv[..argv.len().min(2)].join(" "), 60)))
        }
        Effect::File(access, place)
            if *access != Access::Read
                && (place.path.starts_with(root) || place.path == Path::new("")) =>
        {
            let path = place.spelled.strip_prefix(root).unwrap_or(&place.spelled);
            Some(format!("the command {} {}", access.verb(), path.display()))
        }
        Effect::Git(
            _,
            GitAction::Take { verb: Taking::Stash, .. }
            | GitAction::Discard(_)
            | GitAction::Clean(_)
            | GitAction::Switch { .. }
            | GitAction::Dirty
            | GitAction::Restage
            | GitAction::Integrate(_),
        ) => Some("git changes the worktree or the index".to_owned()),
        _ => None,
    }
}

/// Git's own pathspecs match as footprints do. One that cannot be placed names everything.
fn is_named(path: &Path, site: &GitSite, pathspecs: &[String], root: &Path) -> bool {
    let names_it = |pathspec: &String| {
        as_footprint_entry(pathspec, site, root).is_none_or(|entry| covers(&entry, path))
    };
    pathspecs.is_empty() || pathspecs.iter().any(names_it)
}

fn as_footprint_entry(pathspec: &str, site: &GitSite, root: &Path) -> Option<String> {
    let full = paths::normalized(&site.dir.as_ref()?.join(pathspec));
    let entry = full.strip_prefix(root).ok()?.to_str()?;
    let has_magic = pathspec.starts_with(':');
    if entry.is_empty() || has_magic { None } else { Some(entry.to_owned()) }
}
