//! Codex.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use super::event::{Action, EventName, Reply, ToolCall};
use super::fields::Fields;
use super::folders::{self, Folders, Takes};
use super::headless::{Headless, Transcript};
use super::hook_file::{self, Handler};
use super::host::Host;
use super::protocol::{Protocol, Tool, Tools};
use super::setup::{AgentFormat, Setup, TrustFormat};
use super::shell_route::{CallSign, ShellRoute, ShellVariables};
use super::switches::{Selection, Switches};
use super::transcript_format::{Line, MAX_HEADER_BYTES, RecordedCall, TranscriptFormat, Usage};
use super::{claude, common};
use crate::base::case::snake_case;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::text::sha256_hex;
use crate::world::{Environment, Repo, World, paths};

const SESSION_VARIABLE: &str = "CODEX_SESSION_ID";
const FOLDER_VARIABLE: &str = "CODEX_HOME";
const MANAGED_FOLDER: &str = "/etc/codex";
const CONFIG: &str = "config.toml";
const PROJECT_CONFIG: &str = ".codex/config.toml";
const MANAGED_ONLY: &str = "allow_managed_hooks_only";
/// Each turn's record in a transcript has this before the name of its sandbox.
const BEFORE_SANDBOX: &[u8] = br#""sandbox_policy":{"type":""#;
const MAX_TURN_BYTES: u64 = 8 << 20;

/// OpenAI's Codex.
pub const HOST: Host = Host {
    id: "codex",
    name: "Codex",
    program: "codex",
    other_programs: &[],
    is_process: |name| name.contains("codex"),
    tested_version: Some("0.177.4"),

    asks: false,
    hides_input: true,
    shows_context: true,
    shows_notes_before_call: true,
    runs_hooks_twice: true,
    names_subagents: true,
    capabilities: common::FULL_SUBAGENTS,
    attention: None,

    folder: ".codex",
    home_folder: ".codex",
    folder_variable: FOLDER_VARIABLE,
    project_hooks: "hooks.json",
    user_hooks: "hooks.json",
    guarded: &["hooks.json", CONFIG],
    subfolder_settings: &[CONFIG],
    profiles: "*.config.toml",
    plugin_lists: &[],
    logins: "auth.json .credentials.json",
    login_paths: "*/.codex/auth.json",
    notes: "memories/* plans/*",
    scratch: "memories plans",
    worktree_folder: None,
    worktree_mark: Some(".codex/.harness"),
    managed_folders: &[MANAGED_FOLDER],
    instruction_files: "*/agents.md",

    session_variable: SESSION_VARIABLE,
    shell_variables: &[SESSION_VARIABLE, "CODEX_THREAD_ID"],
    hook_variable: None,
    own_variables: "CODEX_*",
    shell_environment_variable: None,
    shell_route: Some(ShellRoute {
        variables: Some(ShellVariables {
            file: CONFIG,
            table: &["shell_environment_policy", "set"],
        }),
        start_up_folders: &["shell_snapshots"],
        call_sign: CallSign::Variable("CODEX_TOOL_CALL_ID"),
        // It applies a patch in a command by itself.
        may_end_without_shell: |call| call.input.contains("*** Begin Patch"),
        saved_profile: |_| None,
        report_file: |_| None,
        sandbox_folders: |env| env.absolute("TMPDIR").into_iter().chain(["/tmp".into()]).collect(),
        is_read_only: |transcript| is_read_only(transcript).logged().unwrap_or(false),
    }),

    protocol: Protocol {
        events: common::EVENTS,
        is_sender,
        read: common::read_payload,
        started_in,
        occurrence_keys: &[],
        // The payload's `cwd` is already the command's folder.
        reports_tool_folder: false,
        replaceable_result: Some(&["tool_response"]),
        refusal_status: common::REFUSED,
        notice_line: None,
        write: write_reply,
        shell_payload: common::shell_payload,
    },
    tools: Tools {
        names: &[
            ("bash shell shell_command exec_command local_shell", Tool::Shell),
            ("apply_patch", Tool::Patch),
            ("update_plan web_search *wait_agent", Tool::Bookkeeping),
            ("request_user_input", Tool::Question),
            ("view_image", Tool::Read),
            ("*automation*", Tool::Prompt),
            ("*send_input *send_message *followup_task", Tool::Message),
            ("*spawn_agent", Tool::Dispatch),
        ],
        mcp_prefix: common::MCP_PREFIX,
        mcp_separator: Some("__"),
        command_keys: "command cmd patch input",
        file_keys: "path",
        folder_keys: "workdir",
        content_keys: "",
        old_text_keys: "",
        new_text_keys: "",
        is_in_background: |_| false,
    },
    transcripts: Some(TranscriptFormat {
        folders: &["sessions", "archived_sessions"],
        signs: &["_call\"", "\"CommandExecution\"", "\"session_meta\"", "\"turn_context\""],
        read_line: read_transcript_line,
        usage,
        links_from_parent: false,
        dispatch_key,
    }),
    headless: Headless {
        always: &["exec", "--json"],
        edit: &["--sandbox=workspace-write"],
        shell: &["--sandbox=workspace-write"],
        full: &["--dangerously-bypass-approvals-and-sandbox"],
        allow: |_| Vec::new(),
        read_line: read_headless_event,
    },
    switches: Some(Switches {
        options: &["--ignore-user-config", "--disable=*hooks"],
        variables: &[],
        moving_variables: &[FOLDER_VARIABLE, "HOME"],
        settings_option: "--config",
        settings: &[MANAGED_ONLY, "hooks=false", "hooks.state", "trust_level=untrusted"],
        files: settings_files,
        keys_in: switches_in,
        selection: Some(Selection {
            grammar: "-p= --profile= -C= --cd=",
            profile_options: "-p --profile",
            profile_suffix: ".config.toml",
            folder_options: "-C --cd",
            folder_settings: PROJECT_CONFIG,
        }),
    }),
    folders: Folders {
        on_command_line: folders_on_command_line,
        in_settings: folders_in_settings,
        // It starts in the worktrees that it makes.
        entered_by: |_| None,
    },
    setup: Setup {
        starts_without_shell: false,
        allows_comments: false,
        entries: include_str!("../../hooks/codex.json"),
        stand_in_entries: Some(include_str!("../../hooks/codex-stand-in.json")),
        has_local_hook_file: true,
        shared_settings: None,
        check_hook_file,
        denials: None,
        trust: Some(TrustFormat {
            file: CONFIG,
            table: &["hooks", "state"],
            hash_key: "trusted_hash",
            enabled_key: "enabled",
            record_name: trust_record_name,
            hash: trust_hash,
            trusts_project,
        }),
        is_distrusted: |_| false,
        also_runs: &[],
        appends_payload: false,
        project_instructions: &["AGENTS.md"],
        user_instructions: Some("AGENTS.md"),
        skills: ".agents/skills",
        project_agents: ".codex/agents",
        agent_format: AgentFormat::Toml { instructions_key: "developer_instructions" },
    },
};

