//! The ways in which a person grants a host's session a further folder.

use std::path::{Path, PathBuf};

use super::event::ToolCall;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::world::World;

const MAX_SETTINGS_BYTES: u64 = 4 << 20;

/// These functions find a host's further folders, as the person has spelled them.
pub struct Folders {
    /// Those that its command line names, and the settings that the command line gives or selects.
    pub on_command_line: fn(&[String], &World) -> Vec<String>,
    /// Those that its usual settings files name.
    pub in_settings: fn(&World) -> Vec<String>,
    /// The existing worktree into which a call moves the session.
    pub entered_by: fn(&ToolCall) -> Option<String>,
}

impl Folders {
    /// For a host that reports all of its folders as those in which the session started.
    pub(super) const NONE: Self = Self {
        on_command_line: |_, _| Vec::new(),
        in_settings: |_| Vec::new(),
        entered_by: |_| None,
    };
}

/// How many of the words after an option are its values.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    One,
    /// All up to the next option.
    Many,
}

/// The values of an option, which has each of `names`, on a host's command line.
pub(super) fn values<'a>(arguments: &'a [String], names: &[&str], takes: Takes) -> Vec<&'a str> {
    let mut values = Vec::new();
    let mut is_value = false;
    for word in arguments.iter().take_while(|word| *word != "--") {
        if word.starts_with('-') {
            is_value = names.contains(&word.as_str());
            if let Some((name, value)) = word.split_once('=')
                && names.contains(&name)
            {
                values.push(value);
            }
        } else if is_value {
            values.push(word);
            is_value = matches!(takes, Takes::Many);
        }
    }
    values
}

/// The text of a settings file. One that cannot be read grants nothing.
pub(super) fn settings_text(file: &Path) -> Option<String> {
    files::read_optional(file, MAX_SETTINGS_BYTES).logged()?
}

/// The folders whose settings hold for the session. A repository that the agent has only walked
/// into is not among them.
pub(super) fn projects(world: &World) -> Vec<PathBuf> {
    let mut folders = vec![world.start.clone(), world.project().to_owned()];
    folders.dedup();
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_takes_its_own_values_only() {
        let line = "host --add-dir a b -p prompt --add-dir=c d -- --add-dir e";
        let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
        assert_eq!(values(&words, &["--add-dir"], Takes::Many), ["a", "b", "c"]);
        assert_eq!(values(&words, &["--add-dir"], Takes::One), ["a", "c"]);
    }
}
