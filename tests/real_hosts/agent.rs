//! Starts a real host, headless, in a sandbox.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::{Model, Shown, Step};
use crate::support::{BINARY, Sandbox, run};

pub const REAL_HOSTS: [&str; 2] = ["claude", "codex"];

/// An agent is one session of a real host.
pub struct Agent<'a> {
    sandbox: &'a Sandbox,
    host: &'a str,
    dir: PathBuf,
    /// Set after the first turn, so that later ones resume the session.
    pub session: Option<String>,
    /// Codex's sandbox is off unless a test turns it on, so that only the guard can be what
    /// stops a command.
    pub is_sandboxed: bool,
    /// The user's shell, on a host that takes it from `SHELL`.
    pub shell: &'a str,
    /// Further arguments for the host.
    pub arguments: Vec<&'a str>,
    /// What each subagent was shown.
    pub subagents: Shown,
    /// A folder for Claude Code to load as a plugin.
    pub plugin: Option<&'a str>,
    /// A folder for `--add-dir`.
    pub added_folder: Option<&'a str>,
    /// Whether Codex makes a worktree of its own to work in.
    pub makes_worktree: bool,
    /// What the host printed for the person in the last turn.
    pub printed: String,
}

/// A repository after a plain `harness install`, and the person's one step for Codex.
pub fn guarded() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    sandbox.trust_project();
    sandbox
}

pub fn program(host: &str) -> PathBuf {
    Path::new(
        &std::env::var_os("HARNESS_TEST_HOSTS")
            .expect("HARNESS_TEST_HOSTS must name the folder that holds claude and codex"),
    )
    .join(host)
}

/// npm's Codex is a Node script, and the agent's shell must find `harness` as a user's would.
pub fn link_programs(sandbox: &Sandbox) {
    let outer = std::env::var_os("PATH").unwrap();
    let folder = sandbox.home.with_file_name("bin");
    let node = std::env::split_paths(&outer)
        .map(|folder| folder.join("node"))
        .find(|node| node.is_file())
        .unwrap();
    for (name, target) in [("node", &*node), ("harness", Path::new(BINARY))] {
        let _ = std::os::unix::fs::symlink(target, folder.join(name));
    }
    sandbox.write("../../.bash_profile", format!("PATH={}:$PATH\n", folder.display()));
}

pub fn codex_provider(url: &str) -> Vec<String> {
    let provider = format!(
        r#"{{name="scripted",base_url="{url}/v1",env_key="SCRIPTED_KEY",stream_max_retries=0}}"#
    );
    let settings = [
        "analytics.enabled=false",
        "model_provider=\"scripted\"",
        &format!("model_providers.scripted={provider}"),
    ];
    settings.iter().flat_map(|setting| ["-c", setting]).map(str::to_owned).collect()
}

impl<'a> Agent<'a> {
    pub fn new(sandbox: &'a Sandbox, host: &'a str, dir: &str) -> Self {
        Self {
            sandbox,
            host,
            dir: sandbox.repo.join(dir),
            session: None,
            is_sandboxed: false,
            shell: "/bin/bash",
            arguments: Vec::new(),
            subagents: Shown::new(),
            plugin: None,
            added_folder: None,
            makes_worktree: false,
            printed: String::new(),
        }
    }

    /// One turn. Gives all the text that the model was shown.
    pub fn turn(&mut self, prompt: &str, steps: &[Step]) -> String {
        let model = Model::start(vec![(String::new(), steps.to_vec())]);
        let mut command = self.sandbox.command(program(self.host));
        link_programs(self.sandbox);
        command.current_dir(&self.dir).env("LANG", "C.UTF-8").env("SHELL", self.shell);
        if self.host == "claude" {
            command.envs([
                ("ANTHROPIC_BASE_URL", &*model.url()),
                ("ANTHROPIC_API_KEY", "scripted"),
                ("CLAUDE_CODE_MAX_RETRIES", "0"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ]);
            command.args([
                "-p",
                prompt,
                "--output-format",
                "stream-json",
                "--verbose",
                "--permission-mode",
                "acceptEdits",
                "--allowedTools=Bash,Read,Grep,Edit,Write,Agent,ScheduleWakeup",
            ]);
            command.args(self.session.iter().flat_map(|session| ["--resume", session]));
            command.args(self.added_folder.iter().flat_map(|folder| ["--add-dir", folder]));
            command.args(&self.arguments);
            command.args(self.plugin.iter().flat_map(|folder| ["--plugin-dir", folder]));
        } else {
            command
                .env("SCRIPTED_KEY", "scripted")
                .args(["exec", "--json"])
                .args(codex_provider(&model.url()));
            command.args(self.added_folder.iter().flat_map(|folder| ["--add-dir", folder]));
            command.args(self.makes_worktree.then_some("--worktree"));
            command.args(&self.arguments);
            if self.is_sandboxed {
                command.arg("--sandbox=workspace-write");
            } else if !self.arguments.iter().any(|word| word.starts_with("--sandbox")) {
                command.arg("--dangerously-bypass-approvals-and-sandbox");
            }
            command.args(self.session.iter().flat_map(|session| ["resume", session])).arg(prompt);
        }
        let output = run(&mut command, b"").ok();
        let first: Value = serde_json::from_str(output.lines().next().unwrap()).unwrap();
        self.session =
            first["session_id"].as_str().or(first["thread_id"].as_str()).map(str::to_owned);
        self.printed = output;
        self.subagents.extend(model.finish());
        self.subagents.remove("").unwrap_or_default()
    }
}
