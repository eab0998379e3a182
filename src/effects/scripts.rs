//! The files from which a command takes its code.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::analysis::Analysis;
use super::context::Context;
use super::shell::Shell;
use crate::world::{World, paths};

/// The files that `command` would run as code or take commands from, if it ran in `world.cwd` now.
///
/// They are its shell scripts and the files that those source, the programs that it hands to an
/// interpreter, the manifests of its package scripts, and the files of task runners such as `make`,
/// with all that these run in turn. Each path is absolute, has its links resolved, and exists.
pub fn scripts_run_by(command: &str, world: &World) -> BTreeSet<PathBuf> {
    let mut shell = Shell::new(Analysis::new(world));
    shell.command_line(command);
    let scripts = shell.prior().scripts.iter();
    scripts.filter(|script| script.is_file()).map(|script| paths::real(script)).collect()
}
