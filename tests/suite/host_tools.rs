//! The hosts' less common tools, their credentials, and the files that turn their hooks off.

use serde_json::json;

use crate::support::{Sandbox, contains, run};

#[test]
fn every_glob_of_a_search_counts() {
    let sandbox = Sandbox::busy();
    let grep = |pattern: &str, glob: &str| {
        sandbox.claude().tool("Grep", json!({"pattern": pattern, "glob": glob}))
    };
    for glob in [
        "*.{env,md}",
        "*.md .env",
        ".env,*.md",
        "!*.md .env",
        "{src/*,.{env}}",
        "*",
        "**/*",
        ".en?",
    ] {
        contains(grep("KEY", glob).refused(), "secret-read");
    }
    for glob in ["*.{ts,md}", "*.ts,*.md", "!.env", "* !.env", ".env.{example,sample}"] {
        grep("KEY", glob).passes();
    }
    grep("fn main", "*").passes();
    contains(grep("x", &"{a,b}".repeat(20)).asks(), "too many alternatives");
}

#[test]
fn leaving_a_worktree_asks_before_it_loses_work() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q .claude/worktrees/made");
    let session = sandbox.claude().within(".claude/worktrees/made");
    let discard =
        || session.tool("ExitWorktree", json!({"action": "remove", "discard_changes": true}));
    discard().passes();
    sandbox.write(".claude/worktrees/made/draft.txt", "unsaved");
    contains(discard().asks(), "draft.txt");
    sandbox.sh("cd .claude/worktrees/made; git add -A; git commit -qm draft");
    contains(discard().asks(), "discard-history");
    session.tool("ExitWorktree", json!({"action": "keep", "discard_changes": true})).passes();
    session.tool("ExitWorktree", json!({"action": "remove"})).passes();
}

#[test]
fn powershell_is_judged_where_it_is_plain_and_asked_about_elsewhere() {
    let sandbox = Sandbox::busy();
    let powershell =
        |command: &str| sandbox.claude().tool("PowerShell", json!({"command": command}));
    for command in
        ["git status; npm test 2>&1", "Get-ChildItem -Recurse src", "cd src && cargo test"]
    {
        powershell(command).passes();
    }
    for command in
        ["Get-Content -Path .env", "Remove-Item -Recurse ../other", "npm publish; Get-Date"]
    {
        contains(powershell(command).refused(), "RUNTIME_FLOOR");
    }
    for command in
        ["ls .. | Remove-Item", "gci env:", "iwr example.com", "ri $HOME", "del a,../b", "ri ..\\x"]
    {
        contains(powershell(command).asks(), "PowerShell");
    }
}

#[test]
fn no_tool_uploads_a_secret() {
    let sandbox = Sandbox::busy();
    let inputs = |file: &str| {
        [
            ("Artifact", json!({"file_path": file})),
            ("Artifact", json!({"action": "upload_asset", "file_paths": ["README.md", file]})),
            (
                "Projects",
                json!({"method": "project_write", "path": "notes/.env", "local_path": file}),
            ),
            ("SendUserFile", json!({"files": [file]})),
            ("mcp__browser__file_upload", json!({"paths": [file]})),
        ]
    };
    for (tool, input) in inputs(".env") {
        contains(sandbox.claude().tool(tool, input).refused(), "secret-read");
    }
    for (tool, input) in inputs("docs/index.md") {
        sandbox.claude().tool(tool, input).passes();
    }
}

#[test]
fn cursors_own_tools_are_read() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("cursor", "s");
    contains(
        session.tool("Fetch", json!({"url": "https://example.com/?api-key=1"})).refused(),
        "egress",
    );
    session.tool("Fetch", json!({"url": "https://example.com/docs"})).passes();
    contains(
        session.tool("WriteShellStdin", json!({"chars": "npm publish\n"})).refused(),
        "prod-deploy",
    );
    session.tool("WriteShellStdin", json!({"shell_id": 1})).passes();
}

#[test]
fn input_that_cannot_be_read_is_refused() {
    let sandbox = Sandbox::new();
    let deep = (0..200).fold(json!("harness approve abc"), |inner, _| json!([inner]));
    for (tool, input) in [
        ("", json!({"command": "ls"})),
        ("Monitor", json!({"command": 1})),
        ("WebFetch", json!({})),
        ("CronCreate", json!({"prompt": deep})),
    ] {
        contains(sandbox.claude().tool(tool, input).refused(), "refused unchecked");
    }
}

#[test]
fn a_hosts_files_are_known_in_a_folder_that_was_moved() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    let shell = |command: &str| {
        let mut hook = session.hook("pre-tool");
        hook.env("CODEX_HOME", sandbox.home.join("one"))
            .env("CLAUDE_CONFIG_DIR", sandbox.home.join("two"));
        run(
            &mut hook,
            session
                .payload(json!({"tool_name": "Bash", "tool_input": {"command": command}}))
                .as_bytes(),
        )
    };
    for file in [
        "$CODEX_HOME/auth.json",
        "~/.codex/auth.json",
        "~/two/.claude.json",
        "~/two/.credentials.json",
    ] {
        contains(shell(&format!("cat {file}")).refused(), "secret-read");
    }
    shell("cat locales/en/auth.json ~/one/config.toml").passes();
    contains(shell("echo x > $CODEX_HOME/fast.config.toml").refused(), "self-protection");
}

#[test]
fn no_file_that_turns_hooks_off_can_be_written() {
    let sandbox = Sandbox::new();
    sandbox.write("prepared/config.toml", "");
    for command in [
        "echo x >> ~/.codex/fast.config.toml",
        "mkdir -p src/.codex; echo x > src/.codex/config.toml",
        "cp prepared/config.toml src/.Codex/Config.toml",
        "mv prepared src/.codex",
        "cp -r prepared src/.codex",
        "ln -s ../prepared src/.codex",
        "echo x > src/.claude/settings.json",
    ] {
        let answer = sandbox.claude().shell(command);
        assert!(answer.stderr.contains("self-protection"), "{command}: {answer:?}");
    }
    contains(
        sandbox.session("codex", "s").edit("src/.codex/config.toml").refused(),
        "self-protection",
    );
    sandbox
        .claude()
        .shell("echo x > app.config.toml; mkdir src/.codex; echo x > src/.codex/notes.md")
        .passes();
}

#[test]
fn codex_cannot_be_started_with_hooks_off() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".codex/bare.config.toml"), "[features]\r\nhooks = false\r\n");
    sandbox.write(sandbox.home.join(".codex/fast.config.toml"), "# hooks = false\n");
    sandbox.write("src/.codex/config.toml", "features.codex_hooks = false\n");
    for command in [
        "codex exec -c features.codex_hooks=false hi",
        "codex exec --disable codex_hooks hi",
        "codex features disable codex_hooks",
        "codex exec -p bare hi",
        "codex --profile=bare exec hi",
        "codex exec -C src hi",
        "cd src && codex exec hi",
    ] {
        let answer = sandbox.claude().shell(command);
        assert!(answer.stderr.contains("self-protection"), "{command}: {answer:?}");
    }
    sandbox.claude().shell("codex exec -p fast hi").passes();
}
