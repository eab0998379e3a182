//! Every row of every table, by the name of its program.

use super::rows::{
    Form, Needs, OptionTest, Output, Program, Reader, Service, Verb, VerbWord, Wrapper, Writer,
    Writes,
};
use crate::effects::Act;

// Defines a static for each row, and `PROGRAMS`, which is sorted by name.
include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// What the tables say about a program, if anything.
pub fn program(name: &str) -> Option<&'static Program> {
    let position = PROGRAMS.binary_search_by_key(&name, |program| program.name).ok()?;
    Some(&PROGRAMS[position])
}
