//! Everything that needs only a clone, Rust and git.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod approve;
mod commands;
mod config;
mod doctor;
mod formats;
mod hook;
mod inbox;
mod install;
mod leases;
mod limits;
mod losses;
mod peers;
mod plan;
mod presence;
mod project;
mod replay;
mod scripts;
mod shell_walk;
mod undo;
