//! Whole-process timings, each beside its baseline in the same interleaved run. `cargo bench -- NAME` picks groups.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

#[path = "../tests/support/mod.rs"]
mod support;

use std::io::Write;
use std::process::Command;
use std::time::Instant;

use serde_json::json;
use support::{BINARY, Sandbox, Session, run};

/// A process to time, and its input, in which `{round}` stands for the number of the round.
struct Subject {
    name: String,
    command: Command,
    input: String,
}

fn subject(name: &str, command: Command, input: String) -> Subject {
    Subject { name: name.to_owned(), command, input }
}

fn tool(name: &str, session: &Session, tool: &str, input: serde_json::Value) -> Subject {
    subject(name, session.hook("pre-tool"), session.payload(json!({"tool_name": tool, "tool_input": input})))
}

fn shell(name: &str, session: &Session, command: &str) -> Subject {
    tool(name, session, "Bash", json!({"command": command}))
}

fn empty_process(sandbox: &Sandbox) -> Subject {
    subject("true", sandbox.command("/usr/bin/true"), String::new())
}

/// Prints each median, and its ratio to the first.
fn compare(title: &str, rounds: usize, mut subjects: Vec<Subject>) {
    let mut times = vec![Vec::new(); subjects.len()];
    for round in 0..rounds {
        for (subject, times) in subjects.iter_mut().zip(&mut times) {
            let input = subject.input.replace("{round}", &round.to_string());
            let start = Instant::now();
            let answer = run(&mut subject.command, input.as_bytes());
            times.push(start.elapsed());
            assert!(matches!(answer.status, 0 | 2), "{}: {answer:?}", subject.name);
        }
    }
    let medians: Vec<f64> =
        times.iter_mut().map(|times| times.select_nth_unstable(rounds / 2).1.as_secs_f64() * 1e3).collect();
    println!("\n{title}");
    for (subject, median) in subjects.iter().zip(&medians) {
        println!("  {:44} {median:9.2} ms {:7.2}x", subject.name, median / medians[0]);
    }
}

fn fill(sandbox: &Sandbox, folder: &str, files: usize) {
    (0..files).for_each(|index| sandbox.write(format!("{folder}/{}/{index}.js", index / 100), format!("{index}\n")));
}

fn events() {
    let sandbox = Sandbox::busy();
    sandbox.harness(&["install"]).ok();
    let (claude, codex) = (sandbox.claude(), sandbox.session("codex", "session-one"));
    let file = sandbox.repo.join("src/index.ts");
    let mut subjects = vec![
        empty_process(&sandbox),
        shell("shell, one program", &claude, "cargo test --workspace"),
        shell(
            "shell, a pipeline with files",
            &codex,
            "cd src && grep -n todo index.ts | sort | head -20 > /tmp/todo.txt",
        ),
        shell("shell, stopped", &claude, "npm publish"),
        tool("read", &claude, "Read", json!({"file_path": file})),
        tool("edit", &claude, "Edit", json!({"file_path": file})),
        tool("write over unsaved work", &claude, "Write", json!({"file_path": file})),
        tool("another tool", &claude, "mcp__docs__search", json!({"query": "x"})),
    ];
    subjects.extend(
        ["prompt", "session-start", "stop", "session-end"]
            .map(|event| subject(event, claude.hook(event), claude.payload(json!({})))),
    );
    compare("Hook events in a small repository", 300, subjects);
}

