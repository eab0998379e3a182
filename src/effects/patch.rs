//! The files that a patch touches.

use super::context::Context;
use super::{Access, marks};

/// Codex's patch format.
pub fn apply_patch(context: &mut dyn Context, patch: &str) {
    let mut updating = "";
    for header in patch.lines().filter_map(|line| line.trim().strip_prefix("*** ")) {
        let Some((verb, path)) = header.split_once(": ") else { continue };
        let path = path.trim();
        match verb {
            "Add File" => context.file(Access::Overwrite, path),
            "Delete File" => context.file(Access::Delete, path),
            "Update File" => {
                updating = path;
                context.file(Access::Edit, path);
            }
            "Move to" => {
                context.file(Access::Move, updating);
                context.file(Access::Overwrite, path);
            }
            _ => {}
        }
    }
}

/// A unified diff, as `patch` and `git apply` read it, with `strip` leading folders taken off each
/// path.
pub fn apply_diff(context: &mut dyn Context, diff: &str, strip: usize) {
    if diff.starts_with(marks::is_opaque) {
        return context.file(Access::Overwrite, marks::BELOW);
    }
    for (line, next) in diff.lines().zip(diff.lines().skip(1)) {
        let Some(old) = line.strip_prefix("--- ") else { continue };
        let Some(new) = next.strip_prefix("+++ ") else { continue };
        if let Some(path) = path_in_header(new, strip) {
            context.file(Access::Edit, path);
        } else if let Some(path) = path_in_header(old, strip) {
            context.file(Access::Delete, path);
        }
    }
}

/// The file that one side of a diff names, or `None` if there is no file on that side.
fn path_in_header(header: &str, strip: usize) -> Option<&str> {
    let path = header.split('\t').next()?.trim().trim_matches('"');
    if path == "/dev/null" {
        return None;
    }
    path.splitn(strip.saturating_add(1), '/').last()
}
