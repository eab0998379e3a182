//! The checks on one task of a Markdown backlog, before work starts and after it.

mod checks;
mod field;
mod project;

pub use checks::{Outcome, Stage, check};
pub use project::Project;
