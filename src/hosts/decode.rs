//! From a host's payload to an event.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::tools::action;
use super::{CODEX, CURSOR, EventName, Host};
use crate::base::id::SessionId;
use crate::base::pattern::any_wildcard;
use crate::base::text::{one_line, sha256_hex};
use crate::hosts::event::{Action, Actor, Event, EventKind, ToolCall};
use crate::world::{Environment, Whereabouts};

pub const MAX_PAYLOAD_BYTES: usize = 16 << 20;

/// Events that name a tool call which has run, or which the hook has already judged.
const LATER_EVENTS: &str = "post* after* permission*";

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
    // Codex's own.
    turn_id: Option<serde::de::IgnoredAny>,
    // Cursor's own.
    generation_id: Option<String>,
    cursor_version: Option<serde::de::IgnoredAny>,
    conversation_id: Option<String>,
    workspace_roots: Option<Vec<PathBuf>>,
    loop_count: Option<u32>,
    command: Option<String>,
    file_path: Option<String>,
}

/// What the hook's command line says.
#[derive(Clone)]
pub struct HookCommand {
    pub host: &'static Host,
    pub event: Option<String>,
}

/// A payload as far as it could be read. The host and the event's name are known in any case, so
/// that the answer has the right form.
pub struct Decoded {
    pub host: &'static Host,
    pub name: EventName,
    pub event: Result<Event>,
    /// Set where the host may run two entries for one event. It is the same for both.
    pub occurrence: Option<String>,
}

/// Reads the payload that a host has given to `entry`.
pub fn decode(bytes: &[u8], entry: &HookCommand, env: &Environment) -> Decoded {
    let expected = entry.event.as_deref().map(EventName::parse);
    let payload = match parse(bytes) {
        Ok(payload) => payload,
        Err(error) => {
            // Of all events, only a tool call must not slip through.
            let name =
                expected.filter(|name| *name != EventName::Other).unwrap_or(EventName::PreTool);
            return Decoded { host: entry.host, name, event: Err(error), occurrence: None };
        }
    };
    let host = payload.sender(env).unwrap_or(entry.host);
    let name = payload.event_name(expected);
    let occurrence = (*host == CURSOR).then(|| payload.occurrence(name));
    let event = entry.ensure_handles(name).and_then(|()| payload.into_event(host, name, env));
    Decoded { host, name, event, occurrence }
}

impl HookCommand {
    fn ensure_handles(&self, sent: EventName) -> Result<()> {
        let Some(word) = &self.event else { return Ok(()) };
        let expected = EventName::parse(word);
        let word = one_line(word, 60);
        ensure!(
            expected != EventName::Other,
            "the hook's command line has the unknown event `{word}` (see `harness hook --help`)"
        );
        ensure!(
            expected == sent,
            "the hook's command line says `{word}`, but the host sent another event"
        );
        Ok(())
    }
}

fn parse(bytes: &[u8]) -> Result<Payload<'_>> {
    ensure!(
        bytes.len() <= MAX_PAYLOAD_BYTES,
        "the hook's input is larger than {} MiB",
        MAX_PAYLOAD_BYTES >> 20
    );
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    ensure!(json.starts_with(b"{"), "the hook's input is not a JSON object");
    serde_json::from_slice(json).map_err(|error| {
        anyhow::anyhow!("the hook's input is malformed at column {}", error.column())
    })
}

