//! The scripts in `pyproject.toml`, `composer.json` and `deno.json`, and the commands of tox.

mod composer;
mod deno;
mod entry_points;
mod hatch;
mod manifest;
mod pdm;
mod pixi;
mod poe;
mod taskipy;
mod tox;

pub use composer::composer;
pub use deno::deno_task;
pub use entry_points::entry_point;
pub use hatch::hatch;
pub(super) use manifest::{Manifest, with_arguments, with_fields, words_of};
pub use pdm::{pdm, rye};
pub use pixi::pixi;
pub use poe::poe;
pub use taskipy::taskipy;
pub use tox::tox;
