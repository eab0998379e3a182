//! Everything that differs between the programs that run agents. No other folder names one.
//!
//! Each host is one [`Host`] value in a file of its own. To add one, write that file and its
//! entries in `hooks/`, declare the module here and put it in [`ALL`].

mod attention;
pub mod claude;
pub mod codex;
pub mod copilot;
pub mod cursor;
pub mod gemini;

mod common;
mod copies;
mod decode;
mod encode;
pub mod event;
mod fields;
mod folders;
pub mod headless;
pub mod hook_file;
mod host;
mod lookup;
pub mod own_status;
mod powershell;
mod protocol;
pub mod setup;
pub mod shell_route;
pub mod subagents;
pub mod switches;
mod tools;
mod transcript_format;
pub mod transcripts;
pub mod usage_limit;

pub use copies::is_copy_from_main;
pub use decode::{Decoded, HookCommand, MAX_PAYLOAD_BYTES, decode};
pub use encode::{Output, encode, shell_payload};
pub use event::EventName;
pub use host::{Capabilities, Host};
pub use lookup::{
    agent_variables, calling_host, calling_session, choices, identity_variables, is_agent_shell,
    is_host_variable, is_process_name,
};

/// Every host, in the order in which they are shown and preferred.
pub const ALL: [&Host; 5] =
    [&claude::HOST, &codex::HOST, &cursor::HOST, &copilot::HOST, &gemini::HOST];

/// The host that a command line means when it names none.
pub const DEFAULT: &Host = ALL[0];
