//! One hook for Claude Code, Codex and Cursor. `docs/architecture.md` is the map.
//!
//! The library exists for the binary, its tests and its benchmarks. Its interface is not stable.

pub mod cli;
pub mod config;
pub mod consent;
pub mod contract;
pub mod doctor;
pub mod effects;
pub mod event;
pub mod features;
pub mod guard;
pub mod hook;
pub mod hosts;
pub mod install;
pub mod loss;
pub mod plan;
pub mod policy;
pub mod replay;
pub mod sessions;
pub mod store;
pub mod support;
pub mod teams;
pub mod undo;
pub mod versions;
pub mod world;
