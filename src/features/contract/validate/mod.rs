//! The rules of version 1, and beside them the doubts of an audit.
//!
//! A file that version 1 accepts has no faults. What version 1 overlooks is a doubt:
//! `contract validate` notes it, and `contract check` fails on it.

mod events;
mod manifest;
mod message;
mod reader;
mod report;

pub use events::events;
pub use manifest::manifest;
pub use message::{attempt_of, message};
pub use report::Report;

/// The size of the largest file that is validated.
pub const MAX_BYTES: u64 = 512 << 20;
