//! From a host's payload to an event.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{CODEX, CURSOR, EventName, Host};
use crate::event::{Action, Actor, Dispatch, Event, EventKind, ToolCall};
use crate::support::pattern::any_wildcard;
use crate::world::{Environment, Whereabouts};

pub const MAX_PAYLOAD_BYTES: usize = 16 << 20;

/// Tools whose input becomes a prompt, now or later.
const PROMPTING_TOOLS: &str = "Workflow Skill Schedule* Cron* RemoteTrigger *automation*";
const DISPATCHING_TOOLS: &str = "Agent Task *spawn_agent";
const MESSAGING_TOOLS: &str = "SendMessage *send_input *send_message *followup_task";

#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    agent_transcript_path: Option<PathBuf>,
    last_assistant_message: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    tool_use_id: Option<String>,
    parent_tool_use_id: Option<String>,
    prompt: Option<String>,
    stop_hook_active: Option<bool>,
    // Cursor's own.
    cursor_version: Option<serde::de::IgnoredAny>,
    conversation_id: Option<String>,
    workspace_roots: Option<Vec<PathBuf>>,
    loop_count: Option<u32>,
    command: Option<String>,
    file_path: Option<String>,
}

#[derive(Default, Deserialize)]
struct Input {
    #[serde(alias = "cmd", alias = "patch", alias = "input")]
    command: Option<Value>,
    file_path: Option<String>,
    #[serde(alias = "notebook_path", alias = "target_file")]
    path: Option<String>,
    glob: Option<String>,
    url: Option<String>,
    #[serde(alias = "workdir")]
    working_directory: Option<PathBuf>,
    cwd: Option<PathBuf>,
}

/// The host and the event's name are known even if the rest could not be read, so that the answer has the right form.
pub struct Decoded {
    pub host: &'static Host,
    pub name: EventName,
    pub event: Result<Event>,
}

/// `host` and `name` are what the hook's command line says.
pub fn decode(bytes: &[u8], host: &'static Host, name: Option<EventName>, env: &Environment) -> Decoded {
    let payload = match parse(bytes) {
        Ok(payload) => payload,
        // Of all events, only a tool call must not slip through.
        Err(error) => return Decoded { host, name: name.unwrap_or(EventName::PreTool), event: Err(error) },
    };
    // Cursor also runs the hooks in Claude Code's files, with its own payload.
    let host =
        if payload.cursor_version.is_some() || payload.workspace_roots.is_some() && payload.conversation_id.is_some() {
            &CURSOR
        } else {
            host
        };
    let name = name.or(payload.hook_event_name.as_deref().map(EventName::parse)).unwrap_or(EventName::PreTool);
    Decoded { host, name, event: payload.into_event(host, name, env) }
}

fn parse(bytes: &[u8]) -> Result<Payload<'_>> {
    ensure!(bytes.len() <= MAX_PAYLOAD_BYTES, "the hook's input is larger than {} MiB", MAX_PAYLOAD_BYTES >> 20);
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    ensure!(json.starts_with(b"{"), "the hook's input is not a JSON object");
    serde_json::from_slice(json)
        .map_err(|error| anyhow::anyhow!("the hook's input is malformed at column {}", error.column()))
}

impl Payload<'_> {
    fn into_event(self, host: &Host, name: EventName, env: &Environment) -> Result<Event> {
        let given = |path: &PathBuf| path != Path::new("");
        let started_in = match host.id {
            "cursor" => self.workspace_roots.clone().unwrap_or_default(),
            // Codex starts its hooks where the session started, whatever folder the call names.
            "codex" => std::env::current_dir().into_iter().collect(),
            _ => env.get("CLAUDE_PROJECT_DIR").map(PathBuf::from).into_iter().collect(),
        };
        let mut cwd =
            self.cwd.clone().filter(given).or_else(|| started_in.first().cloned()).unwrap_or_else(|| ".".into());
        let kind = match name {
            EventName::PreTool => {
                let (call, folder) = self.tool_call(host)?;
                cwd.extend(folder.filter(given).filter(|_| *host != CODEX));
                EventKind::PreTool(call)
            }
            EventName::Prompt => EventKind::Prompt(self.prompt.unwrap_or_default()),
            EventName::SessionStart => EventKind::SessionStart,
            EventName::Stop => {
                EventKind::Stop { continued: self.stop_hook_active == Some(true) || self.loop_count > Some(0) }
            }
            EventName::SessionEnd => EventKind::SessionEnd,
            EventName::SubagentStart => EventKind::SubagentStart,
            EventName::SubagentStop => EventKind::SubagentStop {
                result: self.last_assistant_message.unwrap_or_default(),
                transcript: self.agent_transcript_path,
            },
            EventName::Other => EventKind::Other,
        };
        let session = self.conversation_id.filter(|_| *host == CURSOR).or(self.session_id).unwrap_or_default();
        let whereabouts = Whereabouts {
            cwd: std::path::absolute(cwd)?,
            started_in,
            transcript: self.transcript_path,
            is_pinned: false,
        };
        Ok(Event { actor: Actor { session, agent: self.agent_id, agent_type: self.agent_type }, whereabouts, kind })
    }

    fn tool_call(&self, host: &Host) -> Result<(ToolCall, Option<PathBuf>)> {
        let raw = self.tool_input.map_or("{}", RawValue::get);
        let (tool, (action, folder)) = match (&self.tool_name, &self.command, &self.file_path) {
            (Some(tool), ..) if self.tool_input.is_some() || self.command.is_none() => {
                (tool.as_str(), action(tool, raw)?)
            }
            (_, Some(command), _) => ("Shell", (Action::Shell(command.clone()), None)),
            (_, _, Some(path)) => ("Read", (Action::Read(path.clone()), None)),
            _ => bail!("the hook's input names no tool"),
        };
        let input = if matches!(action, Action::Shell(_)) { String::new() } else { raw.to_owned() };
        // A patch in a Codex shell call is reported again as a patch. Cursor may run two entries for one call.
        let repeats = if *host == CURSOR { &self.tool_use_id } else { &self.parent_tool_use_id };
        Ok((
            ToolCall { tool: tool.to_owned(), action, input, id: self.tool_use_id.clone(), repeats: repeats.clone() },
            folder,
        ))
    }
}

