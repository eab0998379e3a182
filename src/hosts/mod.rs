//! Everything that differs between Claude Code, Codex and Cursor. No other module knows a host's JSON or tool names.

mod decode;
mod encode;
pub mod event;
pub mod headless;
mod powershell;
pub mod subagents;
pub mod switches;
mod tools;
pub mod transcripts;

pub use decode::{Decoded, HookCommand, MAX_PAYLOAD_BYTES, decode};
pub use encode::{Output, encode, shell_payload};

use std::path::{Path, PathBuf};

use headless::Headless;

use crate::base::files::{folder_of, name_of};
use crate::base::pattern::any_wildcard;
use crate::world::{Environment, paths};

#[derive(Debug, PartialEq, Eq)]
pub struct Host {
    pub id: &'static str,
    pub name: &'static str,
    pub program: &'static str,
    /// The version that the real-host tests run; `None` if the host is known from its documentation only.
    pub tested_version: Option<&'static str>,
    /// Whether it puts a hook's question to the person. Elsewhere a question is a refusal.
    pub asks: bool,
    /// Whether the agent can type into a running program without any hook seeing it.
    pub hides_input: bool,
    /// Whether context added at a session's start or to a prompt is sure to reach the model.
    pub shows_context: bool,
    /// Its folder in a project and in the home directory.
    pub folder: &'static str,
    /// The variable that moves its folder in the home directory.
    pub folder_variable: &'static str,
    /// The files that get the hook entries, in a project and for the user.
    pub project_hooks: &'static str,
    pub user_hooks: &'static str,
    /// All that can switch hooks off or speak for the person, within its folder.
    pub guarded: &'static [&'static str],
    /// The files among those that it also reads in the subfolder where a session starts.
    pub subfolder_settings: &'static [&'static str],
    /// A pattern for further settings files in the user's folder, which an option selects.
    pub profiles: &'static str,
    /// Patterns for the files in the user's folder that hold its credentials.
    pub logins: &'static str,
    /// The variable that tells the agent's shell its session.
    pub session_variable: &'static str,
    /// Patterns for its plans and memories, from its folder for the user.
    pub notes: &'static str,
    /// The folder of the main checkout in which it makes worktrees and moves a session into them.
    pub worktree_folder: Option<&'static str>,
    /// A file without whose folder it loads none of the project's hooks in a linked worktree.
    pub worktree_mark: Option<&'static str>,
    /// The folders of settings that an administrator keeps for everyone on the machine.
    pub managed_folders: &'static [&'static str],
    /// Patterns for a project's files that instruct it: in lower case, with a leading slash.
    pub instruction_files: &'static str,
    /// Whether it runs the hook twice for a call when the project and the user both have it.
    pub runs_hooks_twice: bool,
    /// The hook's variable that names a file whose exports reach the agent's shell.
    pub shell_environment_variable: Option<&'static str>,
    /// Where it looks for skills, in a project and in the home directory.
    pub skills: &'static str,
    pub hook_entries: &'static str,
    pub agent_format: AgentFormat,
    pub headless: Headless,
    pub capabilities: Capabilities,
}

/// How a subagent is defined, in `agents/` of the host's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentFormat {
    /// With the front matter that takes a role's editing tools away.
    Markdown {
        read_only: &'static str,
    },
    Toml,
}

/// What a host's subagents can do, as far as the hook can hold them to it.
#[derive(Debug, PartialEq, Eq, serde::Serialize)]
pub struct Capabilities {
    pub parallel_agents: bool,
    pub peer_messages: bool,
    /// Whether its hook events say which subagent acts. Without that, no review can be shown to be independent.
    pub read_only_role_enforcement: bool,
    pub persistent_agent_resume: bool,
    pub max_concurrency: usize,
}

const SUBAGENTS: Capabilities = Capabilities {
    parallel_agents: true,
    peer_messages: true,
    read_only_role_enforcement: true,
    persistent_agent_resume: true,
    // Codex has four places, and the session takes one. Claude Code states no limit, and gets the same.
    max_concurrency: 3,
};

