//! Uncommitted work that `reset --hard`, `checkout`, `restore`, `clean` and their kin would lose.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Loss, Scene, split_rebuildable};
use crate::effects::{Discard, Files, GitSite, Submodules};
use crate::world::git::{Change, EVERYTHING, Git, Look, path_from};
use crate::world::{Repo, paths};

impl Scene<'_> {
    pub(super) fn discard(
        &self,
        Discard { pathspecs, staged_too, source, submodules }: &Discard,
    ) -> Result<Loss> {
        let staged_too = *staged_too || self.unstages_first();
        let look = if *submodules == Submodules::Only { Look::Untracked } else { Look::Tracked };
        let changes = self.repo.changes(self.dir, look, pathspecs)?;
        let is_lost = |change: &&Change| change.is_unstaged() || (staged_too && change.is_staged());
        // Bringing a deleted file back loses nothing.
        let changed = changes
            .iter()
            .filter(is_lost)
            .map(|change| self.repo.root.join(&change.path))
            .filter(|path| paths::exists(path));
        let (nested, mut files): (Vec<PathBuf>, Vec<PathBuf>) =
            changed.partition(|path| Repo::at(path).is_some());
        if let Some(source) = source {
            files.extend(self.overwritten_by(source, pathspecs)?);
        }
        let recurses = !nested.is_empty()
            && (*submodules != Submodules::IfConfigured
                || self.site.settings()?.is_on("submodule.recurse")?);
        if *submodules == Submodules::Only {
            files.clear();
        }
        let nested = if recurses { nested } else { Vec::new() };
        for submodule in nested.iter().filter_map(|path| Repo::at(path)) {
            files.extend(unsaved(
                &submodule,
                &submodule.root,
                if *submodules == Submodules::Only { Look::Ignored } else { Look::Tracked },
                EVERYTHING,
            )?);
        }
        if staged_too {
            files.extend(self.untracked_taken_first()?);
        }
        let mut loss = self.after_earlier_steps(files, Files::Tracked);
        let everything = [":/".to_owned()];
        let tracked =
            self.listed(&["-v"], if pathspecs.is_empty() { &everything } else { pathspecs })?;
        let path_of = |record: &Vec<u8>| self.repo.root.join(path_from(&record[2..]));
        // Git cannot tell whether a file that it was told to assume unchanged has changed.
        loss.at_risk
            .extend(tracked.iter().filter(|record| record[0].is_ascii_lowercase()).map(path_of));
        let spares_untracked = !(staged_too && self.adds_first());
        if spares_untracked && !loss.written_first.is_empty() {
            let tracked: HashSet<PathBuf> = tracked.iter().map(path_of).collect();
            loss.written_first.retain(|path| tracked.contains(path));
        }
        Ok(loss)
    }

    pub(super) fn clean(&self, selection: &[String]) -> Result<Loss> {
        let dashes = selection.iter().position(|word| word == "--").unwrap_or(selection.len());
        let (options, pathspecs) =
            (&selection[..dashes], selection.get(dashes + 1..).unwrap_or_default());
        let has = |option: &str| options.iter().any(|given| given == option);
        let mut listing = vec!["--others", "--directory", "--no-empty-directory"];
        listing.extend(
            (!has("-x"))
                .then_some("--exclude-standard")
                .into_iter()
                .chain(has("-X").then_some("--ignored")),
        );
        listing.extend(
            options.iter().map(String::as_str).filter(|option| option.starts_with("--exclude=")),
        );
        let takes_folders = has("-d") || !pathspecs.is_empty();
        let goes = |path: &PathBuf| {
            !paths::is_folder(path) || (takes_folders && (has("-ff") || Repo::at(path).is_none()))
        };
        let paths = |options: &[&str]| -> Result<Vec<PathBuf>> {
            Ok(self
                .listed(options, pathspecs)?
                .iter()
                .map(|record| self.repo.root.join(path_from(record)))
                .collect())
        };
        let removed =
            split_rebuildable(self.repo, paths(&listing)?.into_iter().filter(goes).collect())?;
        let mut files = removed.kept;
        files.extend(removed.rebuildable.iter().flat_map(|folder| super::valuables_in(folder)));
        if self.unstages_first() {
            let changes = self.repo.changes(self.dir, Look::Tracked, pathspecs)?;
            files.extend(
                changes
                    .iter()
                    .filter(|change| change.is_newly_added())
                    .map(|change| self.repo.root.join(&change.path)),
            );
        }
        let mut loss = self.after_earlier_steps(
            files,
            if has("-x") || has("-X") { Files::Ignored } else { Files::Untracked },
        );
        if !loss.written_first.is_empty() {
            let tracked = paths(&[])?;
            let is_selected = |path: &PathBuf| {
                path.starts_with(self.dir)
                    && (pathspecs.is_empty()
                        || pathspecs.iter().any(|pathspec| {
                            pathspec.contains('*') || path.starts_with(self.dir.join(pathspec))
                        }))
            };
            loss.written_first.retain(|path| is_selected(path) && !tracked.contains(path));
            loss.written_first = split_rebuildable(self.repo, loss.written_first)?.kept;
            if !has("-x") {
                let ignored = self.repo.ignored(&loss.written_first)?;
                loss.written_first.retain(|path| ignored.contains(path) == has("-X"));
            }
        }
        Ok(loss)
    }

    fn listed(&self, options: &[&str], pathspecs: &[String]) -> Result<Vec<Vec<u8>>> {
        Git::new(self.dir, ["ls-files", "-z", "--full-name"])
            .args(options)
            .args(["--"])
            .args(pathspecs)
            .records()
    }
}

/// Without force, git removes a worktree only if nothing but ignored files would go with it.
pub(super) fn remove_worktree(site: &GitSite, path: &Path, is_forced: bool) -> Result<Loss> {
    let Some(repo) = Repo::at(path) else { return Ok(Loss::default()) };
    let files =
        if is_forced { unsaved(&repo, path, Look::Untracked, EVERYTHING)? } else { Vec::new() };
    let at_risk = unsaved(&repo, path, Look::Ignored, EVERYTHING)?
        .into_iter()
        .filter(|file| !file.ends_with(".codex"));
    // The commits of a detached head go with its worktree.
    let scene = Scene { site, repo: &repo, dir: &repo.root, earlier: &[], all: &[] };
    let refs = if repo.current_branch()?.is_none() {
        scene.lose_ref("HEAD", "HEAD")?.refs
    } else {
        Vec::new()
    };
    Ok(Loss { files, refs, at_risk: at_risk.collect(), ..Loss::default() })
}

/// What `git status` reports and nothing could make again.
pub(super) fn unsaved(
    repo: &Repo,
    dir: &Path,
    look: Look,
    pathspecs: &[impl AsRef<std::ffi::OsStr>],
) -> Result<Vec<PathBuf>> {
    let changes = repo.changes(dir, look, pathspecs)?.into_iter();
    let present =
        changes.map(|change| repo.root.join(change.path)).filter(|path| paths::exists(path));
    Ok(split_rebuildable(repo, present.collect())?.kept)
}
