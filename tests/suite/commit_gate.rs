//! The commit gate.

use crate::support::feature::{DISCOVERY, FILES, PACK, PASS};
use crate::support::{Sandbox, contains};

#[test]
fn every_form_of_commit_waits_for_the_review() {
    let sandbox = Sandbox::new();
    sandbox.sh("git config alias.ci commit");
    sandbox.script("ship.sh", "#!/bin/sh\nif npm test; then git commit -am x; fi\n");
    let lead = sandbox.built("claude");
    let forms = [
        "git commit -m x",
        "git -C . commit -am x",
        "cd src && git -c user.name=x commit pay.ts",
        "git commit --amend --no-edit",
        "git ci -a",
        "sh -c 'env git commit -a'",
        "./ship.sh",
        "git -C \"$(somewhere)\" commit",
        "git merge other",
        "git merge --continue",
        "git cherry-pick abc",
        "git pull . other",
        "git commit-tree abc",
        "git merge --no-commit other",
        "git add specs && git commit -m plan && git merge other",
        "npm version minor --force",
        "npx cz",
        "harness team integrate a",
        "gh pr create --fill",
        "gh api repos/o/r/pulls -f head=x",
    ];
    lead.tool("mcp__git__git_commit", serde_json::json!({})).refused();
    forms.iter().for_each(|command| contains(lead.shell(command).refused(), "commit-gate"));
    [
        "echo git commit",
        "git commit --dry-run",
        "gh pr list",
        "git merge --abort",
        "git add specs && git commit -m plan",
        "git init /tmp/x && git -C /tmp/x commit",
    ]
    .iter()
    .for_each(|command| _ = lead.shell(command).ok());
}

#[test]
fn staging_and_the_bump_keep_a_review_and_any_other_change_ends_it() {
    let sandbox = Sandbox::new();
    let lead = sandbox.reviewed("claude");
    let commit = || lead.shell("git add . && git commit -m shop");
    commit().passes();
    sandbox.sh("git add -A");
    lead.shell("git commit -m shop").passes();
    let changes = [
        ("echo x > new.ts", "rm new.ts", "new.ts"),
        ("echo x > specs/shop/run.sh", "rm specs/shop/run.sh", "specs/shop/run.sh"),
        ("echo x >> src/pay.ts", "git checkout -q src/pay.ts", "src/pay.ts"),
        ("chmod +x src/pay.ts", "chmod -x src/pay.ts", "src/pay.ts"),
        ("rm src/index.ts", "git checkout -q src/index.ts", "src/index.ts"),
        ("echo 9 > VERSION", "git checkout -q VERSION", "VERSION"),
        ("echo >> specs/shop/plan.md", "git checkout -q specs", "plan.md"),
        ("echo x > \"$(printf 'a\\377')\"", "rm a*", "a%FF"),
    ];
    for (change, undo, file) in changes {
        sandbox.sh(change);
        contains(commit().refused(), &format!("{file} as it is now"));
        sandbox.sh(undo);
        commit().passes();
    }
    sandbox.sh(
        "cp src/pay.ts ../kept; echo evil > src/pay.ts; git add src/pay.ts; cp ../kept src/pay.ts",
    );
    contains(lead.shell("git commit -m shop").refused(), "what is staged of src/pay.ts");
    lead.shell("git commit -am shop").passes();
    sandbox.write("build/out.js", "ignored\n");
    contains(
        lead.shell("git add -f build/out.js; git commit -am shop").refused(),
        "did not see build",
    );
}

#[test]
fn a_command_that_may_write_and_then_commits_is_split() {
    let sandbox = Sandbox::new();
    let lead = sandbox.reviewed("claude");
    for command in [
        "echo x > a.txt; git add -A; git commit -m x",
        "cargo fmt && git commit -am x",
        "git stash pop; git commit -am x",
        "git restore --staged --source other a && git commit",
        "git apply --cached p && git commit",
        "git update-index --chmod=+x a && git commit",
    ] {
        contains(lead.shell(command).refused(), "as a command of its own");
    }
    lead.shell(
        "git status && git switch -c shop && git add -A && \
         git commit -m \"$(cat <<'E'\nshop\nE\n)\" && npm test",
    )
    .passes();
}

