//! What holds a secret, by its name or by its value.

mod excerpt;
mod files;
mod in_commands;
mod parts;
mod values;

pub use excerpt::Excerpt;
pub use files::{
    is_risky_to_commit, is_secret_file, is_secret_file_name, is_secret_in, is_template,
};
pub use in_commands::carries_credentials;
pub use parts::{is_variables_file, secret_parts, with_parts_masked};
pub use values::{Entry, Known, add_to_survey, parse_file, renew_survey};

pub use crate::base::secret_names::{is_secret_variable, mentions_secret};
