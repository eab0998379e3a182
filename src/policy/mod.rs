//! From effects and facts to findings. Every policy runs, and the strictest finding wins.
//!
//! Policy is pure: it is handed a `Case` of plain values, and cannot look at the disk, the
//! environment, the clock or git. `clippy.toml` lists what it must not call or name.
#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod acts;
mod case;
mod custom;
mod files;
mod findings;
mod git;
mod judge;
mod network;
mod project_files;
mod remedy;
pub mod rules;
mod secrets;
mod subject;
mod targets;
mod verdict;

pub use case::Case;
pub use findings::{Finding, Findings};
pub use judge::judge;
pub use remedy::Remedy;
pub use subject::Subject;
pub use verdict::Verdict;