/// Taken for Claude Code, it would be sent a question, and would run the call.
fn is_sender(fields: &Fields, env: &Environment) -> bool {
    fields.has("turn_id") && env.get(claude::PROJECT_VARIABLE).is_none()
}

/// It replaces a result only by the reason for blocking it.
fn write_reply(event: EventName, reply: &Reply) -> Option<Value> {
    let Reply::Replace { result, note } = reply else { return common::write_reply(event, reply) };
    // An MCP tool's result has its parts in a list, or else is one structure.
    let whole = match result["content"].as_array() {
        Some(parts) if !parts.is_empty() => result["content"].clone(),
        _ if result.is_object() => result.to_string().into(),
        _ => result.clone(),
    };
    Some(json!({"decision": "block", "reason": common::masked_as_reason(&whole, note.as_deref())}))
}

/// It starts its hooks where the session started, whatever folder the call names.
fn started_in(_: &Fields, _: &Environment) -> Result<Vec<PathBuf>> {
    Ok(vec![std::env::current_dir().context("the session's folder cannot be found")?])
}

fn is_read_only(transcript: &Path) -> Result<bool> {
    let end = files::read_tail(transcript, MAX_TURN_BYTES)?;
    let last = memchr::memmem::rfind(&end, BEFORE_SANDBOX);
    Ok(last.is_some_and(|start| end[start + BEFORE_SANDBOX.len()..].starts_with(b"read-only")))
}

