//! Nx, which runs the targets of a workspace's projects.

mod call;
mod command_line;
mod commands;
mod options;
mod project;
mod request;
mod target;
mod tasks;
mod workspace;

pub use call::nx;
