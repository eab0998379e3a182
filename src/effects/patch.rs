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

/// A unified diff, as `patch` and `git apply` read it, with `strip` leading folders taken off each path.
pub fn apply_diff(context: &mut dyn Context, diff: &str, strip: usize) {
    if diff.starts_with(marks::is_opaque) {
        return context.file(Access::Overwrite, marks::BELOW);
    }
    let stripped = |header: &str| {
        let path = header.split('\t').next()?.trim().trim_matches('"');
        (path != "/dev/null").then(|| path.splitn(strip + 1, '/').last().map(str::to_owned))?
    };
    for (line, next) in diff.lines().zip(diff.lines().skip(1)) {
        let Some((old, new)) = line.strip_prefix("--- ").zip(next.strip_prefix("+++ ")) else {
            continue;
        };
        match (stripped(old), stripped(new)) {
            (_, Some(new)) => context.file(Access::Edit, &new),
            (Some(old), None) => context.file(Access::Delete, &old),
            (None, None) => {}
        }
    }
}