impl Payload<'_> {
    /// The host, where the payload shows it whatever the command line says.
    fn sender(&self, env: &Environment) -> Option<&'static Host> {
        // Cursor also runs the hooks in Claude Code's files, with its own payload.
        if self.cursor_version.is_some()
            || (self.workspace_roots.is_some() && self.conversation_id.is_some())
        {
            return Some(&CURSOR);
        }
        // Codex would run a call that got the question meant for Claude Code.
        (self.turn_id.is_some() && env.get("CLAUDE_PROJECT_DIR").is_none()).then_some(&CODEX)
    }

    /// The event that the host sent. `expected` is the command line's.
    fn event_name(&self, expected: Option<EventName>) -> EventName {
        let expected = expected.filter(|name| *name != EventName::Other);
        let Some(sent) = &self.hook_event_name else {
            return expected.unwrap_or(EventName::PreTool);
        };
        let names_call = self.tool_name.is_some() || self.command.is_some();
        match EventName::parse(sent) {
            EventName::Other if any_wildcard(LATER_EVENTS, &sent.to_ascii_lowercase()) => {
                EventName::Other
            }
            // A call under an unknown name may be about to run.
            EventName::Other if names_call => EventName::PreTool,
            EventName::Other => expected.unwrap_or(EventName::Other),
            known => known,
        }
    }

    fn occurrence(&self, name: EventName) -> String {
        let moment =
            (name, &self.conversation_id, &self.generation_id, self.loop_count, &self.tool_use_id);
        let call = (
            &self.tool_name,
            self.tool_input.map(RawValue::get),
            &self.command,
            &self.file_path,
            &self.cwd,
        );
        sha256_hex(format!("{moment:?} {call:?} {:?}", self.prompt))
    }

    fn into_event(self, host: &Host, name: EventName, env: &Environment) -> Result<Event> {
        let given = |path: &PathBuf| path != Path::new("");
        let started_in = match host.id {
            "cursor" => self.workspace_roots.clone().unwrap_or_default(),
            // Codex starts its hooks where the session started, whatever folder the call names.
            "codex" => {
                vec![std::env::current_dir().context("the session's folder cannot be found")?]
            }
            _ => env.get("CLAUDE_PROJECT_DIR").map(PathBuf::from).into_iter().collect(),
        };
        let mut cwd = self
            .cwd
            .clone()
            .filter(given)
            .or_else(|| started_in.first().cloned())
            .unwrap_or_else(|| ".".into());
        let kind = match name {
            EventName::PreTool => {
                let (call, folder) = self.tool_call(host)?;
                cwd.extend(folder.filter(given).filter(|_| *host != CODEX));
                EventKind::PreTool(call)
            }
            EventName::Prompt => EventKind::Prompt(self.prompt.unwrap_or_default()),
            EventName::SessionStart => EventKind::SessionStart,
            EventName::Stop => EventKind::Stop {
                continued: self.stop_hook_active == Some(true) || self.loop_count > Some(0),
            },
            EventName::PostTool => EventKind::PostTool(self.tool_call(host)?.0),
            EventName::SessionEnd => EventKind::SessionEnd,
            EventName::SubagentStart => EventKind::SubagentStart,
            EventName::SubagentStop => EventKind::SubagentStop {
                result: self.last_assistant_message.unwrap_or_default(),
                transcript: self.agent_transcript_path,
            },
            EventName::Other => EventKind::Other,
        };
        let session = self
            .conversation_id
            .filter(|_| *host == CURSOR)
            .or(self.session_id)
            .unwrap_or_default();
        let whereabouts = Whereabouts {
            cwd: std::path::absolute(cwd)?,
            started_in,
            transcript: self.transcript_path,
            host_worktrees: host.worktree_folder,
        };
        Ok(Event {
            actor: Actor {
                session: SessionId::new(session),
                agent: self.agent_id,
                agent_type: self.agent_type,
            },
            whereabouts,
            kind,
        })
    }

    fn tool_call(&self, host: &Host) -> Result<(ToolCall, Option<PathBuf>)> {
        let raw = self.tool_input.map_or("{}", RawValue::get);
        let (tool, (action, folder)) = match (&self.tool_name, &self.command, &self.file_path) {
            (Some(tool), ..)
                if !tool.is_empty() && (self.tool_input.is_some() || self.command.is_none()) =>
            {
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
            ToolCall {
                tool: tool.to_owned(),
                action,
                input,
                id: self.tool_use_id.clone(),
                repeats: repeats.clone(),
            },
            folder,
        ))
    }
}
