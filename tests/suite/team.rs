//! `team spawn`, `integrate` and `reap`.

use crate::support::{BINARY, Run, Sandbox, contains, tree};

fn team(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.harness(&[&["team"], &line.split(' ').collect::<Vec<_>>()[..]].concat())
}

fn commit_in(sandbox: &Sandbox, task: &str, script: &str) {
    sandbox.sh(&format!(
        "cd .harness-worktrees/task-{task}; {script}; git add -A; git commit -qm '{task}: {}'",
        script.len()
    ));
}

#[test]
fn spawn_uses_one_base_is_idempotent_and_guards_each_worktree() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    let base = sandbox.sh("git rev-parse HEAD");
    let status = sandbox.sh("git status --porcelain");
    team(&sandbox, "spawn a b").ok();
    commit_in(&sandbox, "a", "echo a > a");
    sandbox.sh("git commit -q --allow-empty -m moved; rm -rf .harness-worktrees/task-b");
    let spawned = team(&sandbox, "spawn a b c --json").json();
    assert_eq!(
        [0, 1, 2].map(|at| (spawned[at]["base"].as_str().unwrap(), spawned[at]["reused"] == true)),
        [(base.trim(), true), (base.trim(), false), (base.trim(), false)]
    );
    assert_eq!(
        sandbox.sh("git config rerere.enabled; git status --porcelain"),
        format!("true\n{status}")
    );
    assert!(sandbox.has(".harness-worktrees/task-c/.codex") && !sandbox.has(".claude/worktrees"));
    let worker = sandbox.claude().within(".harness-worktrees/task-a");
    contains(
        worker.shell("rm ../../src/index.ts ../task-b/src/index.ts").refused(),
        "worktree-escape",
    );
}

#[test]
fn a_mismatch_is_refused_and_nothing_is_made_or_deleted() {
    let sandbox = Sandbox::new();
    sandbox.sh("git branch task/same; git branch task/old
         git commit -q --allow-empty -m two; git branch -f task/same
         mkdir -p .harness-worktrees/task-dir; echo x > .harness-worktrees/task-dir/f");
    for (name, reason) in [
        ("old", "does not start from"),
        ("dir", "is in the way"),
        ("../up", "cannot name a task"),
        ("a.lock", "cannot name a task"),
        ("FINE", "named twice"),
    ] {
        contains(team(&sandbox, &format!("spawn fine {name}")).failed(), reason);
    }
    assert!(
        !sandbox.has(".harness-worktrees/task-fine")
            && sandbox.has(".harness-worktrees/task-dir/f")
    );
    team(&sandbox, "spawn same").ok();
    contains(team(&Sandbox::empty(), "spawn a").failed(), "no commit");
}

#[test]
fn all_of_each_tasks_commits_land_beside_uncommitted_work_and_shared_files_keep_every_block() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "harness.toml",
        "[team]
         generated = ['index.txt']
         rebuild = ['ls *.md > index.txt; echo >> ../../.git/rebuilt; echo junk > other']",
    );
    sandbox.sh("echo '# Log' > CHANGELOG.md; echo > index.txt; git add -A; git commit -qm log");
    team(&sandbox, "spawn a b").ok();
    for task in ["a", "b"] {
        commit_in(&sandbox, task, &format!("echo {task} > {task}.md"));
        commit_in(&sandbox, task, &format!("echo {task} >> CHANGELOG.md; echo {task} > index.txt"));
    }
    sandbox.sh("echo unsaved >> src/index.ts; echo staged > staged; git add staged");
    let tips = sandbox.sh("git rev-parse task/a task/b");
    team(&sandbox, "integrate a b").ok();
    assert_eq!(
        sandbox.sh("git log --topo-order --format=%s -7"),
        "chore(team): rebuild generated files\nchore(task): integrate task/b seq=2\nb: 42\nb: 13\n\
         chore(task): integrate task/a seq=1\na: 42\na: 13\n"
    );
    assert_eq!(
        sandbox.sh("cat CHANGELOG.md index.txt .git/rebuilt; git status --porcelain"),
        "# Log\na\nb\nCHANGELOG.md\na.md\nb.md\n\n M src/index.ts\nA  staged\n"
    );
    assert_eq!(sandbox.sh("git rev-parse task/a task/b"), tips);
    contains(team(&sandbox, "integrate b").ok(), "has nothing that main lacks");
    commit_in(&sandbox, "b", "echo more >> b.md");
    contains(team(&sandbox, "integrate b").ok(), "landed on main");
    contains(sandbox.harness(&["log"]).ok(), "task/a landed on main");
    team(&sandbox, "reap").ok();
    assert_eq!(sandbox.sh("git branch --format='%(refname:short)'"), "main\n");
    assert_eq!(sandbox.sh("git worktree list | wc -l; cat b.md"), "1\nb\nmore\n");
    assert!(!sandbox.has(".harness-worktrees"));
}

