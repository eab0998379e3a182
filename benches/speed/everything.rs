//! Every event on every host, and every command, in a small repository and in a large, busy one.

use serde_json::json;

use crate::features::approved_with;
use crate::support::feature::PASS;
use crate::support::{HOSTS, Sandbox};
use crate::timing::{compare, empty_process, harness, program, repository_of, subject, tool};

/// Those that leave all as it was, or do the same each time. `teams` times the rest.
const COMMANDS: [&str; 30] = [
    "--version",
    "completions zsh",
    "install",
    "uninstall --dry-run",
    "doctor",
    "explain ls",
    "log",
    "approve",
    "undo --list",
    "replay",
    "status",
    "session list",
    "lease list",
    "inbox send --to s1 hello",
    "inbox check",
    "inbox sent",
    "plan graph --plan specs/shop/plan.md --out ../graph.json",
    "plan touches src",
    "feature start shop",
    "feature status",
    "feature export",
    "version baseline",
    "version deps",
    "version status",
    "contract validate manifest specs/shop/manifest.json",
    "contract check",
    "contract trace shop",
    "contract schema",
    "team reap",
    "queue list",
];

pub fn everything() {
    at_size("Small", 10, 2, 3);
    at_size("100,000 files, 100 sessions, 1,000 tasks", 100_000, 100, 1000);
}

fn at_size(size: &str, files: usize, sessions: usize, tasks: usize) {
    let sandbox = repository_of(files);
    sandbox.harness(&["install", "--host", "claude", "--host", "codex", "--host", "cursor"]).ok();
    for index in 0..sessions {
        let id = format!("s{index}");
        let session = sandbox.session("claude", &id).started();
        session.writes(&format!("notes/{index}.md"));
    }
    approved_with(&sandbox, "claude", tasks).attempt("t0", "lib/m0/a.ts", PASS);
    events(&sandbox, size);
    let mut subjects = vec![empty_process(&sandbox), program(&sandbox, "git", "status")];
    subjects.extend(COMMANDS.map(|line| harness(&sandbox, line)));
    compare(&format!("{size}: commands"), 7, subjects);
}

fn events(sandbox: &Sandbox, size: &str) {
    let mut subjects = vec![empty_process(sandbox)];
    for host in HOSTS {
        let session = sandbox.session(host, host).started();
        let shell = if host == "cursor" { "Shell" } else { "Bash" };
        let file = sandbox.repo.join(format!("{host}.md"));
        let calls = [
            (
                "shell",
                shell,
                json!({"command": "ls -la src && npm run lint -- --fix 2>&1 | tail -n 40"}),
            ),
            ("git", shell, json!({"command": "git diff --stat && git log --oneline -5"})),
            ("read", "Read", json!({"file_path": file})),
            ("edit", "Edit", json!({"file_path": file})),
        ];
        subjects.extend(calls.map(|(name, tool_name, input)| {
            tool(&format!("{host} {name}"), &session, tool_name, input)
        }));
        let leaving = sandbox.session(host, "leaving");
        for event in
            ["prompt", "session-start", "stop", "subagent-start", "subagent-stop", "session-end"]
        {
            let session = if event == "session-end" { &leaving } else { &session };
            let fields = if event.starts_with("subagent") {
                json!({"agent_id": "helper", "agent_type": "Explore"})
            } else {
                json!({})
            };
            subjects.push(subject(
                &format!("{host} {event}"),
                session.hook(event),
                session.payload(fields),
            ));
        }
    }
    let lead = sandbox.session("claude", "lead");
    subjects.extend(["session-start", "stop"].map(|event| {
        subject(&format!("the coordinator's {event}"), lead.hook(event), lead.payload(json!({})))
    }));
    compare(&format!("{size}: events"), 101, subjects);
}
