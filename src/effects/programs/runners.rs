//! Task runners such as `make`, which take their commands from a file of the project.

use std::path::Path;

use super::call::Call;
use crate::base::files::name_of;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::prior_steps::Change;

/// Each group of runners, and the files in which they look for tasks.
const RUNNERS: [(&str, &str); 4] = [
    ("make gmake", "Makefile makefile GNUmakefile"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.yml Taskfile.yaml"),
    ("tox nox", "tox.ini noxfile.py"),
];

/// Remembers the files from which a runner may take its commands. The analysis does not read them.
pub fn note_task_files(context: &mut dyn Context, call: Call) {
    let Some((_, files)) = RUNNERS.iter().find(|(names, _)| listed(names, call.name)) else {
        return;
    };
    for file in files.split(' ') {
        for path in context.absolute(file) {
            context.remember(Change::Script(path.as_str().into()));
        }
    }
}

/// Whether a runner takes its commands from this file.
pub fn is_task_file(path: &Path) -> bool {
    let name = name_of(path);
    name.ends_with(".mk") || RUNNERS.iter().any(|(_, files)| listed(files, name))
}
