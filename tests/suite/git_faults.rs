//! The hook's own git may fail, hang, or be configured to run programs.

use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::support::feature::PASS;
use crate::support::{Sandbox, contains, run};

/// Puts a git first on the hook's path that runs `fault` for one subcommand.
fn break_git(sandbox: &Sandbox, verb: &str, fault: &str) {
    let path = std::env::var_os("PATH").unwrap();
    let real = std::env::split_paths(&path)
        .map(|folder| folder.join("git"))
        .find(|git| git.is_file())
        .unwrap();
    let stand_in = sandbox.home.with_file_name("bin").join("git");
    let script = format!(
        "case \" $* \" in *' {verb} '*) {fault};; esac\nexec '{}' \"$@\"\n",
        real.display()
    );
    sandbox.write("../stand-in", format!("#!/bin/sh\n{script}"));
    sandbox
        .sh(&format!("cp ../stand-in ../git; chmod +x ../git; mv ../git '{}'", stand_in.display()));
}

#[test]
fn a_failure_of_any_git_call_asks() {
    let sandbox = Sandbox::new();
    sandbox.sh("git branch merged; git switch -qc topic; git config alias.st status");
    sandbox.sh("touch .env Makefile; mkdir build");
    sandbox.write("build/out.js", "");
    let cases = [
        ("git branch -D merged", "rev-parse rev-list"),
        ("git branch -f merged main", "rev-parse merge-base"),
        ("git reset --hard main", "status ls-files config rev-parse diff"),
        ("git restore --source main src", "rev-parse diff"),
        ("git switch main", "rev-parse diff"),
        ("git merge main", "rev-parse merge-base diff"),
        ("git cherry-pick main", "log"),
        ("git clean -fdX build", "ls-files"),
        ("git clean -fdx build", "ls-files check-ignore"),
        ("git stash clear", "stash"),
        ("git stash -u", "status"),
        ("git add -A", "status"),
        ("git push", "config"),
        ("git push origin nightly", "rev-parse"),
        ("git st", "config"),
    ];
    for (command, verbs) in cases {
        break_git(&sandbox, "none", "true");
        sandbox.claude().shell(command).passes();
        for verb in verbs.split(' ') {
            break_git(&sandbox, verb, "echo 'fatal: broken' >&2; exit 128");
            contains(sandbox.claude().shell(command).asks(), "fatal: broken");
        }
    }
}

#[test]
fn a_repository_that_git_cannot_read_asks() {
    let sandbox = Sandbox::new();
    sandbox.sh("git branch old; echo '[broken' >> .git/config");
    contains(sandbox.claude().shell("git branch -D old").asks(), "bad config");
    sandbox.claude().shell("git status").passes();
}

