//! One hook for the hosts of coding agents. `docs/architecture.md` is the map.
//!
//! The library exists for the binary, its tests and its benchmarks. Its interface is not stable.

pub mod base;
pub mod cli;
pub mod config;
pub mod effects;
pub mod features;
pub mod guard;
pub mod hook;
pub mod hosts;
pub mod install;
pub mod policy;
pub mod sessions;
pub mod teams;
pub mod world;
