//! Paths as a person would write them.

use std::path::Path;

use super::text::one_line;

/// A path from the project's top or from `~`, safe to print.
pub fn shown_path(path: &Path, project: &Path, home: &Path) -> String {
    let shown = if let Ok(inside) = path.strip_prefix(project)
        && path != project
        && !home.starts_with(project)
    {
        inside.to_owned()
    } else if let Ok(at_home) = path.strip_prefix(home) {
        Path::new("~").join(at_home)
    } else {
        path.to_owned()
    };
    one_line(&shown.to_string_lossy(), 200)
}