pub const CLAUDE: Host = Host {
    id: "claude",
    name: "Claude Code",
    program: "claude",
    tested_version: Some("2.1.358"),
    asks: true,
    hides_input: false,
    shows_context: true,
    folder: ".claude",
    folder_variable: "CLAUDE_CONFIG_DIR",
    // Unlike `settings.json`, this file is also loaded in a subdirectory and in a linked worktree.
    project_hooks: "settings.local.json",
    user_hooks: "settings.json",
    guarded: &["settings.json", "settings.local.json", "hooks", "scheduled_tasks.json"],
    subfolder_settings: &["settings.json", "settings.local.json"],
    profiles: "",
    logins: ".credentials.json .claude.json .claude.json.backup*",
    session_variable: "CLAUDE_CODE_SESSION_ID",
    notes: "plans/* todos/* projects/*/memory/* agent-memory/*",
    worktree_folder: Some(".claude/worktrees"),
    worktree_mark: None,
    managed_folders: &["/etc/claude-code", "/Library/Application Support/ClaudeCode"],
    instruction_files: "*/claude.md /.mcp.json /.claude/rules/* /.claude/skills/* \
                        /.claude/agents/* /.claude/commands/* /.claude-plugin/*",
    runs_hooks_twice: false,
    shell_environment_variable: Some("CLAUDE_ENV_FILE"),
    skills: ".claude/skills",
    hook_entries: include_str!("../../hooks/claude.json"),
    headless: Headless {
        always: &["-p", "--output-format", "json"],
        permitting: [
            &["--permission-mode", "acceptEdits"],
            &["--permission-mode", "acceptEdits", "--allowedTools=Bash"],
            &["--permission-mode", "bypassPermissions"],
        ],
    },
    agent_format: AgentFormat::Markdown {
        read_only: "disallowedTools: Edit, Write, NotebookEdit\n",
    },
    capabilities: SUBAGENTS,
};

pub const CODEX: Host = Host {
    id: "codex",
    name: "Codex",
    program: "codex",
    tested_version: Some("0.177.4"),
    asks: false,
    hides_input: true,
    shows_context: true,
    folder: ".codex",
    folder_variable: "CODEX_HOME",
    project_hooks: "hooks.json",
    user_hooks: "hooks.json",
    guarded: &["hooks.json", "config.toml"],
    subfolder_settings: &["config.toml"],
    profiles: "*.config.toml",
    logins: "auth.json .credentials.json",
    session_variable: "CODEX_SESSION_ID",
    notes: "memories/* plans/*",
    worktree_folder: None,
    worktree_mark: Some(CODEX_WORKTREE_MARK),
    managed_folders: &["/etc/codex"],
    instruction_files: "*/agents.md",
    runs_hooks_twice: true,
    shell_environment_variable: None,
    skills: ".agents/skills",
    hook_entries: include_str!("../../hooks/codex.json"),
    headless: Headless {
        always: &["exec", "--json"],
        permitting: [
            &["--sandbox=workspace-write"],
            &["--sandbox=workspace-write"],
            &["--dangerously-bypass-approvals-and-sandbox"],
        ],
    },
    agent_format: AgentFormat::Toml,
    capabilities: SUBAGENTS,
};

pub const CURSOR: Host = Host {
    id: "cursor",
    name: "Cursor",
    program: "cursor-agent",
    tested_version: None,
    asks: false,
    // The payload of its `WriteShellStdin` lacks the text.
    hides_input: true,
    shows_context: false,
    folder: ".cursor",
    folder_variable: "",
    project_hooks: "hooks.json",
    user_hooks: "hooks.json",
    guarded: &["hooks.json"],
    subfolder_settings: &[],
    profiles: "",
    logins: "auth.json",
    session_variable: "CURSOR_CONVERSATION_ID",
    notes: "plans/*",
    worktree_folder: None,
    worktree_mark: None,
    managed_folders: &["/etc/cursor", "/Library/Application Support/Cursor"],
    instruction_files: "*/agents.md",
    runs_hooks_twice: false,
    shell_environment_variable: None,
    skills: ".agents/skills",
    hook_entries: include_str!("../../hooks/cursor.json"),
    // A project's hooks run only in a workspace that is trusted.
    headless: Headless {
        always: &["-p", "--output-format", "json", "--trust"],
        permitting: [&[], &["--sandbox", "enabled"], &["--force"]],
    },
    agent_format: AgentFormat::Markdown { read_only: "readonly: true\n" },
    capabilities: Capabilities {
        parallel_agents: false,
        peer_messages: false,
        read_only_role_enforcement: false,
        persistent_agent_resume: false,
        max_concurrency: 1,
    },
};