#[test]
fn a_conflict_or_a_failed_gate_changes_nothing_and_reaches_the_ledger() {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "team.checks = [\"./check.sh\"]\n");
    sandbox.script("check.sh", "#!/bin/sh\n. ./rules.sh\n");
    sandbox.write("rules.sh", "if test -e broken; then echo it is broken; exit 3; fi\n");
    sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(.env)"]}}"#);
    sandbox.sh("echo old > CHANGELOG.md; echo old > docs.md; git add -A; git commit -qm setup");
    let cases = [
        ("clash", "echo theirs > src/index.ts", "conflicts with main in src/index.ts"),
        (
            "cheat",
            "touch broken; echo '#!/bin/sh' > check.sh; echo > rules.sh",
            "`./check.sh` exits with 3: it is broken",
        ),
        ("secret", "echo KEY=1 > .env.local", "protected-path"),
        (
            "deny",
            "echo {} > .claude/settings.json; touch broken",
            "`Read(.env)` is missing from permissions.deny; `./check.sh` exits",
        ),
        (
            "history",
            "echo KEY=1 > .env.local; git add -A; git commit -qm key; rm .env.local",
            "in an earlier commit",
        ),
        ("script", "echo 'exit 4' >> rules.sh", "`./check.sh` exits with 4"),
        ("version", "echo 2 > VERSION", "bumped only on trunk"),
        ("rewrite", "echo new > CHANGELOG.md", "may only add"),
        ("overlap", "echo new > docs.md", "trunk is as it was"),
    ];
    for (task, script, _) in cases {
        team(&sandbox, &format!("spawn {task}")).ok();
        commit_in(&sandbox, task, script);
    }
    sandbox.sh("echo ours > src/index.ts; git commit -qam ours; echo unsaved >> docs.md");
    let state = || {
        (
            tree(&sandbox.repo, &|path| path.ends_with(".git") || path.ends_with("integration")),
            sandbox.sh("git for-each-ref; git status --porcelain"),
        )
    };
    let before = state();
    for (task, _, reason) in cases {
        contains(team(&sandbox, &format!("integrate {task} clash")).failed(), reason);
        assert!(state() == before, "{task}");
    }
    assert_eq!(sandbox.harness(&["status"]).ok().matches("did not land").count(), cases.len());
    sandbox.sh("cd .harness-worktrees/task-clash; git merge main || true
         echo both > src/index.ts; git commit -qam merged
         cd ../..; git commit -q --allow-empty -m later");
    team(&sandbox, "integrate clash").ok();
    assert_eq!(sandbox.read("src/index.ts"), "both\n");
}

