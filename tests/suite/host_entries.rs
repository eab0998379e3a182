//! Hook entries that are written wrongly, or that run twice.

use serde_json::{Value, json};

use crate::support::{BINARY, HOSTS, Run, Sandbox, contains, run};

fn call(event: &str, command: &str) -> Value {
    json!({"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}})
}

#[test]
fn a_wrong_event_on_the_command_line_refuses_a_call() {
    let sandbox = Sandbox::new();
    for host in HOSTS {
        let session = sandbox.session(host, "s");
        for event in ["pre-tools", "", "mid-tool"] {
            contains(session.send(event, call("PreToolUse", "ls")).refused(), "unknown event");
            contains(session.send(event, json!({})).refused(), "unknown event");
            run(&mut session.hook(event), b"").refused();
        }
        contains(session.send("stop", call("PreToolUse", "ls")).refused(), "sent another event");
    }
}

#[test]
fn a_fault_at_another_event_is_reported_and_holds_nothing_up() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("codex", "s");
    let stop = json!({"hook_event_name": "Stop"});
    for answer in [
        session.send("stopp", stop.clone()),
        session.send("pre-tool", stop),
        run(&mut session.hook("stop"), b"{"),
    ] {
        assert_eq!((answer.status, &*answer.stdout), (1, ""));
        contains(answer.stderr, "the event was not handled");
    }
}

#[test]
fn a_bare_entry_guards_codex_and_an_event_under_a_new_name() {
    let sandbox = Sandbox::new();
    let bare = |fields| {
        run(sandbox.command(BINARY).arg("hook"), sandbox.claude().payload(fields).as_bytes())
    };
    contains(bare(call("BeforeTool", "npm publish")).refused(), "prod-deploy");
    let mut from_codex = call("PreToolUse", "sudo ls");
    from_codex["turn_id"] = json!("t");
    contains(bare(from_codex).refused(), "harness:sudo");
}

/// Runs Cursor's own entry and Claude Code's at once, as Cursor does.
fn both(sandbox: &Sandbox, event: &str, fields: Value) -> [Run; 2] {
    let payload = sandbox.session("cursor", "editor").payload(fields);
    let entries = ["cursor", "claude"].map(|host| sandbox.session(host, "editor").hook(event));
    std::thread::scope(|scope| {
        let payload = payload.as_bytes();
        entries
            .map(|mut entry| scope.spawn(move || run(&mut entry, payload)))
            .map(|thread| thread.join().unwrap())
    })
}

fn length(sandbox: &Sandbox, args: &[&str]) -> usize {
    sandbox.harness(args).json().as_array().unwrap().len()
}

#[test]
fn two_entries_on_cursor_share_one_verdict_one_approval_and_one_log_line() {
    let sandbox = Sandbox::new();
    let publish = || both(&sandbox, "pre-tool", call("preToolUse", "npm publish"));
    let [first, second] = publish();
    assert_eq!(first.refused(), second.refused());
    assert_eq!(length(&sandbox, &["log", "--json"]), 1);

    both(&sandbox, "prompt", json!({"prompt": first.approval_line()}));
    for answer in publish() {
        answer.passes();
    }
    // The stop, its approval and its use.
    assert_eq!(length(&sandbox, &["log", "--json"]), 3);
    for answer in publish() {
        answer.refused();
    }
}

#[test]
fn two_entries_on_cursor_record_a_call_once_and_deliver_a_message_once() {
    let sandbox = Sandbox::new();
    both(&sandbox, "session-start", json!({}));
    sandbox.write("draft.txt", "unsaved");
    for answer in both(&sandbox, "pre-tool", call("preToolUse", "rm draft.txt")) {
        answer.passes();
    }
    sandbox.sh("rm draft.txt");
    for answer in both(&sandbox, "post-tool", call("postToolUse", "rm draft.txt")) {
        answer.passes();
    }
    assert_eq!(crate::undo_timeline::occurrences(&sandbox).len(), 1);

    sandbox.claude().started().runs(&["inbox", "send", "--to", "editor", "lunch is ready"]).ok();
    let answers = both(&sandbox, "stop", json!({"loop_count": 0}));
    assert_eq!(answers.iter().filter(|answer| answer.stdout.contains("lunch is ready")).count(), 1);
}

#[test]
fn a_note_on_cursor_grants_nothing() {
    let reply = Sandbox::new().session("cursor", "s").edit("package.json").json();
    assert!(reply["permission"].is_null());
    contains(reply["agent_message"].as_str().unwrap(), "review-path");
}
