//! From a tool call to what it would do. Policies see these effects and never the text of a
//! command.
//!
//! `tools` is the entry. `shell` walks a command and records its steps in an `analysis`. `programs`
//! and `code` say what each program does, and know the walk only as a `context`.

mod analysis;
mod budget;
mod changes;
mod code;
mod content;
mod context;
mod elsewhere;
pub mod facts;
mod git_settings;
mod git_types;
mod intent;
mod interpolation;
pub mod loss;
mod marks;
mod patch;
mod places;
mod prior_steps;
mod programs;
mod recipes;
mod scripts;
pub mod secrets;
mod shell;
pub mod sql;
mod target;
mod targets;
mod tools;
mod types;

pub use changes::{MayChange, changes_nothing, changes_of};
pub use content::Content;
pub use elsewhere::FOREIGN_HOME;
pub use git_settings::Settings;
pub use git_types::{
    Clean, Discard, Files, GitAction, GitSite, Incoming, IntegratingCommand, Overrides, Push,
    Submodules, Taking,
};
pub use intent::Intent;
pub use marks::UNKNOWN_TEXT;
pub use programs::{Needs, deciding_row, deciding_verb};
pub use recipes::parse_json;
pub use scripts::scripts_run_by;
pub use target::{Target, TargetKind};
pub use tools::{Analysed, analyse, analyse_for};
pub use types::{
    Access, Act, Effect, Extent, Goal, Origin, Place, Step, Writes, describe_unread_script,
    is_loopback,
};
