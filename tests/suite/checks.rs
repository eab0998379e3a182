//! The project's checks, as the engine runs them in a session and in a team.

use crate::support::feature::{FILES, PASS};
use crate::support::team::staffed;
use crate::support::{BINARY, Run, Sandbox, Session, contains, run};
use crate::team_run::run_list;

const BARE_PASS: &str = r#"{"status": "pass"}"#;

/// Commits `script` as the project's one check.
fn check_with(sandbox: &Sandbox, script: &str) {
    sandbox.write("harness.toml", "team.checks = ['sh check.sh']\n");
    sandbox.write("check.sh", script);
    sandbox.sh("git add harness.toml check.sh; git commit -qm check");
}

fn await_checks(sandbox: &Sandbox) -> String {
    sandbox.harness(&["feature", "checks", "shop"]).ok()
}

/// An approved feature whose base has been checked.
fn checked<'a>(sandbox: &'a Sandbox, host: &'a str) -> Session<'a> {
    let lead = sandbox.approved(host);
    lead.dispatch("implementer", "cart");
    await_checks(sandbox);
    lead
}

fn build(sandbox: &Sandbox, lead: &Session) {
    for (task, file) in FILES {
        lead.implement(task, file);
        await_checks(sandbox);
        lead.review(task, BARE_PASS);
    }
    await_checks(sandbox);
}

#[test]
fn a_failing_check_sends_the_task_back_before_any_review_is_paid_for() {
    for host in ["claude", "codex"] {
        let sandbox = Sandbox::new();
        sandbox.write(".env", "API_TOKEN=made-up-0123456789\n");
        check_with(
            &sandbox,
            "grep -qs broken src/cart/cart.ts || exit 0
             echo 'SyntaxError: in cart.ts'; seq 500; cat .env; exit 3",
        );
        let lead = checked(&sandbox, host);
        let agent = lead.subagent("implementer", "cart");
        sandbox.write(FILES[0].1, "broken\n");
        agent.ends("All tests pass.");
        contains(await_checks(&sandbox), "`sh check.sh` exits with 3: SyntaxError: in cart.ts");
        contains(lead.dispatch("qa-inspector", "cart").refused(), "no new attempt to review");

        let retry = lead.subagent("implementer", "cart");
        contains(&retry.brief, "SyntaxError: in cart.ts");
        let file = retry.brief.split("its output is in ").nth(1).unwrap().split(')').next();
        let output = sandbox.read(file.unwrap());
        contains(&output, "\n250\n");
        assert!(!format!("{output} {}", retry.brief).contains("made-up"), "{output}");
        retry.writes(FILES[0].1);
        retry.ends("Done.");
        await_checks(&sandbox);
        contains(lead.subagent("qa-inspector", "cart").brief, "`sh check.sh` passed");
    }
}

#[test]
fn slow_checks_outlast_the_hook_and_no_agent_can_stand_in_for_them() {
    let sandbox = Sandbox::new();
    check_with(&sandbox, "for i in $(seq 600); do test -e .git/go && exit; sleep 0.1; done; false");
    let lead = sandbox.approved("claude");
    contains(lead.dispatch("implementer", "cart").refused(), "harness feature checks shop");
    contains(sandbox.status()["next"].to_string(), "The checks are running");
    lead.shell("harness feature checks shop").ok();
    contains(lead.shell("PATH=. harness hook checks").refused(), "person-only");
    contains(lead.runs(&["hook", "checks"]).stdout, "only a hook starts them");
    sandbox.write(".git/go", "");
    contains(await_checks(&sandbox), "`sh check.sh` passed after");
    lead.dispatch("implementer", "cart").ok();
}

#[test]
fn tasks_that_share_a_checkout_are_checked_together_and_the_named_one_goes_back() {
    let sandbox = Sandbox::new();
    check_with(&sandbox, "! ls docs/cart.md");
    let lead = checked(&sandbox, "claude");
    let docs = lead.subagent("implementer", "docs");
    docs.writes(FILES[1].1);
    lead.implement("cart", FILES[0].1);
    contains(lead.dispatch("qa-inspector", "cart").refused(), "once the work on docs has ended");
    docs.ends("Done.");
    await_checks(&sandbox);
    let tasks = &sandbox.status()["tasks"];
    assert_eq!([&tasks[0]["status"], &tasks[1]["status"]], ["pending", "needs_retry"]);
}

