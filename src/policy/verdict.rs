//! What can be said of a call.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::config::Level;

/// A verdict says what becomes of a call. They are ordered, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    /// The call runs, and the agent is told something.
    Note,
    /// The person is asked.
    Ask,
    /// The floor: only a person's approval lets it through.
    Stop,
    /// No approval lets it through.
    Deny,
}

impl Verdict {
    /// The verdict of a rule at this level. `None` if the rule is off.
    pub fn of(level: Level) -> Option<Self> {
        match level {
            Level::Off => None,
            Level::Note => Some(Self::Note),
            Level::Ask => Some(Self::Ask),
            Level::Deny => Some(Self::Deny),
        }
    }

    /// Whether the call runs if, and only if, a person agrees.
    pub fn needs_consent(self) -> bool {
        matches!(self, Self::Ask | Self::Stop)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Note => "note",
            Self::Ask => "ask",
            Self::Stop => "stop",
            Self::Deny => "deny",
        })
    }
}
