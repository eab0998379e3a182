//! A sealed world for tests: its own home, git configuration and repository, and an empty
//! environment.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod canaries;
pub mod feature;
pub mod picture;
pub mod team;
pub mod terminal;
pub mod walk;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Once};

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGQUIT};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_harness");
pub const HOSTS: [&str; 3] = ["claude", "codex", "cursor"];

/// Unsaved edits, an untracked file, a stash, an unmerged branch, an origin, a secret and ignored
/// build output.
const BUSY: &str = r"
mkdir -p docs build/cache node_modules/left-pad
echo API_KEY= > .env.example; echo API_KEY=demo > .env
touch README.md docs/index.md build/cache/index.bin node_modules/left-pad/index.js
commit() { echo $1 >> src/index.ts; git add -A; git commit -qm $1; }
commit two; commit three
git switch -qc unmerged; commit aside; git switch -qc feature main; commit four
git remote add origin git@git.example.com:acme/app.git
git update-ref refs/remotes/origin/main main; git update-ref refs/remotes/origin/feature feature
git branch -q --set-upstream-to origin/feature
echo stashed >> src/index.ts; git stash -q
echo unsaved >> src/index.ts; echo draft > src/untracked.ts
";

pub struct Sandbox {
    pub home: PathBuf,
    pub repo: PathBuf,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// One session of one host, speaking to the hook.
#[derive(Clone)]
pub struct Session<'a> {
    pub sandbox: &'a Sandbox,
    pub host: &'a str,
    pub id: &'a str,
    pub dir: PathBuf,
    /// What the host adds to a subagent's events.
    extra: Value,
}

impl Sandbox {
    /// A repository with no commit.
    pub fn empty() -> Self {
        // Not in `/tmp`, all of which Codex's sandbox may write.
        Self::empty_in("/var/tmp")
    }

    /// The same, with the home directory below `parent`.
    pub fn empty_in(parent: &str) -> Self {
        let folder = TempDir::new_in(parent).unwrap();
        let home = folder.path().canonicalize().unwrap().join("dev");
        let sandbox = Self { repo: home.join("work/app"), home, _folder: folder };
        fs::create_dir_all(&sandbox.repo).unwrap();
        sandbox.write(
            "../../.gitconfig",
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = \
             main\n[gc]\nauto = 0\n",
        );
        sandbox.sh("git init -q");
        sandbox
    }

