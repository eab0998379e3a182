//! `harness.toml`: the project's file over the user's, over the defaults.
//!
//! `file` is the one schema. A new key is a field there, and is passed on in `settings` or
//! `pipeline`. `mistakes` and `json_schema` follow from the schema by themselves.

mod custom;
mod edit;
mod file;
mod json_schema;
mod load;
mod mistakes;
mod models;
mod pipeline;
mod settings;
mod values;

pub use custom::CustomRule;
pub use edit::with_allowed_host;
pub use file::{FILE_NAME, Retries};
pub use json_schema::schema;
pub use load::project_file;
pub use models::{Models, ROLE_CATALOGUE};
pub use pipeline::Pipeline;
pub use settings::{Config, UndoLimits};
pub use values::{Finish, Level};
