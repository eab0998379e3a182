//! The hook: one event in, one reply out.
//!
//! `run` is the edge of the process, and `dispatch` picks the handler for the event.

mod agendas;
mod checkpoints;
mod checks;
mod consent;
mod context;
mod deadline;
mod desk;
mod dispatch;
mod fence;
mod folders;
mod holds;
mod late_notes;
mod leases;
mod lifecycle;
mod masking;
mod messages;
mod monitor;
mod news;
mod nudge;
mod outcome;
mod output;
mod pause;
mod payload;
mod post_tool;
mod pre_tool;
mod project_checks;
mod prompt;
mod refusals;
mod removals;
mod rulings;
mod run;
mod sandboxed_undo;
mod subagents;
mod texts;

pub use checks::assess;
pub use monitor::MONITOR;
pub use run::{Duty, run};