fn extremes() {
    let sandbox = Sandbox::new();
    let claude = sandbox.claude();
    let text = "a line of $text (with brackets) here\n".repeat(28_000);
    let nest = |open: &str, close: &str| format!("echo {}x{}", open.repeat(20_000), close.repeat(20_000));
    let subjects = vec![
        empty_process(&sandbox),
        shell("1 MB heredoc", &claude, &format!("cat > notes.md <<'E'\n{text}E")),
        shell("1 MB heredoc that expands", &claude, &format!("cat > notes.md <<E\n{text}E")),
        shell("1 MB heredoc in a substitution", &claude, &format!("git commit -m \"$(cat <<'E'\n{text}E\n)\"")),
        shell(
            "1 MB of Python",
            &claude,
            &format!("python3 - <<'E'\n{}E", "total = compute(total, 'step') + 1\n".repeat(30_000)),
        ),
        shell("1 MB of words", &claude, &format!("echo {}", "word ".repeat(200_000))),
        shell("1 MB of paths", &claude, &format!("rm {}", "a/path ".repeat(150_000))),
        shell("100,000 commands", &claude, &"true && ".repeat(100_000)),
        shell("20,000 nested substitutions", &claude, &nest("$(", ")")),
        shell("20,000 nested groups on their own lines", &claude, &"{ \n".repeat(20_000)),
        shell("20,000 nested subshells on their own lines", &claude, &"( \n".repeat(20_000)),
        shell("20,000 nested ifs", &claude, &"if true; then ".repeat(20_000)),
        shell(
            "loops of 6^12 rounds",
            &claude,
            &format!("{}cat a{}", "for a in 1 2 3 4 5 6; do ".repeat(12), "; done".repeat(12)),
        ),
        subject("a 20 MB payload", claude.hook("pre-tool"), "x".repeat(20 << 20)),
    ];
    compare("Extreme input", 7, subjects);
}

fn undo() {
    let sandbox = Sandbox::new();
    fill(&sandbox, "src", 100_000);
    sandbox.sh("git add -A; git commit -qm many; for n in $(seq 0 99); do echo changed >> src/$n/$((n * 100)).js; done; sleep 1; git status");
    fill(&sandbox, "node_modules", 50_000);
    let claude = sandbox.claude();
    let mut status = sandbox.command("git");
    status.args(["status", "--porcelain"]);
    let subjects = vec![
        subject("git status", status, String::new()),
        shell("git reset --hard: 100 changed files saved", &claude, "git reset --hard"),
        shell(
            "rm of those 100 files",
            &claude,
            &(0..100).fold("rm".to_owned(), |command, n| format!("{command} src/{n}/{}.js", n * 100)),
        ),
        shell("rm -rf src: 100 changed among 100,000", &claude, "rm -rf src"),
        tool("write over one of them", &claude, "Write", json!({"file_path": sandbox.repo.join("src/0/0.js")})),
        shell("rm -rf node_modules: 50,000 files", &claude, "rm -rf node_modules"),
    ];
    compare("Snapshots in a repository of 100,000 files", 11, subjects);
}

fn replay() {
    let sandbox = Sandbox::new();
    let commands: Vec<String> = include_str!("../fixtures/commands/more-cases.jsonl")
        .lines()
        .map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap())
        .filter(|row| row["expect"] == "pass")
        .map(|row| row["command"].as_str().unwrap().to_owned())
        .collect();
    let mut file = std::io::BufWriter::new(std::fs::File::create(sandbox.home.join("big.jsonl")).unwrap());
    let result = json!({"cwd": sandbox.repo, "message": {"content": [{"type": "tool_result", "content": "output ".repeat(1_100)}]}}).to_string();
    for (index, command) in
        commands.iter().filter(|command| !command.contains("git ")).cycle().take(130_000).enumerate()
    {
        let call =
            json!({"type": "tool_use", "name": "Bash", "input": {"command": format!("echo {index}; {command}")}});
        writeln!(file, "{}\n{result}", json!({"cwd": sandbox.repo, "message": {"content": [call]}})).unwrap();
    }
    file.flush().unwrap();
    let megabytes = file.get_ref().metadata().unwrap().len() / 1_000_000;
    let mut command = sandbox.command(BINARY);
    command.arg("replay").arg(sandbox.home.join("big.jsonl"));
    compare("Replay", 3, vec![subject(&format!("{megabytes} MB, 130,000 different calls"), command, String::new())]);
}

