//! Timing whole processes in turns.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use harness::base::text::sha256_hex;
use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox, Session, run};

const GNU_TIME: &str = "/usr/bin/time";

/// A subject is a process to time. In its input, `{round}` stands for the number of the round.
pub struct Subject {
    name: String,
    command: Command,
    input: String,
    /// What sets the scene anew in each round. It is not timed.
    preparation: Option<Command>,
}

/// A cost is the median time of a subject, and the most memory that it or a child of it has used.
pub struct Cost {
    pub name: String,
    pub milliseconds: f64,
    pub megabytes: Option<f64>,
}

impl Cost {
    /// The cost of something whose memory is not measured.
    pub fn of_time(name: &str, milliseconds: f64) -> Self {
        Self { name: name.to_owned(), milliseconds, megabytes: None }
    }
}

pub fn subject(name: &str, command: Command, input: String) -> Subject {
    Subject { name: name.to_owned(), command, input, preparation: None }
}

impl Subject {
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// Runs `script` in the repository before each round.
    pub fn prepared(mut self, sandbox: &Sandbox, script: &str) -> Self {
        let mut shell = sandbox.command("bash");
        shell.args(["-ec", script]);
        self.preparation = Some(shell);
        self
    }

    /// Sets the scene for a round, and gives that round's input.
    fn prepare(&mut self, round: usize) -> String {
        if let Some(preparation) = &mut self.preparation {
            run(preparation, b"").ok();
        }
        self.input.replace("{round}", &round.to_string())
    }

    fn time(&mut self, round: usize) -> Duration {
        let input = self.prepare(round);
        let start = Instant::now();
        let answer = run(&mut self.command, input.as_bytes());
        let time = start.elapsed();
        let has_worked = matches!(answer.status, 0..=2) && !answer.stderr.starts_with("error");
        assert!(has_worked, "{}: {answer:?}", self.name);
        time
    }

    /// `None` without GNU time. A child of this process would start with our own peak as its own.
    fn peak_megabytes(&mut self, round: usize) -> Option<f64> {
        let input = self.prepare(round);
        let mut time = Command::new(GNU_TIME);
        time.args(["-f", "\n%M"]).arg(self.command.get_program()).args(self.command.get_args());
        time.env_clear().current_dir(self.command.get_current_dir()?);
        time.envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        if !Path::new(GNU_TIME).exists() {
            return None;
        }
        let kilobytes: f64 =
            run(&mut time, input.as_bytes()).stderr.lines().last()?.parse().ok()?;
        Some(kilobytes / 1e3)
    }
}

pub fn tool(name: &str, session: &Session, tool: &str, input: Value) -> Subject {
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

/// An event about one call of a tool. Events with the same input are about the same call.
pub fn call_event(
    name: &str,
    session: &Session,
    event: &str,
    tool: &str,
    input: &Value,
) -> Subject {
    let id = format!("{}-{{round}}", sha256_hex(input.to_string()));
    let payload = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
    subject(name, session.hook(event), session.payload(payload))
}

/// An event that needs no fields of its own.
pub fn event(session: &Session, event: &str) -> Subject {
    subject(event, session.hook(event), session.payload(json!({})))
}

/// Prints each median, and its ratio to the first.
pub fn compare(title: &str, rounds: usize, mut subjects: Vec<Subject>) {
    let medians = medians(rounds, &mut subjects);
    println!("\n{title}");
    for (subject, median) in subjects.iter().zip(&medians) {
        println!("  {:44} {median:9.2} ms {:7.2}x", subject.name, median / medians[0]);
    }
}

/// Runs the subjects in turns, and gives the median time of each in milliseconds.
pub fn medians(rounds: usize, subjects: &mut [Subject]) -> Vec<f64> {
    let mut times = vec![Vec::new(); subjects.len()];
    for round in 0..rounds {
        for (subject, times) in subjects.iter_mut().zip(&mut times) {
            times.push(subject.time(round));
        }
    }
    times.into_iter().map(median_ms).collect()
}

/// Times the subjects in turns, and then runs one more round for their memory.
pub fn costs(rounds: usize, mut subjects: Vec<Subject>) -> Vec<Cost> {
    let medians = medians(rounds, &mut subjects);
    let mut costs = Vec::new();
    for (mut subject, milliseconds) in subjects.into_iter().zip(medians) {
        let megabytes = subject.peak_megabytes(rounds);
        costs.push(Cost { name: subject.name, milliseconds, megabytes });
    }
    costs
}

/// Prints the costs of the same subjects at each size, and how time grows between the last two.
pub fn print_growth(title: &str, sizes: &[Vec<Cost>]) {
    println!("\n{title}");
    let [.., smaller, larger] = sizes else { panic!("growth needs two sizes") };
    for (row, last) in larger.iter().enumerate() {
        print!("  {:44.44}", last.name);
        for Cost { milliseconds, megabytes, .. } in sizes.iter().map(|costs| &costs[row]) {
            let megabytes = megabytes.map_or("?".to_owned(), |peak| format!("{peak:.0}"));
            print!(" {milliseconds:9.2} ms {megabytes:>3} MB");
        }
        println!(" {:6.1}x", last.milliseconds / smaller[row].milliseconds);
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
        sandbox.write(path_of(folder, index), format!("{index}\n"));
    }
}

/// Where `fill` puts the file with this number.
pub fn path_of(folder: &str, index: usize) -> String {
    format!("{folder}/{}/{index}.js", index / 100)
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
    commit_files(&sandbox, files);
    sandbox
}

/// Commits this many small files, and lets the index settle.
pub fn commit_files(sandbox: &Sandbox, files: usize) {
    let mut commit = "commit refs/heads/main\ncommitter Dev <dev@example.com> 1 +0000\n\
        data 4\nmany\nfrom refs/heads/main^0\n"
        .to_owned();
    for index in 0..files {
        let content = format!("{index}\n");
        let path = path_of("src", index);
        commit += &format!("M 644 inline {path}\ndata {}\n{content}", content.len());
    }
    run(sandbox.command("git").args(["fast-import", "--quiet"]), commit.as_bytes()).ok();
    sandbox.sh("git reset -q --hard; sleep 1; git status");
}
