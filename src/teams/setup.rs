//! Making a worktree ready for work: copies of ignored files, and `team.setup`.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::lane::WORKTREES;
use super::team::Team;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of, name_of};
use crate::base::text::without_bom;
use crate::features::checks::RunEvent;
use crate::features::{CheckedCommand, checkout_at};
use crate::world::git::{EVERYTHING, Look};
use crate::world::{Repo, paths};

const INCLUDE_FILE: &str = ".worktreeinclude";
/// In a worktree's git folder, this lists the ignored paths that setting it up has made.
const READY_MARK: &str = "harness-set-up";
const MAX_LIST_BYTES: u64 = 16 << 20;
const NODE_MODULES: &str = "node_modules";

impl Team<'_> {
    /// Sets up a worktree in which agents will work, unless that has been done.
    pub(super) fn set_up_once(&self, root: &Path) -> Result<()> {
        let worktree = &checkout_at(root)?;
        let mark = worktree.git_dir.join(READY_MARK);
        if mark.exists() || !self.has_setup()? {
            return Ok(());
        }
        let before = ignored_in(worktree)?;
        let subject = name_of(&worktree.root);
        if let Some(failure) = self.set_up(worktree, subject, &mut || Ok(()))? {
            bail!("{subject} could not be set up: {}", failure.account(&self.guard.world));
        }
        let mut made = String::new();
        for path in ignored_in(worktree)?.iter().filter(|path| !before.contains(path)) {
            made += &format!("{}\n", path.display());
        }
        Ok(files::replace(&mark, made.as_bytes(), None)?)
    }

    /// Sets a worktree up for the commit that it now has. Gives the command that fails.
    pub(super) fn set_up(
        &self,
        worktree: &Repo,
        subject: &str,
        meanwhile: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Option<CheckedCommand>> {
        self.copy_into(worktree, &self.included_files()?)?;
        let commands = &self.guard.config.pipeline.team_setup;
        let listener = &mut |event: RunEvent| self.follow(subject, &event, meanwhile);
        let failure = self.runner(&worktree.root, listener).until_failure(commands)?;
        self.copy_into(worktree, &workspace_links(self.guard.world.root()))?;
        Ok(failure)
    }

    fn has_setup(&self) -> Result<bool> {
        Ok(!self.guard.config.pipeline.team_setup.is_empty()
            || !self.patterns_to_copy()?.is_empty()
            || !workspace_links(self.guard.world.root()).is_empty())
    }

    fn patterns_to_copy(&self) -> Result<Vec<String>> {
        patterns_to_copy(self.guard.world.root(), &self.guard.config.pipeline.team_copy)
    }

    fn included_files(&self) -> Result<Vec<PathBuf>> {
        let Some(source) = &self.guard.world.repo else { return Ok(Vec::new()) };
        included_files(source, &self.guard.config.pipeline.team_copy)
    }

    /// Copies those of the files that git ignores in the worktree, so that no copy can land.
    fn copy_into(&self, worktree: &Repo, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        for path in worktree.ignored(paths)? {
            copy(&self.guard.world.root().join(&path), &worktree.root.join(&path))
                .with_context(|| format!("cannot copy {} to a worktree", path.display()))?;
        }
        Ok(())
    }
}

/// The patterns in a checkout's `.worktreeinclude`, and then the `configured` ones.
fn patterns_to_copy(root: &Path, configured: &[String]) -> Result<Vec<String>> {
    let text = files::read_optional(&root.join(INCLUDE_FILE), MAX_LIST_BYTES)?.unwrap_or_default();
    let mut patterns: Vec<String> =
        without_bom(&text).split(['\n', '\r']).map(|line| line.trim().to_owned()).collect();
    patterns.extend_from_slice(configured);
    patterns.retain(|pattern| !pattern.is_empty() && !pattern.starts_with('#'));
    for pattern in &mut patterns {
        // Git would match nothing with `./` in front.
        if pattern.starts_with("./") {
            pattern.remove(0);
        }
    }
    Ok(patterns)
}

/// The untracked files of the person's checkout that its own patterns or the `configured` name.
pub fn included_files(source: &Repo, configured: &[String]) -> Result<Vec<PathBuf>> {
    let patterns = patterns_to_copy(&source.root, configured)?;
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let mut included = source
        .git(["ls-files", "-z", "--others", "--ignored"])
        .args(patterns.iter().map(|pattern| format!("--exclude={pattern}")))
        .paths()?;
    included.retain(|path| !path.starts_with(WORKTREES));
    Ok(included)
}

/// A link stays a link. A file is copied again only if the original has changed since.
fn copy(from: &Path, to: &Path) -> Result<()> {
    fs_err::create_dir_all(folder_of(to))?;
    if from.is_symlink() {
        if !paths::exists(to) {
            symlink(fs_err::read_link(from)?, to)?;
        }
    } else if from.is_file() && files::changed_at(from) > files::changed_at(to) {
        files::remove(to)?;
        fs_err::copy(from, to)?;
    }
    Ok(())
}

/// The links in `node_modules` that lead to the project's own packages. Node looks for modules in
/// the folders above a worktree, and would follow these to the code of the person's checkout.
fn workspace_links(root: &Path) -> Vec<PathBuf> {
    let modules = root.join(NODE_MODULES);
    let scopes = files::entries(&modules).filter(|entry| name_of(entry).starts_with('@'));
    let packages = files::entries(&modules).chain(scopes.flat_map(|scope| files::entries(&scope)));
    let is_own = |link: &PathBuf| {
        let target = paths::real(link);
        target.starts_with(root) && !target.starts_with(&modules)
    };
    let links = packages.filter(|package| package.is_symlink()).filter(is_own);
    links.filter_map(|link| Some(link.strip_prefix(root).ok()?.to_owned())).collect()
}

fn ignored_in(worktree: &Repo) -> Result<Vec<PathBuf>> {
    let changes = worktree.changes(&worktree.root, Look::Ignored, EVERYTHING)?;
    Ok(changes.into_iter().filter(|change| change.is_ignored()).map(|it| it.path).collect())
}

/// Whether setting the worktree up made this file, and nothing has changed it since.
pub fn is_from_setup(worktree: &Repo, path: &Path) -> bool {
    let mark = worktree.git_dir.join(READY_MARK);
    let made = files::read_optional(&mark, MAX_LIST_BYTES).logged().flatten().unwrap_or_default();
    made.lines().any(|made| path.starts_with(made))
        && files::changed_at(&worktree.root.join(path)) <= files::changed_at(&mark)
}
