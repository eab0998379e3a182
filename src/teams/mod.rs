//! Teams: one lead runs headless workers in worktrees, has each result reviewed, and lands it.
//!
//! Retries, reviews and the breaker are the feature engine's. This adds the worktrees, the
//! processes and the landing.

mod answers;
mod catch_up;
mod check_scripts;
mod checks;
mod commits;
mod delivery;
mod fingerprint;
mod git;
mod hidden_work;
mod installation;
mod integrate;
mod lane;
mod lead;
pub mod ledger;
mod message_hook;
mod premerge;
mod process;
pub mod queue;
mod reap;
mod rebase;
mod rebuild;
mod relocation;
pub mod report;
mod run_branch;
mod setup;
mod spawn;
mod staging;
mod task_list;
mod team;

pub use answers::unpark;
pub use fingerprint::Watch;
pub use installation::Installation;
pub use integrate::Landing;
pub use lane::Lane;
pub use lead::{BackendChoice, Lead, RunBudget, RunOptions, RunOutcome};
pub use reap::Reaped;
pub use setup::included_files;
pub use spawn::Spawned;
pub use task_list::open_task_list;
pub use team::Team;
