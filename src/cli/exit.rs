//! How a command ends.

/// A status is the number that the process exits with.
pub type Status = u8;

/// The command did what was asked, and found nothing wrong.
pub const SUCCESS: Status = 0;
/// The command failed, or found something wrong.
pub const FAILURE: Status = 1;

/// The status of a command that checks something.
pub fn exit_code(is_well: bool) -> Status {
    if is_well { SUCCESS } else { FAILURE }
}
