//! Small helpers that know nothing about agents, hosts or policy.

pub mod files;
pub mod markdown;
pub mod masking;
pub mod pattern;
pub mod text;
pub mod threads;
pub mod time;
