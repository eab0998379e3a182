//! How a wrapper gets around the shell that a host starts for an agent's command.

use std::path::{Path, PathBuf};

use super::event::ToolCall;
use crate::world::Environment;

/// A shell route has the shell run a start-up line, which starts it anew under `harness shell`.
///
/// The line goes into the file of [`super::Host::shell_environment_variable`], or else into
/// start-up files that `variables` names.
pub struct ShellRoute {
    pub variables: Option<ShellVariables>,
    /// Where in the user's folder the host writes what its shells run first.
    pub start_up_folders: &'static [&'static str],
    pub call_sign: CallSign,
    /// Whether no shell need have started by the time at which the host reports the call's end.
    pub may_end_without_shell: fn(&ToolCall) -> bool,
    /// The copy of the user's profile that the shell's script reads first, and the script's rest.
    pub saved_profile: fn(&str) -> Option<(PathBuf, &str)>,
    /// The temporary file to which the shell's script writes for the host, after the command.
    pub report_file: fn(&str) -> Option<PathBuf>,
    /// The folders that a command may write in the host's own sandbox.
    pub sandbox_folders: fn(&Environment) -> Vec<PathBuf>,
    /// Whether the session with this transcript runs in a sandbox that lets it write nothing.
    pub is_read_only: fn(&Path) -> bool,
}

/// A host's TOML settings have a table of the variables that every shell of an agent gets.
pub struct ShellVariables {
    /// The file, in the user's folder.
    pub file: &'static str,
    /// The keys that lead to the table.
    pub table: &'static [&'static str],
}

/// A call sign is what tells the wrapper which call its shell belongs to.
#[derive(Clone, Copy)]
pub enum CallSign {
    /// This variable holds the call's id. The person's own commands lack it.
    Variable(&'static str),
    /// Only the command does. The function gives what may be the command in the shell's script.
    Command(fn(&str) -> Vec<String>),
}
