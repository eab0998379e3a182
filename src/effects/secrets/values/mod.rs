//! The values of secrets. They are read when they are needed, and never stored.

mod formats;
mod judge;
mod known;
mod sources;

pub use formats::{Entry, parse_file};
pub use known::Known;
