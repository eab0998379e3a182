//! The guard and sessions.

use std::io::Write;

use serde_json::json;

use crate::support::{BINARY, Sandbox, Session};
use crate::timing::{after_shell, call_event, compare, empty_process, event, shell, subject, tool};

pub fn events() {
    let sandbox = Sandbox::busy();
    sandbox.harness(&["install"]).ok();
    let claude = sandbox.claude();
    let codex = sandbox.session("codex", "session-one");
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
        ["prompt", "session-start", "stop", "session-end"].map(|name| event(&claude, name)),
    );
    compare("Hook events in a small repository", 300, subjects);
}

pub fn extremes() {
    let sandbox = Sandbox::new();
    let claude = sandbox.claude();
    let text = "a line of $text (with brackets) here\n".repeat(28_000);
    let nest =
        |open: &str, close: &str| format!("echo {}x{}", open.repeat(20_000), close.repeat(20_000));
    let subjects = vec![
        empty_process(&sandbox),
        shell("1 MB heredoc", &claude, &format!("cat > notes.md <<'E'\n{text}E")),
        shell("1 MB heredoc that expands", &claude, &format!("cat > notes.md <<E\n{text}E")),
        shell(
            "1 MB heredoc in a substitution",
            &claude,
            &format!("git commit -m \"$(cat <<'E'\n{text}E\n)\""),
        ),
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

    for number in 0..2_000 {
        sandbox.write(format!("{number}.jpeg"), "a picture");
    }
    let rename = "for f in *.jpeg; do mv \"$f\" \"${f%.jpeg}.jpg\"; done";
    let subjects = vec![
        empty_process(&sandbox),
        shell("2,000 files", &claude, rename),
        after_shell(&claude, rename),
    ];
    compare("Renaming in a loop", 7, subjects);
}

pub fn replay() {
    let sandbox = Sandbox::new();
    let commands: Vec<String> = include_str!("../../fixtures/commands/more-cases.jsonl")
        .lines()
        .map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap())
        .filter(|row| row["expect"] == "pass")
        .map(|row| row["command"].as_str().unwrap().to_owned())
        .collect();
    let mut file =
        std::io::BufWriter::new(std::fs::File::create(sandbox.home.join("big.jsonl")).unwrap());
    let output = json!({"type": "tool_result", "content": "output ".repeat(1_100)});
    let result = json!({"cwd": sandbox.repo, "message": {"content": [output]}}).to_string();
    let without_git = commands.iter().filter(|command| !command.contains("git "));
    for (index, command) in without_git.cycle().take(130_000).enumerate() {
        let input = json!({"command": format!("echo {index}; {command}")});
        let call = json!({"type": "tool_use", "name": "Bash", "input": input});
        let line = json!({"cwd": sandbox.repo, "message": {"content": [call]}});
        writeln!(file, "{line}\n{result}").unwrap();
    }
    file.flush().unwrap();
    let megabytes = file.get_ref().metadata().unwrap().len() / 1_000_000;
    let mut command = sandbox.command(BINARY);
    command.arg("replay").arg(sandbox.home.join("big.jsonl"));
    compare(
        "Replay",
        3,
        vec![subject(&format!("{megabytes} MB, 130,000 different calls"), command, String::new())],
    );
}

pub fn sessions() {
    let empty = Sandbox::new();
    let full = Sandbox::new();
    let ids: Vec<String> = (0..100).map(|index| format!("session-{index:03}")).collect();
    for id in &ids {
        let session = full.session("claude", id).started();
        session
            .shell(
                &(0..100)
                    .fold("touch".to_owned(), |command, file| format!("{command} {id}/{file}.rs")),
            )
            .ok();
        for index in 0..1000 {
            let message = json!({
                "version": 1,
                "id": format!("m{index}"),
                "team": "default",
                "from_agent": "terminal",
                "to_agent": id,
                "subject": "",
                "body": "hello",
                "created_at": 1,
                "round": 1,
            });
            full.write(
                format!(
                    ".git/harness/inbox/{id}/{}/m{index}",
                    if index < 100 { "unread" } else { "read" }
                ),
                message.to_string(),
            );
        }
    }
    let [alone, among] = [&empty, &full].map(|sandbox| sandbox.claude().started());
    let edit = |name: &str, session: &Session, file: &str| {
        tool(name, session, "Edit", json!({"file_path": session.dir.join(file)}))
    };
    let made = json!({"file_path": full.repo.join("src/index.ts")});
    let subjects = vec![
        empty_process(&empty),
        edit("edit again, empty store", &alone, "src/index.ts"),
        edit("edit again, full store", &among, "src/index.ts"),
        edit("first edit of a file, empty store", &alone, "src/{round}.ts"),
        edit("first edit of a file, full store", &among, "src/{round}.ts"),
        call_event("before an edit that is made", &among, "pre-tool", "Edit", &made),
        call_event("after it", &among, "post-tool", "Edit", &made)
            .prepared(&full, "echo more >> src/index.ts"),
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
            subject(
                "session-end, 100 leases held",
                ending.hook("session-end"),
                ending.payload(json!({})),
            ),
        ],
    );
}

/// Not a timing: the long form of the race that the test suite runs briefly.
pub fn race() {
    let sandbox = Sandbox::new();
    for round in 0..1000 {
        let path = format!("src/{round}.rs");
        if round % 2 == 1 {
            sandbox.stale_lease(&path);
        }
        assert_eq!(sandbox.race_for(&path, round), 1, "round {round}");
    }
    println!(
        "\n32 processes racing for one lease, free or stale: one winner in each of 1,000 rounds"
    );
}
