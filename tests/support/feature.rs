//! A feature called `shop`, and a session that takes it through the hook as a host would.

use std::sync::atomic::{AtomicUsize, Ordering};

use harness::features::Folder;
use harness::features::audit::StoredRecord;
use serde_json::{Value, json};

use super::{Run, Sandbox, Session, contains};

pub const DISCOVERY: &str = "# shop\n\n## Intent\n\nSell things from a todo list.\n\n\
    ## Edge cases\n\n- An empty cart.\n\n\
    ## Non-functionals\n\n- Fast.\n\n## Acceptance criteria\n\n\
    - AC1: a cart has items\n- AC2: the docs say so\n";
/// `cart` and `docs` can run side by side, and `pay` waits for `cart`.
pub const PLAN: &str = "# Plan\n\nVERSION-IMPACT: minor\n\n## Cart\n\nHold the items.\n\n\
    ```task\nid: cart\nfootprint: [src/cart/]\nproduces: [cart-api]\n\
    satisfies: [AC1]\n```\n\n## Docs\n\n\
    ```task\nid: docs\nfootprint: [docs/*.md]\nsatisfies: [AC2]\n```\n\n## Pay\n\n\
    ```task\nid: pay\nfootprint: [src/pay.ts, package.json]\nconsumes: [cart-api]\n\
    satisfies: [AC1]\n```\n";
pub const PACK: &str = "## Conventions\n\nTabs.\n\n## Conflicts\n\nNone\n\n\
    ## Area: cart\n\nsrc/cart/ is new.\n\n## Area: other\n\nUnrelated.";
pub const PASS: &str =
    r#"Looks right. {"status": "pass", "checks": ["tests: passed"], "findings": []}"#;
pub const FILES: [(&str, &str); 3] =
    [("cart", "src/cart/cart.ts"), ("docs", "docs/cart.md"), ("pay", "src/pay.ts")];

pub fn fail(class: &str, file: &str, detail: &str) -> String {
    let finding = json!({"id": "F1", "severity": "error", "file": file, "detail": detail});
    format!(
        "```json\n{}\n```",
        json!({"status": "fail", "failure_class": class, "findings": [finding]})
    )
}

pub struct Subagent<'a> {
    pub session: Session<'a>,
    pub brief: String,
    transcript: std::path::PathBuf,
}

fn serial() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Sandbox {
    /// With its context read, and its documents written by the architect.
    pub fn planned<'a>(&'a self, host: &'a str) -> Session<'a> {
        let lead = self.session(host, "lead").started();
        lead.runs(&["feature", "start", "shop", "A shop"]).ok();
        self.write("specs/shop/discovery.md", DISCOVERY);
        let reader = lead.subagent("context-reader", "");
        reader.session.shell("cat specs/shop/discovery.md").ok();
        assert_eq!(reader.ends(PACK), None);
        let architect = lead.subagent("architect", "");
        self.write("specs/shop/contracts/api.md", "cart-api: add(item)\n");
        self.write("specs/shop/plan.md", PLAN);
        assert_eq!(architect.ends("Planned."), None);
        lead
    }

    pub fn approved<'a>(&'a self, host: &'a str) -> Session<'a> {
        let lead = self.planned(host);
        contains(lead.says("harness approve shop").note(), "the person has approved");
        lead
    }

    /// With every task done.
    pub fn built<'a>(&'a self, host: &'a str) -> Session<'a> {
        let lead = self.approved(host);
        for (task, file) in &FILES {
            lead.attempt(task, file, PASS);
        }
        lead
    }

    /// With only the commit left to do.
    pub fn reviewed<'a>(&'a self, host: &'a str) -> Session<'a> {
        let lead = self.built(host);
        lead.review("integration", PASS);
        lead.release();
        lead
    }

    /// A part of the record of `shop`, as the file that it would be.
    #[track_caller]
    pub fn recorded(&self, part: &str) -> String {
        let folder = Folder { root: &self.repo, name: "shop" };
        StoredRecord::open(&folder).unwrap().read(part).unwrap()
    }

    pub fn status(&self) -> Value {
        self.harness(&["feature", "status", "shop", "--json"]).json()
    }
}

impl<'a> Session<'a> {
    fn dispatch_as(&self, key: usize, role: &str, task: &str) -> (Run, String) {
        let (agent_type, call) = (format!("harness-{role}"), format!("call-{key}"));
        if self.host == "codex" {
            let name = format!("shop__{}__{key}", if task.is_empty() { "any" } else { task });
            return (
                self.tool(
                    "collaborationspawn_agent",
                    json!({"agent_type": agent_type, "task_name": name, "message": "gAAAAB"}),
                ),
                name,
            );
        }
        let prompt = format!(
            "FEATURE: shop\n{}",
            if task.is_empty() { String::new() } else { format!("TASK-ID: {task}") }
        );
        let input = json!({"subagent_type": agent_type, "prompt": prompt});
        (
            self.send(
                "pre-tool",
                json!({"tool_name": "Agent", "tool_input": input, "tool_use_id": call}),
            ),
            call,
        )
    }

