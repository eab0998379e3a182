//! What becomes of a tool call.

/// An outcome follows from the verdict, from what the person has approved, and from the host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Runs,
    /// It runs because a person has approved it.
    Approved,
    /// The host asks the person, and runs it if they say yes.
    HostAsks,
    Refused,
}

impl Outcome {
    /// Whether the call runs, or may.
    pub fn may_run(self) -> bool {
        self != Self::Refused
    }
}
