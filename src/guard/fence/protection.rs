//! What is known to hold for a session's commands.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::config::Config;
use crate::hosts::Host;
use crate::world::Environment;

/// The longest id that is used as a folder's name as it is.
const MAX_ID_BYTES: usize = 128;
/// Why a defence is off where the person has chosen so.
pub(super) const TURNED_OFF: &str = "it is turned off in the user's harness.toml";

/// A protection says how the fence and the mask stood for a session's last command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protection {
    pub fence: State,
    pub mask: State,
}

/// The state of one defence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Live,
    /// It has the reason, as a clause.
    Off(String),
    /// No command has shown it yet.
    #[default]
    NotYetSeen,
}

impl Record for Protection {}

impl Protection {
    /// Neither defence holds, for one reason.
    pub fn off(reason: &str) -> Self {
        Self { fence: State::Off(reason.to_owned()), mask: State::Off(reason.to_owned()) }
    }

    /// What holds for a command that never reached the wrapper.
    pub fn not_wrapped() -> Self {
        Self::off("the shell did not run harness's start-up line")
    }
}

impl State {
    /// Whether there is evidence that the defence holds.
    pub fn is_live(&self) -> bool {
        *self == Self::Live
    }
}

/// What holds for the commands of a session. It reads one small file.
pub fn protection(
    host: &Host,
    env: &Environment,
    config: &Config,
    session: &SessionId,
) -> Protection {
    if host.shell_route.is_none() {
        return Protection::off(&format!("{} has no way to wrap its shell", host.name));
    }
    let mut found = Protection::load(&file(env, session)).logged().flatten().unwrap_or_default();
    if !config.wants_fence {
        found.fence = State::Off(TURNED_OFF.to_owned());
    }
    if !config.wants_mask {
        found.mask = State::Off(TURNED_OFF.to_owned());
    }
    found
}

/// Where a session's protection is recorded.
pub(super) fn file(env: &Environment, session: &str) -> PathBuf {
    session_folder(env, session).join("protection")
}

/// The folder that holds a folder for each session.
pub fn all_sessions(env: &Environment) -> PathBuf {
    env.user_state().join("fence")
}

/// It has the session's own id as its name, so that a start-up file can look for it.
pub(super) fn session_folder(env: &Environment, session: &str) -> PathBuf {
    let is_plain = (1..=MAX_ID_BYTES).contains(&session.len())
        && session.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    all_sessions(env).join(if is_plain { session.to_owned() } else { sha256_hex(session) })
}
