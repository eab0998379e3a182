//! The scripts in `pyproject.toml` and `composer.json`, and the commands in `tox.ini`.

mod composer;
mod hatch;
mod manifest;
mod pdm;
mod pixi;
mod poe;
mod taskipy;
mod tox;

pub use composer::composer;
pub use hatch::hatch;
pub use pdm::{pdm, rye};
pub use pixi::pixi;
pub use poe::poe;
pub use taskipy::taskipy;
pub use tox::tox;
