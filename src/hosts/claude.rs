//! Claude Code.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::attention::Attention;
use super::event::{EventName, Hold, Reply, ToolCall};
use super::folders::{self, Folders, Takes};
use super::headless::Headless;
use super::host::Host;
use super::own_status::{OwnStatus, Screen};
use super::protocol::{Protocol, Tool, Tools};
use super::setup::{AgentFormat, Setup};
use super::shell_route::{CallSign, ShellRoute};
use super::switches::{Switches, is_on};
use super::transcript_format::{Line, MAX_HEADER_BYTES, RecordedCall, TranscriptFormat, Usage};
use super::{common, hook_file};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::world::{Environment, Repo, World};

/// Its hooks get the project's folder in this variable, and its shell does not.
pub(super) const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const SAVED_PROFILES: &str = "shell-snapshots";
/// Its shell's script has this before the command, and other hooks' lines may have it too.
const BEFORE_COMMAND: &str = "&& eval ";
/// Among more files and folders than this, a skill's entry for dialogs is not ruled out.
const MAX_SKILL_ENTRIES: usize = 5_000;
const MAX_EVALS: usize = 8;
const SWITCH_KEYS: &[&str] = &["disableAllHooks", "allowManagedHooksOnly"];
const SWITCH_VARIABLES: &[&str] = &["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// Anthropic's Claude Code.
pub const HOST: Host = Host {
    id: "claude",
    name: "Claude Code",
    program: "claude",
    other_programs: &["claude-code"],
    // Its own installer names the program after its version.
    is_process: |name| name.contains("claude") || semver::Version::parse(name).is_ok(),
    tested_version: Some("2.1.358"),

    asks: true,
    hides_input: false,
    shows_context: true,
    shows_notes_before_call: true,
    // It drops only an identical entry, and an older install has other ones.
    runs_hooks_twice: true,
    names_subagents: false,
    capabilities: common::FULL_SUBAGENTS,
    attention: Some(Attention {
        write_hold,
        answers_dialogs_alone,
        monitored_process,
        answer_with_call,
        own_status,
    }),

    folder: ".claude",
    home_folder: ".claude",
    folder_variable: FOLDER_VARIABLE,
    // Unlike `settings.json`, this file is also loaded in a subfolder and in a linked worktree.
    project_hooks: "settings.local.json",
    user_hooks: "settings.json",
    guarded: &["settings.json", "settings.local.json", "hooks", "scheduled_tasks.json"],
    subfolder_settings: &["settings.json", "settings.local.json"],
    profiles: "",
    plugin_lists: &["plugins/installed_plugins.json", "plugins/known_marketplaces.json"],
    logins: ".credentials.json .claude.json .claude.json.backup*",
    login_paths: "~/.claude.json",
    notes: "plans/* todos/* projects/*/memory/* agent-memory/*",
    scratch: "plans todos agent-memory",
    worktree_folder: Some(".claude/worktrees"),
    worktree_mark: None,
    managed_folders: &["/etc/claude-code", "/Library/Application Support/ClaudeCode"],
    instruction_files: "*/claude.md /.mcp.json /.claude/rules/* /.claude/skills/* \
                        /.claude/agents/* /.claude/commands/* /.claude-plugin/*",

    session_variable: SESSION_VARIABLE,
    shell_variables: &[SESSION_VARIABLE, "CLAUDECODE"],
    hook_variable: Some(PROJECT_VARIABLE),
    own_variables: "CLAUDE_*",
    shell_environment_variable: Some("CLAUDE_ENV_FILE"),
    shell_route: Some(ShellRoute {
        variables: None,
        start_up_folders: &["session-env", SAVED_PROFILES],
        call_sign: CallSign::Command(commands_in),
        may_end_without_shell: ToolCall::is_in_background,
        saved_profile,
        report_file,
        sandbox_folders,
        is_read_only: |_| false,
    }),

    protocol: Protocol {
        events: common::EVENTS,
        // Nothing in its payload is its own.
        is_sender: |_, _| false,
        read: common::read_payload,
        started_in: |_, env| Ok(common::named_folder(env, PROJECT_VARIABLE)),
        occurrence_keys: &[],
        reports_tool_folder: true,
        replaceable_result: Some(&["tool_response"]),
        refusal_status: common::REFUSED,
        notice_line: None,
        write: write_reply,
        shell_payload: common::shell_payload,
    },
    tools: Tools {
        names: &[
            ("bash", Tool::Shell),
            ("powershell", Tool::PowerShell),
            // It can also watch a socket.
            ("monitor", Tool::OptionalShell),
            ("read", Tool::Read),
            ("write", Tool::Write),
            ("edit multiedit notebookedit", Tool::Edit),
            ("grep", Tool::Search),
            ("glob", Tool::List),
            ("webfetch", Tool::Fetch),
            ("exitworktree", Tool::ExitWorktree),
            ("workflow skill schedule* cron* remotetrigger", Tool::Prompt),
            ("todo* taskcreate taskget tasklist taskupdate taskoutput", Tool::Bookkeeping),
            ("*planmode websearch toolsearch lsp", Tool::Bookkeeping),
            ("askuserquestion", Tool::Question),
            ("sendmessage", Tool::Message),
            ("agent task", Tool::Dispatch),
            ("artifact send*file", Tool::UPLOAD),
            // Its `path` names a document on the server.
            ("projects", Tool::Upload("local_path")),
        ],
        mcp_prefix: common::MCP_PREFIX,
        mcp_separator: Some("__"),
        command_keys: "command",
        file_keys: "file_path path notebook_path",
        folder_keys: "",
        content_keys: "content",
        old_text_keys: "old_string",
        new_text_keys: "new_string new_source",
        is_in_background: |input| input["run_in_background"] == true,
    },
    transcripts: Some(TranscriptFormat {
        folders: &["projects"],
        signs: &["\"tool_use\""],
        read_line: read_transcript_line,
        usage,
        links_from_parent: true,
        dispatch_key,
    }),
    headless: Headless {
        always: &["-p", "--output-format", "json"],
        edit: &["--permission-mode", "acceptEdits"],
        shell: &["--permission-mode", "acceptEdits", "--allowedTools=Bash"],
        full: &["--permission-mode", "bypassPermissions"],
        allow: allow_command,
        read_line: common::read_result,
    },
    switches: Some(Switches {
        options: &["--bare", "--safe-mode", "--restricted", "--setting-sources"],
        variables: SWITCH_VARIABLES,
        moving_variables: &[FOLDER_VARIABLE],
        settings_option: "--settings",
        settings: SWITCH_KEYS,
        files: settings_files,
        keys_in: switches_in,
        selection: None,
    }),
    folders: Folders {
        on_command_line: folders_on_command_line,
        in_settings: folders_in_settings,
        entered_by: worktree_entered_by,
    },
    setup: Setup {
        starts_without_shell: true,
        allows_comments: false,
        entries: include_str!("../../hooks/claude.json"),
        stand_in_entries: None,
        has_local_hook_file: true,
        shared_settings: Some("settings.json"),
        check_hook_file,
        denials: Some("/permissions/deny"),
        trust: None,
        is_distrusted: |_| false,
        also_runs: &[],
        appends_payload: false,
        project_instructions: &["CLAUDE.md", "AGENTS.md"],
        user_instructions: Some("CLAUDE.md"),
        skills: ".claude/skills",
        project_agents: ".claude/agents",
        agent_format: AgentFormat::Markdown {
            read_only: "disallowedTools: Edit, Write, NotebookEdit\n",
        },
    },
};

/// A blocked Stop shows as a problem, while added context prolongs the turn just as well.
fn write_reply(event: EventName, reply: &Reply) -> Option<Value> {
    match (event, reply) {
        (EventName::Stop, Reply::Block(text)) => {
            Some(json!({"hookSpecificOutput": common::context("Stop", text)}))
        }
        _ => common::write_reply(event, reply),
    }
}

fn write_hold(hold: &Hold) -> Value {
    let mut answer = common::decision("PreToolUse", "deny", &hold.reason);
    if hold.is_by_dialog {
        answer = common::decision("PreToolUse", "ask", &hold.notice);
        answer["additionalContext"] = json!(hold.reason);
    }
    if hold.ends_turn {
        json!({"hookSpecificOutput": answer, "continue": false, "stopReason": hold.notice})
    } else {
        json!({"hookSpecificOutput": answer, "systemMessage": hold.notice})
    }
}

/// Of several entries for a dialog, the first to answer decides. A plugin may bring one.
fn answers_dialogs_alone(world: &World, arguments: &[String]) -> bool {
    if arguments.iter().any(|word| any_wildcard("--settings* --plugin*", word)) {
        return false;
    }
    let mut has_own_entry = false;
    for text in all_settings(world) {
        let Some(settings) = hook_file::parse_json(&text).logged() else { return false };
        let plugins = settings["enabledPlugins"].as_object();
        if plugins.is_some_and(|plugins| plugins.values().any(|is_on| is_on != false)) {
            return false;
        }
        for handler in hook_file::handlers(&settings) {
            if handler.event == "PermissionRequest" {
                let command = handler.command();
                if !command.contains("harness hook dialog") && !command.ends_with("/harness-dialog")
                {
                    return false;
                }
                has_own_entry = true;
            }
        }
    }
    has_own_entry && !may_skill_answer_dialogs(world)
}

/// A skill, a command or an agent may declare entries of its own in its front matter.
fn may_skill_answer_dialogs(world: &World) -> bool {
    let projects =
        world.start.ancestors().chain(world.boundary.granted().iter().map(AsRef::as_ref));
    let mut tops: Vec<PathBuf> = projects.map(|project| project.join(HOST.folder)).collect();
    tops.push(HOST.user_folder(&world.env));
    let mut pending = Vec::new();
    for top in tops {
        pending.extend(["skills", "commands", "agents"].map(|kind| top.join(kind)));
    }
    // It takes up the skills of a subfolder once it works there.
    if let Some(repo) = &world.repo {
        let Some(nested) = repo.files(&["*/.claude/skills/*"]).logged() else { return true };
        pending.extend(nested.iter().map(|file| repo.root.join(file)));
    }
    for _ in 0..MAX_SKILL_ENTRIES {
        let Some(path) = pending.pop() else { return false };
        if !name_of(&path).ends_with(".md") {
            pending.extend(files::entries(&path));
        } else if let Some(text) = folders::settings_text(&path)
            && text.contains("PermissionRequest")
        {
            return true;
        }
    }
    true
}

/// With `-p`, it waits for an `asyncRewake` entry as for any other. Another host that was started
/// from its shell has these variables too, but is not the process that they name.
fn monitored_process(env: &Environment) -> Option<u32> {
    let is_interactive = env.get("CLAUDE_CODE_SESSION_ATTENDED") == Some("1")
        && env.get("CLAUDE_CODE_ENTRYPOINT") == Some("cli");
    let process = env.get("CLAUDE_PID")?.parse().ok()?;
    (is_interactive && process == std::os::unix::process::parent_id()).then_some(process)
}

fn answer_with_call(line: &Value, call_id: &str) -> Option<String> {
    let message = &line["message"];
    message["content"].as_array()?.iter().find(|block| block["id"] == call_id)?;
    message["id"].as_str().map(str::to_owned)
}

/// It keeps a small file for each of its processes.
fn own_status(folder: &Path, process: u32, session: &str) -> Option<OwnStatus> {
    let file = folder.join(format!("sessions/{process}.json"));
    let text = files::read_optional(&file, MAX_HEADER_BYTES).logged()??;
    let status: Value = serde_json::from_str(&text).logged()?;
    if status["sessionId"] != session || status["entrypoint"] != "cli" {
        return None;
    }
    let screen = match status["status"].as_str()? {
        "busy" => Screen::Busy,
        "idle" => Screen::Idle,
        "waiting" => Screen::Dialog,
        _ => return None,
    };
    Some(OwnStatus { screen, since: status["statusUpdatedAt"].as_u64()? / 1000 })
}

fn commands_in(script: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for (start, _) in script.match_indices(BEFORE_COMMAND).take(MAX_EVALS) {
        let words = shell_words::split(&script[start + BEFORE_COMMAND.len()..]);
        commands.extend(words.into_iter().flatten().next());
    }
    commands
}

/// It saves the profile once, and removes that copy when it exits.
fn saved_profile(script: &str) -> Option<(PathBuf, &str)> {
    let (word, rest) = script.strip_prefix("source ")?.split_once(" 2>/dev/null || true && ")?;
    let path = PathBuf::from(shell_words::split(word).ok()?.pop()?);
    files::folder_of(&path).ends_with(SAVED_PROFILES).then_some((path, rest))
}

/// It learns from this file where a `cd` has led.
fn report_file(script: &str) -> Option<PathBuf> {
    let (_, word) = script.rsplit_once("pwd -P >| ")?;
    shell_words::split(word).ok()?.pop().map(PathBuf::from)
}

fn sandbox_folders(env: &Environment) -> Vec<PathBuf> {
    let name = format!("claude-{}", nix::unistd::getuid());
    let named = ["CLAUDE_CODE_TMPDIR", "TMPDIR"].into_iter().filter_map(|name| env.absolute(name));
    named.chain(["/tmp".into()]).map(|folder| folder.join(&name)).collect()
}

fn settings_files(world: &World, repo: Option<&Repo>) -> Vec<PathBuf> {
    let mut all = HOST.hook_sources(&world.env, repo);
    for folder in HOST.managed_folders.iter().map(Path::new) {
        all.push(folder.join("managed-settings.json"));
        let drop_ins = files::entries(&folder.join("managed-settings.d"));
        all.extend(drop_ins.filter(|file| name_of(file).ends_with(".json")));
    }
    all
}

fn folders_on_command_line(arguments: &[String], world: &World) -> Vec<String> {
    let added = folders::values(arguments, &["--add-dir"], Takes::Many);
    let mut all: Vec<String> = added.into_iter().map(str::to_owned).collect();
    for given in folders::values(arguments, &["--settings"], Takes::One) {
        if given.trim_start().starts_with('{') {
            all.extend(folders_in(given));
        } else if let Some(text) = folders::settings_text(&world.start.join(given)) {
            all.extend(folders_in(&text));
        }
    }
    all
}

fn folders_in_settings(world: &World) -> Vec<String> {
    all_settings(world).iter().flat_map(|text| folders_in(text)).collect()
}

/// The text of each settings file that it may have loaded.
fn all_settings(world: &World) -> Vec<String> {
    let mut files = settings_files(world, None);
    for project in folders::projects(world) {
        files.extend(HOST.subfolder_settings.iter().map(|it| project.join(HOST.folder).join(it)));
    }
    files.iter().filter_map(|file| folders::settings_text(file)).collect()
}

fn folders_in(settings: &str) -> Vec<String> {
    let settings = hook_file::parse_json(settings).logged().unwrap_or_default();
    let entries = settings["permissions"]["additionalDirectories"].as_array().into_iter().flatten();
    entries.filter_map(Value::as_str).map(str::to_owned).collect()
}

fn worktree_entered_by(call: &ToolCall) -> Option<String> {
    if call.tool != "EnterWorktree" {
        return None;
    }
    let input: Value = serde_json::from_str(&call.input).logged()?;
    input["path"].as_str().map(str::to_owned)
}

fn switches_in(text: &str) -> Result<Vec<&'static str>> {
    let settings = hook_file::parse_json(text)?;
    let keys = SWITCH_KEYS.iter().filter(|key| settings[key] == true);
    let variables = SWITCH_VARIABLES.iter().filter(|name| match &settings["env"][name] {
        Value::Null => false,
        Value::String(text) => is_on(text),
        other => is_on(&other.to_string()),
    });
    Ok(keys.chain(variables).copied().collect())
}

