//! What the fence and the mask add to a command, beside other sandboxes, and how fast output flows.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Sandbox, run};
use crate::timing::{Subject, compare, median_ms, repository_of, subject, timed};

const SHELL: [&str; 3] = ["/bin/bash", "-c", "true"];
const VALUES: usize = 100;
const OUTPUT_BYTES: usize = 256 << 20;

pub fn fence() {
    let sandbox = repository_of(10_000);
    for values in [10, VALUES] {
        write_secrets(&sandbox, values);
        sandbox.claude().started();
        start_up(&sandbox, values);
    }
    throughput(&sandbox);
}

fn write_secrets(sandbox: &Sandbox, values: usize) {
    let mut random = fastrand::Rng::with_seed(15);
    let mut text = String::new();
    for index in 0..values {
        let value: String = (0..32).map(|_| random.alphanumeric()).collect();
        text += &format!("SERVICE_{index}_TOKEN={value}\n");
    }
    sandbox.write(".env", text);
    let shown = run(&mut sandbox.wrapped("head -1 .env"), b"").ok();
    assert_eq!(shown, "SERVICE_0_TOKEN=[masked:SERVICE_0_TOKEN]\n");
}

fn start_up(sandbox: &Sandbox, values: usize) {
    let bare = || {
        let mut shell = sandbox.command(SHELL[0]);
        shell.args(&SHELL[1..]);
        subject("a bare shell", shell, String::new())
    };
    let mut subjects =
        vec![bare(), subject("fence and mask", sandbox.wrapped("true"), String::new())];
    if let Some(mut bubblewrap) = peer(sandbox, "bwrap") {
        bubblewrap.args(["--ro-bind", "/", "/", "--dev", "/dev", "--bind"]);
        bubblewrap.args([&sandbox.repo, &sandbox.repo]).args(SHELL);
        subjects.extend(if_working("bubblewrap", bubblewrap));
    }
    compare(&format!("A shell that does nothing, with {values} secret values"), 201, subjects);

    if values == VALUES
        && let Some(mut runtime) = peer(sandbox, "srt")
    {
        let settings = json!({
            "network": {"allowedDomains": [], "deniedDomains": []},
            "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []},
        });
        sandbox.write(sandbox.home.join(".srt-settings.json"), settings.to_string());
        runtime.args(&SHELL[1..]);
        let subjects = [bare()].into_iter().chain(if_working("sandbox-runtime", runtime));
        compare("The same in sandbox-runtime", 11, subjects.collect());
    }
}

/// A program on this process's `PATH`, which it keeps so that it finds its own helpers.
fn peer(sandbox: &Sandbox, name: &str) -> Option<Command> {
    let path = std::env::var_os("PATH")?;
    let mut places = std::env::split_paths(&path).map(|folder| folder.join(name));
    let program: PathBuf = places.find(|place| place.is_file())?;
    let mut command = sandbox.command(program);
    command.env("PATH", path);
    Some(command)
}

/// A peer that cannot start on this machine would look fast.
fn if_working(name: &str, mut command: Command) -> Option<Subject> {
    let trial = run(&mut command, b"");
    if trial.status != 0 {
        println!("\n{name} does not run here: {}", trial.stderr.trim());
        return None;
    }
    Some(subject(name, command, String::new()))
}

/// Source code and prose, which hold many beginnings of tokens, through a pipe.
fn throughput(sandbox: &Sandbox) {
    let sample = [include_str!("../../src/guard/mask/relay.rs"), include_str!("../../README.md")];
    let sample = sample.concat();
    let text = sample.repeat(OUTPUT_BYTES / sample.len());
    sandbox.write("output", &text);
    let mut piped = sandbox.command(SHELL[0]);
    piped.args(["-c", "cat output | cat"]);
    println!("\nOutput with {VALUES} secret values known");
    for (name, mut command) in [("a pipe", piped), ("the mask", sandbox.wrapped("cat output"))] {
        command.stdout(Stdio::null());
        let times = (0..7).map(|_| timed(|| assert!(command.status().unwrap().success())));
        println!("  {name:44} {:9.0} MB/s", text.len() as f64 / 1e3 / median_ms(times.collect()));
    }
}
