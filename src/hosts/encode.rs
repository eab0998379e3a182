//! From a reply to what a host obeys.

use serde_json::{Value, json};

use super::{CURSOR, EventName, Host};
use crate::hosts::event::Reply;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Output {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

pub fn encode(host: &Host, event: EventName, reply: &Reply) -> Output {
    if let Reply::Fault(reason) = reply {
        // Not 2, which would erase a prompt or keep a turn from ever ending.
        return Output {
            status: 1,
            stderr: format!("{reason}\n"),
            ..encode(host, event, &Reply::Pass)
        };
    }
    let refusal = match reply {
        Reply::Block(reason) if event == EventName::PreTool => Some(reason),
        Reply::Ask(reason) if !host.asks => Some(reason),
        _ => None,
    };
    let json = if *host == CURSOR {
        Some(cursor(event, reply, refusal))
    } else {
        claude_or_codex(event, reply, refusal)
    };
    Output {
        // Only exit 2 with something on stderr blocks on every host.
        status: if refusal.is_some() { 2 } else { 0 },
        stdout: json.map(|json| format!("{json}\n")).unwrap_or_default(),
        stderr: refusal.map(|reason| format!("{reason}\n")).unwrap_or_default(),
    }
}

/// A pass is silence: `allow` would make Claude Code skip its own permission check.
fn claude_or_codex(event: EventName, reply: &Reply, refusal: Option<&String>) -> Option<Value> {
    let name = match (event, reply) {
        (EventName::PreTool, _) => "PreToolUse",
        (EventName::Prompt, _) => "UserPromptSubmit",
        (EventName::SessionStart, _) => "SessionStart",
        (EventName::SubagentStart, _) => "SubagentStart",
        (EventName::Stop | EventName::SubagentStop, Reply::Block(reason)) => {
            return Some(json!({"decision": "block", "reason": reason}));
        }
        (EventName::Stop, Reply::Announce { notice, .. }) => {
            return Some(json!({"systemMessage": notice}));
        }
        _ => return None,
    };
    let context = |text: &str| json!({"hookEventName": name, "additionalContext": text});
    let answer = match (refusal, reply) {
        (Some(reason), _) => {
            json!({"hookEventName": name, "permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        (_, Reply::Ask(reason)) => {
            json!({"hookEventName": name, "permissionDecision": "ask", "permissionDecisionReason": reason})
        }
        (_, Reply::Announce { note, notice }) => {
            return Some(json!({"hookSpecificOutput": context(note), "systemMessage": notice}));
        }
        (_, Reply::Note(text) | Reply::Block(text)) => context(text),
        (_, Reply::Pass | Reply::Fault(_)) => return None,
    };
    Some(json!({"hookSpecificOutput": answer}))
}

/// With `failClosed` set, Cursor takes silence for a failure. So a pass is `{}`, which unlike
/// `allow` grants nothing.
fn cursor(event: EventName, reply: &Reply, refusal: Option<&String>) -> Value {
    match (event, refusal, reply) {
        (_, Some(reason), _) => {
            json!({"permission": "deny", "agent_message": reason, "user_message": reason})
        }
        (EventName::PreTool, _, Reply::Note(text)) => json!({"agent_message": text}),
        (EventName::Prompt, ..) => json!({"continue": true}),
        (EventName::SessionStart, _, Reply::Note(text)) => json!({"additional_context": text}),
        (EventName::Stop, _, Reply::Block(text)) => json!({"followup_message": text}),
        _ => json!({}),
    }
}

/// What `host` would send before running a shell command.
pub fn shell_payload(host: &Host, session: &str, cwd: &std::path::Path, command: &str) -> String {
    let (event, tool, session_key) = if *host == CURSOR {
        ("preToolUse", "Shell", "conversation_id")
    } else {
        ("PreToolUse", "Bash", "session_id")
    };
    let mut payload = json!({
        "hook_event_name": event,
        session_key: session,
        "cwd": cwd.to_string_lossy(),
        "tool_name": tool,
        "tool_input": {"command": command},
    });
    if *host == CURSOR {
        payload["cursor_version"] = "2.0".into();
    }
    payload.to_string()
}