fn read_headless_event(event: &Value, transcript: &mut Transcript) {
    let item = &event["item"];
    let said =
        if item["type"] == "agent_message" { &item["text"] } else { &event["error"]["message"] };
    transcript.add(said.as_str(), common::tokens_in(&event["usage"]));
}

fn settings_files(world: &World, _: Option<&Repo>) -> Vec<PathBuf> {
    let user = HOST.user_folder(&world.env).join(CONFIG);
    let mut all = vec![user, world.root().join(PROJECT_CONFIG)];
    for name in [CONFIG, "managed_config.toml", "requirements.toml"] {
        all.push(Path::new(MANAGED_FOLDER).join(name));
    }
    all
}

fn folders_on_command_line(arguments: &[String], world: &World) -> Vec<String> {
    let added = folders::values(arguments, &["--add-dir"], Takes::One);
    let mut all: Vec<String> = added.into_iter().map(str::to_owned).collect();
    for setting in folders::values(arguments, &["-c", "--config"], Takes::One) {
        all.extend(hook_file::parse_toml(setting).iter().flat_map(folders_in));
    }
    for profile in folders::values(arguments, &["-p", "--profile"], Takes::One) {
        let file = HOST.user_folder(&world.env).join(format!("{profile}.{CONFIG}"));
        all.extend(read_config(&file).iter().flat_map(folders_in));
    }
    all
}

fn folders_in_settings(world: &World) -> Vec<String> {
    let Some(user) = read_config(&HOST.user_folder(&world.env).join(CONFIG)) else {
        return Vec::new();
    };
    let mut all = folders_in(&user);
    if trusts_project(&user, world.project()) {
        for project in folders::projects(world) {
            all.extend(read_config(&project.join(PROJECT_CONFIG)).iter().flat_map(folders_in));
        }
    }
    all
}

fn read_config(file: &Path) -> Option<DocumentMut> {
    hook_file::parse_toml(&folders::settings_text(file)?).logged()
}

fn folders_in(config: &DocumentMut) -> Vec<String> {
    let roots = config.get("sandbox_workspace_write").and_then(|it| it.get("writable_roots"));
    let entries = roots.and_then(Item::as_array).into_iter().flatten();
    entries.filter_map(|entry| entry.as_str()).map(str::to_owned).collect()
}

fn switches_in(text: &str) -> Result<Vec<&'static str>> {
    let config = hook_file::parse_toml(text)?;
    let mut keys = Vec::new();
    if config.get(MANAGED_ONLY).and_then(Item::as_bool) == Some(true) {
        keys.push(MANAGED_ONLY);
    }
    for key in ["hooks", "codex_hooks"] {
        let feature = config.get("features").and_then(|features| features.get(key));
        if feature.and_then(Item::as_bool) == Some(false) {
            keys.push(key);
        }
    }
    Ok(keys)
}

fn check_hook_file(settings: &Value) -> Result<()> {
    hook_file::check_shape(settings)?;
    for (key, _) in settings.as_object().into_iter().flatten() {
        ensure!(
            matches!(key.as_str(), "hooks" | "description"),
            "it has the top-level key `{key}`, and Codex then ignores the whole file"
        );
    }
    Ok(())
}

fn trust_record_name(file: &Path, handler: &Handler) -> String {
    let event = snake_case(handler.event);
    format!("{}:{event}:{}:{}", file.display(), handler.group_index, handler.index)
}

/// It hashes compact JSON, with sorted keys and the defaults filled in.
fn trust_hash(handler: &Handler) -> String {
    let mut value = handler.value.clone();
    if let Some(fields) = value.as_object_mut() {
        fields.entry("async").or_insert(false.into());
    }
    let mut identity = json!({"event_name": snake_case(handler.event), "hooks": [value]});
    if let Some(matcher) = handler.group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    format!("sha256:{}", sha256_hex(identity.to_string()))
}

fn trusts_project(config: &DocumentMut, root: &Path) -> bool {
    let Some(projects) = config.get("projects").and_then(Item::as_table_like) else {
        return false;
    };
    projects.iter().any(|(path, project)| {
        project.get("trust_level").and_then(Item::as_str) == Some("trusted")
            && paths::real(Path::new(path)) == root
    })
}

#[derive(Deserialize)]
struct TranscriptLine<'a> {
    #[serde(borrow)]
    payload: Option<TranscriptItem<'a>>,
}

