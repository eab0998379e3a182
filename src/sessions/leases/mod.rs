//! Who is editing which file: one record for each repository-relative path, for all worktrees.

mod claim;
mod edited;
mod expiry;
mod lease;
mod store;

pub use claim::{Claim, Conflict};
pub use lease::{Editor, Lease};
