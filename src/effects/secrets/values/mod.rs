//! The values of secrets. They are read when they are needed, and never stored.

mod formats;
mod home;
mod judge;
mod known;
mod survey;

pub use formats::{Entry, parse_file};
pub use known::Known;
pub use survey::{add_to_survey, renew_survey};
