//! Uncommitted work that `reset --hard`, `checkout`, `restore`, `clean` and their kin would lose.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git_step::{GitStep, unsaved};
use super::rebuildable::{split_ignored, split_rebuildable, valuables_in};
use super::types::Loss;
use crate::effects::{Clean, Discard, Files, Submodules, Taking};
use crate::world::git::{EVERYTHING, Git, Look, path_from};
use crate::world::{Repo, paths};

/// A file in git's index.
struct TrackedFile {
    path: PathBuf,
    is_assumed_unchanged: bool,
}

impl GitStep<'_> {
    /// What throwing away the selected changes would lose.
    pub fn discard(&self, discard: &Discard) -> Result<Loss> {
        let staged_too = discard.staged_too || self.follows(Taking::Unstage);
        let changed = self.changed_paths(discard, staged_too)?;
        let (submodules, own_files): (Vec<PathBuf>, Vec<PathBuf>) =
            changed.into_iter().partition(|path| Repo::at(path).is_some());

        let mut files = self.lost_in_submodules(&submodules, discard.submodules)?;
        if discard.submodules != Submodules::Only {
            files.extend(own_files);
            if let Some(source) = &discard.source {
                files.extend(self.overwritten_by(source, &discard.pathspecs)?);
            }
        }
        if staged_too {
            files.extend(self.untracked_taken_before()?);
        }

        let mut loss = self.after_preceding_steps(files, Files::Tracked);
        let tracked = self.tracked_files(&discard.pathspecs)?;
        // Git cannot tell whether a file that it was told to assume unchanged has changed.
        let assumed_unchanged = tracked.iter().filter(|file| file.is_assumed_unchanged);
        loss.at_risk.extend(assumed_unchanged.map(|file| file.path.clone()));
        let spares_untracked = !(staged_too && self.follows(Taking::Add));
        if spares_untracked && !loss.written_first.is_empty() {
            let tracked: HashSet<&PathBuf> = tracked.iter().map(|file| &file.path).collect();
            loss.written_first.retain(|path| tracked.contains(path));
        }
        Ok(loss)
    }

    /// The files and submodules whose changes `discard` reaches.
    fn changed_paths(&self, discard: &Discard, staged_too: bool) -> Result<Vec<PathBuf>> {
        let look = match discard.submodules {
            Submodules::Only => Look::Untracked,
            Submodules::IfConfigured | Submodules::Too => Look::Tracked,
        };
        let mut changed = Vec::new();
        for change in self.repo.changes(self.dir, look, &discard.pathspecs)? {
            let path = self.repo.root.join(&change.path);
            let is_reached = change.is_unstaged() || (staged_too && change.is_staged());
            // Bringing a deleted file back loses nothing.
            if is_reached && paths::exists(&path) {
                changed.push(path);
            }
        }
        Ok(changed)
    }

    fn lost_in_submodules(&self, changed: &[PathBuf], reach: Submodules) -> Result<Vec<PathBuf>> {
        if changed.is_empty() {
            return Ok(Vec::new());
        }
        let look = match reach {
            Submodules::Only => Look::Ignored,
            Submodules::Too => Look::Tracked,
            Submodules::IfConfigured => {
                if !self.site.settings()?.is_on("submodule.recurse")? {
                    return Ok(Vec::new());
                }
                Look::Tracked
            }
        };
        let mut files = Vec::new();
        for submodule in changed.iter().filter_map(|path| Repo::at(path)) {
            files.extend(unsaved(&submodule, &submodule.root, look, EVERYTHING)?);
        }
        Ok(files)
    }

    /// The files of the index among `pathspecs`, or else in the whole checkout.
    fn tracked_files(&self, pathspecs: &[String]) -> Result<Vec<TrackedFile>> {
        let everything = [":/".to_owned()];
        let pathspecs = if pathspecs.is_empty() { &everything } else { pathspecs };
        let mut files = Vec::new();
        for record in self.ls_files(&["-v".to_owned()], pathspecs).records()? {
            if let [tag, b' ', path @ ..] = record.as_slice() {
                files.push(TrackedFile {
                    path: self.repo.root.join(path_from(path)),
                    is_assumed_unchanged: tag.is_ascii_lowercase(),
                });
            }
        }
        Ok(files)
    }

    /// What `git clean` would remove that cannot be rebuilt.
    pub fn clean(&self, clean: &Clean) -> Result<Loss> {
        let listing = self.ls_files(&options_that_list(clean), &clean.pathspecs);
        let mut selected = self.absolute_paths(listing)?;
        selected.retain(|path| is_removable(clean, path));
        let removed = if clean.untracked || !clean.excludes.is_empty() {
            split_rebuildable(self.repo, selected)?
        } else {
            split_ignored(self.repo, selected)?
        };
        let mut files = removed.kept;
        files.extend(removed.rebuildable.iter().flat_map(|folder| valuables_in(folder)));
        if self.follows(Taking::Unstage) {
            let changes = self.repo.changes(self.dir, Look::Tracked, &clean.pathspecs)?;
            let added = changes.iter().filter(|change| change.is_newly_added());
            files.extend(added.map(|change| self.repo.root.join(&change.path)));
        }
        let kind = if clean.ignored { Files::Ignored } else { Files::Untracked };
        let mut loss = self.after_preceding_steps(files, kind);
        if !loss.written_first.is_empty() {
            loss.written_first = self.cleaned_among(loss.written_first, clean)?;
        }
        Ok(loss)
    }

    /// Those of the files that the command has yet to write which `clean` would then delete.
    fn cleaned_among(&self, mut written: Vec<PathBuf>, clean: &Clean) -> Result<Vec<PathBuf>> {
        let tracked = self.absolute_paths(self.ls_files(&[], &clean.pathspecs))?;
        written.retain(|path| self.may_select(&clean.pathspecs, path) && !tracked.contains(path));
        let mut written = split_rebuildable(self.repo, written)?.kept;
        if clean.ignored != clean.untracked {
            let ignored = self.repo.ignored(&written)?;
            written.retain(|path| ignored.contains(path) == clean.ignored);
        }
        Ok(written)
    }

    fn may_select(&self, pathspecs: &[String], path: &Path) -> bool {
        let may_match =
            |pathspec: &String| pathspec.contains('*') || path.starts_with(self.dir.join(pathspec));
        path.starts_with(self.dir) && (pathspecs.is_empty() || pathspecs.iter().any(may_match))
    }

    fn ls_files(&self, options: &[String], pathspecs: &[String]) -> Git {
        Git::new(self.dir, ["ls-files", "-z", "--full-name"])
            .args(options)
            .args(["--"])
            .args(pathspecs)
    }

    /// Without force, git removes a worktree only if nothing but ignored files would go with it.
    pub fn remove_worktree(&self, path: &Path, is_forced: bool) -> Result<Loss> {
        let mut loss = Loss::default();
        let Some(repo) = Repo::at(path) else { return Ok(loss) };
        if is_forced {
            loss.files = unsaved(&repo, path, Look::Untracked, EVERYTHING)?;
        }
        loss.at_risk = unsaved(&repo, path, Look::Ignored, EVERYTHING)?;
        loss.at_risk.retain(|file| {
            let name = file.strip_prefix(&repo.root);
            !name.is_ok_and(|name| crate::hosts::is_copy_from_main(&repo, name))
        });
        // The commits of a detached head go with its worktree.
        if repo.current_branch()?.is_none() {
            let inside =
                GitStep { site: self.site, repo: &repo, dir: &repo.root, preceding: &[], all: &[] };
            loss.refs.extend(inside.deleted_ref("HEAD", "HEAD")?);
        }
        Ok(loss)
    }
}

/// The options with which `git ls-files` lists what `clean` selects.
fn options_that_list(clean: &Clean) -> Vec<String> {
    let mut options = vec!["--others", "--directory", "--no-empty-directory"];
    if clean.ignored != clean.untracked {
        options.push("--exclude-standard");
    }
    if !clean.untracked {
        options.push("--ignored");
    }
    let exclusions = clean.excludes.iter().map(|pattern| format!("--exclude={pattern}"));
    options.into_iter().map(str::to_owned).chain(exclusions).collect()
}

/// `git clean` leaves folders and nested repositories alone unless it is told otherwise.
fn is_removable(clean: &Clean, path: &Path) -> bool {
    if !paths::is_folder(path) {
        return true;
    }
    let takes_folders = clean.folders || !clean.pathspecs.is_empty();
    takes_folders && (clean.repositories || Repo::at(path).is_none())
}
