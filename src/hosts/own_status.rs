//! What a host says of its own screen. No hook reports that a dialog was answered or dismissed.

use std::path::Path;

/// Reads the status of a session from the host's folder for the user, given the host's process id.
pub type ReadStatus = fn(&Path, u32, &str) -> Option<OwnStatus>;

/// A host's own status is what its screen shows, and since when.
pub struct OwnStatus {
    pub screen: Screen,
    pub since: u64,
}

/// A screen is in one of these states.
#[derive(Clone, Copy, PartialEq)]
pub enum Screen {
    Busy,
    Idle,
    Dialog,
}
