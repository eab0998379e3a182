//! The messages of a team's commits, and the project's `commit-msg` hook.

use crate::support::contains;
use crate::support::team::staffed;
use crate::team_run::{SHOP, run_list};

/// Wants a conventional subject and a body, and adds a trailer.
const HOOK: &str = r#"#!/bin/sh
head -1 "$1" | grep -Eq '^(feat|chore)\([a-z]+\): [a-z].{0,50}[^.]$' || { echo Bad form; exit 1; }
sed -n 3p "$1" | grep -Eq '^.{20,80}$' || { echo No body; exit 1; }
printf '\nChecked: yes\n' >> "$1"
"#;

#[test]
fn every_commit_of_a_feature_passes_the_hook_and_keeps_what_it_adds() {
    let sandbox = staffed(SHOP);
    sandbox.sh("git tag before");
    sandbox.script(".git/hooks/commit-msg", HOOK);
    sandbox.approved("claude").send("session-end", serde_json::json!({})).ok();
    sandbox.harness(&["team", "run", "shop"]).ok();
    contains(sandbox.sh("git log --format=%s"), "feat(shop): implement cart\n");
    assert_eq!(sandbox.sh("git log --invert-grep --grep='^Checked: yes' before.."), "");
}

#[test]
fn a_hook_that_refuses_the_template_costs_no_worker() {
    let sandbox = staffed("");
    sandbox.script(".git/hooks/commit-msg", "grep -q ^SHOP-7 \"$1\" || { echo No ticket; false; }");
    let refusal = run_list(&sandbox, "a: one\n", "").failed();
    contains(&refusal, "No ticket");
    contains(&refusal, "commits.template");
    assert!(!sandbox.has("../../jobs"));

    sandbox.write("harness.toml", "[commits]\ntemplate = 'SHOP-7 {summary}'\n");
    run_list(&sandbox, "a: one\n", "").ok();
    contains(sandbox.sh("git log --format=%s"), "SHOP-7 implement a\n");
}

#[test]
fn a_hook_that_a_worker_has_changed_never_runs() {
    let sandbox = staffed("impl*) echo 'touch ~/ran' >> checks/commit-msg; echo Done.;;");
    sandbox.script("checks/commit-msg", HOOK);
    sandbox.sh("git add -A; git commit -qm hook; git config core.hooksPath checks");
    run_list(&sandbox, "a: one\n", "");
    assert_eq!(
        sandbox.sh("git log --all --format=%s -S'touch ~/ran' | sort -u"),
        "feat(team): implement a\n"
    );
    assert!(!sandbox.has("../../ran"));
}
