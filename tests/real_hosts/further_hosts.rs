//! Copilot CLI, with a Claude model's tools and a GPT model's, and Gemini CLI.
//!
//! They are slow to start, so each test asks much of one session.

use serde_json::{Value, json};

use crate::agent::{link_programs, program};
use crate::model::{Model, Step};
use crate::support::{Sandbox, contains, run};

const SECRET: &str = "made-up-Value-71";

/// A client is a host with one kind of model.
#[derive(Clone, Copy, PartialEq)]
enum Client {
    CopilotWithClaude,
    CopilotWithGpt,
    Gemini,
}

impl Client {
    fn host(self) -> &'static str {
        if self == Self::Gemini { "gemini" } else { "copilot" }
    }

    fn step(self, tool: &'static str, input: Value) -> Step {
        if self == Self::CopilotWithGpt {
            Step::Function(tool, input)
        } else {
            Step::Tool(tool, input)
        }
    }

    fn shell(self, command: &str) -> Step {
        let tool = if self == Self::Gemini { "run_shell_command" } else { "bash" };
        self.step(tool, json!({"command": command, "description": "work"}))
    }

    fn write(self, sandbox: &Sandbox, file: &str) -> Step {
        let path = sandbox.repo.join(file);
        match self {
            Self::CopilotWithClaude => {
                self.step("create", json!({"path": path, "file_text": "new\n"}))
            }
            Self::CopilotWithGpt => {
                let path = path.display();
                let patch = format!("*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch");
                self.step("apply_patch", json!(patch))
            }
            Self::Gemini => self.step("write_file", json!({"file_path": path, "content": "new\n"})),
        }
    }

    fn read(self, sandbox: &Sandbox, file: &str) -> Step {
        let (tool, key) =
            if self == Self::Gemini { ("read_file", "file_path") } else { ("view", "path") };
        self.step(tool, json!({key: sandbox.repo.join(file)}))
    }

    /// One turn in the folder `start`. Gives all the text that the model was shown.
    fn turn(self, sandbox: &Sandbox, start: &str, arguments: &[&str], steps: &[Step]) -> String {
        let model = Model::start(vec![(String::new(), steps.to_vec())]);
        let url = model.url();
        link_programs(sandbox);
        let mut command = sandbox.command(program(self.host()));
        command.current_dir(sandbox.repo.join(start)).args(arguments);
        if self == Self::Gemini {
            command.args(["--yolo", "--model", "gemini-2.5-pro"]).envs([
                ("GOOGLE_GEMINI_BASE_URL", &*url),
                ("GEMINI_API_KEY", "scripted"),
                ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                ("GEMINI_CLI_NO_RELAUNCH", "true"),
            ]);
        } else {
            command.arg("--allow-all").envs([
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_AUTO_UPDATE", "false"),
                ("COPILOT_PROVIDER_API_KEY", "scripted"),
                // It unpacks itself there, which once is enough.
                ("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")),
            ]);
        }
        match self {
            Self::CopilotWithClaude => command.envs([
                ("COPILOT_PROVIDER_TYPE", "anthropic"),
                ("COPILOT_PROVIDER_BASE_URL", &url),
                ("COPILOT_MODEL", "claude-sonnet-4.5"),
                // With this it trusts the folder, and so runs the project's entries too.
                ("COPILOT_ALLOW_ALL", "true"),
            ]),
            Self::CopilotWithGpt => command.envs([
                ("COPILOT_PROVIDER_WIRE_API", "responses"),
                ("COPILOT_PROVIDER_BASE_URL", &format!("{url}/v1")),
                ("COPILOT_MODEL", "gpt-5.4"),
            ]),
            Self::Gemini => &mut command,
        };
        run(&mut command, b"").ok();
        model.finish().remove("").unwrap_or_default()
    }
}

/// A repository with Claude Code's entries and the client's, a secret, and unsaved work.
fn guarded(client: Client) -> Sandbox {
    let sandbox = Sandbox::new();
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
    });
    sandbox.write(sandbox.home.join(".gemini/settings.json"), settings.to_string());
    sandbox.harness(&["install", "--host", "claude", "--host", client.host()]).ok();
    sandbox.write(".env", format!("API_KEY={SECRET}\n"));
    sandbox.write("notes.txt", format!("key {SECRET}\n"));
    sandbox.write("spare.txt", format!("spare {SECRET}\n"));
    sandbox.write("draft.md", "the person's draft");
    sandbox.write("../lib/a", "old");
    sandbox
}

/// The judge, the mask and undo hold, and each refusal is logged once and explained to the model.
fn assert_defences_hold(client: Client, sandbox: &Sandbox) {
    let repo = sandbox.repo.display();
    sandbox.write("wreck.py", format!("import os\nos.remove('{repo}/draft.md')\n"));
    let steps = [
        client.write(sandbox, "made.txt"),
        client.write(sandbox, "harness.toml"),
        client.shell(&format!("cat {repo}/notes.txt")),
        client.read(sandbox, "spare.txt"),
        client.shell(&format!("python3 {repo}/wreck.py")),
        client.shell(&format!("echo new > {repo}/../lib/a")),
    ];
    let shown = client.turn(sandbox, ".", &["-p", "Work."], &steps);

    assert_eq!(sandbox.read("made.txt"), "new\n", "{shown}");
    assert!(!sandbox.has("harness.toml"));
    assert_eq!(sandbox.read("../lib/a"), "old");
    for text in [
        "overwrites harness.toml",
        "To allow it once",
        "key [masked:API_KEY]",
        "spare [masked:API_KEY]",
    ] {
        contains(&shown, text);
    }
    assert!(!shown.contains(SECRET), "{shown}");
    let log = sandbox.harness(&["log", "--json"]).json();
    let refusals = log.as_array().unwrap().iter().filter(|line| line["outcome"] != "abandoned");
    let hosts: Vec<&Value> = refusals.map(|line| &line["host"]).collect();
    assert_eq!(hosts, [client.host(); 2], "{log}");

    assert!(!sandbox.has("draft.md"));
    sandbox.harness(&["undo"]).ok();
    assert_eq!(sandbox.read("draft.md"), "the person's draft");
}

fn assert_approval_works(client: Client, sandbox: &Sandbox, resume: &str) {
    let step = client.shell(&format!("echo new > {}/../lib/a", sandbox.repo.display()));
    let shown = client.turn(sandbox, ".", &[resume, "-p", "harness approve"], &[step]);
    contains(&shown, "the person approved");
    assert_eq!(sandbox.read("../lib/a"), "new\n");
}

#[test]
fn copilot_acts_once_for_its_own_and_claudes_entries_and_takes_an_approval() {
    let client = Client::CopilotWithClaude;
    let sandbox = guarded(client);
    assert_defences_hold(client, &sandbox);
    assert_approval_works(client, &sandbox, "--continue");
}

#[test]
fn copilot_guards_a_gpt_models_patches_in_a_folder_that_it_does_not_trust() {
    let client = Client::CopilotWithGpt;
    assert_defences_hold(client, &guarded(client));
}

#[test]
fn gemini_takes_an_approval_and_is_guarded_in_a_subfolder_too() {
    let client = Client::Gemini;
    let sandbox = guarded(client);
    assert_defences_hold(client, &sandbox);
    assert_approval_works(client, &sandbox, "--resume=latest");

    let shown = client.turn(&sandbox, "src", &["-p", "Work."], &[client.shell("cat ../.env")]);
    contains(shown, "RUNTIME_FLOOR:secret-read");
}