#[test]
fn a_pull_request_follows_the_commit_unless_something_else_was_committed() {
    let sandbox = Sandbox::new();
    let lead = sandbox.reviewed("claude");
    sandbox.sh("git add -A; git commit -qm shop");
    ["gh pr create --fill", "git commit --amend -m better", "git merge other"]
        .iter()
        .for_each(|command| lead.shell(command).passes());
    contains(lead.shell("gh pr create --head other").refused(), "the branch that is checked out");
    sandbox.sh("echo x > extra.ts; git add -A; git commit -qm extra");
    contains(lead.shell("gh pr create").refused(), "extra.ts");
    sandbox.write("src/pay.ts", "more\n");
    contains(lead.shell("git commit -a --amend").refused(), "harness feature close shop");
    sandbox.session("claude", "other").shell("git commit -am more").ok();
}

#[test]
fn another_session_is_held_only_for_the_features_files() {
    let sandbox = Sandbox::new();
    sandbox.write("specs/openapi/plan.md", "not a feature\n");
    let other = sandbox.session("codex", "other");
    other.shell("git add -A; git commit -m x").passes();
    sandbox.built("claude").send("session-end", serde_json::json!({})).ok();
    sandbox.write("src/index.ts", "unrelated\n");
    ["git commit -am x", "cargo fmt; git commit src/index.ts", "git merge x", "gh pr create"]
        .iter()
        .for_each(|command| other.shell(command).passes());
    ["git add -A; git commit -m x", "cd src; git add 'p*'; git commit"]
        .iter()
        .for_each(|command| contains(other.shell(command).refused(), "commit-gate"));
}

#[test]
fn two_open_features_are_reviewed_and_committed_apart() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    lead.runs(&["feature", "start", "blog"]).ok();
    sandbox.write("specs/blog/discovery.md", DISCOVERY);
    sandbox.write("specs/blog/context-pack.md", PACK);
    sandbox.write(
        "specs/blog/plan.md",
        "```task\nid: post\nfootprint: [blog/]\nsatisfies: [AC1, AC2]\n```\n",
    );
    lead.says("harness approve blog").note();
    lead.review("integration", PASS);
    lead.release();
    sandbox.write("blog/post.ts", "half done\n");
    contains(lead.runs(&["version", "bump", "blog"]).ok(), "0.1.0 → 0.2.0");
    lead.shell(&format!(
        "git add {} VERSION specs && git commit",
        FILES.map(|(_, file)| file).join(" ")
    ))
    .passes();
    contains(
        lead.shell("git add -A && git commit").refused(),
        "the change of `blog` has not passed",
    );
}

#[test]
fn a_repository_without_a_commit_can_have_a_feature() {
    let sandbox = Sandbox::empty();
    let lead = sandbox.reviewed("codex");
    lead.shell("git add -A && git commit -m first").passes();
    sandbox.sh("git add -A && git commit -qm first");
    lead.runs(&["feature", "close"]).ok();
}

#[test]
fn what_was_uncommitted_before_the_feature_may_stay_so_and_is_committed_only_as_reviewed() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "mine\n");
    let lead = sandbox.reviewed("claude");
    lead.shell("git add -A && git commit").passes();
    sandbox.write("notes.txt", "more of mine\n");
    contains(
        lead.shell("git add -A && git commit").refused(),
        "Leave that out. Commit the change (CHANGELOG.md, VERSION, docs/cart.md",
    );
    let commit = "git add src docs specs VERSION CHANGELOG.md && git commit -qm shop";
    lead.shell(commit).passes();
    sandbox.sh(commit);
    lead.runs(&["feature", "close"]).ok();
    sandbox.sh("rm notes.txt");
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn a_path_that_cannot_be_worked_out_may_be_any() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    contains(
        lead.shell("git add specs \"$(cat list)\" && git commit -m plan").refused(),
        "commit-gate",
    );
}

#[test]
fn a_copy_of_the_repository_is_held_like_the_original() {
    let mut sandbox = Sandbox::new();
    sandbox.built("claude");
    sandbox.sh("cp -a . ../copy");
    sandbox.repo.set_file_name("copy");
    contains(
        sandbox.session("claude", "lead").shell("git add -A && git commit -m x").refused(),
        "commit-gate",
    );
}
