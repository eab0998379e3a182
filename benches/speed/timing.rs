//! Timing whole processes in turns.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{BINARY, Sandbox, Session, run};

/// A subject is a process to time. In its input, `{round}` stands for the number of the round.
pub struct Subject {
    name: String,
    command: Command,
    input: String,
}

pub fn subject(name: &str, command: Command, input: String) -> Subject {
    Subject { name: name.to_owned(), command, input }
}

pub fn tool(name: &str, session: &Session, tool: &str, input: serde_json::Value) -> Subject {
    subject(
        name,
        session.hook("pre-tool"),
        session.payload(json!({"tool_name": tool, "tool_input": input})),
    )
}

pub fn shell(name: &str, session: &Session, command: &str) -> Subject {
    tool(name, session, "Bash", json!({"command": command}))
}

/// The event after the call that `shell` announces. Without it, the next call would scan twice.
pub fn after_shell(session: &Session, command: &str) -> Subject {
    let payload = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    subject("after it", session.hook("post-tool"), session.payload(payload))
}

pub fn empty_process(sandbox: &Sandbox) -> Subject {
    subject("true", sandbox.command("/usr/bin/true"), String::new())
}

/// Prints each median, and its ratio to the first.
pub fn compare(title: &str, rounds: usize, mut subjects: Vec<Subject>) {
    let mut times = vec![Vec::new(); subjects.len()];
    for round in 0..rounds {
        for (subject, times) in subjects.iter_mut().zip(&mut times) {
            let input = subject.input.replace("{round}", &round.to_string());
            let start = Instant::now();
            let answer = run(&mut subject.command, input.as_bytes());
            times.push(start.elapsed());
            assert!(
                matches!(answer.status, 0..=2) && !answer.stderr.starts_with("error"),
                "{}: {answer:?}",
                subject.name
            );
        }
    }
    let medians: Vec<f64> = times.into_iter().map(median_ms).collect();
    println!("\n{title}");
    for (subject, median) in subjects.iter().zip(&medians) {
        println!("  {:44} {median:9.2} ms {:7.2}x", subject.name, median / medians[0]);
    }
}

/// The middle one of some times, in milliseconds.
pub fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// How long some work takes.
pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Writes small files, a hundred to a folder.
pub fn fill(sandbox: &Sandbox, folder: &str, files: usize) {
    for index in 0..files {
        sandbox.write(format!("{folder}/{}/{index}.js", index / 100), format!("{index}\n"));
    }
}

/// `line` is split at its spaces.
pub fn program(sandbox: &Sandbox, program: &str, line: &str) -> Subject {
    let mut command = sandbox.command(program);
    command.args(line.split(' '));
    subject(&format!("{} {line}", program.rsplit('/').next().unwrap()), command, String::new())
}

pub fn harness(sandbox: &Sandbox, line: &str) -> Subject {
    program(sandbox, BINARY, line)
}

/// A repository whose index is settled, so that `git status` does not read every file again.
pub fn repository_of(files: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    fill(&sandbox, "src", files);
    sandbox.sh("git add -A; git commit --allow-empty -qm many; git gc -q; sleep 1; git status");
    sandbox
}
