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
mod scope;
mod scripts;
mod syntax;
mod walk;
mod zsh;

pub use fields::glob_alternatives;
pub use loops::Jobs;
pub use scope::Scope;
pub use scripts::Invocation;

use std::rc::Rc;

use outcome::{Outcome, Truth};

/// The text that a syntax tree points into.
type Source = Rc<str>;
