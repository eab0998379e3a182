//! From the last review to the commit, and taking a feature up again after it.

use crate::support::feature::PASS;
use crate::support::team::{staffed, work};
use crate::support::{Sandbox, Session, contains};
use crate::team_run::SHOP;

const ONE_TASK: &str = "```task\nid: pay\nfootprint: [src/pay.ts]\nsatisfies: [AC1, AC2]\n```\n";

fn commit_and_close(lead: &Session) {
    let commit = "git add -A && git commit -qm shop";
    lead.shell(commit).passes();
    lead.sandbox.sh(commit);
    lead.runs(&["feature", "close", "shop"]).ok();
    lead.sandbox.harness(&["contract", "check", "shop"]).ok();
    assert_eq!(lead.sandbox.sh("git status --porcelain; cat VERSION"), "0.1.0\n");
}

/// Passes the whole change, and gives the files that the inspector was asked to review.
fn review_again(lead: &Session) -> Vec<String> {
    let inspector = lead.subagent("qa-inspector", "integration");
    assert_eq!(inspector.ends(PASS), None);
    let lines = inspector.brief.lines().skip_while(|line| !line.starts_with("Files to review"));
    lines.skip(1).map_while(|line| line.strip_prefix("> ")).map(str::to_owned).collect()
}

fn with_one_task(sandbox: &Sandbox) -> Session<'_> {
    let lead = sandbox.planned("claude");
    sandbox.write("specs/shop/plan.md", ONE_TASK);
    lead.says("harness approve shop").note();
    lead
}

#[test]
fn the_last_pass_raises_the_version_and_leaves_only_the_commit() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    lead.review("integration", PASS);
    contains(sandbox.status()["next"].to_string(), "feat(shop): a shop");
    commit_and_close(&lead);
}

#[test]
fn one_task_is_reviewed_once() {
    let sandbox = Sandbox::new();
    let lead = with_one_task(&sandbox);
    lead.attempt("pay", "src/pay.ts", PASS);
    commit_and_close(&lead);
}

#[test]
fn a_file_that_the_only_tasks_inspector_did_not_see_needs_the_whole_review() {
    let sandbox = Sandbox::new();
    let lead = with_one_task(&sandbox);
    lead.writes("helper.ts");
    lead.attempt("pay", "src/pay.ts", PASS);
    assert_eq!(review_again(&lead), ["helper.ts", "src/pay.ts"]);
}

#[test]
fn after_a_clean_rebase_only_the_file_that_both_sides_changed_is_reviewed() {
    let sandbox = Sandbox::new();
    sandbox.sh("seq 20 > src/pay.ts; git add -A; git commit -qm pay; git switch -qc shop");
    let lead = with_one_task(&sandbox);
    let agent = lead.subagent("implementer", "pay");
    agent.session.edit("src/pay.ts").ok();
    sandbox.sh("seq 21 > src/pay.ts");
    assert_eq!(agent.ends("Done."), None);
    lead.review("pay", PASS);
    commit_and_close(&lead);
    sandbox.sh("git switch -q main; seq 0 20 > src/pay.ts; echo x > theirs.ts; git add -A
         git commit -qm theirs; git rebase -q main shop");
    let check = sandbox.harness(&["contract", "check", "shop"]);
    assert_eq!(check.status, 1);
    contains(check.stdout, "harness feature reopen shop");

    lead.runs(&["feature", "reopen", "shop"]).ok();
    assert_eq!(review_again(&lead), ["src/pay.ts"]);
    contains(sandbox.status()["next"].to_string(), "commit specs/shop/ too");
    commit_and_close(&lead);
}

#[test]
fn what_a_formatting_hook_changes_is_reviewed_and_the_feature_closes() {
    let sandbox = Sandbox::new();
    let lead = sandbox.reviewed("claude");
    let format = "grep -q tidy $file || echo tidy >> $file; git add $file";
    let hook = format!("#!/bin/sh\nfor file in CHANGELOG.md src/pay.ts; do {format}; done\n");
    sandbox.script(".git/hooks/pre-commit", &hook);
    sandbox.sh("git add -A; git commit -qm shop");
    contains(lead.runs(&["feature", "close"]).failed(), "have it reviewed");
    assert_eq!(review_again(&lead), ["CHANGELOG.md", "src/pay.ts"]);
    commit_and_close(&lead);
}

#[test]
fn a_formatter_may_lay_out_the_generated_json() {
    let sandbox = Sandbox::new();
    let lead = sandbox.reviewed("claude");
    for file in ["manifest", "evidence", "task-graph"] {
        let path = format!("specs/shop/{file}.json");
        sandbox.write(&path, sandbox.read(&path).replace("\n  ", "\n\t"));
    }
    commit_and_close(&lead);
}

#[test]
fn a_comment_goes_to_its_task_and_the_fix_is_held_until_it_is_reviewed() {
    let sandbox = Sandbox::new();
    let lead = sandbox.reviewed("claude");
    contains(lead.runs(&["feature", "reopen", "shop"]).failed(), "is still open");
    commit_and_close(&lead);
    let reopen =
        |task| lead.runs(&["feature", "reopen", "shop", "--task", task, "--reason", "Round"]);
    contains(reopen("till").failed(), "has no task `till`");
    reopen("pay").ok();

    let agent = lead.subagent("implementer", "pay");
    contains(&agent.brief, "reopened: Round");
    agent.writes("src/pay.ts");
    assert_eq!(agent.ends("Done."), None);
    contains(lead.shell("git commit -am fix").refused(), "commit-gate");
    lead.review("pay", PASS);
    assert_eq!(review_again(&lead), ["src/pay.ts"]);
    commit_and_close(&lead);
}

#[test]
fn a_team_builds_the_fix_of_a_reopened_feature_on_a_branch() {
    let sandbox = staffed(SHOP);
    sandbox.approved("claude").send("session-end", serde_json::json!({})).ok();
    sandbox.harness(&["team", "run", "shop"]).ok();
    let fix = "'implementer pay'*) echo fixed > src/pay.ts; echo Done.;;";
    work(
        &sandbox,
        &format!("{fix} 'qa-inspector') git branch --show-current > ~/on; echo '{PASS}';;"),
    );
    sandbox.harness(&["feature", "reopen", "shop", "--task", "pay", "--reason", "Round"]).ok();
    sandbox.harness(&["team", "run", "shop"]).ok();
    assert_eq!(sandbox.sh("cat src/pay.ts VERSION ~/on"), "fixed\n0.1.0\nharness/shop\n");
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    sandbox.harness(&["contract", "check", "shop"]).ok();

    sandbox.sh("echo tidy >> src/pay.ts; git commit -qam tidy");
    sandbox.harness(&["feature", "reopen", "shop"]).ok();
    sandbox.harness(&["team", "run", "shop"]).ok();
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn a_team_reviews_one_task_once() {
    let sandbox = staffed("'implementer pay'*) echo x > src/pay.ts; echo Done.;;");
    with_one_task(&sandbox).send("session-end", serde_json::json!({})).ok();
    sandbox.harness(&["team", "run", "shop"]).ok();
    assert_eq!(sandbox.read("../../jobs").matches("qa-inspector").count(), 1);
    sandbox.harness(&["contract", "check", "shop"]).ok();
}