/// One test, so that the two waits overlap.
#[test]
fn whatever_hangs_the_call_asks_and_leaves_no_git_behind() {
    let sandbox = Sandbox::new();
    let mut starved = sandbox.claude().hook("pre-tool");
    starved.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
    let mut starved = starved.spawn().unwrap();
    let _never_closed = starved.stdin.take();

    let record = sandbox.home.join("child");
    break_git(
        &sandbox,
        "rev-parse",
        &format!("sleep 100 & echo $! > '{}'; wait", record.display()),
    );
    contains(sandbox.claude().shell("git branch -D old").asks(), "` did not answer in time");

    let reply = starved.wait_with_output().unwrap();
    contains(String::from_utf8(reply.stdout).unwrap(), r#""permissionDecision":"ask""#);
    let child = sandbox.read(&record).trim().to_owned();
    // A container may have nobody to collect an orphan that has ended.
    let is_zombie = std::fs::read_to_string(format!("/proc/{child}/stat"))
        .is_ok_and(|stat| stat.contains(") Z "));
    assert!(is_zombie || kill(Pid::from_raw(child.parse().unwrap()), None).is_err());
}

#[test]
fn no_program_that_a_repository_names_is_run() {
    let sandbox = Sandbox::new();
    let (canary, program) = (sandbox.home.join("ran"), sandbox.home.join("program"));
    sandbox
        .write(&program, format!("#!/bin/sh\necho \"$0 $*\" >> '{}'\nexit 1\n", canary.display()));
    sandbox
        .sh("chmod +x ~/program; git clone -q . lib; git add lib 2> /dev/null; git commit -qm lib");
    sandbox.sh("git branch other; echo x > src/index.ts; git stash -q; mkdir ~/hooks");
    sandbox.sh(
        "for hook in post-index-change reference-transaction; do cp ~/program ~/hooks/$hook; done",
    );
    for (repo, filter, kind) in [(".", "a=b", "clean"), ("lib", "inner", "process")] {
        sandbox.sh(&format!(
            "cd {repo}; echo two > src/index.ts
             echo '* filter={filter} diff=x' > .git/info/attributes
             for key in core.fsmonitor core.pager diff.external diff.x.textconv gpg.program \
                 filter.{filter}.{kind}; do git config $key ~/program; done
             git config filter.{filter}.required true; git config log.showSignature true
             git config core.hooksPath ~/hooks"
        ));
    }
    let question = sandbox.claude().shell("git reset --hard --recurse-submodules other").asks();
    contains(question, "discards edits to 2 files: lib/src/index.ts, src/index.ts");
    contains(sandbox.claude().shell("git stash clear").asks(), "drops the stash");
    sandbox.claude().shell("git merge other; git stash -u; rm -r src").passes();
    sandbox.harness(&["explain", "git reset --hard"]);
    assert!(!canary.exists(), "{}", sandbox.read(&canary));

    run(sandbox.command("git").arg("status"), b"");
    assert!(canary.exists(), "a plain git runs them");
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let sandbox = Sandbox::new();
    sandbox.sh("git switch -qc other; mkdir far; touch far/a");
    sandbox.sh("git add far; git commit -qm far; git switch -q main");
    sandbox.sh("git config uploadpack.allowFilter true");
    sandbox.sh("git clone -q --filter=tree:0 file://$PWD ../partial");
    sandbox.sh(
        "git -C ../partial config remote.origin.uploadpack \"touch $HOME/ran; git-upload-pack\"",
    );
    let session = sandbox.claude().within(sandbox.repo.with_file_name("partial"));
    session.shell("git switch other").passes();
    contains(session.shell("git reset --hard origin/other").asks(), "may lose work");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn git_is_asked_about_all_build_folders_at_once() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "for n in $(seq 30); do mkdir -p p$n/build; touch p$n/Makefile p$n/build/a; done; git \
             add -A",
    );
    break_git(
        &sandbox,
        "check-ignore",
        &format!("echo call >> '{}/calls'", sandbox.home.display()),
    );
    sandbox.claude().shell("git clean -fdx").passes();
    // One is for the verdict, and one for the checkpoint.
    assert_eq!(sandbox.read(sandbox.home.join("calls")), "call\ncall\n");
}

#[test]
fn git_is_asked_for_its_status_once_when_an_agent_starts_and_once_when_it_ends() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    break_git(&sandbox, "status", "echo asked >> ~/statuses");
    lead.attempt("cart", "src/cart/cart.ts", PASS);
    assert_eq!(sandbox.read("../../statuses").lines().count(), 4);
}

#[test]
fn an_agent_that_git_cannot_tell_about_neither_passes_nor_uses_a_retry() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    let fail_twice = |role: &str, message: &str| {
        let agent = lead.subagent(role, "cart");
        break_git(&sandbox, "status", "exit 128");
        assert_eq!(agent.ends(message), None);

        let unbriefed = lead.subagent(role, "cart");
        contains(&unbriefed.brief, "could not be recorded");
        break_git(&sandbox, "none", "true");
        assert_eq!(unbriefed.ends("I could not start."), None);
    };
    sandbox.write("src/cart/cart.ts", "work\n");
    fail_twice("implementer", "Done.");
    contains(lead.dispatch("qa-inspector", "cart").refused(), "no new attempt to review");
    lead.implement("cart", "src/cart/cart.ts");
    fail_twice("qa-inspector", PASS);
    contains(lead.dispatch("implementer", "pay").refused(), "`pay` waits for cart");
    lead.review("cart", PASS);
    lead.dispatch("implementer", "pay").passes();
}

#[test]
fn a_git_that_keeps_failing_trips_the_breaker() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    for _ in 0..6 {
        let agent = lead.subagent("implementer", "cart");
        break_git(&sandbox, "status", "exit 128");
        agent.ends("Done.");
        break_git(&sandbox, "none", "true");
    }
    contains(lead.dispatch("implementer", "cart").refused(), "2 failures of class transient");
}

#[test]
fn a_review_at_whose_end_git_hangs_is_done_again_and_uses_no_retry() {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "retries.transient = 0\n");
    sandbox.sh("git add -A; git commit -qm settings");
    let lead = sandbox.approved("claude");
    lead.implement("cart", "src/cart/cart.ts");
    let inspector = lead.subagent("qa-inspector", "cart");
    break_git(&sandbox, "status", "exec sleep 60");
    assert_eq!(inspector.ends(PASS), None);
    break_git(&sandbox, "none", "true");
    contains(lead.dispatch("implementer", "pay").refused(), "`pay` waits for cart");
    lead.review("cart", PASS);
}