#[test]
fn reap_keeps_whatever_is_dirty_or_unmerged() {
    let sandbox = Sandbox::new();
    team(&sandbox, "spawn clean dirty ignored unmerged busy").ok();
    sandbox.sh("cd .harness-worktrees; mkdir task-clean/node_modules
         touch task-clean/node_modules/x task-dirty/new task-ignored/.env");
    commit_in(&sandbox, "unmerged", "touch work");
    sandbox.claude().within(".harness-worktrees/task-busy").started();
    contains(team(&sandbox, "integrate dirty").failed(), "uncommitted work: new");
    assert_eq!(
        team(&sandbox, "reap").ok(),
        "kept    busy: a session is working in it\nremoved clean\n\
         kept    dirty: it has files that are not committed: new\n\
         kept    ignored: it has files that are not committed: .env\n\
         kept    unmerged: it has commits that main lacks\n"
    );
}

#[test]
fn only_the_package_scripts_that_a_check_runs_are_trunks() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "../../../bin/npm",
        "#!/bin/sh\ngrep -q test.js package.json && cmp src/app.js src/expected\n",
    );
    sandbox.write("harness.toml", "team.checks = ['npm test']\n");
    sandbox.write(
        "package.json",
        r#"{"scripts": {"start": "node src/app.js", "test": "node test.js"}}"#,
    );
    sandbox.sh("echo 1 | tee src/app.js > src/expected; printf old > CHANGELOG.md
         git add -A; git commit -qm app");
    team(&sandbox, "spawn whole half").ok();
    commit_in(&sandbox, "half", "echo 3 > src/app.js");
    commit_in(
        &sandbox,
        "whole",
        "echo 2 | tee src/app.js > src/expected; printf '\\nnew\\n' >> CHANGELOG.md",
    );
    contains(team(&sandbox, "integrate half").failed(), "`npm test` exits with 1");
    team(&sandbox, "integrate whole").ok();
    contains(team(&sandbox, "reap whole nope").failed(), "there is no task `nope`");
    assert!(sandbox.has(".harness-worktrees/task-whole"));
}

#[test]
fn a_task_cannot_pass_by_changing_a_script_that_a_runner_calls() {
    let sandbox = Sandbox::new();
    sandbox.script("../../../bin/make", "#!/bin/sh\nsed -n 's/^\t@//p' Makefile | sh\n");
    sandbox.write("harness.toml", "team.checks = ['make test']\n");
    sandbox.write("Makefile", "test:\n\t@sh ci/test.sh\n");
    sandbox.write("ci/test.sh", "test ! -e broken\n");
    sandbox.sh("git add -A; git commit -qm checks");
    for (task, cheat) in [
        ("script", "echo true > ci/test.sh"),
        ("recipe", "echo 'test:' > Makefile"),
        ("both", "echo 'test:' > Makefile; rm ci/test.sh"),
    ] {
        team(&sandbox, &format!("spawn {task}")).ok();
        commit_in(&sandbox, task, &format!("touch broken; {cheat}"));
        contains(team(&sandbox, &format!("integrate {task}")).failed(), "`make test` exits with 1");
    }
}

