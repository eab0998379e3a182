//! Running git, and the questions that the rest of harness asks it.

mod command;
mod queries;
mod records;
mod status;

pub use command::Git;
pub use records::{EVERYTHING, literal, path_from, split_record};
pub use status::{Change, Look};
