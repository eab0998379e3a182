//! The shell: parsed once, then walked with a known or unknown value for each variable and for the working directory.
//!
//! Only this module knows the parser and its syntax tree.

mod alternatives;
mod branches;
mod builtins;
mod conditions;
mod expand;
mod fields;
mod functions;
mod loops;
mod outcome;
mod parameters;
mod process;
mod scope;
mod scripts;
mod state;
mod syntax;
mod walk;
mod zsh;

pub use fields::glob_alternatives;
use scope::Scope;
pub use state::Shell;

fn derived(source: &str) -> String {
    super::marks::derived(source).to_string()
}

use std::rc::Rc;

use outcome::{Outcome, Truth};

/// The text that a syntax tree points into.
type Source = Rc<str>;
