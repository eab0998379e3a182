//! Work in a worktree that `git status` does not report, and that removing it would destroy.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git;
use super::setup::is_from_setup;
use crate::base::files;
use crate::effects::loss::{Evidence, evidence_for, valuables_in};
use crate::hosts::is_copy_from_main;
use crate::world::Repo;
use crate::world::git::split_record;

/// The mode that git's index gives a submodule.
const SUBMODULE_MODE: &str = "160000";

/// Files in the folder of a submodule that is not checked out.
pub fn files_in_empty_submodules(worktree: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    if !worktree.join(".gitmodules").exists() {
        return Ok(found);
    }
    for record in git::without_hooks(worktree, &["ls-files", "-z", "--stage"]).records()? {
        let Some((fields, path)) = split_record(&record) else { continue };
        let folder = worktree.join(&path);
        if fields[0] == SUBMODULE_MODE && Repo::at(&folder).is_none() {
            for entry in files::if_present(fs_err::read_dir(folder))?.into_iter().flatten() {
                found.push(path.join(entry?.file_name()));
            }
        }
    }
    Ok(found)
}

/// Edited files that are marked assume-unchanged or skip-worktree.
pub fn hidden_edits(worktree: &Path) -> Result<Vec<PathBuf>> {
    let mut marked = Vec::new();
    for record in git::without_hooks(worktree, &["ls-files", "-z", "--stage", "-v"]).records()? {
        let [tag, b' ', entry @ ..] = record.as_slice() else { continue };
        let is_marked = *tag == b'S' || tag.is_ascii_lowercase();
        if is_marked
            && let Some((_, path)) = split_record(entry)
            && worktree.join(path).symlink_metadata().is_ok()
        {
            marked.extend_from_slice(entry);
            marked.push(0);
        }
    }
    if marked.is_empty() {
        return Ok(Vec::new());
    }
    // In an index of their own they have no marks, so git compares them.
    let scratch = tempfile::tempdir()?;
    let index = scratch.path().join("index");
    let git = |args: &[&str]| {
        git::without_hooks(worktree, args).with_setting("core.ignoreStat=false").with_index(&index)
    };
    git(&["update-index", "-z", "--index-info"]).with_input(&marked).output()?;
    git(&["diff", "--name-only", "-z"]).paths()
}

/// The first file at or below an ignored path that no tool makes again.
///
/// A name such as `out` or `build` proves nothing, because people keep results there too.
pub fn irreplaceable_in(worktree: &Path, path: &Path) -> Result<Option<PathBuf>> {
    let full = worktree.join(path);
    let is_rebuilt = evidence_for(&full) != Evidence::None && valuables_in(&full).next().is_none();
    if is_rebuilt || Repo::at(worktree).is_some_and(|repo| is_copy_from_main(&repo, path)) {
        return Ok(None);
    }
    if !fs_err::symlink_metadata(&full)?.is_dir() {
        let is_set_up = Repo::at(worktree).is_some_and(|repo| is_from_setup(&repo, path));
        return Ok((!is_set_up).then(|| path.to_owned()));
    }
    for entry in fs_err::read_dir(&full)? {
        if let Some(file) = irreplaceable_in(worktree, &path.join(entry?.file_name()))? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}
