//! The shell: parsed once, then walked with a known or unknown value for each variable and for the
//! working directory.
//!
//! Only this module knows the parser and its syntax tree. The state of the walk is in `state`, its
//! entry is in `walk`, and what programs see of it is in `process`.

mod alternatives;
mod assignments;
mod branches;
mod builtins;
mod conditions;
mod expand;
mod fields;
mod functions;
mod lists;
mod loops;
mod outcome;
mod parameters;
mod pipelines;
mod process;
mod redirections;
mod scope;
mod scripts;
mod state;
mod syntax;
mod unfollowed;
mod walk;
mod zsh;

pub use fields::glob_alternatives;
pub use state::Shell;
