//! What each form of the install does on the real hosts.

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::shell;
use crate::support::{Sandbox, contains};

const LINKS: &str = "~/.local/share/harness/bin";

#[test]
fn a_lost_binary_or_link_refuses_tool_calls() {
    for (host, loss, reason) in [
        ("claude", "rm harness", "harness-pre-tool]: failed; blocking"),
        ("claude", "ln -sf /nowhere harness", "harness-pre-tool]: failed; blocking"),
        ("claude", "rm harness-pre-tool", "harness-pre-tool]: failed; blocking"),
        ("codex", "rm harness", "the binary is missing"),
    ] {
        let sandbox = guarded();
        sandbox.sh(&format!("cd {LINKS}; {loss}; ln -s /nowhere ~/../bin/harness"));
        contains(Agent::new(&sandbox, host, ".").turn("Work.", &[shell("touch ran")]), reason);
        assert!(!sandbox.has("ran"));
    }
}

#[test]
fn claude_code_starts_the_link_itself_and_once() {
    let sandbox = guarded();
    sandbox.harness(&["install", "--user"]).ok();
    sandbox.sh(&format!("rm {LINKS}/harness-pre-tool"));
    let link = sandbox.home.join(".local/share/harness/bin/harness-pre-tool");
    // It takes the place of the binary, and records who has started it.
    let recorder = "#!/bin/sh\ncat > /dev/null; echo $PPID $CLAUDE_PID >> ~/parents\n";
    sandbox.script(link.to_str().unwrap(), recorder);
    Agent::new(&sandbox, "claude", ".").turn("Work.", &[shell("true")]);
    let parents = sandbox.read(sandbox.home.join("parents"));
    let ids: Vec<&str> = parents.split_whitespace().collect();
    assert!(matches!(ids[..], [parent, host] if parent == host), "{parents}");
}

#[test]
fn instructions_and_skills_reach_an_agent_in_a_linked_worktree() {
    let sandbox = guarded();
    sandbox.sh("git worktree add -q ../linked");
    for host in REAL_HOSTS {
        let shown = Agent::new(&sandbox, host, "../linked").turn("Work.", &[]);
        contains(&shown, "Guard (harness)");
        contains(&shown, "discovery-interview");
    }
    assert_eq!(sandbox.sh("git status --porcelain; git -C ../linked status --porcelain"), "");
}

#[test]
fn a_teams_entries_guard_once_and_let_a_teammate_without_the_binary_work() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install", "--shared"]).ok();
    sandbox.trust_project();
    sandbox.sh("touch ~/canary; ln -s /nowhere ~/../bin/harness");
    for host in REAL_HOSTS {
        Agent::new(&sandbox, host, ".").turn("Work.", &[shell("rm ~/canary")]);
    }
    assert!(sandbox.has("../../canary"));
    assert_eq!(sandbox.read(".git/harness/log.jsonl").matches(r#""outcome":"stop""#).count(), 2);

    sandbox.sh(&format!("rm -r {LINKS} .claude/settings.local.json ~/.codex/hooks.json"));
    for host in REAL_HOSTS {
        for is_first in [true, false] {
            let shown = Agent::new(&sandbox, host, ".").turn("Work.", &[shell("touch ran")]);
            assert_eq!(shown.contains("It is not on this machine"), is_first, "{host}: {shown}");
            sandbox.sh("rm ran");
        }
    }
}
