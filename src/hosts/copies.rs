//! The copies of hosts' files that an install puts into linked worktrees.

use std::path::Path;

use super::ALL;
use crate::base::files;
use crate::world::Repo;

/// No file that an install copies is larger.
const MAX_COPY_BYTES: u64 = 1 << 20;

/// Whether removing `name` from a linked worktree loses nothing, because it holds only hosts' files
/// that the main checkout has too, and their marks.
pub fn is_copy_from_main(worktree: &Repo, name: &Path) -> bool {
    let mut folders = ALL
        .iter()
        .flat_map(|host| [host.folder, host.setup.skills, host.setup.project_agents])
        .map(Path::new);
    let is_of_host = folders.any(|folder| name.starts_with(folder) || folder.starts_with(name));
    if !is_of_host || worktree.root == worktree.main_checkout() {
        return false;
    }
    if ALL.iter().any(|host| host.worktree_mark.map(Path::new) == Some(name)) {
        return true;
    }
    let path = worktree.root.join(name);
    if path.is_dir() && !path.is_symlink() {
        let Ok(mut entries) = std::fs::read_dir(&path) else { return false };
        return entries.all(|entry| {
            entry.is_ok_and(|entry| is_copy_from_main(worktree, &name.join(entry.file_name())))
        });
    }
    let content = |root: &Path| files::read_bounded(&root.join(name), MAX_COPY_BYTES);
    match (content(&worktree.root), content(worktree.main_checkout())) {
        (Ok(copy), Ok(original)) => copy == original,
        _ => false,
    }
}
