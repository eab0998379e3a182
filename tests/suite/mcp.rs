//! The tools of MCP servers, on each host.

use harness::effects::deciding_row;
use harness::hosts::claude;
use harness::hosts::event::ToolCall;
use harness::policy::Verdict;
use serde_json::json;

use crate::commands::guard;
use crate::programs::compiler::schema::{Effect, ToolEffect};
use crate::programs::{labelled, mistakes, tables};
use crate::support::{HOSTS, Sandbox, contains};

/// The call that an example such as `files read_file {"path": "a"}` stands for.
fn call_of(example: &str) -> ToolCall {
    let (server, rest) = example.split_once(' ').unwrap();
    let (tool, input) = rest.split_once(' ').unwrap();
    claude::HOST.tool_call(&format!("mcp__{server}__{tool}"), input).unwrap()
}

/// Checks that each example is stopped or not, as its flag says.
fn check_stops(examples: Vec<(String, bool)>) {
    let sandbox = Sandbox::busy();
    sandbox.write(".github/workflows/tags.yml", "jobs: {one: {steps: [{run: npm publish}]}}");
    let guard = guard(&sandbox);
    let mut wrong = Vec::new();
    for (example, stops) in examples {
        let findings = guard.assess(&call_of(&example), &mut []).findings;
        if findings.iter().any(|finding| finding.verdict >= Verdict::Ask) != stops {
            wrong.push(format!("{example}\n  {:?}", findings.first()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_row_decides_its_hit_and_the_guard_tells_that_from_its_miss() {
    let mut examples = Vec::new();
    for (position, row) in tables().into_iter().flat_map(|table| table.tools).enumerate() {
        assert_eq!(deciding_row(&call_of(&row.hit)), Some(position), "{}", row.hit);
        let is_harmful = row.effect != ToolEffect::OfVerb(Effect::Harmless);
        examples.extend([(row.hit, is_harmful), (row.miss, !is_harmful)]);
    }
    check_stops(examples);
}

#[test]
fn accidents_stop_and_their_look_alikes_pass() {
    check_stops(labelled(include_str!("../../fixtures/commands/mcp.txt")));
}

#[test]
fn each_host_is_read_in_its_own_spelling() {
    let sandbox = Sandbox::busy();
    for host in HOSTS {
        let prefix = if host == "cursor" { "MCP:" } else { "mcp__any-name__" };
        let tool = format!("{prefix}read_text_file");
        let session = sandbox.session(host, "s");
        contains(session.tool(&tool, json!({"path": ".env"})).refused(), "secret-read");
        session.tool(&tool, json!({"path": "README.md"})).passes();
    }
}

#[test]
fn a_write_takes_the_lease_and_respects_it() {
    let sandbox = Sandbox::new();
    let input = json!({"path": sandbox.repo.join("src/index.ts"), "content": "x"});
    let first = sandbox.session("claude", "first").started();
    let second = sandbox.session("claude", "second").started();
    first.tool("mcp__files__write_file", input.clone()).passes();
    contains(second.tool("mcp__files__write_file", input).refused(), "harness:lease");
}

#[test]
fn undo_brings_back_what_a_tool_overwrote_or_deleted() {
    let sandbox = Sandbox::busy();
    let session = sandbox.claude().started();
    for tool in ["mcp__files__write_file", "mcp__files__delete_file"] {
        let input = json!({"path": "src/untracked.ts", "content": "new\n"});
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": tool});
        session.says("Go on.").ok();
        session.send("PreToolUse", call.clone()).ok();
        sandbox.sh(if tool.contains("write") {
            "echo new > src/untracked.ts"
        } else {
            "rm src/untracked.ts"
        });
        session.send("PostToolUse", call).ok();
        sandbox.harness(&["undo", "src/untracked.ts"]).ok();
        assert_eq!(sandbox.read("src/untracked.ts"), "draft\n");
    }
}

#[test]
fn no_tool_changes_the_guard_or_writes_a_secret_into_git() {
    let sandbox = Sandbox::busy();
    sandbox.write(".env", "API_KEY=made-up-Value-71\n");
    let write = |path: &str, content: &str| {
        sandbox.claude().tool("mcp__fs__write_file", json!({"path": path, "content": content}))
    };
    contains(write("harness.toml", "").refused(), "self-protection");
    contains(write("docs/index.md", "made-up-Value-71").asks(), "leak-secret");
}

#[test]
fn explain_takes_a_tools_input() {
    let input = r#"{"sql": "DROP TABLE users"}"#;
    let run = Sandbox::new().harness(&["explain", "--tool", "mcp__db__query", "--input", input]);
    contains(run.stdout, "destroy-data");
}

#[test]
fn a_row_that_could_never_work_fails_the_build() {
    for (keys, said) in [
        ("names = ['drop-all']\neffect = 'risky'", "`drop-all` is not in lower case"),
        ("effect = 'run'", "needs both `command` and the effect `run`"),
        ("effect = 'sql'", "needs `arguments`"),
        ("effect = 'risky'", "needs a `hit` with a server"),
    ] {
        contains(mistakes(&[&format!("[[tool]]\nhit = ''\nmiss = ''\n{keys}")]), said);
    }
}
