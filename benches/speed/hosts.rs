//! What all of harness adds to a trivial shell call on the real hosts: the judge, the fence, the
//! mask and the hook after the call.

use std::time::Duration;

use serde_json::{Value, json};

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::shell;
use crate::support::{Sandbox, Session, contains, run};
use crate::timing::{Subject, median_ms, medians, subject};

/// The setups take turns, because the machine's speed drifts.
const TURNS: usize = 8;
const CALLS: usize = 25;
/// A host's first calls are slower.
const WARMING_CALLS: usize = 5;
/// A framework for the shell, or a few version managers, define about this many.
const FUNCTIONS: usize = 400;
const FUNCTION_BODY: &str =
    r#"local word=$1; if [ -n "$word" ]; then case $word in a) echo a;; *) echo b;; esac; fi"#;
const LABEL: &str = "clock=";

/// Starts the processes of one call as each host would, without the host and its noise.
pub fn call() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        let session = sandbox.session(host, "session-one");
        let mut start = session.hook("session-start");
        start.env("CLAUDE_ENV_FILE", sandbox.home.join("session.sh"));
        run(&mut start, session.payload(json!({})).as_bytes()).ok();
        let mut bare = sandbox.command("/bin/bash");
        bare.args(["-c", "eval true"]);
        let mut subjects = [
            subject("a bare shell", bare, String::new()),
            entry(&session, "PreToolUse"),
            fenced_shell(&session),
            entry(&session, "PostToolUse"),
        ];
        let [bare, before, shell, after] = medians(301, &mut subjects)[..] else { return };
        let status = sandbox.harness(&["status", "--json"]).json();
        contains(status["sessions"][0]["fence"]["state"].to_string(), "live");
        println!("\nThe processes of a trivial shell call on {host}");
        for (name, milliseconds) in [
            ("a bare shell", bare),
            ("the entry before the call", before),
            ("the shell with the fence and the mask", shell),
            ("the entry after the call", after),
            ("harness adds in all", before + shell + after - bare),
        ] {
            println!("  {name:44} {milliseconds:9.2} ms");
        }
    }
}

/// The entry that `harness install` has written for an event.
fn entry(session: &Session, event: &str) -> Subject {
    let Session { sandbox, host, .. } = session;
    let file = if *host == "claude" { ".claude/settings.local.json" } else { ".codex/hooks.json" };
    let settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    let entry = &settings["hooks"][event][0]["hooks"][0];
    let line = entry["command"].as_str().unwrap();
    let command = if let Some(arguments) = entry["args"].as_array() {
        let mut program = sandbox.command(line);
        program.args(arguments.iter().filter_map(Value::as_str));
        program
    } else {
        let mut shell = sandbox.command("/bin/bash");
        shell.args(["-c", line]);
        shell
    };
    let call = json!({
        "hook_event_name": event,
        "tool_name": "Bash",
        "tool_input": {"command": "true"},
        "tool_use_id": "call",
    });
    subject(event, command, session.payload(call))
}

/// The host's shell, which reads the start-up line.
fn fenced_shell(session: &Session) -> Subject {
    let sandbox = session.sandbox;
    let mut shell = sandbox.command("/bin/bash");
    if session.host == "claude" {
        let script = format!("{}: && eval true", sandbox.read("../../session.sh"));
        shell.env("CLAUDE_CODE_SESSION_ID", session.id).args(["-c", &script]);
    } else {
        shell.env("BASH_ENV", sandbox.home.join(".local/share/harness/shell/codex/bash-env"));
        shell.env("CODEX_SESSION_ID", session.id).env("CODEX_TOOL_CALL_ID", "call");
        shell.env("SHLVL", "1").args(["-c", "true"]);
    }
    subject("the shell", shell, String::new())
}

/// A scripted model asks each real host for the time again and again. The gap between two answers
/// is one whole call, with all that the host does around it.
pub fn hosts() {
    if std::env::var_os("HARNESS_TEST_HOSTS").is_none() {
        return println!("\nThe real hosts are left out, since HARNESS_TEST_HOSTS is not set.");
    }
    for host in REAL_HOSTS {
        for functions in [0, FUNCTIONS] {
            compare_setups(host, functions);
        }
    }
}

/// `functions` is how many the user's profile defines.
fn compare_setups(host: &str, functions: usize) {
    let setups = [Sandbox::new(), with_empty_hooks(), guarded()];
    let function = |number| format!("tool{number}() {{ {FUNCTION_BODY}; }}\n");
    for sandbox in &setups {
        sandbox.write("../../.bashrc", String::from_iter((0..functions).map(function)));
    }
    let mut turns = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        for (sandbox, turns) in setups.iter().zip(&mut turns) {
            turns.push(gaps_of_turn(sandbox, host));
        }
    }
    let [bare, empty, ours] = turns;
    println!("\nA trivial shell call on {host}, with {functions} functions in the profile");
    println!("  {:44} {:9.2} ms", "without hooks", median_ms(bare.concat()));
    print_added("hooks that do nothing add", &empty, &bare);
    print_added("harness adds to such hooks", &ours, &empty);
    print_added("harness adds in all", &ours, &bare);
}

/// The same entries start `true`, so this shows what the host itself spends on having hooks.
fn with_empty_hooks() -> Sandbox {
    let sandbox = guarded();
    sandbox.sh("ln -sf /usr/bin/true ~/.local/share/harness/bin/harness");
    sandbox
}

fn gaps_of_turn(sandbox: &Sandbox, host: &str) -> Vec<Duration> {
    let steps = vec![shell(format!("echo {LABEL}$EPOCHREALTIME")); WARMING_CALLS + CALLS];
    let shown = Agent::new(sandbox, host, ".").turn("Work.", &steps);
    assert!(!shown.contains("without the fence"), "{shown}");
    let mut times = Vec::new();
    for answer in shown.split(LABEL).skip(1) {
        let seconds = answer.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap();
        times.extend(seconds.parse().map(Duration::from_secs_f64));
    }
    assert_eq!(times.len(), steps.len(), "bash 5 must run each call: {shown}");
    times[WARMING_CALLS..].windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// Prints the difference of the medians, and how far that strays from turn to turn.
fn print_added(name: &str, turns: &[Vec<Duration>], baseline: &[Vec<Duration>]) {
    let added = median_ms(turns.concat()) - median_ms(baseline.concat());
    let mut by_turn = Vec::new();
    for (turn, base) in turns.iter().zip(baseline) {
        by_turn.push(median_ms(turn.clone()) - median_ms(base.clone()));
    }
    by_turn.sort_by(f64::total_cmp);
    let range = format!("{:.1} to {:.1}", by_turn[0], by_turn[TURNS - 1]);
    println!("  {name:44} {added:9.2} ms (in single turns {range})");
}