#[test]
fn the_result_is_checked_as_it_is_and_the_receipt_holds_what_was_seen() {
    let sandbox = Sandbox::new();
    check_with(&sandbox, "echo 41 passed; ! grep -qs broken src/pay.ts");
    let lead = checked(&sandbox, "claude");
    build(&sandbox, &lead);
    sandbox.write("src/pay.ts", "broken\n");
    lead.dispatch("qa-inspector", "integration").refused();
    await_checks(&sandbox);
    contains(lead.dispatch("qa-inspector", "integration").refused(), "have not passed");
    await_checks(&sandbox);
    sandbox.write("src/pay.ts", "mended\n");
    lead.dispatch("qa-inspector", "integration");
    await_checks(&sandbox);
    lead.review("integration", BARE_PASS);
    contains(sandbox.sh("cat $(find specs/shop -type f)"), "41 passed");
    sandbox.harness(&["version", "bump", "shop"]);
    sandbox.harness(&["version", "snapshot", "shop", "integrated"]);
    lead.shell("git add -A && git commit -m shop").ok();

    sandbox.write("harness.toml", "team.checks = ['false']\n");
    contains(lead.shell("git add src && git commit -m shop").refused(), "have not passed");
    await_checks(&sandbox);
}

#[test]
fn the_usual_command_is_shown_and_bound_and_untested_work_says_so() {
    let sandbox = Sandbox::new();
    let lead = sandbox.planned("claude");
    contains(sandbox.harness(&["feature", "status"]).ok(), "tests NOT RUN");
    sandbox.script("../../../bin/make", "#!/bin/sh\necho make ran\n");
    sandbox.sh("printf '.PHONY: test\\ntest:' > Makefile; git add Makefile; git commit -qm make");
    contains(sandbox.harness(&["feature", "status"]).ok(), "checked by `make test`");
    lead.approves("").note();
    sandbox.sh("git mv Makefile go.mod; git commit -qm go");
    lead.dispatch("implementer", "cart");
    contains(await_checks(&sandbox), "`make test` passed");

    let sandbox = Sandbox::new();
    sandbox.reviewed("claude");
    assert_eq!(sandbox.status()["tests"], "tests NOT RUN");
    contains(sandbox.sh("cat $(find specs/shop -type f)"), "tests NOT RUN");
    contains(run_list(&staffed(""), "a: x\n", "").ok(), "tests NOT RUN");
}

#[test]
fn a_pass_needs_a_change_that_was_seen_and_words_that_agree_with_it() {
    for host in ["claude", "codex"] {
        let sandbox = Sandbox::new();
        let lead = sandbox.approved(host);
        lead.subagent("implementer", "cart").ends("Nothing to do.");
        contains(sandbox.status().to_string(), "changed no file");

        lead.implement("cart", FILES[0].1);
        let inspector = lead.subagent("qa-inspector", "cart");
        contains(&inspector.brief, "> +version");
        let boast = r#"{"status": "pass", "checks": ["npm test: 3 of 41 failed"]}"#;
        contains(inspector.ends(boast).unwrap(), "reports a failure");
        inspector.ends(boast);
        assert_eq!(sandbox.status()["tasks"][0]["status"], "needs_retry");

        let author = lead.subagent("implementer", "docs");
        sandbox.write(FILES[1].1, "a line\n".repeat(3000));
        author.ends("Done.");
        let inspector = lead.subagent("qa-inspector", "docs");
        inspector.session.shell("git diff HEAD").ok();
        contains(inspector.ends(PASS).unwrap(), "has not read docs/cart.md");
        inspector.session.shell("cat docs/cart.md").ok();
        assert_eq!(inspector.ends(PASS), None);
        assert_eq!(sandbox.status()["tasks"][1]["status"], "done");
    }
}

