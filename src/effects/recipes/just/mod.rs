//! just. `parse` reads a justfile into the types of `tree`, `modules` adds its imports, `evaluate`
//! works out its expressions, and `recipes` goes through what would run.

mod command;
mod cursor;
mod evaluate;
mod functions;
mod modules;
mod parse;
mod recipes;
mod state;
mod tree;

pub use command::just;
