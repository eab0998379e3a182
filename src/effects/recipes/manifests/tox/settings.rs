//! What both forms of tox's settings say.

/// How many references one key may follow in all, which also ends those that lead to themselves.
pub const MAX_REFERENCES: usize = 64;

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
}
