//! A feature's plan: its tasks, and the order that their interfaces and files put them in.

mod code_graph;
mod footprint;
mod graph;
mod interfaces;
mod overlap;
mod parse;
mod task_block;
mod types;

pub use code_graph::CodeGraph;
pub use footprint::normalized_entry;
pub use graph::{Edge, TaskGraph};
pub use types::{Item, MAX_BYTES, Plan, Problem, ROLES, Task, VERSION_IMPACT, WORK_TYPE};
