//! A scripted model on loopback, speaking just enough of each vendor's streaming protocol.

use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use crate::support::run;

/// The keys under which the vendors' requests hold text.
const TEXT_KEYS: &str =
    "text content encrypted_content output parts functionResponse response error";

/// A step is one answer of the model.
#[derive(Clone)]
pub enum Step {
    Shell(String),
    /// A shell call with Codex's `workdir`.
    ShellIn(String, String),
    /// Claude Code's `Write`, or a patch that adds the file.
    Write(String),
    /// The same with this text.
    Save(String, String),
    /// Claude Code's `Read`, or `cat`.
    Read(String),
    /// Runs a command outside the host, as a person might at that moment, and takes the next step.
    Meanwhile(Arc<Mutex<Command>>),
    /// Refuses the request, as each vendor does at a usage limit.
    UsageLimit,
    Tool(&'static str, Value),
    /// A GPT model's direct call of a tool. An input that is text is free-form.
    Function(&'static str, Value),
    /// Ends the turn. Later steps are played only if a hook makes it go on.
    EndTurn,
    /// Ends the turn with this message.
    Say(String),
    /// Starts these subagents at once, and waits for them.
    Dispatch(Vec<Subagent>),
    /// Starts a subagent of no role that plays these steps, and may not wait for it.
    Delegate(Vec<Step>),
    /// Codex's own steps for that.
    Collaborate(&'static str, Value),
}

/// A subagent has a role, a task and a script of its own.
#[derive(Clone)]
pub struct Subagent {
    pub role: &'static str,
    pub task: &'static str,
    pub steps: Vec<Step>,
}

/// The steps of each conversation whose prompt holds this text. The first is for all others.
pub type Scripts = Vec<(String, Vec<Step>)>;

/// What each conversation was last shown, by the same texts. Under `model for TEXT` is the model
/// that it asked for.
pub type Shown = std::collections::HashMap<String, String>;

pub fn shell(command: impl Into<String>) -> Step {
    Step::Shell(command.into())
}

/// A model is a server that plays scripts to whichever host calls it.
pub struct Model {
    server: Arc<Server>,
    thread: JoinHandle<Shown>,
}

impl Model {
    pub fn start(scripts: Scripts) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let listener = server.clone();
        let thread = std::thread::spawn(move || serve(&listener, scripts));
        Self { server, thread }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn finish(self) -> Shown {
        self.server.unblock();
        self.thread.join().unwrap()
    }
}

/// Answers requests until the server is unblocked.
fn serve(server: &Server, mut scripts: Scripts) -> Shown {
    let port = server.server_addr().to_ip().unwrap().port();
    let mut shown = Shown::new();
    for (serial, mut request) in server.incoming_requests().enumerate() {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let id = format!("call_{port}_{serial}");
        let events = match request.url().split('?').next().unwrap() {
            // Claude Code also makes side requests, which offer no tools.
            "/v1/messages" if body["tools"].as_array().is_none_or(Vec::is_empty) => {
                claude(&id, None, &mut scripts)
            }
            path @ ("/v1/messages" | "/v1/responses") => {
                let is_claude = path == "/v1/messages";
                match next_step(&body, &mut scripts, &mut shown) {
                    Some(Step::UsageLimit) => {
                        request.respond(refusal(is_claude)).unwrap();
                        continue;
                    }
                    step if is_claude => claude(&id, step, &mut scripts),
                    step => codex(&id, step, &mut scripts),
                }
            }
            path if path.ends_with(":streamGenerateContent") => {
                gemini(next_step(&body, &mut scripts, &mut shown))
            }
            _ => {
                request.respond(Response::empty(404)).unwrap();
                continue;
            }
        };
        let mut stream = String::new();
        for event in events {
            if let Some(kind) = event["type"].as_str() {
                stream += &format!("event: {kind}\n");
            }
            stream += &format!("data: {event}\n\n");
        }
        let header = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
        // A host may hang up once it has seen the last event.
        let _ = request.respond(Response::from_string(stream).with_header(header));
    }
    shown
}

/// Notes what the request's conversation has shown, and takes the next step of its script.
fn next_step(request: &Value, scripts: &mut Scripts, shown: &mut Shown) -> Option<Step> {
    let text = conversation(request);
    let own = (1..scripts.len()).find(|at| text.contains(&scripts[*at].0)).unwrap_or(0);
    let (marker, steps) = &mut scripts[own];
    shown.insert(marker.clone(), text);
    if own > 0 {
        shown.insert(format!("model for {marker}"), request["model"].to_string());
    }
    while !steps.is_empty() {
        match steps.remove(0) {
            Step::Meanwhile(command) => _ = run(&mut command.lock().unwrap(), b"").ok(),
            step => return Some(step),
        }
    }
    None
}

fn refusal(is_claude: bool) -> Response<std::io::Cursor<Vec<u8>>> {
    let kind = if is_claude { "rate_limit_error" } else { "usage_limit_reached" };
    let body = json!({"type": "error", "error": {"type": kind, "message": "No more for now"}});
    let header = Header::from_bytes("Content-Type", "application/json").unwrap();
    Response::from_data(body.to_string()).with_status_code(429).with_header(header)
}

/// All the text of a request that the model did not write itself.
fn conversation(request: &Value) -> String {
    let lists = ["messages", "input", "contents"].iter().filter_map(|key| request[key].as_array());
    lists
        .flatten()
        .filter(|item| item["role"] != "assistant" && item["type"] != "custom_tool_call")
        .map(text)
        .collect()
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) => {
            TEXT_KEYS.split(' ').filter_map(|key| fields.get(key)).map(text).collect()
        }
        _ => String::new(),
    }
}

/// Gives the subagent a script of its own, and gives the marker for its prompt.
fn cast(subagent: &Subagent, scripts: &mut Scripts) -> String {
    let marker = format!("[{} {} {}]", subagent.role, subagent.task, scripts.len());
    scripts.push((marker.clone(), subagent.steps.clone()));
    marker
}

fn claude(id: &str, step: Option<Step>, scripts: &mut Scripts) -> Vec<Value> {
    let mut message = "done".to_owned();
    let calls = match step {
        Some(Step::Shell(command)) => vec![("Bash", json!({"command": command}))],
        Some(Step::ShellIn(folder, command)) => {
            vec![("Bash", json!({"command": format!("cd {folder} && {command}")}))]
        }
        Some(Step::Write(path)) => {
            vec![("Write", json!({"file_path": path, "content": "claude\n"}))]
        }
        Some(Step::Save(path, text)) => {
            vec![("Write", json!({"file_path": path, "content": text}))]
        }
        Some(Step::Read(path)) => vec![("Read", json!({"file_path": path}))],
        Some(
            Step::Tool(name, input) | Step::Function(name, input) | Step::Collaborate(name, input),
        ) => vec![(name, input)],
        Some(Step::Dispatch(subagents)) => {
            let call = |subagent: &Subagent| {
                let task = if subagent.task.is_empty() {
                    String::new()
                } else {
                    format!("TASK-ID: {}", subagent.task)
                };
                let prompt = format!("FEATURE: shop\n{task}\n{}", cast(subagent, scripts));
                (
                    "Agent",
                    json!({
                        "description": "work",
                        "subagent_type": format!("harness-{}", subagent.role),
                        "prompt": prompt,
                        "run_in_background": false,
                    }),
                )
            };
            subagents.iter().map(call).collect()
        }
        Some(Step::Delegate(steps)) => {
            let prompt = cast(&Subagent { role: "any", task: "", steps }, scripts);
            let input =
                json!({"description": "work", "prompt": prompt, "run_in_background": false});
            vec![("Agent", input)]
        }
        Some(Step::Say(text)) => {
            message = text;
            Vec::new()
        }
        Some(Step::EndTurn | Step::Meanwhile(_) | Step::UsageLimit) | None => Vec::new(),
    };
    let block = |(index, (name, input)): (usize, &(&str, Value))| {
        (
            json!({"type": "tool_use", "id": format!("{id}_{index}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
        )
    };
    let (blocks, reason) = if calls.is_empty() {
        let start = json!({"type": "text", "text": ""});
        (vec![(start, json!({"type": "text_delta", "text": message}))], "end_turn")
    } else {
        (calls.iter().enumerate().map(block).collect(), "tool_use")
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let start = json!({
        "id": format!("msg_{id}"),
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": usage,
    });
    let mut events = vec![json!({"type": "message_start", "message": start})];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.extend([
        json!({"type": "message_delta", "usage": usage, "delta": {"stop_reason": reason}}),
        json!({"type": "message_stop"}),
    ]);
    events
}

/// Codex's default model calls its tools from JavaScript.
fn codex(id: &str, step: Option<Step>, scripts: &mut Scripts) -> Vec<Value> {
    let script = |name: &str, input: Value| {
        json!({
            "type": "custom_tool_call",
            "call_id": id,
            "namespace": "functions",
            "name": "exec",
            "input": format!("text(await tools.{name}({input}))"),
        })
    };
    let say = |text: &str| {
        json!({
            "type": "message",
            "role": "assistant",
            "id": format!("msg_{id}"),
            "content": [{"type": "output_text", "text": text}],
        })
    };
    let item = match step {
        Some(Step::Shell(command)) => script("exec_command", json!({"cmd": command})),
        Some(Step::ShellIn(folder, command)) => {
            script("exec_command", json!({"cmd": command, "workdir": folder}))
        }
        Some(Step::Write(path)) => script("apply_patch", patch_adding(&path, "codex")),
        Some(Step::Save(path, text)) => script("apply_patch", patch_adding(&path, &text)),
        Some(Step::Read(path)) => script("exec_command", json!({"cmd": format!("cat {path}")})),
        Some(Step::Tool(name, input)) => script(name, input),
        Some(Step::Function(name, Value::String(input))) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Some(Step::Function(name, input)) => {
            let input = input.to_string();
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input})
        }
        Some(Step::Collaborate(name, input)) => {
            json!({
                "type": "function_call",
                "call_id": id,
                "namespace": "collaboration",
                "name": name,
                "arguments": input.to_string(),
            })
        }
        Some(Step::Dispatch(subagents)) => {
            let spawn = |subagent: &Subagent| {
                let task_name = format!(
                    "shop__{}__{}",
                    if subagent.task.is_empty() { "any" } else { subagent.task },
                    scripts.len()
                );
                let input = json!({
                    "agent_type": format!("harness-{}", subagent.role),
                    "task_name": task_name,
                    "fork_turns": "none",
                    "message": cast(subagent, scripts),
                });
                Step::Collaborate("spawn_agent", input)
            };
            let mut steps: Vec<Step> = subagents.iter().map(spawn).collect();
            // Its own tool for waiting takes ten seconds if the subagent has already ended, or
            // was refused.
            let all_ended = "harness feature status shop --json | grep -q '\"agents\": 0'";
            steps.push(shell(format!(
                "for try in $(seq 90); do {all_ended} && break; sleep 0.1; done"
            )));
            let first = steps.remove(0);
            scripts[0].1.splice(..0, steps);
            return codex(id, Some(first), scripts);
        }
        Some(Step::Delegate(steps)) => {
            let message = cast(&Subagent { role: "any", task: "", steps }, scripts);
            let input = json!({"task_name": "work", "fork_turns": "none", "message": message});
            return codex(id, Some(Step::Collaborate("spawn_agent", input)), scripts);
        }
        Some(Step::Say(text)) => say(&text),
        Some(Step::EndTurn | Step::Meanwhile(_) | Step::UsageLimit) | None => say("done"),
    };
    let response = json!({
        "id": format!("resp_{id}"),
        "object": "response",
        "model": "scripted",
        "status": "completed",
        "output": [item],
        "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    });
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn patch_adding(path: &str, text: &str) -> Value {
    let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
    json!(format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"))
}

/// Of the steps, it plays only those that name their tool.
fn gemini(step: Option<Step>) -> Vec<Value> {
    let part = match step {
        Some(Step::Tool(name, input)) => json!({"functionCall": {"name": name, "args": input}}),
        _ => json!({"text": "done"}),
    };
    let content = json!({"role": "model", "parts": [part]});
    vec![json!({"candidates": [{"content": content, "finishReason": "STOP"}]})]
}
