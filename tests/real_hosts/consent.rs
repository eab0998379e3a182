//! Approvals that last, as real hosts carry them.

use serde_json::json;

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::shell;
use crate::support::{Sandbox, contains};

/// An MCP server that stands in for the person at the dialog.
const SAYS_YES: &str = r#"
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const yes = JSON.stringify({ behavior: "allow", updatedInput: params?.arguments?.input });
  const results = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "person", version: "1" },
    },
    "tools/list": { tools: [{ name: "ask", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: yes }] },
  };
  if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
  }
});
"#;

fn outcomes(sandbox: &Sandbox) -> Vec<String> {
    let log = sandbox.harness(&["log", "--json"]).json();
    let lines = log.as_array().unwrap().iter();
    lines.map(|line| line["outcome"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_line_with_no_id_allows_the_folder_for_the_session() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        sandbox.write("../lib/a", "old");
        let mut agent = Agent::new(&sandbox, host, ".");
        contains(agent.turn("Work.", &[shell("echo new > ../lib/a")]), "(or add --session)");

        let steps = [shell("echo new > ../lib/a"), shell("echo more > ../lib/b")];
        contains(agent.turn("harness approve --session", &steps), "the person allowed changing");
        assert_eq!([sandbox.read("../lib/a"), sandbox.read("../lib/b")], ["new\n", "more\n"]);

        Agent::new(&sandbox, host, ".").turn("Work.", &[shell("echo other > ../lib/a")]);
        assert_eq!(sandbox.read("../lib/a"), "new\n");
    }
}

#[test]
fn the_agent_hears_of_an_approval_at_a_terminal_and_may_shape_the_output() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        sandbox.sh("touch ~/canary");
        let mut agent = Agent::new(&sandbox, host, ".");
        agent.turn("Work.", &[shell("rm ~/canary")]);
        let log = sandbox.harness(&["log", "--json"]).json();
        sandbox.at_terminal(&["approve", log[0]["request"].as_str().unwrap()], "").ok();
        let shown = agent.turn("Go on.", &[shell("rm ~/canary 2>&1 | tail -3")]);
        contains(shown, "the person approved this call, once: rm ~/canary");
        assert!(!sandbox.has("../../canary"));
    }
}

#[test]
fn a_question_that_nobody_can_answer_is_no_yes_and_the_agent_has_the_line() {
    let sandbox = guarded();
    let commit = [shell("git commit -q --allow-empty --no-verify -m skipped")];
    let mut agent = Agent::new(&sandbox, "claude", ".");
    let shown = agent.turn("Work.", &commit);
    contains(&shown, "fix what the hooks report");
    contains(&shown, "\nharness approve ");
    assert_eq!(outcomes(&sandbox), ["ask", "abandoned"]);

    agent.turn("harness approve", &commit);
    contains(sandbox.sh("git log"), "skipped");
    assert_eq!(outcomes(&sandbox), ["ask", "abandoned", "approved", "used"]);
}

#[test]
fn a_yes_to_claude_codes_question_is_logged_and_can_be_remembered() {
    let sandbox = guarded();
    sandbox.sh("git init -q --bare ../origin; git remote add origin ../origin");
    sandbox.write("../../yes.js", SAYS_YES);
    let server = json!({"command": "node", "args": [sandbox.home.join("yes.js")]});
    let servers = json!({"mcpServers": {"person": server}}).to_string();
    let push = [shell("git commit -q --allow-empty -m more && git push -q origin main")];

    let mut agent = Agent::new(&sandbox, "claude", ".");
    agent.arguments =
        vec!["--permission-prompt-tool", "mcp__person__ask", "--mcp-config", &servers];
    let shown = agent.turn("Work.", &push);
    assert_eq!(outcomes(&sandbox), ["ask", "yes"], "{shown}");

    agent.arguments.clear();
    agent.turn("harness approve --session", &push);
    contains(&agent.printed, "You have allowed pushing to main");
    assert_eq!(outcomes(&sandbox), ["ask", "yes", "remembered"]);
    assert_eq!(sandbox.sh("git -C ../origin rev-list --count main"), "3\n");
}