fn sessions() {
    let (empty, full) = (Sandbox::new(), Sandbox::new());
    let ids: Vec<String> = (0..100).map(|index| format!("session-{index:03}")).collect();
    for id in &ids {
        let session = full.session("claude", id).started();
        session.shell(&(0..100).fold("touch".to_owned(), |command, file| format!("{command} {id}/{file}.rs"))).ok();
        for index in 0..1000 {
            let message = json!({"version": 1, "id": format!("m{index}"), "team": "default", "from_agent": "terminal", "to_agent": id, "subject": "", "body": "hello", "created_at": 1, "round": 1});
            full.write(
                format!(".git/harness/inbox/{id}/{}/m{index}", if index < 100 { "unread" } else { "read" }),
                message.to_string(),
            );
        }
    }
    let [alone, among] = [&empty, &full].map(|sandbox| sandbox.claude().started());
    let edit = |name: &str, session: &Session, file: &str| {
        tool(name, session, "Edit", json!({"file_path": session.dir.join(file)}))
    };
    let subjects = vec![
        empty_process(&empty),
        edit("edit again, empty store", &alone, "src/index.ts"),
        edit("edit again, full store", &among, "src/index.ts"),
        edit("first edit of a file, empty store", &alone, "src/{round}.ts"),
        edit("first edit of a file, full store", &among, "src/{round}.ts"),
        subject("stop, full store", among.hook("stop"), among.payload(json!({}))),
        subject("session-start, full store", among.hook("session-start"), among.payload(json!({}))),
    ];
    compare("100 live sessions, 10,000 leases, 100,000 messages", 300, subjects);
    let ending = full.session("claude", "session-0{round}0");
    compare(
        "The end of a session",
        9,
        vec![
            empty_process(&empty),
            subject("session-end, 100 leases held", ending.hook("session-end"), ending.payload(json!({}))),
        ],
    );
}

fn plan() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    let file = |index: usize| format!("src/m{}/f{}.py", index / 20, index % 20);
    let mut task = |index: usize| {
        let footprint = [(); 3].map(|()| file(random.usize(..10_000))).join(", ");
        format!(
            "```task\nid: t{index}\nfootprint: [{footprint}, tests/t{index}/*.py]\nproduces: [i{index}]\nconsumes: [i{}]\n```\n",
            random.usize(..=index)
        )
    };
    sandbox.write("plan.md", (0..1000).map(&mut task).collect::<String>());
    let node = |index: usize| json!({"id": format!("symbol_{index}"), "label": "name()", "file_type": "code", "source_file": file(index / 10), "source_location": "L4", "community": 0});
    // Most links stay within a module, as in real code.
    let mut link = |index: usize| {
        let target =
            if index.is_multiple_of(10) { random.usize(..100_000) } else { index / 400 * 200 + random.usize(..200) };
        json!({"source": format!("symbol_{}", index / 2), "target": format!("symbol_{target}"), "relation": "calls", "confidence": "EXTRACTED", "source_file": file(index / 20)})
    };
    sandbox.write("large/graph.json", json!({"nodes": (0..100_000).map(node).collect::<Vec<_>>(), "links": (0..200_000).map(&mut link).collect::<Vec<_>>()}).to_string());
    let graph = |name: &str, code: &str| {
        let mut command = sandbox.command(BINARY);
        command.args(["plan", "graph", "--plan", "plan.md", "--out", "graph.json", "--graphify-out", code]);
        subject(name, command, String::new())
    };
    compare(
        "A plan of 1,000 tasks",
        7,
        vec![graph("no code graph", "none"), graph("100,000 nodes, 200,000 links", "large")],
    );
}

/// Not a timing: the long form of the race that the test suite runs briefly.
fn race() {
    let sandbox = Sandbox::new();
    for round in 0..1000 {
        let path = format!("src/{round}.rs");
        if round % 2 == 1 {
            sandbox.stale_lease(&path);
        }
        assert_eq!(sandbox.race_for(&path, round), 1, "round {round}");
    }
    println!("\n32 processes racing for one lease, free or stale: one winner in each of 1,000 rounds");
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let groups: [(&str, fn()); 7] = [
        ("events", events),
        ("extremes", extremes),
        ("undo", undo),
        ("replay", replay),
        ("sessions", sessions),
        ("plan", plan),
        ("race", race),
    ];
    groups
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
        .for_each(|(_, group)| group());
}
