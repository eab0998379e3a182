//! Programs as data. To teach the guard a program, add a row to a TOML file in this folder, as
//! `docs/programs.md` shows.
//!
//! `build.rs` runs `compiler`, which checks the files and turns them into the statics of
//! `registry`. The compiler is no part of the library.

mod registry;
mod rows;

pub use registry::{program, tools};
pub use rows::{
    Form, Needs, OptionTest, Output, Reader, Service, Tool, ToolEffect, Verb, VerbWord, Wrapper,
    Writer,
};
