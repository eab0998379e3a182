//! The tool calls in Claude Code's and Codex's session files.

use std::path::PathBuf;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{CLAUDE, CODEX, Host, tools};
use crate::hosts::event::{Action, ToolCall};
use crate::world::{Environment, Whereabouts};

/// A line without one of these holds no call, and is not parsed.
const SIGNS: [&str; 5] =
    ["\"tool_use\"", "_call\"", "\"CommandExecution\"", "\"session_meta\"", "\"turn_context\""];

pub struct PastCall {
    pub host: &'static Host,
    pub whereabouts: Whereabouts,
    pub call: ToolCall,
}

pub fn usual_folders(env: &Environment) -> [PathBuf; 3] {
    let codex = CODEX.user_folder(env);
    [
        CLAUDE.user_folder(env).join("projects"),
        codex.join("sessions"),
        codex.join("archived_sessions"),
    ]
}

/// Reads one transcript, line by line.
pub struct Reader {
    signs: [Finder<'static>; SIGNS.len()],
    start: Option<PathBuf>,
    cwd: PathBuf,
    /// Codex records a command when the model asks for it and again when it has run.
    requested: Vec<String>,
}

#[derive(Deserialize)]
struct Line<'a> {
    cwd: Option<PathBuf>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    payload: Option<Item<'a>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

/// A content block of Claude Code's, or a payload or item of Codex's.
#[derive(Deserialize)]
struct Item<'a> {
    #[serde(default, rename = "type")]
    kind: &'a str,
    name: Option<String>,
    #[serde(borrow, alias = "action")]
    input: Option<&'a RawValue>,
    arguments: Option<serde_json::Value>,
    cwd: Option<String>,
    command: Option<serde_json::Value>,
    #[serde(borrow)]
    item: Option<Box<Item<'a>>>,
}

impl Default for Reader {
    fn default() -> Self {
        Self { signs: SIGNS.map(Finder::new), start: None, cwd: "/".into(), requested: Vec::new() }
    }
}

impl Reader {
    /// `None` if the line is cut off.
    pub fn calls(&mut self, line: &[u8]) -> Option<Vec<PastCall>> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if !self.signs.iter().any(|sign| sign.find(line).is_some()) {
            return (line.is_empty() || (line.starts_with(b"{") && line.ends_with(b"}")))
                .then(Vec::new);
        }
        let line: Line = match serde_json::from_slice(line) {
            Ok(line) => line,
            Err(error) => return error.is_data().then(Vec::new),
        };
        if let Some(cwd) =
            line.cwd.or_else(|| line.payload.as_ref()?.cwd.as_ref().map(PathBuf::from))
        {
            self.start.get_or_insert_with(|| cwd.clone());
            self.cwd = cwd;
        }
        let blocks: Vec<Item> = line
            .message
            .and_then(|message| serde_json::from_str(message.content?.get()).ok())
            .unwrap_or_default();
        let used = blocks.iter().filter(|block| block.kind == "tool_use");
        let mut calls: Vec<PastCall> = used
            .filter_map(|block| self.decoded(&CLAUDE, block.name.as_ref()?, block.input?.get()))
            .collect();
        calls.extend(line.payload.and_then(|payload| self.codex(&payload)).into_iter().flatten());
        Some(calls)
    }

    fn codex(&mut self, payload: &Item) -> Option<Vec<PastCall>> {
        let name = payload.name.as_deref().unwrap_or("shell");
        let calls = match payload.kind {
            "function_call" => {
                vec![self.decoded(&CODEX, name, payload.arguments.as_ref()?.as_str()?)?]
            }
            "local_shell_call" => vec![self.decoded(&CODEX, name, payload.input?.get())?],
            "custom_tool_call" => {
                let text: String = serde_json::from_str(payload.input?.get()).ok()?;
                if name == "exec" {
                    self.in_script(&text)
                } else {
                    vec![self.past(&CODEX, ToolCall::new(name, Action::Patch(text)), None)]
                }
            }
            _ => {
                let item = payload.item.as_ref().filter(|item| item.kind == "CommandExecution")?;
                let command = item.command.as_ref()?.as_array()?.last()?.as_str()?;
                let folder = item.cwd.as_ref().map(|cwd| cwd.trim_start_matches("file://").into());
                let is_new = !self.requested.iter().any(|requested| {
                    requested == command || requested.ends_with(&*shell_words::quote(command))
                });
                return is_new.then(|| vec![self.past(&CODEX, ToolCall::shell(command), folder)]);
            }
        };
        self.requested.drain(..self.requested.len().saturating_sub(32));
        self.requested.extend(calls.iter().filter_map(|past| {
            if let Action::Shell(command) = &past.call.action {
                Some(command.clone())
            } else {
                None
            }
        }));
        Some(calls)
    }

    /// In code mode the model writes JavaScript that calls the tools. Calls with literal arguments are found here;
    /// the others only once they have run.
    fn in_script(&self, script: &str) -> Vec<PastCall> {
        let string = |text: &str| {
            serde_json::Deserializer::from_str(text).into_iter::<String>().next()?.ok()
        };
        let field = |object: &str, name: &str| {
            string(object.split_once(name)?.1.trim_start_matches(['"', ' ']).strip_prefix(':')?)
        };
        let call = |text: &str| {
            let (tool, arguments) = text.split_once('(')?;
            let action = match tool {
                "exec_command" => Action::Shell(field(arguments, "cmd")?),
                "apply_patch" => Action::Patch(string(arguments)?),
                _ => return None,
            };
            Some(self.past(
                &CODEX,
                ToolCall::new(tool, action),
                field(arguments, "workdir").map(PathBuf::from),
            ))
        };
        script.split("await tools.").skip(1).filter_map(call).collect()
    }

    fn decoded(&self, host: &'static Host, tool: &str, input: &str) -> Option<PastCall> {
        let (action, folder) = tools::action(tool, input).ok()?;
        Some(self.past(host, ToolCall::new(tool, action), folder))
    }

    fn past(&self, host: &'static Host, call: ToolCall, folder: Option<PathBuf>) -> PastCall {
        let cwd = folder.map_or_else(|| self.cwd.clone(), |folder| self.cwd.join(folder));
        PastCall {
            host,
            call,
            whereabouts: Whereabouts {
                cwd,
                started_in: self.start.iter().cloned().collect(),
                host_worktrees: host.worktree_folder,
                transcript: None,
            },
        }
    }
}
