//! Proof that the guard is live, host by host. It changes nothing.

mod canary;
mod defences;
mod entries;
mod exam;
mod git_version;
mod probes;
mod report;
mod switches;

pub use exam::{ReportLine, State};
pub use report::{LiveSession, Section, examine, obstacle, site_of, switches_off};
