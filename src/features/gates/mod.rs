//! What features have against a tool call.
//!
//! Nothing here changes anything: the hook records what a ruling asks for.

mod check;
mod checks;
mod commit;
mod context;
mod dispatch;
mod judge;
mod pending_commit;
mod ruling;
mod writes;

pub use check::GateCheck;
pub use judge::{WORKER_VARIABLE, worker_session};
pub use ruling::{Gate, Objection, Prerequisite, Ruling, SeenReads};
