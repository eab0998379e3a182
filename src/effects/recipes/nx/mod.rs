//! Nx, which runs the targets of a workspace's projects.

mod call;
mod command_line;
mod commands;
mod projects;
mod target;
mod tasks;

pub use call::nx;
