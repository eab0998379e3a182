//! Every row of every table, by the name of its program.

use super::rows::{
    Form, Needs, OptionTest, Output, Program, Reader, Service, Tool, ToolEffect, Verb, VerbWord,
    Wrapper, Writer,
};
use crate::effects::{Access, Act, Writes};

// Defines a static for each row, `TOOLS`, and `PROGRAMS`, which is sorted by name.
include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// What the tables say about a program, if anything.
pub fn program(name: &str) -> Option<&'static Program> {
    let position = PROGRAMS.binary_search_by_key(&name, |program| program.name).ok()?;
    Some(&PROGRAMS[position])
}

/// The rows of MCP tools, in the order in which they are tried.
pub fn tools() -> &'static [Tool] {
    TOOLS
}
