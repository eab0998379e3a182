//! What each program does. A program that is not known here may launch another; see `launchers`.
//!
//! Most are rows in `tables`. Those with a grammar of their own have a function, named in
//! `dispatch`.

mod agents;
mod archives;
mod args;
mod call;
mod containers;
pub mod databases;
mod dispatch;
mod escapes;
mod files;
mod filters;
mod find;
mod forge;
mod formatters;
mod git;
mod grep;
mod http;
mod interpreters;
mod launchers;
mod lookers;
mod mcp;
mod monorepos;
mod needs;
mod network;
pub mod package_scripts;
mod packages;
pub mod pipes;
mod python_projects;
mod readers;
mod remote;
mod runners;
mod services;
mod sweeps;
mod tables;
mod text;
mod transfers;
mod verbs;
pub mod workspaces;
mod wrappers;
mod writers;

pub use agents::prompt;
pub use args::Args;
pub use call::{Call, base_name, program_name};
pub use dispatch::run;
pub use git::act_here;
pub use interpreters::is_shell;
pub use lookers::only_looks;
pub use mcp::{deciding_row, use_tool};
pub use needs::needs_of;
pub use network::request;
pub use tables::Needs;
pub use text::formatted;
pub use verbs::deciding_verb;
pub use writers::writes_of;
