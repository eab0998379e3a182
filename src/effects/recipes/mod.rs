//! What task runners would run, read from their files. Nothing is run to find out.
//!
//! Each runner turns its file into commands, and `runner` hands those to the shell walk.

mod file;
mod just;
mod make;
mod manifests;
mod nox;
mod nx;
mod runner;
mod task;
mod text;
mod values;

pub use file::RecipeFile;
pub use just::just;
pub use make::make;
pub use manifests::{composer, deno_task, entry_point, hatch, pdm, pixi, poe, rye, taskipy, tox};
pub use nox::nox;
pub use nx::nx;
pub use runner::{Setup, run_command};
pub use task::task;
pub use values::{entries_of, items_of, parse_json, text_of};
