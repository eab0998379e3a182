//! Whether any task may write a path, without asking each task.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::pattern::{PathPattern, covers};
use crate::features::facts::Task;

/// The footprints are the entries of all tasks, each filed under the path that it starts from.
#[derive(Clone, Debug)]
pub struct Footprints(HashMap<PathBuf, Vec<String>>);

impl Footprints {
    /// The footprints of these tasks.
    pub fn of(tasks: &[Task]) -> Self {
        let mut by_top: HashMap<PathBuf, Vec<String>> = HashMap::new();
        for entry in tasks.iter().flat_map(|task| &task.footprint) {
            by_top.entry(PathPattern::new(entry).top().to_owned()).or_default().push(entry.clone());
        }
        Self(by_top)
    }

    /// Whether a path from the top of the checkout is in any of them.
    pub fn cover(&self, path: &Path) -> bool {
        let mut near = path.ancestors().filter_map(|top| self.0.get(top)).flatten();
        near.any(|entry| covers(entry, path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::test_facts::tasks;

    #[test]
    fn they_cover_just_what_their_task_does() {
        let entries =
            ["src", "./src/a/", "src//a", "src/a*", "src/*/b.rs", "*.rs", "**", "s[r]c/a"];
        let paths = ["src", "src/a", "src/ab", "src/a/b.rs", "srcs/a", "b.rs", "s[r]c/a/b", "docs"];
        for task in tasks(&entries) {
            let footprints = Footprints::of(std::slice::from_ref(&task));
            for path in paths.map(Path::new) {
                assert_eq!(footprints.cover(path), task.covers(path), "{} {path:?}", task.id);
            }
        }
    }
}
