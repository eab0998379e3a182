//! GNU make. `read` turns the lines of a Makefile into `variables` and `rules`, `expand` and
//! `functions` work out its values, and `build` goes through the targets that would be made.

mod build;
mod command;
mod expand;
mod functions;
mod read;
mod rules;
mod state;
mod syntax;
mod variables;
mod words;

pub use command::make;