    pub fn dispatch(&self, role: &str, task: &str) -> Run {
        self.dispatch_as(serial(), role, task).0
    }

    /// Passes the gate, and gives the host's key for it.
    #[track_caller]
    pub fn dispatched(&self, role: &str, task: &str) -> String {
        let (run, key) = self.dispatch_as(serial(), role, task);
        run.ok();
        key
    }

    /// Starts a subagent, and leaves the files that its host would, when it would.
    pub fn spawn(&self, agent_type: &str, key: &str) -> Subagent<'a> {
        let (id, folder) = (format!("agent-{}", serial()), self.sandbox.home.join("transcripts"));
        let transcript = folder.join(format!("{id}.jsonl"));
        self.sandbox.write(
            &transcript,
            format!("{}\n", json!({"payload": {"id": id, "agent_path": format!("/root/{key}")}})),
        );
        let named =
            if self.host == "codex" { transcript.clone() } else { folder.join("lead.jsonl") };
        let session = Session {
            extra: json!({"agent_id": id, "agent_type": agent_type, "transcript_path": named}),
            ..self.clone()
        };
        let reply: Value = serde_json::from_str(&session.send("subagent-start", json!({})).ok())
            .unwrap_or_default();
        self.sandbox.write(
            folder.join(format!("lead/subagents/agent-{id}.meta.json")),
            json!({"toolUseId": key}).to_string(),
        );
        Subagent {
            session,
            brief: reply["hookSpecificOutput"]["additionalContext"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            transcript,
        }
    }

    #[track_caller]
    pub fn subagent(&self, role: &str, task: &str) -> Subagent<'a> {
        self.spawn(&format!("harness-{role}"), &self.dispatched(role, task))
    }

    #[track_caller]
    pub fn implement(&self, task: &str, file: &str) {
        let agent = self.subagent("implementer", task);
        agent.writes(file);
        assert_eq!(agent.ends("Done."), None);
    }

    #[track_caller]
    pub fn review(&self, task: &str, verdict: &str) {
        assert_eq!(self.subagent("qa-inspector", task).ends(verdict), None);
    }

    #[track_caller]
    pub fn attempt(&self, task: &str, file: &str, verdict: &str) {
        self.implement(task, file);
        self.review(task, verdict);
    }

    /// The turn ends, the hook shows what waits, and the person answers.
    pub fn approves(&self, options: &str) -> Run {
        self.send("stop", json!({})).ok();
        self.says(&format!("harness approve shop {options}"))
    }

    /// Runs a command whose writes the hook cannot foresee, while `script` changes the checkout.
    pub fn runs_unforeseen(&self, script: &str) {
        let input = json!({"command": "./gen"});
        let call = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": "gen"});
        self.send("pre-tool", call.clone()).ok();
        self.sandbox.sh(script);
        self.send("post-tool", call).ok();
    }

    pub fn release(&self) {
        self.runs(&["version", "bump", "shop"]).ok();
        self.runs(&["version", "snapshot", "shop", "integrated"]).ok();
    }
}

impl Subagent<'_> {
    #[track_caller]
    pub fn writes(&self, path: &str) {
        self.session.edit(path).ok();
        self.session.sandbox.write(path, format!("version {}\n", serial()));
    }

    /// Two requests of this many tokens each, as its host logs them.
    pub fn spends(&self, tokens: u64) {
        let usage = |times: u64| json!({"input_tokens": tokens * times - 10, "output_tokens": 10});
        let lines = [1, 2, 2].map(|request| match self.session.host {
            "codex" => {
                let info = json!({"total_token_usage": usage(request)});
                json!({"payload": {"type": "token_count", "info": info}})
            }
            _ => json!({"message": {"id": format!("msg-{request}"), "usage": usage(1)}}),
        });
        let before = std::fs::read_to_string(&self.transcript).unwrap();
        std::fs::write(&self.transcript, before + &lines.map(|line| format!("{line}\n")).concat())
            .unwrap();
    }

    /// The reason for which it is sent back, if it is.
    pub fn ends(&self, message: &str) -> Option<String> {
        let fields =
            json!({"last_assistant_message": message, "agent_transcript_path": self.transcript});
        let reply: Value = serde_json::from_str(&self.session.send("subagent-stop", fields).ok())
            .unwrap_or_default();
        reply["reason"].as_str().map(str::to_owned)
    }
}
