//! Worktrees in a repository that has been copied or moved, which git still ties to the original.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};

use super::WORKTREES;
use crate::base::files::{self, folder_of, name_of};
use crate::features::share_repository;
use crate::world::Repo;
use crate::world::git::path_from;

/// Ties the team's worktrees below `trunk` to its own repository.
///
/// `git worktree repair` will not do: in a copy, it takes the original's worktrees over.
pub(super) fn claim_worktrees(trunk: &Repo) -> Result<()> {
    ensure!(
        trunk.checkouts().any(|root| root == trunk.root),
        "this is a copied or moved worktree, and its branch is still the original's in {}",
        trunk.common_dir.display()
    );
    let folder = trunk.root.join(WORKTREES);
    for record in files::entries(&trunk.common_dir.join("worktrees")) {
        let Ok(registered) = files::read_bounded(&record.join("gitdir"), 4096) else { continue };
        let registered = record.join(path_from(registered.trim_ascii()));
        let former = folder_of(&registered);
        let here = folder.join(name_of(former));
        let original = Repo::at(former);
        let is_ours = original.as_ref().is_some_and(|found| share_repository(found, trunk));
        if is_ours
            || !folder_of(former).ends_with(WORKTREES)
            || folder.is_symlink()
            || here.is_symlink()
        {
            continue;
        }
        let link = here.join(".git");
        let is_its_copy = files::read_bounded(&link, 4096)
            .is_ok_and(|pointer| name_of(&path_from(pointer.trim_ascii())) == name_of(&record));
        if is_its_copy {
            write_pointer(&link, "gitdir: ", &record)?;
        }
        if is_its_copy || (original.is_some() && !here.exists()) {
            write_pointer(&record.join("gitdir"), "", &link)?;
        }
    }
    Ok(())
}

fn write_pointer(file: &Path, prefix: &str, target: &Path) -> Result<()> {
    let line = [prefix.as_bytes(), target.as_os_str().as_bytes(), b"\n"].concat();
    Ok(files::replace(file, &line, Some(file.metadata()?.permissions()))?)
}
