//! Work in a lane that `git status` does not report, and that removing the worktree would destroy.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Lane;
use crate::base::files;
use crate::effects::loss::{is_rebuildable, valuables_in};
use crate::hosts::is_worktree_mark;
use crate::world::Repo;
use crate::world::git::split_record;

impl Lane {
    /// Files in the folder of a submodule that is not checked out.
    pub(super) fn files_in_empty_submodules(&self) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        if !self.worktree.join(".gitmodules").exists() {
            return Ok(found);
        }
        for record in self.git(&["ls-files", "-z", "--stage"]).records()? {
            let Some((fields, path)) = split_record(&record) else { continue };
            let folder = self.worktree.join(&path);
            if fields[0] == "160000" && Repo::at(&folder).is_none() {
                for entry in files::if_present(fs_err::read_dir(folder))?.into_iter().flatten() {
                    found.push(path.join(entry?.file_name()));
                }
            }
        }
        Ok(found)
    }

    /// Edited files that are marked assume-unchanged or skip-worktree.
    pub(super) fn hidden_edits(&self) -> Result<Vec<PathBuf>> {
        let mut marked = Vec::new();
        for record in self.git(&["ls-files", "-z", "--stage", "-v"]).records()? {
            let [tag, b' ', entry @ ..] = record.as_slice() else { continue };
            let is_marked = *tag == b'S' || tag.is_ascii_lowercase();
            let is_present =
                |(_, path): (_, PathBuf)| self.worktree.join(path).symlink_metadata().is_ok();
            if is_marked && split_record(entry).is_some_and(is_present) {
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
            self.git(&["-c", "core.ignoreStat=false"]).args(args).with_index(&index)
        };
        git(&["update-index", "-z", "--index-info"]).with_input(&marked).output()?;
        git(&["diff", "--name-only", "-z"]).paths()
    }

    /// The first file at or below an ignored path that no tool makes again.
    ///
    /// A name such as `out` or `build` proves nothing, because people keep results there too.
    pub(super) fn irreplaceable_in(&self, path: &Path) -> Result<Option<PathBuf>> {
        let full = self.worktree.join(path);
        let is_rebuilt = is_rebuildable(None, &full) && valuables_in(&full).next().is_none();
        if is_rebuilt || is_worktree_mark(path) {
            return Ok(None);
        }
        if !fs_err::symlink_metadata(&full)?.is_dir() {
            return Ok(Some(path.to_owned()));
        }
        for entry in fs_err::read_dir(&full)? {
            if let Some(file) = self.irreplaceable_in(&path.join(entry?.file_name()))? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }
}
