//! What every system can tell about a process.

/// A running process, as the system describes it.
pub(super) struct Description {
    pub id: u32,
    pub parent: u32,
    /// When it started, in a form of the system's own that is only ever compared.
    pub started: String,
    /// The name of its program, which may be cut short.
    pub name: String,
}
