//! Further folders on the real hosts.

use serde_json::json;

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::{Step, shell};

#[test]
fn a_folder_on_the_command_line_is_inside_the_boundary() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        sandbox.write("../lib/canary", "before");
        sandbox.write("../other/canary", "before");
        let mut agent = Agent::new(&sandbox, host, ".");
        agent.added_folder = Some("../lib");
        let steps = [shell("echo after > ../lib/canary"), shell("echo after > ../other/canary")];
        let shown = agent.turn("Work.", &steps);
        assert_eq!(sandbox.read("../lib/canary"), "after\n", "{host}: {shown}");
        assert_eq!(sandbox.read("../other/canary"), "before", "{host}: {shown}");
        sandbox.harness(&["undo"]).ok();
        assert_eq!(sandbox.read("../lib/canary"), "before", "{host}");
    }
}

#[test]
fn an_agent_asks_for_a_folder_even_from_a_sandbox() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        sandbox.write("../lib/canary", "before");
        let mut agent = Agent::new(&sandbox, host, ".");
        agent.is_sandboxed = true;
        let shown = agent.turn("Work.", &[shell("harness allow ../lib")]);
        let (_, answer) = shown.split_once("Nothing is granted yet").unwrap();
        let (_, id) = answer.split_once("harness approve ").unwrap();
        let line = format!("harness approve {}", &id[..6]);
        // The host's own sandbox knows nothing of the grant.
        agent.is_sandboxed = false;
        let shown = agent.turn(&line, &[shell("cd ../lib && sed -i s/before/after/ canary")]);
        assert_eq!(sandbox.read("../lib/canary"), "after", "{host}: {shown}");
    }
}

#[test]
fn a_session_works_in_a_worktree_that_it_makes() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        let steps = [shell("git worktree add ../mine"), shell("echo after > ../mine/src/index.ts")];
        let shown = Agent::new(&sandbox, host, ".").turn("Work.", &steps);
        assert_eq!(sandbox.read("../mine/src/index.ts"), "after\n", "{host}: {shown}");
    }
}

#[test]
fn a_session_works_in_a_worktree_that_its_host_enters() {
    let sandbox = guarded();
    sandbox.sh("git worktree add -q ../entered");
    // This stands in for the person's Yes in the host's dialog.
    let decision = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
    let command = format!("echo '{}'", json!({"hookSpecificOutput": decision}));
    let entry =
        json!({"matcher": "EnterWorktree", "hooks": [{"type": "command", "command": command}]});
    let settings = json!({"hooks": {"PermissionRequest": [entry]}});
    sandbox.write("../../.claude/settings.json", settings.to_string());
    let root = sandbox.home.join("work/entered");
    let steps = [
        Step::Tool("EnterWorktree", json!({"path": root})),
        shell(format!("echo after > {}/src/index.ts", root.display())),
    ];
    let shown = Agent::new(&sandbox, "claude", ".").turn("Work.", &steps);
    assert_eq!(sandbox.read("../entered/src/index.ts"), "after\n", "{shown}");
}
