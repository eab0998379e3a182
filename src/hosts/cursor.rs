//! Cursor. All of this is from its documentation: harness has not been run on it.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::event::{EventName, Reply};
use super::fields::Fields;
use super::folders::Folders;
use super::headless::Headless;
use super::host::Host;
use super::protocol::{Payload, Protocol, ShellCall, Tool, Tools};
use super::setup::{AgentFormat, Setup};
use super::{claude, common, hook_file};
use crate::base::diagnostics::Logged;
use crate::world::Environment;

const SESSION_VARIABLE: &str = "CURSOR_CONVERSATION_ID";

/// The Cursor editor, and its agent for the terminal.
pub const HOST: Host = Host {
    id: "cursor",
    name: "Cursor",
    program: "cursor-agent",
    other_programs: &[],
    is_process: |name| name.contains("cursor"),
    tested_version: None,

    asks: false,
    // The payload of its `WriteShellStdin` lacks the text.
    hides_input: true,
    shows_context: false,
    shows_notes_before_call: true,
    runs_hooks_twice: false,
    names_subagents: false,
    capabilities: common::NO_SUBAGENTS,
    attention: None,

    folder: ".cursor",
    home_folder: ".cursor",
    folder_variable: "",
    project_hooks: "hooks.json",
    user_hooks: "hooks.json",
    guarded: &["hooks.json"],
    subfolder_settings: &[],
    profiles: "",
    plugin_lists: &[],
    logins: "auth.json",
    login_paths: "*/.config/cursor/auth.json */.local/share/cursor/auth.json \
                  */library/*/cursor/auth.json",
    notes: "plans/*",
    scratch: "plans",
    worktree_folder: None,
    worktree_mark: None,
    managed_folders: &["/etc/cursor", "/Library/Application Support/Cursor"],
    instruction_files: "*/agents.md",

    session_variable: SESSION_VARIABLE,
    shell_variables: &[SESSION_VARIABLE, "CURSOR_AGENT"],
    hook_variable: None,
    own_variables: "CURSOR_*",
    shell_environment_variable: None,
    shell_route: None,

    protocol: Protocol {
        events: &[
            ("preToolUse", EventName::PreTool),
            ("beforeShellExecution", EventName::PreTool),
            ("beforeReadFile", EventName::PreTool),
            ("beforeMCPExecution", EventName::PreTool),
            ("postToolUse", EventName::PostTool),
            ("postToolUseFailure", EventName::PostTool),
            ("beforeSubmitPrompt", EventName::Prompt),
            ("sessionStart", EventName::SessionStart),
            ("stop", EventName::Stop),
            ("sessionEnd", EventName::SessionEnd),
        ],
        is_sender,
        read: read_payload,
        started_in,
        occurrence_keys: &[
            "conversation_id",
            "generation_id",
            "loop_count",
            "tool_use_id",
            "tool_name",
            "tool_input",
            "command",
            "file_path",
            "cwd",
            "prompt",
        ],
        reports_tool_folder: true,
        replaceable_result: None,
        refusal_status: common::REFUSED,
        notice_line: None,
        write: write_reply,
        shell_payload,
    },
    tools: Tools {
        names: &[
            ("shell", Tool::Shell),
            ("writeshellstdin", Tool::OptionalShell),
            ("applypatch", Tool::Patch),
            ("read", Tool::Read),
            ("write", Tool::Write),
            ("strreplace", Tool::Edit),
            ("delete", Tool::Delete),
            ("grep", Tool::Search),
            ("fetch", Tool::Fetch),
            ("task", Tool::Dispatch),
        ],
        mcp_prefix: "MCP:",
        mcp_separator: None,
        command_keys: "command chars",
        file_keys: "file_path path target_file",
        folder_keys: "working_directory cwd",
        content_keys: "content contents",
        old_text_keys: "old_string",
        new_text_keys: "new_string",
        is_in_background: |_| false,
    },
    transcripts: None,
    headless: Headless {
        // A project's hooks run only in a workspace that is trusted.
        always: &["-p", "--output-format", "json", "--trust"],
        edit: &[],
        shell: &["--sandbox", "enabled"],
        full: &["--force"],
        allow: |_| Vec::new(),
        read_line: common::read_result,
    },
    switches: None,
    folders: Folders::NONE,
    setup: Setup {
        starts_without_shell: false,
        allows_comments: true,
        entries: include_str!("../../hooks/cursor.json"),
        stand_in_entries: None,
        has_local_hook_file: false,
        shared_settings: None,
        check_hook_file: hook_file::check_shape,
        denials: None,
        trust: None,
        is_distrusted: |_| false,
        also_runs: &[claude::HOST.id],
        appends_payload: true,
        project_instructions: &["AGENTS.md"],
        user_instructions: None,
        skills: ".agents/skills",
        project_agents: ".cursor/agents",
        agent_format: AgentFormat::Markdown { read_only: "readonly: true\n" },
    },
};

/// It sends its own payload to the entries in Claude Code's files too.
fn is_sender(fields: &Fields, _: &Environment) -> bool {
    fields.has("cursor_version") || (fields.has("workspace_roots") && fields.has("conversation_id"))
}

fn read_payload<'a>(fields: &Fields<'a>) -> Result<Payload<'a>> {
    let mut payload = common::read_payload(fields)?;
    if let Some(conversation) = fields.get("conversation_id")? {
        payload.actor.session = conversation;
    }
    payload.is_continued |= fields.get::<u32>("loop_count")? > Some(0);
    payload.duration_ms = fields.get("duration").logged().flatten();
    // It may run two entries for one call.
    payload.repeats = payload.call_id.clone();
    Ok(payload)
}

fn started_in(fields: &Fields, _: &Environment) -> Result<Vec<PathBuf>> {
    Ok(fields.get("workspace_roots")?.unwrap_or_default())
}

/// With `failClosed` set, it takes silence for a failure. So a pass is `{}`, which unlike `allow`
/// grants nothing.
fn write_reply(event: EventName, reply: &Reply) -> Option<Value> {
    Some(match (event, reply) {
        (EventName::PreTool, Reply::Block(reason)) => {
            json!({"permission": "deny", "agent_message": reason, "user_message": reason})
        }
        (EventName::PreTool, Reply::Note(text) | Reply::Announce { note: text, .. }) => {
            json!({"agent_message": text})
        }
        (EventName::Prompt, _) => json!({"continue": true}),
        (EventName::SessionStart, Reply::Note(text) | Reply::Announce { note: text, .. }) => {
            json!({"additional_context": text})
        }
        (EventName::Stop, Reply::Block(text)) => json!({"followup_message": text}),
        _ => json!({}),
    })
}

fn shell_payload(call: &ShellCall) -> Value {
    json!({
        "hook_event_name": "preToolUse",
        "cursor_version": "2.0",
        "conversation_id": call.session,
        "cwd": call.cwd,
        "tool_name": "Shell",
        "tool_input": {"command": call.command},
    })
}
