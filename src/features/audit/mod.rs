//! A feature's record under `specs/`, in the contract's terms.
//!
//! `write` makes it from the journal. `check` and `trace` read it again from the files alone.

mod check;
mod digest;
mod pack;
mod receipt;
mod record_files;
mod trace;
mod write;

pub use check::{Checked, check, check_all};
pub use digest::receipts_in_words;
pub use record_files::{StoredRecord, ensure_recorded};
pub use trace::{RequirementStatus, Row, trace};
pub use write::{Audit, dependencies};
