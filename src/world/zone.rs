//! The sides of the boundary.

/// Whose a path is: the session's, nobody's, or someone else's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// A checkout or folder in which the session works.
    Worktree,
    /// Temporary folders, caches, the hosts' notes and harmless devices.
    Scratch,
    /// Another person's or session's checkout, wherever it lies.
    OtherCheckout,
    Outside,
}
