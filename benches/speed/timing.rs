//! Timing whole processes in turns.

use std::process::Command;
use std::time::Instant;

use serde_json::json;

use crate::support::{BINARY, Sandbox, Session, run};

/// A process to time, and its input, in which `{round}` stands for the number of the round.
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
    let medians: Vec<f64> = times
        .iter_mut()
        .map(|times| times.select_nth_unstable(rounds / 2).1.as_secs_f64() * 1e3)
        .collect();
    println!("\n{title}");
    for (subject, median) in subjects.iter().zip(&medians) {
        println!("  {:44} {median:9.2} ms {:7.2}x", subject.name, median / medians[0]);
    }
}

pub fn fill(sandbox: &Sandbox, folder: &str, files: usize) {
    (0..files).for_each(|index| {
        sandbox.write(format!("{folder}/{}/{index}.js", index / 100), format!("{index}\n"))
    });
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