#[test]
fn a_worker_that_has_not_read_a_long_change_is_replaced() {
    let sandbox = staffed(&format!(
        "impl*) seq 90000 > a.txt; echo Done.;;
         qa*) if test -e ~/seen; then may 'git diff main'; else may 'git diff --stat main'; fi
            touch ~/seen; echo '{PASS}';;"
    ));
    let answer = run_list(&sandbox, "a: x\n", "");
    contains(&answer.stderr, "a pass is void, because the review has not read a.txt");
    answer.ok();
}

#[test]
fn a_broken_base_costs_no_worker_and_a_broken_task_no_reviewer() {
    let sandbox = staffed("");
    check_with(&sandbox, "no-such-tool");
    let report = run_list(&sandbox, "a: x\n", "").failed();
    contains(&report, "the checks fail before any work: `sh check.sh` exits with 127");
    assert!(!sandbox.has("../../jobs"));

    let sandbox = staffed("");
    check_with(&sandbox, "! grep -s 1 a.txt");
    let answer = run_list(&sandbox, "a: x\n", "");
    contains(&answer.stderr, "running      a: `sh check.sh`");
    contains(answer.ok(), "`sh check.sh` passed");
    let jobs = sandbox.read("../../jobs");
    assert!(!jobs.contains("qa-inspector a 1") && jobs.contains("qa-inspector a 2"), "{jobs}");
    contains(jobs, "--allowedTools=Bash(sh check.sh),Bash(sh check.sh *)");
}

#[test]
fn other_workers_start_while_a_check_runs() {
    // The check of `a` ends only once `c` has begun, and `c` needs the slot of `b`.
    let sandbox = staffed(
        "'implementer b 1') until test -e $(git rev-parse --git-common-dir)/checking
            do sleep 0.05; done; echo x > b.txt; echo Done.;;
         'implementer c 1') until test -e $(git rev-parse --git-common-dir)/checking
            do sleep 0.05; done; echo x > c.txt; echo Done.;;",
    );
    check_with(
        &sandbox,
        "test -e a.txt || exit 0; touch $(git rev-parse --git-common-dir)/checking
         for i in $(seq 300); do grep -q 'implementer d' ~/jobs && exit; sleep 0.1; done; false",
    );
    run_list(&sandbox, "a: x\nb: x\nc: x\nd: x\n", "--jobs 2 --timeout 60s").ok();
    assert_eq!(sandbox.read("a.txt"), "1\n");
}

fn integrate(sandbox: &Sandbox, work: &str) -> Run {
    sandbox.harness(&["team", "spawn", "a"]).ok();
    sandbox.sh(&format!("cd .harness-worktrees/task-a; {work}; git add -A; git commit -qm a"));
    sandbox.harness(&["team", "integrate", "a"])
}

#[test]
fn a_check_is_fenced_and_does_not_deploy() {
    let sandbox = Sandbox::new();
    let canary = sandbox.home.join("canary");
    sandbox.write(&canary, "whole\n");
    check_with(&sandbox, &format!("echo lost > {}", canary.display()));
    let answer = integrate(&sandbox, "touch a");
    if cfg!(target_os = "linux") {
        contains(answer.failed(), "Permission denied");
        assert_eq!(sandbox.read(&canary), "whole\n");
    }

    let sandbox = Sandbox::new();
    sandbox.script("../../../bin/npm", "#!/bin/sh\n");
    check_with(&sandbox, "true");
    contains(integrate(&sandbox, "echo npm publish > check.sh").failed(), "it was not run");
}

