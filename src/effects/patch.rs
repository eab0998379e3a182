//! The files that a patch touches.

use super::analysis::Analysis;
use super::{Access, marks};

impl Analysis<'_> {
    /// Codex's patch format.
    pub fn apply_patch(&mut self, patch: &str) {
        let mut updating = "";
        for header in patch.lines().filter_map(|line| line.trim().strip_prefix("*** ")) {
            let Some((verb, path)) = header.split_once(": ") else { continue };
            let path = path.trim();
            match verb {
                "Add File" => self.file(Access::Overwrite, path),
                "Delete File" => self.file(Access::Delete, path),
                "Update File" => {
                    updating = path;
                    self.file(Access::Edit, path);
                }
                "Move to" => {
                    self.file(Access::Move, updating);
                    self.file(Access::Overwrite, path);
                }
                _ => {}
            }
        }
    }

    /// A unified diff, as `patch` and `git apply` read it, with `strip` leading folders taken off each path.
    pub fn apply_diff(&mut self, diff: &str, strip: usize) {
        if diff.starts_with(marks::is_opaque) {
            return self.file(Access::Overwrite, marks::BELOW);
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
                (_, Some(new)) => self.file(Access::Edit, &new),
                (Some(old), None) => self.file(Access::Delete, &old),
                (None, None) => {}
            }
        }
    }
}
