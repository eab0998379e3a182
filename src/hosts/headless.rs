//! Running a host without a person: its arguments, and what it prints.

use serde_json::Value;

/// What a headless host may do beyond what the person's own settings for it allow. The guard
/// holds in each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Permissions {
    /// Edit the worktree. Codex also runs commands, in its sandbox
    #[default]
    Edit,
    /// Also run commands, in the host's sandbox where it has one
    Shell,
    /// Everything, with no sandbox
    Full,
}

/// The arguments of a host's headless run, always and for each of the [`Permissions`].
pub(super) struct Headless {
    pub always: &'static [&'static str],
    pub edit: &'static [&'static str],
    pub shell: &'static [&'static str],
    pub full: &'static [&'static str],
    /// The arguments that let it run one simple command without asking, if it would ask.
    pub allow: fn(&str) -> Vec<String>,
    /// Takes in one line of JSON that the run has printed.
    pub read_line: fn(&Value, &mut Transcript),
}

/// The record of a headless run: its last message, and what it cost.
#[derive(Debug, Default)]
pub struct Transcript {
    pub last_message: String,
    pub tokens: u64,
}

impl Headless {
    /// The arguments that grant `permissions`.
    pub fn permitting(&self, permissions: Permissions) -> &'static [&'static str] {
        match permissions {
            Permissions::Edit => self.edit,
            Permissions::Shell => self.shell,
            Permissions::Full => self.full,
        }
    }

    /// What a headless run of the host has printed, in no host's terms.
    pub fn read_output(&self, output: &str) -> Transcript {
        let mut transcript = Transcript::default();
        for line in output.lines() {
            // Hosts print warnings between their lines of JSON.
            if let Ok(line) = serde_json::from_str(line) {
                (self.read_line)(&line, &mut transcript);
            }
        }
        transcript
    }
}

impl Transcript {
    /// Takes in a later message, if there is one, and more tokens.
    pub(super) fn add(&mut self, message: Option<&str>, tokens: u64) {
        if let Some(message) = message {
            self.last_message = message.to_owned();
        }
        self.tokens = self.tokens.saturating_add(tokens);
    }
}