type HasType = fn(&Value) -> bool;

/// It silently drops a whole settings file in which one of these has another type.
const SETTING_TYPES: [(&str, HasType); 12] = [
    ("permissions", Value::is_object),
    ("permissions.allow", Value::is_array),
    ("permissions.deny", Value::is_array),
    ("permissions.ask", Value::is_array),
    ("permissions.defaultMode", Value::is_string),
    ("env", Value::is_object),
    ("model", Value::is_string),
    ("statusLine", Value::is_object),
    ("enabledPlugins", Value::is_object),
    ("disableAllHooks", Value::is_boolean),
    ("includeCoAuthoredBy", Value::is_boolean),
    ("cleanupPeriodDays", Value::is_number),
];

fn check_hook_file(settings: &Value) -> Result<()> {
    hook_file::check_shape(settings)?;
    for (key, has_type) in SETTING_TYPES {
        let value = settings.pointer(&format!("/{}", key.replace('.', "/")));
        ensure!(
            value.is_none_or(has_type),
            "`{key}` has the wrong type, and Claude Code then ignores the whole file"
        );
    }
    Ok(())
}

#[derive(Deserialize)]
struct TranscriptLine<'a> {
    cwd: Option<PathBuf>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    /// A list of blocks, or plain text.
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(default, rename = "type")]
    kind: &'a str,
    name: Option<String>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

