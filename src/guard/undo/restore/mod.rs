//! `harness undo`: choosing what to take back, and putting it back without costing newer work.
//!
//! ```text
//! Request ─▶ places ─▶ History ─▶ Goals ─▶ Plan ─▶ write ─▶ Report
//! ```

mod answer;
mod diff;
mod goal;
mod history;
mod place;
mod plan;
mod relay;
mod report;
mod request;
mod snapshots;
mod sources;
mod sqlite;
mod take_back;
mod write;

pub use relay::{answer_waiting, submit};
pub use report::{Answer, Entry, Row};
pub use request::{Action, Request, Span};
