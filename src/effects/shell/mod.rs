//! The shell: parsed once, then walked with a known or unknown value for each variable and for the working directory.
//!
//! Only this module knows the parser and its syntax tree.

mod branches;
mod builtins;
mod conditions;
mod expand;
mod fields;
mod parameters;
mod scope;
mod scripts;
mod syntax;
mod walk;

pub use fields::glob_alternatives;
pub use scope::Scope;
pub use scripts::Invocation;

use std::rc::Rc;

/// The text that a syntax tree points into.
type Source = Rc<str>;

/// What running a statement gives.
#[derive(Default)]
struct Outcome {
    stdout: String,
    truth: Truth,
    /// The state if it fails, where that differs from the state if it succeeds.
    failed: Option<Scope>,
}

/// Whether a statement succeeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Truth {
    Yes,
    No,
    /// An ordinary program, which is expected to.
    #[default]
    Probably,
    /// A test that cannot be decided.
    Maybe,
}

impl Truth {
    fn of(known: Option<bool>) -> Self {
        match known {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::Maybe,
        }
    }

    fn known(self) -> Option<bool> {
        match self {
            Self::Yes => Some(true),
            Self::No => Some(false),
            Self::Probably | Self::Maybe => None,
        }
    }

    fn negated(self) -> Self {
        Self::of(self.known().map(|known| !known))
    }
}

impl From<String> for Outcome {
    fn from(stdout: String) -> Self {
        Self { stdout, ..Self::default() }
    }
}

impl From<Truth> for Outcome {
    fn from(truth: Truth) -> Self {
        Self { truth, ..Self::default() }
    }
}