    /// A clean repository on `main`.
    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.write(".gitignore", ".env\nbuild/\nnode_modules/\n");
        sandbox.write("src/index.ts", "one\n");
        sandbox.sh("git add -A; git commit -qm one");
        sandbox
    }

    /// The repository that the labels in `fixtures/commands` assume.
    pub fn busy() -> Self {
        let sandbox = Self::new();
        sandbox.sh(BUSY);
        sandbox
    }

    pub fn env(&self) -> Vec<(String, String)> {
        // Only the system's programs and git, so that no agent installed on this machine is ever
        // found.
        let path = std::env::var_os("PATH").unwrap();
        let git = std::env::split_paths(&path)
            .map(|folder| folder.join("git"))
            .find(|git| git.is_file())
            .unwrap();
        let tools = self.home.with_file_name("bin");
        let _ = fs::create_dir(&tools);
        let _ = std::os::unix::fs::symlink(git, tools.join("git"));
        for shadowed in ["claude", "codex"] {
            let _ = std::os::unix::fs::symlink("/usr/bin/false", tools.join(shadowed));
        }
        let path = format!("{}:/usr/bin:/bin", tools.display());
        let pairs = [
            ("HOME", self.home.to_str().unwrap()),
            ("PATH", &path),
            ("SHELL", "/bin/bash"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("TZ", "UTC"),
        ];
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        heed_keys();
        let mut command = Command::new(program);
        command.env_clear().envs(self.env()).current_dir(&self.repo);
        command
    }

    /// Runs a script that the test itself wrote, to set the scene.
    pub fn sh(&self, script: &str) -> String {
        run(self.command("bash").args(["-ec", script]), b"").ok()
    }

    pub fn harness(&self, args: &[&str]) -> Run {
        run(self.command(BINARY).args(args), b"")
    }

    /// A shell for `script` under the wrapper, as Codex would start it once its session has begun.
    pub fn wrapped(&self, script: &str) -> Command {
        self.session("codex", "wrapped").shell("true").ok();
        let mut command = self.command(BINARY);
        command.args(["shell", "codex", "/bin/bash", "-c", script]);
        command.env("CODEX_SESSION_ID", "wrapped").env("CODEX_TOOL_CALL_ID", "call");
        command
    }

    /// As a person at a terminal, who types `keys`.
    pub fn at_terminal(&self, args: &[&str], keys: &str) -> Run {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut keyboard = fs::File::from(terminal.master);
        keyboard.write_all(keys.as_bytes()).unwrap();
        self.command(BINARY).args(args).stdin(terminal.slave).output().unwrap().into()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn script(&self, path: &str, content: &str) {
        self.write(path, content);
        fs::set_permissions(self.repo.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.repo.join(path).symlink_metadata().is_ok()
    }

    pub fn session<'a>(&'a self, host: &'a str, id: &'a str) -> Session<'a> {
        Session { sandbox: self, host, id, dir: self.repo.clone(), extra: json!({}) }
    }

    pub fn claude(&self) -> Session<'_> {
        self.session("claude", "session-one")
    }

    /// Starts an edit of one file in each of 32 sessions at once, and gives how many may go ahead.
    pub fn race_for(&self, path: &str, round: usize) -> usize {
        let racers: Vec<_> = (0..32)
            .map(|racer| {
                let id = format!("racer-{round}-{racer}");
                let session = self.session("claude", &id);
                let child = session
                    .hook("pre-tool")
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()
                    .unwrap();
                (
                    child,
                    session.payload(json!({
                        "tool_name": "Edit",
                        "tool_input": {"file_path": self.repo.join(path)},
                    })),
                )
            })
            .collect();
        // All are waiting for their input before the first gets it.
        let released: Vec<_> = racers
            .into_iter()
            .map(|(mut child, payload)| {
                child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
                child
            })
            .collect();
        released
            .into_iter()
            .map(|mut child| child.wait().unwrap())
            .filter(|status| status.success())
            .count()
    }

    /// Leaves the lease of a session that is long gone.
    pub fn stale_lease(&self, path: &str) {
        let lease = json!({
            "version": 1,
            "repo_relative_path": path,
            "session_id": "gone",
            "worktree": self.repo,
            "acquired_at": 1,
        });
        self.write(
            format!(".git/harness/leases/{}.lock", harness::base::text::sha256_hex(path)),
            lease.to_string(),
        );
    }

    /// For a test of what holds where there is no fence.
    pub fn turn_fence_off(&self) {
        self.write("../../.config/harness/harness.toml", "fence.enabled = false\n");
    }

    /// The step that only the person can take for Codex.
    pub fn trust_project(&self) {
        let config = self.home.join(".codex/config.toml");
        let before = fs::read_to_string(&config).unwrap_or_default();
        self.write(
            config,
            format!("{before}\n[projects.{:?}]\ntrust_level = \"trusted\"\n", self.repo),
        );
    }
}

