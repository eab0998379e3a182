//! The commands of tox's environments, from its settings in INI or in TOML.

mod command;
mod ini;
mod names;
mod settings;
mod tables;

pub use command::tox;
