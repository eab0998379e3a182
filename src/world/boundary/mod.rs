//! The boundary: the folders that a session may change freely.

mod tools;
mod writable;
mod zones;

pub use writable::{Rights, Writable};
pub use zones::{Boundary, Notes};
