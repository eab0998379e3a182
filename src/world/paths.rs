//! What a path really names, including paths that do not exist yet.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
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

/// As `real`, without looking again at the way to a `known` path that is already resolved.
pub fn real_beside(known: &Path, path: &Path) -> PathBuf {
    let target_of = |link: &Path| link_beside(known, link);
    resolve(path, LastLink::Follow, &target_of).unwrap_or_else(|| path.to_owned())
}

/// As `link_on_disk`. The way to a `known` path that is already resolved holds no link.
pub fn link_beside(known: &Path, path: &Path) -> Option<PathBuf> {
    if is_within_resolved(known, path) { None } else { link_on_disk(path) }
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
    let mut resolved = PathBuf::with_capacity(path.as_os_str().len());
    resolved.push("/");
    let mut pending = Cow::Borrowed(path);
    'links: for _ in 0..=MAX_LINKS {
        let mut rest = pending.components();
        while let Some(component) = rest.next() {
            let Component::Normal(name) = component else {
                step(&mut resolved, component);
                continue;
            };
            resolved.push(name);
            let is_kept = last == LastLink::Keep && rest.clone().next().is_none();
            if is_kept || is_per_process(&resolved) {
                continue;
            }
            if let Some(mut target) = target_of(&resolved) {
                resolved.pop();
                target.extend(rest);
                pending = Cow::Owned(target);
                continue 'links;
            }
        }
        return Some(resolved);
    }
    None
}

/// Where `path` leads, if it is a link.
pub fn link_on_disk(path: &Path) -> Option<PathBuf> {
    path.read_link().ok()
}

/// These links would lead to the hook's own files, not the command's.
fn is_per_process(path: &Path) -> bool {
    let text = path.as_os_str().as_bytes();
    begins_with(text, b"/proc")
        || (begins_with(text, b"/dev")
            && matches!(name_of(path), "fd" | "stdin" | "stdout" | "stderr"))
}

/// As `Path::starts_with` for two resolved paths, which need not be taken apart to be compared.
pub fn is_within_resolved(path: &Path, folder: &Path) -> bool {
    begins_with(path.as_os_str().as_bytes(), folder.as_os_str().as_bytes())
}

fn begins_with(path: &[u8], folder: &[u8]) -> bool {
    path.starts_with(folder)
        && (folder == b"/" || matches!(path.get(folder.len()), None | Some(b'/')))
}

/// Removes `.` and `..` without looking at the disk, as the shell's `cd` does.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        step(&mut result, component);
    }
    result
}

fn step(path: &mut PathBuf, component: Component) {
    match component {
        Component::ParentDir => {
            path.pop();
        }
        Component::CurDir => {}
        name => path.push(name),
    }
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