#[test]
fn worktrees_get_ignored_files_and_their_setup_and_are_still_removed() {
    let sandbox = staffed("impl*) cat .env local/a local/b made/x > a.txt; echo Done.;;");
    sandbox.sh("printf 'local/\\nmade/\\n' >> .gitignore; git commit -qam ignore; mkdir local
         echo env > .env; echo a > local/a; echo b > local/b; echo c > local/c; echo x > draft");
    sandbox.write(".worktreeinclude", "\u{feff}.env\r\n\r\n# notes\r\n./local/a \r\ndraft\r\n");
    sandbox.write(
        "harness.toml",
        "[team]\ncopy = ['local/b']\nsetup = ['mkdir -p made; echo made > made/x']\n\
         checks = ['test -e made/x -a -e .env -a ! -e local/c -a ! -e draft']\n",
    );
    run_list(&sandbox, "a: x\n", "").ok();
    assert_eq!(sandbox.read("a.txt"), "env\na\nb\nmade\n");
    assert_eq!(sandbox.sh("git worktree list | wc -l").trim(), "1");

    sandbox.harness(&["team", "spawn", "own"]).ok();
    sandbox.harness(&["team", "reap", "own"]).ok();
    sandbox.harness(&["team", "spawn", "own"]).ok();
    sandbox.sh("sleep 0.05; echo mine >> .harness-worktrees/task-own/local/a");
    contains(sandbox.harness(&["team", "reap", "own"]).ok(), "not committed: local/a");
}

#[test]
fn neither_an_editable_install_nor_a_workspace_link_leads_to_the_persons_code() {
    let sandbox = Sandbox::new();
    let repo = sandbox.repo.display();
    let packages = ".venv/lib/python3.12/site-packages";
    sandbox.write(".venv/.gitignore", "*\n");
    sandbox.write(".venv/pyvenv.cfg", "");
    sandbox.write(format!("{packages}/__editable__.app.pth"), format!("{repo}/src\n"));
    sandbox.write(
        format!("{packages}/__editable___lib_finder.py"),
        format!("MAPPING = {{'lib': '{repo}/python/lib'}}\n"),
    );
    sandbox.sh("mkdir -p node_modules/@app; ln -s ../../src node_modules/@app/core");
    check_with(&sandbox, "echo $PYTHONPATH; cat node_modules/@app/core/index.ts; false");
    let report = integrate(&sandbox, "echo changed > src/index.ts").failed();
    for part in ["integration/src", "integration/python", " changed "] {
        contains(&report, part);
    }
    let mut lead = sandbox.command(BINARY);
    lead.args(["team", "integrate", "a"]).env("PYTHONPATH", sandbox.repo.join("tools"));
    contains(run(&mut lead, b"").stdout, "integration/tools");
}

#[test]
fn make_is_told_to_run_a_goal_that_has_the_name_of_a_folder() {
    for (makefile, is_forced) in
        [("test:\n\tfalse\n", true), (".PHONY: test\ntest:\n\tfalse\n", false)]
    {
        for (folder, check) in [(".", "make test"), ("api", "make -C api test")] {
            let sandbox = Sandbox::new();
            sandbox.script("../../../bin/make", "#!/bin/sh\necho \"flags:$MAKEFLAGS.\"; exit 2\n");
            sandbox.write("harness.toml", format!("team.checks = ['{check}']\n"));
            sandbox.write(format!("{folder}/Makefile"), makefile);
            sandbox.write(format!("{folder}/test/a"), "");
            sandbox.sh("git add -A; git commit -qm make");
            let flags = if is_forced { "flags: --always-make." } else { "flags:." };
            contains(integrate(&sandbox, "touch a").failed(), flags);
        }
    }
}

#[test]
fn a_recipe_that_make_is_told_to_run_is_judged_first() {
    let sandbox = Sandbox::new();
    sandbox.script("../../../bin/make", "#!/bin/sh\nexit 0\n");
    sandbox.write("harness.toml", "team.checks = ['make test']\n");
    sandbox.write("Makefile", "test:\n\tnpm publish\n");
    sandbox.write("test/a", "");
    sandbox.sh("git add -A; git commit -qm make");
    contains(integrate(&sandbox, "touch a").failed(), "it was not run, because it");
}

#[test]
fn a_list_is_checked_by_the_usual_command() {
    let sandbox = staffed("");
    sandbox.script("../../../bin/make", "#!/bin/sh\n! grep -s 1 a.txt\n");
    sandbox.sh("printf '.PHONY: test\\ntest:' > Makefile; git add Makefile; git commit -qm make");
    contains(run_list(&sandbox, "a: x\n", "").ok(), "`make test` passed");
    assert_eq!(sandbox.read("a.txt"), "2\n");
}
