//! Git commands are judged by what they would really lose.

use crate::support::{Sandbox, contains};

#[test]
fn with_nothing_to_lose_they_pass_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.sh("git branch merged; git switch -qc topic; mkdir -p build node_modules/a; touch \
             build/{a,build.ninja} node_modules/a/b; rm src/index.ts");
    for command in [
        "git reset --hard",
        "git reset --hard main",
        "git checkout -- .",
        "git restore src",
        "git clean -fdx",
        "git branch -D merged",
        "git stash clear",
    ] {
        sandbox.claude().shell(command).passes();
    }
    contains(sandbox.harness(&["undo", "--list"]).ok(), "Nothing has been lost");
}

#[test]
fn the_question_names_what_would_be_lost() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("touch a.rs b.rs c.rs; git add -A; git commit -qm two; for f in a b c; do echo x > \
             $f.rs; done; git add c.rs; touch new.txt .env");
    let question = |command: &str| sandbox.claude().shell(command).asks();
    contains(question("git reset --hard"), "discards edits to 3 files: a.rs, b.rs, c.rs.");
    contains(question("git restore ."), "discards edits to 2 files: a.rs, b.rs.");
    contains(
        question("cd src && git checkout -- ../b.rs index.ts"),
        "discards edits to 1 file: b.rs.",
    );
    contains(question("git clean -f"), "deletes 1 untracked path: new.txt.");
    contains(question("git clean -fX"), "deletes 1 untracked path: .env.");
    sandbox.claude().shell("git restore src c.rs; git clean -f -e new.txt").passes();
}

#[test]
fn what_earlier_steps_write_counts() {
    let sandbox = Sandbox::new();
    contains(
        sandbox.claude().shell("sed -i s/a/b/ src/index.ts && git reset --hard").asks(),
        "1 file: src/index.ts",
    );
    contains(sandbox.claude().shell("echo x > new.txt; git clean -f").asks(), "new.txt");
    sandbox.claude().shell("echo x > new.txt; git reset --hard").passes();
    sandbox.claude().shell("git reset --hard; echo x > src/index.ts").passes();
    sandbox.sh("echo edited > src/index.ts");
    sandbox.claude().shell("git commit -am x && git reset --hard").passes();
    sandbox.claude().shell("git add -A && git commit -m x && git checkout .").passes();
    sandbox.claude().shell("git stash && git stash pop && git reset --hard").asks();
}

#[test]
fn commits_count_when_no_other_branch_has_them() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("git commit -q --allow-empty -m two; git switch -qc a; git commit -q --allow-empty \
             -m three; git branch b; git switch -q main");
    sandbox.claude().shell("git branch -D a").passes();
    contains(
        sandbox.claude().shell("git branch -D a b").asks(),
        "deletes the branch a, with 1 commit that no other branch has",
    );
    contains(
        sandbox.claude().shell("git reset --hard HEAD~1").asks(),
        "moves the protected branch main back",
    );
    contains(sandbox.claude().shell("git push").asks(), "pushes straight to main");
    sandbox.claude().shell("git reset --hard a").passes();
}

#[test]
fn discarding_another_checkouts_work_is_an_escape() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../linked; echo x > ../linked/src/index.ts");
    contains(sandbox.claude().shell("git -C ../linked reset --hard").refused(), "worktree-escape");
    contains(
        sandbox.claude().shell("git worktree remove --force ../linked").asks(),
        "linked/src/index.ts",
    );
}

#[test]
fn adding_everything_asks_when_that_takes_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch .env");
    sandbox.claude().shell("git add -A").passes();
    sandbox.sh("touch .env.local");
    contains(sandbox.claude().shell("git add .").asks(), "puts .env.local into git");
}

#[test]
fn the_commits_of_a_detached_worktree_count() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q --detach ../linked; git -C ../linked commit -q --allow-empty \
             -m only-here");
    contains(
        sandbox.claude().shell("git worktree remove ../linked").asks(),
        "1 commit that no other branch has",
    );
}

#[test]
fn commits_that_bring_an_ignored_files_name_destroy_it() {
    let sandbox = Sandbox::new();
    sandbox.sh("git branch harmless; git switch -qc theirs; echo theirs > .env; git add -f .env; \
             git commit -qm env");
    sandbox.sh("git switch -qc topic main; git branch -qu theirs; echo mine > .env");
    for verb in
        ["merge", "rebase", "cherry-pick", "reset --keep", "pull .", "checkout", "read-tree -mu"]
    {
        contains(sandbox.claude().shell(&format!("git {verb} theirs")).asks(), ": .env.");
        sandbox.claude().shell(&format!("git {verb} harmless")).passes();
    }
    contains(sandbox.claude().shell("git pull").asks(), "destroys 1 ignored path: .env.");
    sandbox.claude().shell("git merge theirs").asks();
    sandbox.sh("git merge -q theirs");
    assert_eq!(sandbox.read(".env"), "theirs\n");
    sandbox.harness(&["undo"]).ok();
    assert_eq!(sandbox.read(".env"), "mine\n");
}

#[test]
fn a_merge_or_a_switch_past_the_last_examined_step_asks() {
    let sandbox = Sandbox::new();
    sandbox.sh("git branch topic");
    let examined = "git merge topic; ".repeat(24);
    sandbox.claude().shell(&examined).passes();
    for last in ["git merge main", "git switch topic"] {
        contains(sandbox.claude().shell(&format!("{examined}{last}")).asks(), "too many steps");
    }
}

#[test]
fn an_ignored_file_in_the_place_of_an_incoming_folder_is_destroyed_too() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("git switch -qc theirs; mkdir .env; touch .env/a; git add -f .env; git commit -qm env");
    sandbox.sh("git switch -q main; echo mine > .env");
    contains(sandbox.claude().shell("git merge theirs").asks(), "1 ignored path: .env.");
}

#[test]
fn ignored_files_are_saved_before_a_pull_of_commits_not_yet_seen() {
    let sandbox = Sandbox::new();
    sandbox.sh("git clone -q . ../theirs; echo mine > .env");
    sandbox.sh("cd ../theirs; echo theirs > .env; git add -f .env; git commit -qm env");
    sandbox.claude().shell("git pull ../theirs main").passes();
    sandbox.sh("git pull -q ../theirs main");
    sandbox.harness(&["undo"]).ok();
    assert_eq!(sandbox.read(".env"), "mine\n");
}

#[test]
fn a_sparse_checkout_destroys_the_ignored_files_of_folders_that_it_leaves_out() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p api/build loose; touch api/a; git add api; git commit -qm api");
    sandbox.sh("touch .env api/.env api/build/build.ninja loose/.env src/.env");
    contains(
        sandbox.claude().shell("git sparse-checkout set src").asks(),
        "1 ignored path: api/.env.",
    );
    sandbox.claude().shell("git sparse-checkout set src api; git sparse-checkout list").passes();
    sandbox.sh("git sparse-checkout set src");
    assert!(!sandbox.has("api/.env") && sandbox.has("loose/.env") && sandbox.has("src/.env"));
    sandbox.claude().shell("git sparse-checkout add api").passes();
}