/// What a tool does, and the folder that its input names.
pub(super) fn action(tool: &str, raw: &str) -> Result<(Action, Option<PathBuf>)> {
    type Make = fn(Input) -> Option<Action>;
    let make: Make = match tool {
        "Bash" | "Shell" | "shell" | "shell_command" | "exec_command" | "local_shell" => {
            |input| input.text().map(Action::Shell)
        }
        // It can also watch a socket, and then has no command.
        "Monitor" => |input| Some(input.text().map_or(Action::Other, Action::Shell)),
        "apply_patch" | "ApplyPatch" => |input| input.text().map(Action::Patch),
        "Read" => |input| input.file().map(Action::Read),
        "Write" => |input| input.file().map(Action::Write),
        "Edit" | "MultiEdit" | "NotebookEdit" | "StrReplace" => |input| input.file().map(Action::Edit),
        "Delete" => |input| input.file().map(Action::Delete),
        "Grep" => |input| {
            Some(Action::Search { glob: input.glob.clone(), path: input.file().unwrap_or_else(|| ".".to_owned()) })
        },
        "WebFetch" => |input| Some(input.url.map_or(Action::Other, Action::Fetch)),
        "Glob" => |input| Some(Action::List(input.file().unwrap_or_else(|| ".".to_owned()))),
        _ if any_wildcard("*git_commit *push_files", tool) => return Ok((Action::Commit, None)),
        _ if any_wildcard("*create_pull_request *create_merge_request", tool) => {
            return Ok((Action::PullRequest, None));
        }
        _ => return Ok((speech(tool, raw), None)),
    };
    let input: Input = serde_json::from_str(raw)
        .ok()
        .filter(|_| raw.starts_with('{'))
        .with_context(|| format!("the input of {tool} is malformed"))?;
    let folder = input.working_directory.clone().or(input.cwd.clone());
    Ok((make(input).with_context(|| format!("the input of {tool} has no command or path"))?, folder))
}

/// What a tool says to a model, if anything.
fn speech(tool: &str, raw: &str) -> Action {
    let input = || serde_json::from_str::<Value>(raw).unwrap_or_default();
    match tool {
        _ if any_wildcard(PROMPTING_TOOLS, tool) => Action::Prompt(strings(&input())),
        _ if any_wildcard(MESSAGING_TOOLS, tool) && !tool.starts_with("mcp__") => Action::Message(strings(&input())),
        _ if any_wildcard(MESSAGING_TOOLS, tool) => Action::Prompt(strings(&input())),
        _ if any_wildcard(DISPATCHING_TOOLS, tool) => {
            let input = input();
            let text = |key: &str| input[key].as_str().map(str::to_owned);
            Action::Dispatch(Dispatch {
                agent_type: text("subagent_type").or_else(|| text("agent_type")).unwrap_or_default(),
                brief: strings(&input),
                name: text("task_name"),
                is_isolated: text("isolation").is_some(),
            })
        }
        _ => Action::Other,
    }
}

impl Input {
    fn text(self) -> Option<String> {
        match self.command? {
            Value::String(text) => Some(text),
            Value::Array(words) => {
                Some(shell_words::join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?))
            }
            _ => None,
        }
    }

    fn file(self) -> Option<String> {
        self.file_path.or(self.path).filter(|path| !path.is_empty())
    }
}

/// Every string in a value, one to a line.
fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}
