//! A team's work reaches the person's branch whole or not at all, while they go on working.

use crate::support::feature::{DISCOVERY, PACK, PASS, PLAN, fail};
use crate::support::team::{staffed, work};
use crate::support::{Run, Sandbox, contains};
use crate::team_run::{SHOP, contains_all, run_list};

/// The person's checkout, as a worker's script reaches it.
const MINE: &str = "git -C ../..";

/// An approved feature `shop`, whose workers first try `cases`.
pub fn shop(cases: &str) -> Sandbox {
    let sandbox = staffed(&format!("{cases}\n{SHOP}"));
    sandbox.approved("claude").send("session-end", serde_json::json!({})).ok();
    sandbox
}

pub fn run_shop(sandbox: &Sandbox) -> Run {
    sandbox.harness(&["team", "run", "shop"])
}

/// A case in which the person does something while the whole change has its first review.
fn during_review(action: &str) -> String {
    format!("qa-inspector) test -e ~/acted || {{ touch ~/acted; {action}; }} >&2; echo '{PASS}';;")
}

fn whole_reviews(sandbox: &Sandbox) -> usize {
    let jobs = sandbox.read("../../jobs");
    let roles = jobs.lines().map(|line| line.split(' ').skip(1).take(2).collect::<Vec<_>>());
    roles.filter(|job| matches!(job[..], ["qa-inspector", "-p" | "exec"])).count()
}

pub fn set(sandbox: &Sandbox, settings: &str) {
    sandbox.write("harness.toml", settings);
    sandbox.sh("git add harness.toml; git commit -qm settings");
}

