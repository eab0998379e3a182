//! Every event and every command, on a small machine, a usual one and one ten times as busy.

use std::time::Instant;

use serde_json::json;

use crate::scene::Size;
use crate::support::feature::PASS;
use crate::support::terminal::Terminal;
use crate::support::{BINARY, HOSTS, Sandbox, Session};
use crate::timing::{
    Cost, Subject, call_event, costs, empty_process, event, harness, median_ms, print_growth,
    program, subject, timed,
};

const SIZES: [Size; 3] = [
    Size { files: 10, branches: 1, sessions: 2, repositories: 1, days: 0, tasks: 3 },
    Size { files: 10_000, branches: 100, sessions: 10, repositories: 2, days: 3, tasks: 100 },
    Size { files: 100_000, branches: 1000, sessions: 100, repositories: 20, days: 30, tasks: 1000 },
];

/// Each round of these leaves all as it was, or does the same each time. The groups `teams`,
/// `runs`, `bulk` and `replay` time the commands that need other scenes.
const COMMANDS: &[&str] = &[
    "--version",
    "completions zsh",
    "install",
    "uninstall --dry-run",
    "doctor",
    "explain ls",
    "env",
    "log",
    "log --all",
    "approve",
    "allow",
    "undo --list",
    "undo --dry-run",
    "undo --dry-run --turn",
    "undo --dry-run --since 31d",
    "undo --diff notes/0.md",
    "replay",
    "status",
    "status --all",
    "away",
    "back",
    "session list",
    "session declare --session-id s0 --task work",
    "session pause --all",
    "session resume --all",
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
    "report",
];

pub fn everything() {
    let mut of_events = Vec::new();
    let mut of_upkeep = Vec::new();
    let mut of_commands = Vec::new();
    println!("\nThe columns are these sizes:");
    for size in &SIZES {
        println!("  {}", size.describe());
        let sandbox = size.scene();
        of_events.push(costs(11, events(&sandbox)));
        let mut rare = costs(3, upkeep(&sandbox));
        rare.push(one_task(&sandbox));
        of_upkeep.push(rare);
        let mut commands = costs(3, commands(&sandbox));
        commands.push(first_frame(&sandbox));
        of_commands.push(commands);
    }
    print_growth("Events", &of_events);
    print_growth("Events that now and then have more to do", &of_upkeep);
    print_growth("Commands", &of_commands);
}

fn events(sandbox: &Sandbox) -> Vec<Subject> {
    let mut subjects = vec![empty_process(sandbox)];
    for host in HOSTS {
        let session = sandbox.session(host, host).started();
        subjects.extend(calls(sandbox, &session));
        let helper = session.payload(json!({"agent_id": "helper", "agent_type": "Explore"}));
        for name in ["subagent-start", "subagent-stop"] {
            subjects.push(subject(&format!("{host} {name}"), session.hook(name), helper.clone()));
        }
        for name in ["dialog", "stop", "interrupt", "session-end", "session-start", "prompt"] {
            subjects.push(event(&session, name).named(&format!("{host} {name}")));
        }
    }
    let lead = sandbox.session("claude", "lead");
    let folder = lead.payload(json!({"directory": sandbox.home.join("work/library")}));
    subjects.push(subject("claude folder-added", lead.hook("folder-added"), folder));
    for name in ["session-start", "stop"] {
        subjects.push(event(&lead, name).named(&format!("the coordinator's {name}")));
    }
    subjects
}

/// The events before and after each kind of call.
fn calls(sandbox: &Sandbox, session: &Session) -> Vec<Subject> {
    let host = session.host;
    let shell = if host == "cursor" { "Shell" } else { "Bash" };
    let file = json!({"file_path": sandbox.repo.join(format!("{host}.md"))});
    let calls = [
        ("shell that reads", shell, json!({"command": "git diff --stat && ls -la | tail -n 40"})),
        ("shell that may write", shell, json!({"command": "npm run lint -- --fix"})),
        ("read", "Read", file.clone()),
        ("edit", "Edit", file),
    ];
    let mut subjects = Vec::new();
    for (name, tool, input) in calls {
        subjects.push(call_event(&format!("{host} {name}"), session, "pre-tool", tool, &input));
        subjects.push(call_event("  after it", session, "post-tool", tool, &input));
    }
    let stopped = json!({"command": "npm publish"});
    subjects.push(call_event(
        &format!("{host} stopped call"),
        session,
        "pre-tool",
        shell,
        &stopped,
    ));
    subjects
}

fn upkeep(sandbox: &Sandbox) -> Vec<Subject> {
    let session = sandbox.session("claude", "claude");
    let script = json!({"command": "some-codemod"});
    let commit = "echo more >> src/index.ts; git commit -qm more src/index.ts";
    let removal = "echo $RANDOM > draft.md";
    vec![
        event(&session, "stop")
            .named("stop, when undo's store is trimmed")
            .prepared(sandbox, "rm -f ~/.local/share/harness/undo/evicted"),
        event(&session, "stop")
            .named("stop, when secret files are looked for")
            .prepared(sandbox, "rm -rf .git/harness/secret-files"),
        call_event("a command after a commit", &session, "pre-tool", "Bash", &script)
            .prepared(sandbox, &format!("{commit}; {removal}")),
        call_event("  after it", &session, "post-tool", "Bash", &script)
            .prepared(sandbox, "rm draft.md; echo more >> notes/0.md"),
    ]
}

/// A task can be done only once, so this is a single measurement.
fn one_task(sandbox: &Sandbox) -> Cost {
    let time = timed(|| sandbox.session("claude", "lead").attempt("t0", "lib/m0/a.ts", PASS));
    Cost::of_time("all events of a task and of its review", time.as_secs_f64() * 1e3)
}

/// Each refresh of the live view does as much, apart from starting the process.
fn first_frame(sandbox: &Sandbox) -> Cost {
    let open = |_| {
        let mut command = sandbox.command(BINARY);
        command.args(["status", "--all", "--watch"]);
        let began = Instant::now();
        let mut terminal = Terminal::start(&mut command, 40, 120);
        terminal.awaits("quit");
        began.elapsed()
    };
    Cost::of_time("the live view's first frame", median_ms((0..5).map(open).collect()))
}

fn commands(sandbox: &Sandbox) -> Vec<Subject> {
    let mut subjects = vec![empty_process(sandbox), program(sandbox, "git", "status")];
    subjects.extend(COMMANDS.iter().map(|line| harness(sandbox, line).named(line)));
    subjects
}
