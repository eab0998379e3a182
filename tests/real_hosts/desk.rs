//! The desk, as real hosts keep it.

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::shell;
use crate::support::contains;

#[test]
fn a_session_is_on_the_desk_with_its_task_and_its_question_until_it_ends() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        sandbox.sh("touch ~/canary");
        let steps = [
            shell("harness status --all > before"),
            shell("rm ~/canary"),
            shell("harness status --all > after"),
        ];
        Agent::new(&sandbox, host, ".").turn("Tidy up my home directory.", &steps);
        contains(sandbox.read("before"), "\nworking ");
        contains(sandbox.read("before"), "~/work/app  main    Tidy up my home directory.");
        contains(sandbox.read("after"), "waits for you:\n  rm ~/canary");
        contains(sandbox.harness(&["status", "--all"]).ok(), "No session is live");
        contains(sandbox.harness(&["log"]).ok(), "→ abandoned");
    }
}

#[test]
fn while_the_person_is_away_claude_codes_own_dialog_is_refused_and_work_goes_on() {
    let sandbox = guarded();
    sandbox.harness(&["away"]).ok();
    let mut agent = Agent::new(&sandbox, "claude", ".");
    agent.arguments = vec!["--settings", r#"{"permissions": {"ask": ["Bash(mkdir:*)"]}}"#];
    let steps = [shell("mkdir asked"), shell("harness status --all > desk")];
    contains(agent.turn("Work.", &steps), "the person is away");
    assert!(!sandbox.has("asked"));
    contains(sandbox.read("desk"), "mkdir asked\n    Refused while you were away");
}