#[test]
fn code_that_fails_the_whole_review_stays_on_its_branch_and_the_checkout_stays_clean() {
    let failing = fail("security", "src/pay.ts", "it logs the card");
    let sandbox = shop(&format!("qa-inspector) echo '{failing}';;"));
    let before = sandbox.sh("git rev-parse main");
    let report = run_shop(&sandbox).failed();
    contains_all(report, ["Nothing has reached main", "harness/shop", "it logs the card"]);
    assert_eq!(sandbox.sh("git rev-parse main; git status --porcelain"), before);
    assert_eq!(sandbox.sh("git show harness/shop:src/pay.ts"), "1\n");
    sandbox.sh("git switch -q --detach harness/shop");
    let audit = sandbox.harness(&["contract", "check"]).failed();
    contains_all(audit, ["BLOCK", "src/pay.ts", "a change that failed its review"]);
    sandbox.sh("git switch -q main");

    sandbox.at_terminal(&["approve", "shop", "--answer", "mask it"], "y\n").ok();
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    work(&sandbox, "'implementer pay'*) echo masked > src/pay.ts; echo Done.;;");
    contains(run_shop(&sandbox).ok(), "It is on main");
    assert_eq!(sandbox.sh("cat src/pay.ts; git branch; git status -s"), "masked\n* main\n");
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn the_persons_edits_commits_and_switches_are_reported_and_are_no_part_of_the_feature() {
    let sandbox = shop(&during_review(&format!(
        "echo mine > ../../docs.txt; {MINE} add docs.txt; {MINE} commit -qm mine
         {MINE} switch -qc side --track main; echo unsaved >> ../../src/index.ts"
    )));
    let answer = run_shop(&sandbox);
    contains(&answer.stderr, "src/index.ts changed outside the run");
    answer.ok();
    assert_eq!(whole_reviews(&sandbox), 1);
    assert_eq!(sandbox.sh("git branch --show-current; git status -s"), "side\n M src/index.ts\n");
    assert_eq!(sandbox.sh("git show main:docs.txt main:src/pay.ts"), "mine\n1\n");
    sandbox.sh("git switch -q main; ! grep -r docs.txt specs");
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn a_conflict_leaves_it_whole_and_what_the_person_resolves_is_reviewed() {
    let sandbox = shop(&during_review(&format!(
        "echo mine > ../../src/pay.ts; {MINE} add src; {MINE} commit -qm mine"
    )));
    let command = "git -C .harness-worktrees/run-shop merge main";
    contains_all(run_shop(&sandbox).failed(), ["conflicts with main in src/pay.ts", command]);
    assert_eq!(sandbox.sh("git log -1 --format=%s; git status -s"), "mine\n");
    sandbox.sh(&format!("{command} || echo both > .harness-worktrees/run-shop/src/pay.ts"));
    contains(run_shop(&sandbox).failed(), "uncommitted changes to src/pay.ts");
    sandbox.sh("git -C .harness-worktrees/run-shop commit -qam resolved");
    run_shop(&sandbox).ok();
    assert_eq!((whole_reviews(&sandbox), &*sandbox.read("src/pay.ts")), (2, "both\n"));
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn an_uncommitted_edit_holds_it_and_its_version_counts_from_the_persons_newest() {
    let sandbox = shop("");
    sandbox.write("src/pay.ts", "mine\n");
    contains(run_shop(&sandbox).failed(), "src/pay.ts, where you have uncommitted changes");
    assert_eq!(sandbox.sh("git show harness/shop:VERSION; cat src/pay.ts"), "0.1.0\nmine\n");
    contains(sandbox.harness(&["feature", "status"]).ok(), "To go on: harness team run shop");
    sandbox.sh("rm src/pay.ts; echo 0.1.0 > VERSION; echo '## 0.1.0' > CHANGELOG.md
         git add -A; git commit -qm release");
    run_shop(&sandbox).ok();
    assert_eq!(sandbox.sh("cat VERSION; git status -s; git worktree list | wc -l"), "0.2.0\n1\n");
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn work_is_checked_again_with_the_persons_commits_and_brings_back_none_that_they_dropped() {
    let amend = format!("{MINE} mv old new; {MINE} commit -q --amend -m amended");
    let sandbox = staffed(&format!("qa*) {amend}; echo '{PASS}';;"));
    set(&sandbox, "team.checks = ['test ! -e a.txt || test ! -e new']\n");
    sandbox.sh("echo x > old; git add old; git commit -qm dropped");
    contains(run_list(&sandbox, "a: x\n", "").failed(), "fails its checks together with");
    assert!(!sandbox.has("a.txt"));
    sandbox.sh("git rm -q new; git commit -qm mended");
    run_list(&sandbox, "a: x\n", "").ok();
    assert!(sandbox.has("a.txt") && !sandbox.has("old"));
    assert!(!sandbox.sh("git log --format=%s").contains("dropped"));
}

#[test]
fn a_list_can_be_left_on_its_branch_and_goes_on_there_with_more_tasks() {
    let sandbox = staffed("");
    set(&sandbox, "team.finish = 'Branch'\n");
    contains(run_list(&sandbox, "a: x\n", "").ok(), "It is ready on the branch harness/tasks-");
    run_list(&sandbox, "a: x\nb: y\n", "").ok();
    assert_eq!(sandbox.sh("git log -1 --format=%s; git worktree list | wc -l"), "settings\n1\n");
    let files = "git diff --name-only main $(git branch --list 'harness/*')";
    assert_eq!(sandbox.sh(files), "a.txt\nb.txt\n");
}

#[test]
fn a_pull_request_is_opened_once_and_publishes_none_of_the_persons_commits() {
    let sandbox = shop("");
    sandbox.script(
        "../../../bin/gh",
        "#!/bin/sh\ntest $2 = create || exit 0\ntest -e ~/login || { echo log in >&2; exit 4; }
         echo \"$*\" >> ~/gh; cat > ~/body; echo https://forge.example/pull/1\n",
    );
    sandbox.sh("git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q");
    set(&sandbox, "team.finish = 'pr'\n");
    contains(run_shop(&sandbox).failed(), "Push main first");
    sandbox.sh("git push -q origin main");
    contains(run_shop(&sandbox).failed(), "log in");
    sandbox.write("../../login", "");
    for _ in 0..2 {
        contains(run_shop(&sandbox).ok(), "Its pull request is https://forge.example/pull/1");
    }
    let calls = sandbox.read("../../gh");
    assert_eq!(calls.matches("pr create --base main --head harness/shop").count(), 1, "{calls}");
    contains(sandbox.read("../../body"), "A shop");
    assert_eq!(sandbox.sh("git -C ../remote show harness/shop:VERSION"), "0.1.0\n");
    assert_eq!(sandbox.sh("git log -1 --format=%s; git status -s"), "settings\n");
}

/// A repository whose workers can plan and build any queued feature.
fn planners() -> Sandbox {
    let sandbox = staffed(&format!(
        "req*) cp ~/discovery specs/$feature/discovery.md; echo Done.;;
         context*) for f in specs/*/discovery.md; do may \"cat $f\"; done; echo '{PACK}';;
         arch*) cp ~/plan specs/$feature/plan.md; mkdir -p specs/$feature/contracts
            echo cart-api > specs/$feature/contracts/api.md; echo Done.;;
         'implementer cart'*) mkdir -p src/cart; echo $feature > src/cart/$feature; echo Done.;;
         'implementer docs'*) mkdir -p docs; echo $feature > docs/a.md; echo Done.;;
         'implementer pay'*) echo $feature > src/pay.ts; echo Done.;;"
    ));
    sandbox.write("../../discovery", DISCOVERY);
    sandbox.write("../../plan", PLAN);
    sandbox
}

#[test]
fn one_run_of_the_queue_lands_one_feature_after_another() {
    let sandbox = planners();
    for name in ["first", "second"] {
        sandbox.at_terminal(&["queue", "add", name, "--unattended"], "").ok();
    }
    sandbox.harness(&["queue", "run"]).ok();
    assert_eq!(sandbox.sh("ls src/cart"), "first\nsecond\n");
}

#[test]
fn a_queued_feature_is_reviewed_from_where_its_build_starts() {
    let sandbox = planners();
    sandbox.harness(&["queue", "add", "later"]).ok();
    sandbox.at_terminal(&["queue", "add", "first", "--unattended"], "").ok();
    sandbox.harness(&["queue", "run"]).failed();
    assert_eq!(sandbox.sh("git status -s; ls specs"), "first\n");
    sandbox.at_terminal(&["approve", "later"], "y\n").ok();
    sandbox.harness(&["queue", "requeue", "later"]).ok();
    sandbox.harness(&["queue", "run"]).ok();
    let prompt = sandbox.read("../../prompt qa-inspector");
    contains(&prompt, "src/cart/later");
    assert!(!prompt.contains("src/cart/first") && !prompt.contains("specs/first"), "{prompt}");
    assert_eq!(sandbox.sh("cat VERSION; git status -s"), "0.2.0\n");
    sandbox.harness(&["contract", "check"]).ok();
}

#[test]
fn documents_that_git_ignores_or_already_tracks_come_back_with_the_feature() {
    let cases = ["echo specs/ >> .gitignore; git add .gitignore", "git add specs"];
    for preparation in cases {
        let sandbox = shop("");
        sandbox
            .sh(&format!("{preparation}; git commit -qm documents; echo x > notes; git add notes"));
        run_shop(&sandbox).ok();
        assert_eq!(sandbox.sh("git status -s; git worktree list | wc -l"), "A  notes\n1\n");
        sandbox.harness(&["contract", "check", "shop"]).ok();
    }
}

#[test]
fn a_finished_branch_that_the_person_merges_by_hand_is_only_tidied_away() {
    let sandbox = shop("");
    sandbox.write("src/pay.ts", "mine\n");
    run_shop(&sandbox).failed();
    sandbox.sh("rm src/pay.ts; git merge -q --no-ff --no-edit harness/shop");
    let merged = sandbox.sh("git rev-parse HEAD");
    run_shop(&sandbox).ok();
    assert_eq!(sandbox.sh("git rev-parse HEAD; git branch --list 'harness/*'"), merged);
}

#[test]
fn a_major_dependency_waits_on_the_branch_for_the_persons_word() {
    let manifest = |version| format!(r#"{{"dependencies": {{"left": "{version}"}}}}"#);
    let sandbox = shop(&format!(
        "'implementer cart'*) echo 1 > src/cart/a.ts
            echo '{}' > src/cart/package.json; echo Done.;;",
        manifest("2.0.0")
    ));
    sandbox.write("src/cart/package.json", manifest("1.0.0"));
    sandbox.sh("git add src; git commit -qm manifest");
    contains(run_shop(&sandbox).failed(), "changes dependencies");
    assert_eq!(sandbox.sh("git log -1 --format=%s; git status -s"), "manifest\n");
    sandbox.at_terminal(&["approve", "shop"], "y\n").ok();
    run_shop(&sandbox).ok();
    contains(sandbox.read("src/cart/package.json"), "2.0.0");
}

#[test]
fn a_mistake_in_the_teams_settings_merges_nothing() {
    let sandbox = staffed("");
    for settings in ["team.finish = 'pull'", "team.finsh = 'pr'", "team.finish = pr"] {
        sandbox.write("harness.toml", settings);
        contains(run_list(&sandbox, "a: x\n", "").failed(), "no run is started");
    }
    assert!(!sandbox.has("../../jobs"));
}

#[test]
fn a_team_takes_over_from_a_session_and_reviews_the_sessions_tasks_too() {
    let sandbox = staffed(SHOP);
    let session = sandbox.approved("claude");
    session.attempt("cart", "src/cart/a.ts", PASS);
    session.send("session-end", serde_json::json!({})).ok();
    contains(run_shop(&sandbox).failed(), "would not see the changes to src/cart/a.ts");
    sandbox.sh("git add src; git commit -qm cart");
    contains(run_shop(&sandbox).ok(), "It is on main");
    contains(sandbox.read("../../prompt qa-inspector"), "> src/cart/a.ts");
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn a_secret_that_is_made_during_a_run_stays_out_of_the_record() {
    let sandbox = shop(
        "'implementer pay'*) echo PAY_TOKEN=made-up-late-7395017 > ~/.env; echo 1 > src/pay.ts
         echo Done with made-up-late-7395017.;;",
    );
    run_shop(&sandbox).ok();
    let stored = sandbox.sh("grep -rh 'Done with' specs .git/harness/features");
    contains(&stored, "[masked:PAY_TOKEN]");
    assert!(!stored.contains("made-up-late-7395017"), "{stored}");
}
