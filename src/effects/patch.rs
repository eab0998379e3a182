//! The files that a patch touches.

use super::context::Context;
use super::{Access, marks};

/// Codex's patch format.
pub fn apply_patch(context: &mut dyn Context, patch: &str) {
    let mut updating = "";
    let mut lines = patch.lines();
    while let Some(line) = lines.next() {
        let Some(header) = line.trim().strip_prefix("*** ") else { continue };
        let body = lines.clone().skip_while(|line| line.starts_with("*** Move to"));
        let added = || added_text(body.take_while(|line| !line.starts_with("*** ")));
        let Some((verb, path)) = header.split_once(": ") else { continue };
        let path = path.trim();
        match verb {
            "Add File" => context.add_text(Access::Overwrite, path, &added()),
            "Delete File" => context.file(Access::Delete, path),
            "Update File" => {
                updating = path;
                context.add_text(Access::Edit, path, &added());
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
    let lines: Vec<&str> = diff.lines().collect();
    for (at, pair) in lines.windows(2).enumerate() {
        let Some(old) = pair[0].strip_prefix("--- ") else { continue };
        let Some(new) = pair[1].strip_prefix("+++ ") else { continue };
        if let Some(path) = path_in_header(new, strip) {
            let body = lines[at + 2..].iter().copied().take_while(|line| !line.starts_with("+++ "));
            context.add_text(Access::Edit, path, &added_text(body));
        } else if let Some(path) = path_in_header(old, strip) {
            context.file(Access::Delete, path);
        }
    }
}

/// The lines that a part of a patch adds.
pub fn added_text<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.filter_map(|line| line.strip_prefix('+')).flat_map(|line| [line, "\n"]).collect()
}

/// The file that one side of a diff names, or `None` if there is no file on that side.
fn path_in_header(header: &str, strip: usize) -> Option<&str> {
    let path = header.split('\t').next()?.trim().trim_matches('"');
    if path == "/dev/null" {
        return None;
    }
    path.splitn(strip.saturating_add(1), '/').last()
}
