//! Writing a feature's record. It is derived from the journal, and the same journal always gives
//! the same bytes.

mod agent_results;
mod disk;
mod follow;
mod manifest;
mod messages;
mod receipts;
mod record;
mod state_log;
mod summaries;
mod transitions;

pub use record::Audit;
pub use summaries::dependencies;
