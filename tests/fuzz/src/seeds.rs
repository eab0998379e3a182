//! The first inputs of each target, most of which are made from the tests' fixtures.

use std::fs;
use std::path::{Path, PathBuf};

use harness::base::text::sha256_hex;

use crate::{Target, folder, records};

/// Writes the seeds of a target into its corpus.
pub fn write(target: &Target, corpus: &Path) {
    let own = read(format!("fixtures/fuzz/{}.txt", target.name));
    for seed in own.split("\n====\n").map(str::to_owned).chain((target.seeds)()) {
        fs::write(corpus.join(format!("seed-{}", &sha256_hex(&seed)[..16])), seed).unwrap();
    }
}

/// Every command that the tests judge.
pub fn commands() -> Vec<String> {
    let mut seeds = Vec::new();
    for (index, command) in all_commands().iter().enumerate() {
        let reader = if index % 2 == 0 { "command" } else { "child" };
        seeds.push(format!("{reader}\n{command}"));
        if command.starts_with("git ") {
            seeds.push(format!("git\n{command}"));
        }
    }
    seeds
}

/// The code that those commands hand to an interpreter.
pub fn code() -> Vec<String> {
    let mut seeds = Vec::new();
    for command in all_commands() {
        let words = shell_words::split(&command).unwrap_or_default();
        if let [program, _, code, ..] = words.as_slice()
            && ["python3", "node", "ruby", "perl"].contains(&program.as_str())
        {
            seeds.push(format!("{program}\n{code}"));
        }
    }
    seeds
}

/// Each project with recipes, once with each of its commands.
pub fn recipes() -> Vec<String> {
    let mut seeds = Vec::new();
    for project in read("fixtures/recipes/projects.txt").split("\n====") {
        let Some((files, commands)) = project.split_once("\n---- commands\n") else { continue };
        for (command, _) in commands.lines().filter_map(|line| line.split_once(" => ")) {
            seeds.push(format!("project\n{command}{files}"));
        }
    }
    for runner in ["make", "just", "task"] {
        seeds.push(format!("project\n{runner}{}", sections(&format!("fixtures/recipes/{runner}"))));
    }
    seeds
}

/// Each project with databases, clusters or accounts, once with each of its commands.
pub fn settings() -> Vec<String> {
    let mut seeds = Vec::new();
    let mut files = String::new();
    for line in read("fixtures/commands/targets.txt").lines() {
        if line.starts_with("===") {
            files.clear();
        } else if let Some((name, text)) =
            line.strip_prefix("+ ").and_then(|it| it.split_once(": "))
        {
            files += &format!("\n---- {name}\n{text}");
        } else if is_command(line) {
            seeds.push(format!("project\n{line}{files}").replace('⏎', "\n"));
        }
    }
    for example in read("docs/configuration.md").split("```toml\n").skip(1) {
        let (example, _) = example.split_once("```").unwrap();
        seeds.push(format!("project\ncurl example.com\n---- harness.toml\n{example}"));
    }
    seeds
}

/// The hosts' real payloads and messages, our hook files, and calls of MCP tools.
pub fn hosts() -> Vec<String> {
    let mut seeds = Vec::new();
    for (reader, folder) in [("payload", "fixtures/payloads"), ("hooks", "hooks")] {
        seeds.extend(files_in(folder).iter().map(|file| format!("{reader}\n{}", read(file))));
    }
    for line in read("fixtures/commands/mcp.txt").lines().filter(|line| is_command(line)) {
        if let [_, server, call] = line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            seeds.push(format!("tool\nmcp__{server}__{call}"));
        }
    }
    seeds.extend(read("fixtures/usage-limits.txt").lines().map(|line| format!("message\n{line}")));
    seeds
}

/// A plan with a graph of the code.
pub fn documents() -> Vec<String> {
    let graph = sections("fixtures/plans/graphify-out");
    vec![format!("plan\n{}{graph}", read("fixtures/plans/plan.md"))]
}

/// All that earlier releases have stored.
pub fn records() -> Vec<String> {
    let mut seeds = vec![format!("specs\n{}", sections("fixtures/formats/record-0.3.0"))];
    seeds.push(records::scan_seed());
    for file in files_in("fixtures/formats") {
        let text = read(&file);
        if text.contains("\"artifact_type\"") {
            seeds.push(format!("artifact\n{text}"));
        } else if text.starts_with("{\"version\"") {
            seeds.extend(text.lines().map(|line| format!("record\n{line}")));
        }
        if file.extension().is_some_and(|it| it == "jsonl") && text.contains("\"facts\"") {
            seeds.push(format!("journal\n{text}"));
        }
    }
    seeds
}

fn all_commands() -> Vec<String> {
    let mut commands = Vec::new();
    for file in files_in("fixtures/commands") {
        for line in read(file).lines().filter(|line| is_command(line)) {
            let case: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
            let line = line.trim_start_matches("stop ").trim_start_matches("pass ");
            commands.push(case["command"].as_str().unwrap_or(line).replace('⏎', "\n"));
        }
    }
    commands
}

fn is_command(line: &str) -> bool {
    !line.is_empty() && !line.starts_with(['#', '[', '=', '+'])
}

/// The files of a folder in the form that `Home::write_files` reads.
fn sections(top: &str) -> String {
    let mut text = String::new();
    for file in files_in(top) {
        text += &format!("\n---- {}\n{}", file.strip_prefix(top).unwrap().display(), read(&file));
    }
    text
}

/// The files at and below a folder, by their paths from the top of the source.
fn files_in(top: impl AsRef<Path>) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder("SOURCE").join(&top)) else {
        return vec![top.as_ref().to_owned()];
    };
    entries.flat_map(|entry| files_in(top.as_ref().join(entry.unwrap().file_name()))).collect()
}

fn read(file: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(folder("SOURCE").join(file)).unwrap()).into_owned()
}
