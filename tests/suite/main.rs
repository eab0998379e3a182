//! Everything that needs only a clone, Rust and git.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod approve;
mod commands;
mod config;
mod doctor;
mod hook;
mod install;
mod limits;
mod losses;
mod project;
mod replay;
mod scripts;
mod shell_walk;
mod undo;
