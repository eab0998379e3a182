//! From a tool call to what it would do. Policies see these effects and never the text of a command.

mod analysis;
mod code;
pub mod facts;
mod git_settings;
mod git_types;
pub mod loss;
mod marks;
mod patch;
mod places;
mod programs;
pub mod secrets;
mod shell;
mod tools;
mod types;

pub use git_settings::{Overrides, Settings};
pub use git_types::{Discard, Files, GitAction, GitSite, Incoming, Push, Submodules, Taking};
pub use programs::examples;
pub use tools::analyse;
pub use types::{Access, Act, Effect, Extent, Origin, Place, Step, UNKNOWN_TEXT, is_loopback};
