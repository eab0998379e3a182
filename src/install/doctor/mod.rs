//! Proof that the guard is live, host by host. It changes nothing.

mod entries;
mod exam;
mod probes;
mod report;
mod switches;

pub use exam::{ReportLine, State};
pub use report::{Section, examine, obstacle, site_of, switches_off};
