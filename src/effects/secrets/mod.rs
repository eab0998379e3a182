//! What holds a secret, judged by name alone, and keeping secrets out of stored commands.

mod excerpt;
mod files;
mod in_commands;
mod parts;
mod values;

pub use excerpt::Excerpt;
pub use files::{
    is_risky_to_commit, is_secret_file, is_secret_file_name, is_secret_in, is_template,
};
pub use in_commands::{carries_credentials, redacted};
pub use parts::{is_variables_file, secret_parts, with_parts_masked};
pub use values::{Entry, Known, parse_file};

pub use crate::base::secret_names::{is_secret_variable, mentions_secret};
