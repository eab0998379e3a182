//! A scripted model on loopback, speaking just enough of each vendor's streaming protocol.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Clone)]
pub enum Step {
    Shell(String),
    /// A shell call with Codex's `workdir`.
    ShellIn(String, String),
    /// Claude Code's `Write`, or a patch that adds the file.
    Write(String),
    Tool(&'static str, Value),
    /// Ends the turn. Later steps are played only if a hook makes it go on.
    EndTurn,
}

pub fn shell(command: impl Into<String>) -> Step {
    Step::Shell(command.into())
}

pub struct Model {
    server: Arc<Server>,
    thread: JoinHandle<Vec<Value>>,
}

impl Model {
    pub fn start(steps: &[Step]) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let (listener, mut steps) = (server.clone(), VecDeque::from(steps.to_vec()));
        let thread = std::thread::spawn(move || {
            let mut turns = Vec::new();
            for mut request in listener.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let id = format!("call_{}_{}", listener.server_addr().to_ip().unwrap().port(), turns.len());
                let events = match request.url().split('?').next().unwrap() {
                    // Claude Code also makes side requests, which offer no tools.
                    "/v1/messages" if body["tools"].as_array().is_none_or(Vec::is_empty) => claude(&id, None),
                    path @ ("/v1/messages" | "/v1/responses") => {
                        turns.push(body);
                        (if path == "/v1/messages" { claude } else { codex })(&id, steps.pop_front())
                    }
                    _ => {
                        request.respond(Response::empty(404)).unwrap();
                        continue;
                    }
                };
                let stream: String = events
                    .iter()
                    .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
                    .collect();
                let _ = request.respond(
                    Response::from_string(stream)
                        .with_header(Header::from_bytes("Content-Type", "text/event-stream").unwrap()),
                );
            }
            turns
        });
        Self { server, thread }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The last request, which holds all that the model was shown.
    pub fn finish(self) -> Value {
        self.server.unblock();
        self.thread.join().unwrap().pop().unwrap_or_default()
    }
}

fn claude(id: &str, step: Option<Step>) -> Vec<Value> {
    let call = match step {
        Some(Step::Shell(command)) => Some(("Bash", json!({"command": command}))),
        Some(Step::ShellIn(folder, command)) => Some(("Bash", json!({"command": format!("cd {folder} && {command}")}))),
        Some(Step::Write(path)) => Some(("Write", json!({"file_path": path, "content": "claude\n"}))),
        Some(Step::Tool(name, input)) => Some((name, input)),
        Some(Step::EndTurn) | None => None,
    };
    let (block, delta, reason) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "done"}), "end_turn"),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    vec![
        json!({"type": "message_start", "message": {"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "usage": usage, "delta": {"stop_reason": reason}}),
        json!({"type": "message_stop"}),
    ]
}

/// Codex's default model calls its tools from JavaScript.
fn codex(id: &str, step: Option<Step>) -> Vec<Value> {
    let call = match step {
        Some(Step::Shell(command)) => Some(("exec_command", json!({"cmd": command}))),
        Some(Step::ShellIn(folder, command)) => Some(("exec_command", json!({"cmd": command, "workdir": folder}))),
        Some(Step::Write(path)) => {
            Some(("apply_patch", json!(format!("*** Begin Patch\n*** Add File: {path}\n+codex\n*** End Patch"))))
        }
        Some(Step::Tool(name, input)) => Some((name, input)),
        Some(Step::EndTurn) | None => None,
    };
    let item = match call {
        Some((name, input)) => {
            json!({"type": "custom_tool_call", "call_id": id, "namespace": "functions", "name": "exec", "input": format!("text(await tools.{name}({input}))")})
        }
        None => {
            json!({"type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": [{"type": "output_text", "text": "done"}]})
        }
    };
    let response =
        json!({"id": format!("resp_{id}"), "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}
