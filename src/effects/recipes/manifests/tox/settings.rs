//! What both forms of tox's settings say.

use std::cell::Cell;

/// How much the references and the lists in braces of a file may add up to, in one call.
const MAX_ADDED_BYTES: usize = 4 << 20;
/// What each of them counts for, however little it adds.
const LEAST_BYTES: usize = 64;
/// This also ends the references that lead to themselves.
const MAX_DEPTH: usize = 32;

/// A budget counts how much has been added to the settings as they are written.
#[derive(Default)]
pub struct Budget {
    added: Cell<usize>,
}

impl Budget {
    /// Counts something that is reached through `depth` references. False if it is past a limit.
    pub fn allows(&self, bytes: usize, depth: usize) -> bool {
        self.added.set(self.added.get().saturating_add(bytes.max(LEAST_BYTES)));
        if depth > MAX_DEPTH {
            self.exhaust();
        }
        !self.is_exhausted()
    }

    /// Notes that some part of the settings could not be followed.
    pub fn exhaust(&self) {
        self.added.set(usize::MAX);
    }

    /// Whether some part of the settings has been left out.
    pub fn is_exhausted(&self) -> bool {
        self.added.get() > MAX_ADDED_BYTES
    }
}

/// Settings are what a file says of its environments.
pub trait Settings {
    /// The environments that run if the command line names none.
    fn listed(&self) -> Vec<String>;

    /// The environments that have settings of their own.
    fn defined(&self) -> Vec<String>;

    /// The environments that have a label.
    fn labelled(&self, label: &str) -> Vec<String>;

    /// The commands under one key of an environment, each with the number of its line. They may
    /// hold fields such as `{posargs}`.
    fn commands(&self, environment: &str, key: &str) -> Vec<(usize, String)>;

    /// The folder in which an environment's commands run, if it names one.
    fn folder(&self, environment: &str) -> Option<String>;

    /// What the answers so far have taken.
    fn budget(&self) -> &Budget;
}