#[derive(Deserialize)]
struct TranscriptItem<'a> {
    #[serde(default, rename = "type")]
    kind: &'a str,
    name: Option<String>,
    #[serde(borrow, alias = "action")]
    input: Option<&'a RawValue>,
    arguments: Option<Value>,
    cwd: Option<String>,
    command: Option<Value>,
    #[serde(borrow)]
    item: Option<Box<TranscriptItem<'a>>>,
}

fn read_transcript_line(line: &[u8]) -> serde_json::Result<Line> {
    let TranscriptLine { payload: Some(payload) } = serde_json::from_slice(line)? else {
        return Ok(Line::default());
    };
    let calls = calls_in(&payload).unwrap_or_default();
    Ok(Line { cwd: payload.cwd.map(PathBuf::from), calls })
}

fn calls_in(payload: &TranscriptItem) -> Option<Vec<RecordedCall>> {
    let name = payload.name.clone().unwrap_or_else(|| "shell".to_owned());
    let call = match payload.kind {
        "function_call" => {
            RecordedCall::Tool { name, input: payload.arguments.as_ref()?.as_str()?.to_owned() }
        }
        "local_shell_call" => RecordedCall::Tool { name, input: payload.input?.get().to_owned() },
        "custom_tool_call" => {
            let text = leading_string(payload.input?.get())?;
            if name == "exec" {
                return Some(text.split("await tools.").skip(1).filter_map(script_call).collect());
            }
            let call = Box::new(ToolCall::new(&name, Action::Patch(text)));
            RecordedCall::Decoded { call, folder: None }
        }
        _ => {
            let item = payload.item.as_ref().filter(|item| item.kind == "CommandExecution")?;
            let command = item.command.as_ref()?.as_array()?.last()?.as_str()?.to_owned();
            let folder = item.cwd.as_ref().map(|cwd| cwd.trim_start_matches("file://").into());
            RecordedCall::Ran { command, folder }
        }
    };
    Some(vec![call])
}

/// In code mode the model writes JavaScript that calls the tools. A call with literal arguments
/// is found here; any other only once it has run.
fn script_call(text: &str) -> Option<RecordedCall> {
    let (tool, arguments) = text.split_once('(')?;
    let action = match tool {
        "exec_command" => Action::Shell(string_property(arguments, "cmd")?),
        "apply_patch" => Action::Patch(leading_string(arguments)?),
        _ => return None,
    };
    let folder = string_property(arguments, "workdir").map(PathBuf::from);
    Some(RecordedCall::Decoded { call: Box::new(ToolCall::new(tool, action)), folder })
}

fn string_property(object: &str, name: &str) -> Option<String> {
    let (_, after_name) = object.split_once(name)?;
    leading_string(after_name.trim_start_matches(['"', ' ']).strip_prefix(':')?)
}

/// The JSON string with which `text` begins.
fn leading_string(text: &str) -> Option<String> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

/// It keeps a running total.
fn usage(line: &Value) -> Option<Usage> {
    let total = line.pointer("/payload/info/total_token_usage")?;
    Some(Usage { subject: "total".to_owned(), tokens: common::tokens_in(total) })
}

/// The name that `agent` was given, from the first line of its own transcript.
fn dispatch_key(transcript: &Path, agent: &str) -> Option<String> {
    let start = files::open(transcript).logged()?.take(MAX_HEADER_BYTES);
    let line = BufReader::new(start).lines().next()?.logged()?;
    let line: Value = serde_json::from_str(&line).logged()?;
    let header = &line["payload"];
    if header["id"] != agent {
        return None;
    }
    header["agent_path"].as_str()?.rsplit('/').next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_computes() {
        let handler = json!({
            "type": "command",
            "command": "harness hook",
            "timeout": 10,
            "onFailure": "block",
        });
        let settings = json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [handler]}]}});
        let handler = &hook_file::handlers(&settings)[0];
        assert_eq!(
            trust_record_name(Path::new("/repo/.codex/hooks.json"), handler),
            "/repo/.codex/hooks.json:pre_tool_use:0:0"
        );
        assert_eq!(
            trust_hash(handler),
            "sha256:ba43b32950f15b028daeea7a4eca75703a4b4c6f213221007f0979a2f00931e7"
        );
    }
}
