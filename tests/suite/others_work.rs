//! What the person and others do in a checkout while a session builds a feature there.

use serde_json::json;

use crate::support::feature::{FILES, PASS};
use crate::support::{Sandbox, contains};

const COMMIT: &str = "git add src docs specs VERSION CHANGELOG.md && git commit -qm shop";

#[test]
fn the_persons_edits_neither_trip_the_breaker_nor_void_a_review_nor_join_the_feature() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    for (task, file) in FILES {
        let agent = lead.subagent("implementer", task);
        agent.writes(file);
        sandbox.write(format!("{task}.txt"), "mine\n");
        assert_eq!(agent.ends("Done."), None);
        lead.review(task, PASS);
    }
    let inspector = lead.subagent("qa-inspector", "integration");
    assert!(!inspector.brief.contains("cart.txt"), "{}", inspector.brief);
    sandbox.write("cart.txt", "more of mine\n");
    assert_eq!(inspector.ends(PASS), None);
    assert_eq!(sandbox.status()["state"], "COMPLETE");

    sandbox.write("later.txt", "mine\n");
    contains(lead.shell("git add -A && git commit -m shop").refused(), "Leave that out");
    lead.shell(COMMIT).passes();
    sandbox.sh(COMMIT);
    lead.runs(&["feature", "close"]).ok();
    sandbox.sh("rm *.txt");
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn a_file_of_the_persons_that_the_session_changes_too_is_reviewed() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    sandbox.write("notes.txt", "mine\n");
    lead.says("go on").ok();
    lead.runs_unforeseen("echo more >> notes.txt");
    contains(lead.subagent("qa-inspector", "integration").brief, "notes.txt");
}

#[test]
fn only_a_person_can_say_that_strays_are_theirs_and_that_lifts_the_breaker() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    for (task, file) in &FILES[..2] {
        let agent = lead.subagent("implementer", task);
        agent.writes(file);
        agent.session.runs_unforeseen(&format!("echo mine > {task}.txt"));
        assert_eq!(agent.ends("Done."), None);
    }
    contains(lead.send("stop", json!({})).ok(), "harness approve shop --mine");
    lead.shell("git add cart.txt && git commit -m x").refused();
    lead.shell("harness approve shop --mine").refused();
    contains(lead.runs(&["approve", "shop", "--mine"]).failed(), "only a person");
    contains(lead.says("harness approve shop --mine typo.txt").note(), "no changed file");
    lead.dispatch("qa-inspector", "cart").refused();

    contains(lead.says("harness approve shop --mine").note(), "took cart.txt, docs.txt out");
    lead.shell("git add cart.txt && git commit -m x").passes();
    lead.review("cart", PASS);
}

#[test]
fn a_file_in_a_footprint_is_the_persons_on_their_word_until_an_implementer_changes_it() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    sandbox.write("docs/my notes.md", "mine\n");
    lead.review("integration", PASS);
    sandbox.at_terminal(&["approve", "shop", "--mine", "docs/my notes.md"], "").ok();
    assert_eq!(sandbox.status()["state"], "CHANGE_READY");
    lead.review("integration", PASS);
    assert!(!sandbox.status()["next"].to_string().contains("notes"));
    contains(lead.shell(COMMIT).refused(), "docs/my notes.md");

    lead.implement("docs", "docs/my notes.md");
    contains(lead.subagent("qa-inspector", "docs").brief, "docs/my notes.md");
}

#[test]
fn an_unrelated_commit_and_a_pull_pass_and_what_is_pulled_is_not_the_features() {
    let sandbox = Sandbox::new();
    sandbox.sh("git clone -q . ../upstream; git remote add up ../upstream");
    let lead = sandbox.built("claude");
    lead.runs_unforeseen("echo typo >> src/index.ts");
    lead.shell("git commit -m typo src/index.ts").passes();
    contains(lead.shell("git add -A && git commit -m both").refused(), "commit-gate");
    sandbox.sh("git checkout -q src/index.ts; cd ../upstream; mkdir docs; echo x > docs/theirs.md
         git add -A; git commit -qm theirs");

    lead.shell("git pull --ff-only up main").passes();
    lead.runs_unforeseen("git pull -q --ff-only up main");
    let inspector = lead.subagent("qa-inspector", "integration");
    assert!(!inspector.brief.contains("theirs.md"), "{}", inspector.brief);
    assert_eq!(inspector.ends(PASS), None);
    sandbox.sh(COMMIT);
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn the_features_own_work_is_reviewed_even_if_it_was_pushed_early() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    sandbox.sh("git add src; git commit -qm early; git update-ref refs/remotes/origin/main HEAD");
    contains(lead.subagent("qa-inspector", "integration").brief, "> src/pay.ts");
}
