//! From a host's tool and its input to an action.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::powershell;
use crate::base::pattern::any_wildcard;
use crate::hosts::event::{Action, Dispatch, Search};

/// Tools whose input becomes a prompt, now or later.
const PROMPTING_TOOLS: &str = "Workflow Skill Schedule* Cron* RemoteTrigger *automation*";
const DISPATCHING_TOOLS: &str = "Agent Task *spawn_agent";
const MESSAGING_TOOLS: &str = "SendMessage *send_input *send_message *followup_task";
const UPLOADING_TOOLS: &str = "Artifact Projects Send*File *upload* *Upload* *attach*";
/// The keys of their input that name local files, in lower case.
const FILE_KEYS: &str = "*path *paths *file *files file*name attachments";

#[derive(Deserialize)]
struct Input {
    #[serde(alias = "cmd", alias = "patch", alias = "input", alias = "chars")]
    command: Option<Value>,
    file_path: Option<String>,
    #[serde(alias = "notebook_path", alias = "target_file")]
    path: Option<String>,
    pattern: Option<String>,
    glob: Option<String>,
    url: Option<String>,
    #[serde(alias = "workdir")]
    working_directory: Option<PathBuf>,
    cwd: Option<PathBuf>,
    action: Option<String>,
    discard_changes: Option<Value>,
}

/// What a tool does, and the folder that its input names.
pub(super) fn action(tool: &str, raw: &str) -> Result<(Action, Option<PathBuf>)> {
    let malformed = || format!("the input of {tool} is malformed");
    let make: fn(Input) -> Option<Action> = match tool.to_ascii_lowercase().as_str() {
        "bash" | "shell" | "shell_command" | "exec_command" | "local_shell" => {
            |input| input.text().map(Action::Shell)
        }
        "powershell" => |input| input.text().map(powershell::action),
        // The first can also watch a socket. The second may keep its text from the hook, which is
        // why opening a shell is a question on its host.
        "monitor" | "writeshellstdin" => |input| match input.command {
            None => Some(Action::Other),
            Some(_) => input.text().map(Action::Shell),
        },
        "apply_patch" | "applypatch" => |input| input.text().map(Action::Patch),
        "read" | "view_image" => |input| input.file().map(Action::Read),
        "write" => |input| input.file().map(Action::Write),
        "edit" | "multiedit" | "notebookedit" | "strreplace" => {
            |input| input.file().map(Action::Edit)
        }
        "delete" => |input| input.file().map(Action::Delete),
        "grep" => |input| Some(Action::Search(input.search())),
        "glob" => |input| Some(Action::List(input.folder())),
        "webfetch" | "fetch" => |input| input.url.map(Action::Fetch),
        "exitworktree" => |input| Some(input.leaving_worktree()),
        _ => return Ok((by_family(tool, raw).with_context(malformed)?, None)),
    };
    ensure!(raw.starts_with('{'), malformed());
    let input: Input = serde_json::from_str(raw).with_context(malformed)?;
    let folder = input.working_directory.clone().or(input.cwd.clone());
    let action =
        make(input).with_context(|| format!("the input of {tool} has no command or path"))?;
    Ok((action, folder))
}

/// The action of a tool that is known by a part of its name.
fn by_family(tool: &str, raw: &str) -> serde_json::Result<Action> {
    let is = |family: &str| any_wildcard(family, tool);
    let input = || serde_json::from_str::<Value>(raw);
    Ok(if is("*git_commit *push_files") {
        Action::Commit
    } else if is("*create_pull_request *create_merge_request") {
        Action::PullRequest
    } else if is(PROMPTING_TOOLS) || (is(MESSAGING_TOOLS) && is("mcp__* MCP:*")) {
        Action::Prompt(strings(&input()?))
    } else if is(MESSAGING_TOOLS) {
        Action::Message(strings(&input()?))
    } else if is(DISPATCHING_TOOLS) {
        Action::Dispatch(dispatch(&input()?))
    } else if is(UPLOADING_TOOLS) {
        // The `path` of `Projects` names a document on the server.
        let keys = if tool == "Projects" { "local_path" } else { FILE_KEYS };
        Action::Upload(named_files(&input()?, keys))
    } else {
        Action::Other
    })
}

fn dispatch(input: &Value) -> Dispatch {
    let text = |key: &str| input[key].as_str().map(str::to_owned);
    Dispatch {
        agent_type: text("subagent_type").or_else(|| text("agent_type")).unwrap_or_default(),
        brief: strings(input),
        name: text("task_name"),
        is_isolated: text("isolation").is_some(),
    }
}

fn named_files(input: &Value, keys: &str) -> Vec<String> {
    let mut files = Vec::new();
    for (key, value) in input.as_object().into_iter().flatten() {
        if any_wildcard(keys, &key.to_ascii_lowercase()) {
            files.extend(strings(value).lines().map(str::to_owned));
        }
    }
    files
}

impl Input {
    fn text(self) -> Option<String> {
        match self.command? {
            Value::String(text) => Some(text),
            Value::Array(words) => Some(shell_words::join(
                words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?,
            )),
            _ => None,
        }
    }

    fn file(&self) -> Option<String> {
        [&self.file_path, &self.path].into_iter().flatten().find(|path| !path.is_empty()).cloned()
    }

    fn folder(&self) -> String {
        self.file().unwrap_or_else(|| ".".to_owned())
    }

    /// White space parts the globs, and so do commas in a word without braces.
    fn search(self) -> Search {
        let mut globs = Vec::new();
        for word in self.glob.as_deref().unwrap_or_default().split_whitespace() {
            if word.contains('{') && word.contains('}') {
                globs.push(word.to_owned());
            } else {
                globs.extend(word.split(',').filter(|glob| !glob.is_empty()).map(str::to_owned));
            }
        }
        Search { path: self.folder(), pattern: self.pattern.unwrap_or_default(), globs }
    }

    fn leaving_worktree(self) -> Action {
        if self.action.as_deref() == Some("keep") {
            return Action::Other;
        }
        Action::RemoveWorktree {
            is_forced: self.discard_changes.is_some_and(|given| given != false),
        }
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