fn read_transcript_line(line: &[u8]) -> serde_json::Result<Line> {
    let TranscriptLine { cwd, message } = serde_json::from_slice(line)?;
    let content = message.and_then(|message| message.content).map_or("[]", RawValue::get);
    let blocks: Vec<Block> = serde_json::from_str(content).unwrap_or_default();
    let mut calls = Vec::new();
    for block in blocks {
        if let Block { kind: "tool_use", name: Some(name), input: Some(input) } = block {
            calls.push(RecordedCall::Tool { name, input: input.get().to_owned() });
        }
    }
    Ok(Line { cwd, calls })
}

/// A message's usage is repeated for each of its parts.
fn usage(line: &Value) -> Option<Usage> {
    let message = &line["message"];
    let subject = message["id"].as_str()?.to_owned();
    Some(Usage { subject, tokens: common::tokens_in(&message["usage"]) })
}

/// The id of the call that started `agent`. It is written down only after `SubagentStart`.
fn dispatch_key(transcript: &Path, agent: &str) -> Option<String> {
    let card = transcript.with_extension("").join(format!("subagents/agent-{agent}.meta.json"));
    let card = files::read_optional(&card, MAX_HEADER_BYTES).logged()??;
    let card: Value = serde_json::from_str(&card).logged()?;
    card["toolUseId"].as_str().map(str::to_owned)
}

/// A rule allows the command with any further words. A parenthesis would end the rule early.
fn allow_command(command: &str) -> Vec<String> {
    if command.contains(['(', ')']) {
        return Vec::new();
    }
    vec![format!("--allowedTools=Bash({command}),Bash({command} *)")]
}