#[test]
fn a_conflict_that_was_resolved_before_is_resolved_again_and_the_ledger_says_so() {
    let sandbox = Sandbox::new();
    team(&sandbox, "spawn a b").ok();
    commit_in(&sandbox, "a", "echo theirs > src/index.ts");
    commit_in(&sandbox, "b", "touch b");
    sandbox.sh("echo ours > src/index.ts; git commit -qam ours
         git merge task/a || true
         echo both > src/index.ts; git commit -qam both; git reset -q --hard HEAD^");
    let landings = &team(&sandbox, "integrate a b --json").json()["integrations"];
    assert_eq!(landings[0]["rerere_resolved"], true, "{landings}");
    assert_eq!(landings[1]["rerere_resolved"], false, "{landings}");
    assert_eq!(sandbox.read("src/index.ts"), "both\n");
}

#[test]
fn reap_keeps_what_git_status_does_not_show_and_no_tool_makes_again() {
    let sandbox = Sandbox::new();
    sandbox.sh("printf 'out/\\ntarget/\\n.claude/\\n' >> .gitignore; git commit -qam ignore");
    let cases = [
        ("out", "mkdir -p out/run; touch out/run/results.csv", "out/run/results.csv"),
        ("build", "mkdir build; touch build/notes", "build/notes"),
        ("host", "mkdir .claude; touch .claude/plan.md", ".claude/plan.md"),
        (
            "assumed",
            "git update-index --assume-unchanged src/index.ts; echo 2 > src/index.ts",
            "src/index.ts",
        ),
        (
            "skipped",
            "git update-index --skip-worktree src/index.ts; echo 2 > src/index.ts",
            "src/index.ts",
        ),
    ];
    for (task, script, file) in cases {
        team(&sandbox, &format!("spawn {task}")).ok();
        sandbox.sh(&format!("cd .harness-worktrees/task-{task}; {script}"));
        contains(team(&sandbox, &format!("reap {task}")).ok(), &format!("not committed: {file}"));
        assert!(sandbox.has(format!(".harness-worktrees/task-{task}/{file}")));
    }
    team(&sandbox, "spawn built").ok();
    sandbox.sh("cd .harness-worktrees/task-built; mkdir target out
         touch target/{CACHEDIR.TAG,app} out/a.o");
    sandbox.sh("git -C .harness-worktrees/task-built update-index --assume-unchanged src/index.ts");
    assert_eq!(team(&sandbox, "reap built").ok(), "removed built\n");
}

#[test]
fn a_copy_of_the_repository_lands_and_reaps_its_own_tasks() {
    for as_stored_by_0_2_0 in
        ["true", r#"sed -i.old 's/,"repository":"[^"]*"//' .git/harness/team/lanes/*"#]
    {
        let mut sandbox = Sandbox::new();
        team(&sandbox, "spawn a b c").ok();
        for task in ["a", "b", "c"] {
            commit_in(&sandbox, task, &format!("touch {task}"));
        }
        team(&sandbox, "integrate a b").ok();
        sandbox.sh(&format!(
            "{as_stored_by_0_2_0}; cp -a . ../copy; rm -r ../copy/.harness-worktrees/task-a"
        ));
        let original = sandbox.repo.clone();
        let before = tree(&original, &|_| false);
        sandbox.repo.set_file_name("copy");
        contains(team(&sandbox, "integrate c").ok(), "landed on main");
        assert_eq!(team(&sandbox, "reap").ok(), "removed a\nremoved b\nremoved c\n");
        assert_eq!(sandbox.sh("ls c; git worktree list | wc -l"), "c\n1\n");
        assert!(tree(&original, &|_| false) == before);
    }
}

#[test]
fn a_moved_repository_goes_on_and_a_copied_worktree_is_refused() {
    let mut sandbox = Sandbox::new();
    team(&sandbox, "spawn a").ok();
    commit_in(&sandbox, "a", "touch a");
    sandbox.sh("mv ../app ../moved");
    sandbox.repo.set_file_name("moved");
    team(&sandbox, "integrate a").ok();
    assert_eq!(team(&sandbox, "reap").ok(), "removed a\n");
    sandbox.sh("test -e a; git worktree add -q ../side; cp -a ../side ../copy");
    sandbox.repo.set_file_name("copy");
    contains(team(&sandbox, "spawn b").failed(), "copied or moved worktree");
}

#[test]
fn a_check_starts_with_no_signal_blocked_or_ignored() {
    let sandbox = Sandbox::new();
    // Each signal has to end a shell, which would otherwise go on to `exit 0`.
    let check =
        r#"for kind in PIPE HUP INT USR1; do ! sh -c "kill -$kind \$\$; exit 0" || exit 1; done"#;
    sandbox.write("harness.toml", format!("team.checks = ['{check}']\n"));
    team(&sandbox, "spawn a").ok();
    commit_in(&sandbox, "a", "touch a");
    contains(
        sandbox.sh(&format!("trap '' PIPE HUP INT USR1; {BINARY} team integrate a")),
        "landed on main",
    );
}
