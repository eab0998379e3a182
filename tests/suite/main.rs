//! Everything that needs only a clone, Rust and git.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod approve;
mod attention;
mod backlog;
mod boundary;
mod changes;
mod code;
mod commands;
mod commit_gate;
mod config;
mod contract;
mod denials;
mod doctor;
mod faults;
mod feature;
mod feature_agents;
mod feature_audit;
#[cfg(target_os = "linux")]
mod fence;
mod forge;
mod formats;
mod git_config;
mod git_faults;
mod hook;
mod host_entries;
mod host_names;
mod host_tools;
mod inbox;
mod install;
mod install_output;
mod lasting;
mod leases;
mod limits;
mod losses;
mod mask;
mod mcp;
mod network;
mod output;
mod packages;
mod peers;
mod plan;
mod presence;
mod programs;
mod project;
mod recipes;
mod release;
mod replay;
mod requirements;
mod scan;
mod scripts;
mod secrets;
mod shell_walk;
mod structure;
mod targets;
mod team;
mod team_run;
mod undo;
mod undo_eviction;
mod undo_property;
mod undo_rules;
mod undo_timeline;
mod versions;
