//! Auditing features from their files alone, as on a machine that ran no agent.

mod failed;
mod record;
mod repository;

pub use record::{Checked, check};
pub use repository::check_all;
