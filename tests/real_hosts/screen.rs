//! Claude Code in its interactive screen, under a tmux server of the test's own.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::agent::{link_programs, program};
use crate::model::Model;
use crate::support::{Sandbox, run};

const PATIENCE: Duration = Duration::from_secs(60);

/// A screen is one running session, which ends when this is dropped.
pub struct Screen<'a> {
    sandbox: &'a Sandbox,
}

impl<'a> Screen<'a> {
    pub fn start(sandbox: &'a Sandbox, model: &Model) -> Self {
        link_programs(sandbox);
        let projects = json!({sandbox.repo.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
        let state = json!({"hasCompletedOnboarding": true, "projects": projects});
        sandbox.write("../../.claude.json", state.to_string());
        let screen = Self { sandbox };
        let mut command = screen.tmux(&["new", "-d", "-x", "200", "-y", "100"]);
        command.arg(program("claude"));
        command.args(["--permission-mode", "acceptEdits", "--allowedTools=Bash"]);
        command.envs([
            ("LANG", "C.UTF-8"),
            ("ANTHROPIC_BASE_URL", &*model.url()),
            ("ANTHROPIC_AUTH_TOKEN", "scripted"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ]);
        run(&mut command, b"").ok();
        screen.shows("accept edits on");
        screen
    }

    pub fn enter(&self, prompt: &str) {
        run(&mut self.tmux(&["send-keys", "-l", prompt]), b"").ok();
        self.shows(prompt);
        run(&mut self.tmux(&["send-keys", "Enter"]), b"").ok();
    }

    /// Waits for a text, and gives all that is on the screen then.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let shown = run(&mut self.tmux(&["capture-pane", "-p"]), b"").ok();
            if shown.contains(text) {
                return shown;
            }
            assert!(Instant::now() < deadline, "no `{text}` in:\n{shown}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn tmux(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command("tmux");
        command.arg("-S").arg(self.sandbox.home.join("tmux")).args(arguments);
        command
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        run(&mut self.tmux(&["kill-server"]), b"");
    }
}
