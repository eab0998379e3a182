//! What policy needs to know about a call's steps, found out beforehand.
//!
//! Policy never looks at the disk or asks git. Only what a step calls for is found out, so an
//! ordinary call starts no process.

mod custody;
mod file;
mod gather;
mod git;
mod guarded;
mod secrets;

pub use custody::{Custodies, Custody};
pub use file::FileFacts;
pub use gather::{Facts, Project};
pub use git::GitFacts;
pub use guarded::{GuardedFile, Purpose, guarded_files};
pub use secrets::SecretFacts;
