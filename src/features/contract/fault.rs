//! What a check finds.

use std::fmt;

use crate::base::text::one_line;

/// A fault is something that is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// `$.roles[0].reason`, `line 3`, or a file.
    pub at: String,
    pub message: String,
}

impl Fault {
    /// The message continues the place as a sentence does: `$.to`, `must be one of …`.
    pub fn new(at: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self { at: at.to_string(), message: message.to_string() }
    }

    /// The same fault, as seen from the line or file that holds it.
    pub fn within(self, outer: impl fmt::Display) -> Self {
        Self::new(outer, self)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", one_line(&self.at, 300), one_line(&self.message, 600))
    }
}
