//! Task. `files` finds a task through the includes of a Taskfile, `template` fills in its
//! variables, and `tasks` goes through what would run.

mod actions;
mod command;
mod files;
mod functions;
mod tasks;
mod template;
mod variables;

pub use command::task;
