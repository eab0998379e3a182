//! Processes that cannot outlive the one that starts them, and whose output is kept masked.

pub mod keeper;
mod process;

pub use keeper::TIMED_OUT;
pub use process::{Keepers, KeptProcess, Launch, NO_EXIT_CODE};
