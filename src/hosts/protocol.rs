//! How a host's file describes its JSON and its tools.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::event::{Actor, EventName, Reply};
use super::fields::Fields;
use crate::world::Environment;

/// The JSON that a host sends to the hook and expects back.
pub struct Protocol {
    /// Its names for the events that the hook answers.
    pub events: &'static [(&'static str, EventName)],
    /// Whether a payload is from this host, whichever host the command line names.
    pub is_sender: fn(&Fields, &Environment) -> bool,
    pub read: for<'a> fn(&Fields<'a>) -> Result<Payload<'a>>,
    /// The folders in which the session started.
    pub started_in: fn(&Fields, &Environment) -> Result<Vec<PathBuf>>,
    /// The fields that tell one event from another, where it may run two entries for one event.
    pub occurrence_keys: &'static [&'static str],
    /// Whether a command runs in the folder that the tool's input names, as the hook sees it.
    pub reports_tool_folder: bool,
    /// The keys that lead to a tool's result, if the host lets the hook replace that.
    pub replaceable_result: Option<&'static [&'static str]>,
    /// The exit status with which it takes a refusal, and gives the reason to the model.
    pub refusal_status: u8,
    /// A line before the reply, where only that can show the person a notice.
    pub notice_line: Option<fn(&str) -> Value>,
    /// What to print for a reply. `None` prints nothing.
    pub write: fn(EventName, &Reply) -> Option<Value>,
    /// What it would send before running a shell command.
    pub shell_payload: fn(&ShellCall) -> Value,
}

/// A payload says this much in any host's JSON.
pub struct Payload<'a> {
    /// The event's name as the host spells it.
    pub event: Option<String>,
    /// Whether the event does not mean on this host what its name means on others.
    pub is_ignored: bool,
    pub actor: Actor,
    pub cwd: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub call: Option<ReportedCall<'a>>,
    pub call_id: Option<String>,
    /// The call that this one may repeat.
    pub repeats: Option<String>,
    /// For how many milliseconds the call has run.
    pub duration_ms: Option<f64>,
    pub prompt: Option<String>,
    /// Whether a hook has already prolonged the turn.
    pub is_continued: bool,
    /// Whether a session that starts is an old one in a new process.
    pub is_resumed: bool,
    pub subagent_result: Option<String>,
    pub added_folder: Option<String>,
    pub subagent_transcript: Option<PathBuf>,
}

/// A call is reported with its tool, or as a bare command or file.
pub enum ReportedCall<'a> {
    Tool { name: String, input: Cow<'a, str> },
    Shell(String),
    Read(String),
}

impl ReportedCall<'_> {
    /// A call that a host's file has put into the form that other hosts send.
    pub fn tool(name: &str, input: &Value) -> Self {
        Self::Tool { name: name.to_owned(), input: input.to_string().into() }
    }
}

/// A made-up shell call, which tests an installed entry.
pub struct ShellCall<'a> {
    pub session: &'a str,
    pub cwd: &'a str,
    pub command: &'a str,
}

/// A host's tools, and the keys of their input. Keys have spaces between them.
pub struct Tools {
    /// Patterns for the tools' names, in lower case, and what those tools do.
    pub names: &'static [(&'static str, Tool)],
    /// What the name of an MCP tool starts with.
    pub mcp_prefix: &'static str,
    /// What stands between the server and the tool in such a name, if it names the server.
    pub mcp_separator: Option<&'static str>,
    /// A command or a patch.
    pub command_keys: &'static str,
    pub file_keys: &'static str,
    /// The folder in which a command runs.
    pub folder_keys: &'static str,
    /// The whole text of a file that is written.
    pub content_keys: &'static str,
    pub old_text_keys: &'static str,
    pub new_text_keys: &'static str,
    /// Whether a shell call with this input goes on after the host has reported its end.
    pub is_in_background: fn(&Value) -> bool,
}

/// What a tool does. Its input says to what.
#[derive(Clone, Copy)]
pub enum Tool {
    Shell,
    PowerShell,
    /// It runs a command if its input has one, and otherwise does nothing that can be judged.
    OptionalShell,
    Patch,
    Read,
    Write,
    Edit,
    Delete,
    Search,
    List,
    Fetch,
    ExitWorktree,
    Commit,
    PullRequest,
    Dispatch,
    Message,
    /// It asks the person, and waits for the answer.
    Question,
    /// It plans or waits, and touches no file.
    Bookkeeping,
    /// Its input becomes a prompt, now or later.
    Prompt,
    /// It sends away the files under the keys that fit these patterns, in lower case.
    Upload(&'static str),
}

impl Tool {
    /// An upload whose files are under any key that looks like it.
    pub const UPLOAD: Self = Self::Upload("*path *paths *file *files file*name attachments");
}
