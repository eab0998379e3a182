//! The line with which a person grants something beforehand. The terminal and the chat read it
//! alike.

use anyhow::Result;
use clap::{Args, FromArgMatches};

use super::approve_line::after_command;
use super::grants::{Grants, Scope};
use crate::policy::Subject;
use crate::world::World;

/// An allow line is what follows `harness allow`.
#[derive(Args, Debug, Default, PartialEq)]
pub struct AllowLine {
    /// The folder or file that may be changed. Without one, the grants are listed
    pub path: Option<String>,
    /// For every session of this project, until it is withdrawn
    #[arg(long, requires = "path")]
    pub always: bool,
    /// The session to grant it to, where several are live
    #[arg(long, value_name = "ID", requires = "path", conflicts_with = "always")]
    pub session: Option<String>,
    /// Take the grant back
    #[arg(long, requires = "path", conflicts_with = "session")]
    pub withdraw: bool,
}

impl AllowLine {
    /// Reads a chat message that is, as a whole, `harness allow PATH` with its options.
    pub fn from_message(message: &str) -> Option<Self> {
        let words = shell_words::split(after_command(message, "allow")?).ok()?;
        let command = Self::augment_args(clap::Command::new("allow").no_binary_name(true));
        // What does not parse is talk about the command, and grants nothing.
        let matches = command.try_get_matches_from(words).ok()?;
        Self::from_arg_matches(&matches).ok().filter(|line| line.path.is_some())
    }

    /// Grants or withdraws `subject` for a person, and says what was done.
    pub fn carry_out(&self, subject: &Subject, scope: Scope, world: &World) -> Result<String> {
        if self.withdraw {
            Grants::of(world).withdraw(subject)?;
            return Ok(format!("The grant of {subject} is withdrawn."));
        }
        Grants::of(world).allow(subject, scope)?;
        Ok(match scope {
            Scope::Session(_) => format!("The session may now change {}.", subject.name()),
            Scope::Always => {
                format!("Every session of this project may now change {}.", subject.name())
            }
        })
    }
}
