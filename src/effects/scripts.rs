//! The files from which a command takes its code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::analysis::Analysis;
use super::context::Context;
use super::programs::is_task_file;
use super::shell::Shell;
use crate::base::files::folder_of;
use crate::world::{World, paths};

/// The files that `command` would run as code or take commands from, if it ran in `world.cwd` now.
///
/// They are its shell scripts and the files that those source, the programs that it hands to an
/// interpreter, the manifests of its package scripts, and the files of task runners such as `make`,
/// with all that these run in turn. Each path is absolute, has its links resolved, and exists.
pub fn scripts_run_by(command: &str, world: &World) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let mut pending = scripts_in(command, &world.cwd, world);
    while let Some(script) = pending.pop() {
        if !script.is_file() || !found.insert(paths::real(&script)) || !is_task_file(&script) {
            continue;
        }
        // Which tasks run is not known, so each line is tried as a command.
        let text = Shell::new(Analysis::new(world)).content(&script).unwrap_or_default();
        for line in text.lines() {
            pending.extend(scripts_in(command_in(line), folder_of(&script), world));
        }
    }
    found
}

fn scripts_in(command: &str, folder: &Path, world: &World) -> Vec<PathBuf> {
    let mut shell = Shell::new(Analysis::new(world));
    shell.enter(&folder.to_string_lossy());
    shell.command_line(command);
    shell.prior().scripts.clone()
}

/// A line of a task file without the runner's own prefix, such as make's `@` or YAML's `- cmd:`.
fn command_in(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '\t', '@', '-', '+']).trim_end_matches('\\');
    let prefixes = ["cmd:", "commands =", "include "];
    prefixes.into_iter().find_map(|prefix| line.strip_prefix(prefix)).unwrap_or(line)
}