impl Session<'_> {
    pub fn within(mut self, dir: impl AsRef<Path>) -> Self {
        self.dir = self.dir.join(dir).canonicalize().unwrap();
        self
    }

    /// Sends an event, with the fields that the host always adds.
    pub fn send(&self, event: &str, fields: Value) -> Run {
        run(&mut self.hook(event), self.payload(fields).as_bytes())
    }

    pub fn hook(&self, event: &str) -> Command {
        let mut command = self.sandbox.command(BINARY);
        command.args(["hook", event, "--host", self.host]).current_dir(&self.dir);
        if self.host == "claude" {
            command.env("CLAUDE_PROJECT_DIR", &self.dir);
        }
        command
    }

    pub fn payload(&self, fields: Value) -> String {
        let mut payload = match self.host {
            "cursor" => {
                json!({
                    "conversation_id": self.id,
                    "cursor_version": "2.0",
                    "workspace_roots": [self.dir],
                    "cwd": "",
                })
            }
            _ => json!({"session_id": self.id, "cwd": self.dir}),
        };
        payload.as_object_mut().unwrap().extend(
            [&self.extra, &fields]
                .into_iter()
                .flat_map(|fields| fields.as_object().unwrap().clone()),
        );
        payload.to_string()
    }

    pub fn tool(&self, name: &str, input: Value) -> Run {
        self.send("pre-tool", json!({"tool_name": name, "tool_input": input}))
    }

    /// Shows the hook a command. Nothing runs it.
    pub fn shell(&self, command: &str) -> Run {
        self.tool(if self.host == "cursor" { "Shell" } else { "Bash" }, json!({"command": command}))
    }

    pub fn edit(&self, path: &str) -> Run {
        match self.host {
            "codex" => self.tool(
                "apply_patch",
                json!({
                    "command": format!("*** Begin Patch\n*** Update File: {path}\n-a\n+b\n*** End \
                             Patch"),
                }),
            ),
            _ => self.tool("Edit", json!({"file_path": self.dir.join(path)})),
        }
    }

    pub fn started(self) -> Self {
        self.send("session-start", json!({})).ok();
        self
    }

    /// Passes the hook, and then really writes.
    pub fn writes(&self, path: &str) {
        self.edit(path).ok();
        self.sandbox.write(self.dir.join(path), format!("by {}\n", self.id));
    }

    /// `harness` in the agent's shell.
    pub fn own_command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.command(BINARY);
        command
            .args(args)
            .current_dir(&self.dir)
            .env(harness::hosts::Host::named(self.host).unwrap().session_variable, self.id);
        command
    }

    pub fn runs(&self, args: &[&str]) -> Run {
        run(&mut self.own_command(args), b"")
    }

    /// The reason for which the hook makes the turn go on, if it does.
    pub fn ends_turn(&self, is_prolonged: bool) -> Option<String> {
        let answer = self.send("stop", json!({"stop_hook_active": is_prolonged})).ok();
        let reply: Value = serde_json::from_str(&answer).unwrap_or_default();
        reply["reason"]
            .as_str()
            .filter(|_| reply["decision"] == "block")
            .or(reply["followup_message"].as_str())
            .or(reply["hookSpecificOutput"]["additionalContext"].as_str())
            .map(str::to_owned)
    }

    pub fn says(&self, prompt: &str) -> Run {
        self.send("prompt", json!({"prompt": prompt}))
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The hook stops reading input that is past its limit.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap().into()
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn failed(self) -> String {
        assert_ne!(self.status, 0, "{self:?}");
        self.stderr + &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    #[track_caller]
    pub fn passes(&self) {
        assert!(
            self.status == 0 && self.stderr.is_empty() && matches!(self.stdout.trim(), "" | "{}"),
            "{self:?}"
        );
    }

    #[track_caller]
    pub fn refused(&self) -> &str {
        assert_eq!(self.status, 2, "{self:?}");
        self.stderr.trim_end()
    }

    /// Why a call is held. Claude Code is told so without the status of an error.
    #[track_caller]
    pub fn held(&self) -> String {
        if self.status != 0 {
            return self.refused().to_owned();
        }
        let answer = &self.json()["hookSpecificOutput"];
        assert_eq!(answer["permissionDecision"], "deny", "{self:?}");
        answer["permissionDecisionReason"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn asks(&self) -> String {
        assert_eq!(self.json()["hookSpecificOutput"]["permissionDecision"], "ask", "{self:?}");
        self.json()["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn note(&self) -> String {
        let reply = &self.json()["hookSpecificOutput"];
        assert!(self.status == 0 && reply["permissionDecision"].is_null(), "{self:?}");
        reply["additionalContext"].as_str().unwrap().to_owned()
    }

    /// The line that a refusal ends with.
    #[track_caller]
    pub fn approval_line(&self) -> String {
        let line = self.refused().lines().last().unwrap();
        assert!(line.starts_with("harness approve "), "{self:?}");
        line.to_owned()
    }
}

#[track_caller]
pub fn contains(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "expected {part:?} in:\n{}", text.as_ref());
}

/// Every path below `root`, with its mode and its bytes or link target, except where `skip` says
/// so.
pub fn tree(root: &Path, skip: &dyn Fn(&Path) -> bool) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for path in
        fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !skip(path))
    {
        let metadata = path.symlink_metadata().unwrap();
        let link = path.read_link().map(|target| target.into_os_string().into_encoded_bytes());
        if metadata.is_dir() {
            found.extend(tree(&path, skip));
        }
        found.insert(
            path.clone(),
            (metadata.mode(), link.or_else(|_| fs::read(&path)).unwrap_or_default()),
        );
    }
    found
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A script's background job ignores Ctrl-C, and so would each program that a test sends it to.
/// A signal that has a handler is not passed on as ignored.
fn heed_keys() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        for signal in [SIGINT, SIGQUIT] {
            signal_hook::flag::register_conditional_default(signal, Arc::new(true.into())).unwrap();
        }
    });
}
