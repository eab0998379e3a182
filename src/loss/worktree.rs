//! Uncommitted work that `reset --hard`, `checkout`, `restore` and `clean` would lose.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Loss, Scene, is_in_rebuildable};
use crate::effects::{Effect, Extent, Files, GitAction, Taking};
use crate::world::git::{Change, Git, Look, path_from};
use crate::world::{Repo, paths};

impl Scene<'_> {
    pub(super) fn discard(&self, pathspecs: &[String], staged_too: bool) -> Result<Loss> {
        let staged_too = staged_too || self.unstages_first();
        // `git checkout other -- file` also overwrites a file that is untracked here.
        let look = if staged_too && !pathspecs.is_empty() { Look::Untracked } else { Look::Tracked };
        let is_named = |change: &Change| {
            pathspecs
                .iter()
                .any(|pathspec| paths::normalized(&self.dir.join(pathspec)) == self.repo.root.join(&change.path))
        };
        let is_lost = |change: &&Change| match change.is_tracked() {
            true => (change.is_unstaged() || (staged_too && change.is_staged())) && !change.is_only_deleted(),
            false => is_named(change),
        };
        let changes = self.repo.changes(self.dir, look, pathspecs)?;
        // A submodule is a folder, and its content is left alone.
        let files = changes
            .iter()
            .filter(is_lost)
            .map(|change| self.repo.root.join(&change.path))
            .filter(|path| path.is_symlink() || !path.is_dir());
        let mut loss = self.after_earlier_steps(files.collect(), Files::Tracked);
        if !loss.written_first.is_empty() {
            let everything = [":/".to_owned()];
            let tracked = self.listed(&[], if pathspecs.is_empty() { &everything } else { pathspecs })?;
            loss.written_first.retain(|path| tracked.contains(path));
        }
        Ok(loss)
    }

    pub(super) fn clean(&self, selection: &[String]) -> Result<Loss> {
        let dashes = selection.iter().position(|word| word == "--").unwrap_or(selection.len());
        let (options, pathspecs) = (&selection[..dashes], selection.get(dashes + 1..).unwrap_or_default());
        let has = |option: &str| options.iter().any(|given| given == option);
        let mut listing = vec!["--others", "--directory", "--no-empty-directory"];
        listing
            .extend((!has("-x")).then_some("--exclude-standard").into_iter().chain(has("-X").then_some("--ignored")));
        listing.extend(options.iter().map(String::as_str).filter(|option| option.starts_with("--exclude=")));
        let takes_folders = has("-d") || !pathspecs.is_empty();
        let goes = |path: &PathBuf| {
            path.is_symlink() || !path.is_dir() || (takes_folders && (has("-ff") || Repo::at(path).is_none()))
        };
        let is_worth_keeping = |path: &PathBuf| !is_in_rebuildable(Some(self.repo), &self.repo.root, path);
        let mut files: Vec<PathBuf> =
            self.listed(&listing, pathspecs)?.into_iter().filter(goes).filter(is_worth_keeping).collect();
        if self.unstages_first() {
            let changes = self.repo.changes(self.dir, Look::Tracked, pathspecs)?;
            files.extend(
                changes.iter().filter(|change| change.is_newly_added()).map(|change| self.repo.root.join(&change.path)),
            );
        }
        files.sort();
        let mut loss =
            self.after_earlier_steps(files, if has("-x") || has("-X") { Files::Ignored } else { Files::Untracked });
        if !loss.written_first.is_empty() {
            let tracked = self.listed(&[], pathspecs)?;
            let is_selected = |path: &PathBuf| {
                path.starts_with(self.dir)
                    && (pathspecs.is_empty()
                        || pathspecs
                            .iter()
                            .any(|pathspec| pathspec.contains('*') || path.starts_with(self.dir.join(pathspec))))
            };
            loss.written_first.retain(|path| {
                is_selected(path)
                    && !tracked.contains(path)
                    && is_worth_keeping(path)
                    && (has("-x") || self.repo.ignores(path) == has("-X"))
            });
        }
        Ok(loss)
    }

    fn listed(&self, options: &[&str], pathspecs: &[String]) -> Result<HashSet<PathBuf>> {
        let records = Git::new(self.dir, ["ls-files", "-z", "--full-name"])
            .args(options)
            .args(["--"])
            .args(pathspecs)
            .records()?;
        Ok(records.iter().map(|record| self.repo.root.join(path_from(record))).collect())
    }

    fn unstages_first(&self) -> bool {
        self.earlier_actions().any(|action| matches!(action, GitAction::Take { verb: Taking::Unstage, .. }))
    }

    /// Counts what the command writes before this step, and what it stashes.
    fn after_earlier_steps(&self, files: Vec<PathBuf>, kind: Files) -> Loss {
        let mut loss = Loss { files, ..Loss::default() };
        for step in self.earlier {
            match &step.effect {
                Effect::File(access, place) if access.writes() && place.path.starts_with(&self.repo.root) => {
                    match place.extent {
                        Extent::Exact if !loss.written_first.contains(&place.path) => {
                            loss.written_first.push(place.path.clone())
                        }
                        Extent::Exact => {}
                        Extent::Below | Extent::Unknown => loss.follows_unknown_changes = true,
                    }
                }
                Effect::Git(site, action) if site.repo.as_ref() == Some(self.repo) => match action {
                    GitAction::Dirty => loss.follows_unknown_changes = true,
                    GitAction::Take { verb: Taking::Stash, pathspecs, files }
                        if pathspecs.is_empty() && *files >= kind =>
                    {
                        loss = Loss { files: loss.files, is_stashed_first: true, ..Loss::default() };
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        loss
    }
}

pub(super) fn remove_worktree(path: &Path) -> Result<Loss> {
    let Some(repo) = Repo::at(path) else { return Ok(Loss::default()) };
    let changes = repo.changes(path, Look::Untracked, &[] as &[&str])?;
    let files =
        changes.iter().map(|change| path.join(&change.path)).filter(|file| !is_in_rebuildable(Some(&repo), path, file));
    Ok(Loss { files: files.collect(), ..Loss::default() })
}
