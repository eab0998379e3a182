//! The checks on one task of a Markdown backlog, before work starts and after it.

mod checks;
mod field;
mod project;
mod summary;

pub use checks::{Outcome, Stage, check};
pub use project::Project;
pub use summary::{Summary, has_summary};

/// Where a project keeps its backlog.
pub const BACKLOG: &str = "docs/04_Logic_Progress/00_BACKLOG.md";
