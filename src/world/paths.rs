//! What a path really names, including paths that do not exist yet.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::base::files::name_of;

const MAX_LINKS: usize = 40;

/// Whether a link in the last component is followed, as by a write, or is itself the subject, as of
/// `rm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastLink {
    Follow,
    Keep,
}

/// An absolute path with every link resolved.
pub fn real(path: &Path) -> PathBuf {
    resolve(path, LastLink::Follow, &link_on_disk).unwrap_or_else(|| path.to_owned())
}

/// As `real`, for a path below a folder that is already resolved.
pub fn real_below(folder: &Path, relative: &str) -> PathBuf {
    let path = folder.join(relative);
    if path.ancestors().take_while(|above| *above != folder).any(Path::is_symlink) {
        real(&path)
    } else {
        path
    }
}

/// Resolves an absolute path as the kernel would. `target_of` says where a path leads if it is a
/// link. `None` means that the links form a loop.
pub fn resolve(
    path: &Path,
    last: LastLink,
    target_of: &dyn Fn(&Path) -> Option<PathBuf>,
) -> Option<PathBuf> {
    let reversed =
        |path: &Path| -> Vec<OsString> { path.iter().rev().map(OsString::from).collect() };
    let mut pending = reversed(path);
    let mut resolved = PathBuf::from("/");
    let mut links = 0;
    while let Some(name) = pending.pop() {
        if name == ".." {
            resolved.pop();
        } else if name != "." {
            resolved.push(name);
            if (pending.is_empty() && last == LastLink::Keep)
                || resolved.parent().is_none()
                || is_per_process(&resolved)
            {
                continue;
            }
            if let Some(target) = target_of(&resolved) {
                links += 1;
                if links > MAX_LINKS {
                    return None;
                }
                resolved.pop();
                pending.extend(reversed(&target));
            }
        }
    }
    Some(resolved)
}

/// Where `path` leads, if it is a link.
pub fn link_on_disk(path: &Path) -> Option<PathBuf> {
    path.read_link().ok()
}

/// These links would lead to the hook's own files, not the command's.
fn is_per_process(path: &Path) -> bool {
    path.starts_with("/proc")
        || (path.starts_with("/dev")
            && matches!(name_of(path), "fd" | "stdin" | "stdout" | "stderr"))
}

/// Removes `.` and `..` without looking at the disk, as the shell's `cd` does.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => {
                result.pop();
            }
            Component::CurDir => {}
            name => result.push(name),
        }
    }
    result
}

/// Whether anything is there, even a link that leads nowhere.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// A folder, and not a link to one.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Whether `path` lies below `folder`, and is not `folder` itself.
pub fn is_below(path: &Path, folder: &Path) -> bool {
    path != folder && path.starts_with(folder)
}