pub const ALL: [&Host; 3] = [&CLAUDE, &CODEX, &CURSOR];

/// The host that a command line means when it names none.
pub const DEFAULT: &Host = &CLAUDE;

/// Codex loads the main checkout's hooks in a linked worktree only if that has a `.codex` folder of its own.
pub const CODEX_WORKTREE_MARK: &str = ".codex/.harness";

/// Settings that an administrator keeps for everyone on the machine.
pub const MANAGED_FOLDERS: [&str; 5] = [
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "/etc/codex",
    "/etc/cursor",
    "/Library/Application Support/Cursor",
];

impl Host {
    pub fn named(id: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|host| host.id.eq_ignore_ascii_case(id))
    }

    pub fn user_folder(&self, env: &Environment) -> PathBuf {
        env.folder(self.folder_variable, self.folder)
    }

    /// Whether `path` has a name that fits `patterns` and lies in the host's folder for the user,
    /// at its usual place or where a variable has moved it.
    pub fn is_user_file(&self, patterns: &str, path: &Path, env: &Environment) -> bool {
        if !any_wildcard(patterns, &name_of(path).to_ascii_lowercase()) {
            return false;
        }
        let folders = [self.user_folder(env), env.home().join(self.folder)];
        let parent = paths::real(folder_of(path));
        folders.iter().any(|folder| paths::real(folder) == parent)
    }
}

/// The events that the hook answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventName {
    PreTool,
    PostTool,
    Prompt,
    SessionStart,
    Stop,
    SessionEnd,
    SubagentStart,
    SubagentStop,
    Other,
}

impl EventName {
    /// Takes the command line's spelling and each host's.
    pub fn parse(name: &str) -> Self {
        match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "pretool"
            | "pretooluse"
            | "beforeshellexecution"
            | "beforereadfile"
            | "beforemcpexecution" => Self::PreTool,
            "prompt" | "userpromptsubmit" | "beforesubmitprompt" => Self::Prompt,
            "sessionstart" => Self::SessionStart,
            "stop" => Self::Stop,
            "posttool" | "posttooluse" | "posttoolusefailure" => Self::PostTool,
            "sessionend" => Self::SessionEnd,
            "subagentstart" => Self::SubagentStart,
            "subagentstop" => Self::SubagentStop,
            _ => Self::Other,
        }
    }
}

/// Whether this process was started from an agent's shell, and so not by a host or by a person.
pub fn is_agent_shell(env: &Environment) -> bool {
    // Claude Code gives its hooks the project folder, and its shell everything but that.
    let in_claude = (env.get("CLAUDECODE").is_some() || env.get(CLAUDE.session_variable).is_some())
        && env.get("CLAUDE_PROJECT_DIR").is_none();
    in_claude
        || ["CODEX_THREAD_ID", CODEX.session_variable, "CURSOR_AGENT"]
            .iter()
            .any(|name| env.get(name).is_some())
}

/// The variables that tell a command whose session it runs in. A host started from another's shell inherits that
/// one's, so the host that is more often the inner one comes first.
pub const IDENTITY_VARIABLES: [&str; 4] = [
    CODEX.session_variable,
    CURSOR.session_variable,
    CLAUDE.session_variable,
    "HARNESS_LIVEMSG_AGENT",
];

/// All that an agent's shell has and a host that is started from there must not inherit.
pub const AGENT_VARIABLES: [&str; 8] = [
    CODEX.session_variable,
    CURSOR.session_variable,
    CLAUDE.session_variable,
    "HARNESS_LIVEMSG_AGENT",
    "CLAUDECODE",
    "CLAUDE_PROJECT_DIR",
    "CODEX_THREAD_ID",
    "CURSOR_AGENT",
];

pub fn calling_session(env: &Environment) -> Option<&str> {
    IDENTITY_VARIABLES.iter().find_map(|name| env.get(name))
}

pub fn calling_host(env: &Environment) -> Option<&'static Host> {
    let variable = IDENTITY_VARIABLES.iter().find(|name| env.get(name).is_some())?;
    ALL.into_iter().find(|host| host.session_variable == *variable)
}
