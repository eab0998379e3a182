//! Worktrees in a repository that has been copied or moved, which git still ties to the original.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::lane::WORKTREES;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of, name_of};
use crate::features::share_repository;
use crate::world::Repo;
use crate::world::git::path_from;

const MAX_POINTER_BYTES: u64 = 4096;

/// Ties the team's worktrees below `trunk` to its own repository.
///
/// `git worktree repair` will not do: in a copy, it takes the original's worktrees over.
pub fn claim_worktrees(trunk: &Repo) -> Result<()> {
    ensure!(
        trunk.checkouts().any(|root| root == trunk.root),
        "this is a copied or moved worktree, and its branch is still the original's in {}",
        trunk.common_dir.display()
    );
    let folder = trunk.root.join(WORKTREES);
    if folder.is_symlink() {
        return Ok(());
    }
    for record in files::entries(&trunk.common_dir.join("worktrees")) {
        claim(trunk, &folder, &record)?;
    }
    Ok(())
}

/// `record` is the folder in which git keeps what it knows of one worktree.
fn claim(trunk: &Repo, folder: &Path, record: &Path) -> Result<()> {
    let Some(registered) = read_pointer(&record.join("gitdir")) else {
        return Ok(());
    };
    let registered = record.join(registered);
    let former = folder_of(&registered);
    let here = folder.join(name_of(former));
    let original = Repo::at(former);
    let is_ours = original.as_ref().is_some_and(|found| share_repository(found, trunk));
    if is_ours || !folder_of(former).ends_with(WORKTREES) || here.is_symlink() {
        return Ok(());
    }
    let link = here.join(".git");
    let is_its_copy = read_pointer(&link).is_some_and(|to| name_of(&to) == name_of(record));
    if is_its_copy {
        write_pointer(&link, "gitdir: ", record)?;
    }
    if is_its_copy || (original.is_some() && !here.exists()) {
        write_pointer(&record.join("gitdir"), "", &link)?;
    }
    Ok(())
}

fn read_pointer(file: &Path) -> Option<PathBuf> {
    let line = files::if_present(files::read_bounded(file, MAX_POINTER_BYTES)).logged()??;
    Some(path_from(line.trim_ascii()))
}

fn write_pointer(file: &Path, prefix: &str, target: &Path) -> Result<()> {
    let line = [prefix.as_bytes(), target.as_os_str().as_bytes(), b"\n"].concat();
    Ok(files::replace(file, &line, Some(file.metadata()?.permissions()))?)
}
