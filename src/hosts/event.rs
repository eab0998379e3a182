//! What a host reports and what it is told, in terms that belong to no host.

use std::path::PathBuf;

use crate::base::id::SessionId;
use crate::world::Whereabouts;

#[derive(Clone, Debug)]
pub struct Event {
    pub actor: Actor,
    pub whereabouts: Whereabouts,
    pub kind: EventKind,
}

#[derive(Clone, Debug, Default)]
pub struct Actor {
    pub session: SessionId,
    /// Set inside a subagent.
    pub agent: Option<String>,
    pub agent_type: Option<String>,
}

#[derive(Clone, Debug)]
pub enum EventKind {
    PreTool(ToolCall),
    /// A call has run, whether or not it succeeded.
    PostTool(ToolCall),
    Prompt(String),
    SessionStart,
    /// The end of a turn. `continued` says that a hook has already prolonged it.
    Stop {
        continued: bool,
    },
    SessionEnd,
    SubagentStart,
    SubagentStop {
        /// The subagent's last message.
        result: String,
        transcript: Option<PathBuf>,
    },
    Other,
}

#[derive(Clone, Debug)]
pub struct ToolCall {
    /// The tool's name as the host spells it.
    pub tool: String,
    pub action: Action,
    /// The tool's whole input as JSON, to which an approval is bound unless the action is a shell command.
    pub input: String,
    pub id: Option<String>,
    /// The call that this one may repeat: some hosts report one action twice.
    pub repeats: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Shell(String),
    /// A PowerShell command that has no plain equivalent in a POSIX shell.
    PowerShell(String),
    Patch(String),
    Read(String),
    Search(Search),
    /// Sends these local files away.
    Upload(Vec<String>),
    /// Removes the worktree that the session is in, and its branch.
    RemoveWorktree {
        /// Whether it goes ahead although changes or commits are lost.
        is_forced: bool,
    },
    Write(String),
    Edit(String),
    Delete(String),
    Fetch(String),
    /// A search for files by their names, below this folder.
    List(String),
    /// A tool of some server that commits, or that opens a pull request.
    Commit,
    PullRequest,
    Dispatch(Dispatch),
    /// Text for another agent.
    Message(String),
    /// Other text that will reach a model as a prompt, such as a schedule.
    Prompt(String),
    Other,
}

/// A search that shows lines of files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Search {
    pub pattern: String,
    pub path: String,
    /// The files below `path` to search, or after `!` to leave out. Braces hold alternatives.
    pub globs: Vec<String>,
}

/// A call that starts a subagent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub agent_type: String,
    /// All of the call's text. Codex's is encrypted.
    pub brief: String,
    /// The name that Codex has the caller give the subagent.
    pub name: Option<String>,
    /// Whether the subagent gets a checkout of its own.
    pub is_isolated: bool,
}

impl ToolCall {
    pub fn shell(command: &str) -> Self {
        Self::new("Bash", Action::Shell(command.to_owned()))
    }

    pub fn new(tool: &str, action: Action) -> Self {
        Self { tool: tool.to_owned(), action, input: String::new(), id: None, repeats: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Pass,
    /// The call goes ahead and the model reads this.
    Note(String),
    /// The model reads `note`, and the person is shown `notice`.
    Announce {
        note: String,
        notice: String,
    },
    /// The person decides, where the host can ask.
    Ask(String),
    /// The call is refused, or the turn goes on, with this reason.
    Block(String),
    /// The hook could not handle an event that it must not hold up. The host reports a failed hook.
    Fault(String),
}
