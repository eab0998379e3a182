//! `team run` and `queue`, with stand-ins for the hosts. The real ones are in `tests/real_hosts`.

use std::os::unix::process::CommandExt;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::support::feature::{DISCOVERY, PACK, PASS, PLAN, fail};
use crate::support::team::{staffed, work};
use crate::support::{BINARY, Run, Sandbox, contains, run, tree};

/// Runs a task list, with options that are separated by spaces.
pub fn run_list(sandbox: &Sandbox, list: &str, options: &str) -> Run {
    sandbox.write("../tasks.md", list);
    let mut args = vec!["team", "run", "--tasks", "../tasks.md"];
    args.extend(options.split_whitespace());
    sandbox.harness(&args)
}

#[track_caller]
pub fn contains_all<const N: usize>(text: impl AsRef<str>, parts: [&str; N]) {
    for part in parts {
        contains(&text, part);
    }
}

/// Waits for what another process brings about.
#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "{what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub const SHOP: &str =
    "'implementer cart'*) mkdir -p src/cart; echo $3 > src/cart/a.ts; echo Done.;;
    'implementer docs'*) mkdir docs; echo x > docs/a.md; echo Done.;;
    'implementer pay'*) cp src/cart/a.ts src/pay.ts; echo Done.;;";

#[test]
fn a_feature_is_built_reviewed_elsewhere_and_landed_with_its_record() {
    let failing = fail("mechanical", "src/cart/a.ts", "no total");
    let sandbox = staffed(&format!("'qa-inspector cart 1') echo '{failing}';;\n{SHOP}"));
    sandbox.planned("claude").send("session-end", serde_json::json!({})).ok();
    contains(
        sandbox.harness(&["team", "run", "shop"]).failed(),
        "To see it and answer: harness approve shop",
    );
    sandbox.at_terminal(&["approve", "shop"], "y\n").ok();
    sandbox.sh("echo unsaved >> src/index.ts");
    let answer = run(
        sandbox
            .command(BINARY)
            .args(["team", "run", "shop", "--backend", "docs=codex", "--json"])
            .env("HARNESS_AUTO_APPROVE", "on"),
        b"",
    );
    assert_eq!(
        (answer.status, &answer.json()["tokens_spent"], &answer.json()["results"][0]["schema"]),
        (0, &900.into(), &"companion-result.v1".into()),
        "{answer:?}"
    );
    let jobs = sandbox.read("../../jobs");
    contains_all(
        &jobs,
        [
            "claude implementer cart 2 -p --output-format json --permission-mode acceptEdits\n",
            "codex qa-inspector cart 2 exec --json --sandbox=workspace-write\n",
            "codex implementer docs",
            "claude qa-inspector docs",
        ],
    );
    contains_all(
        sandbox.read("../../prompt implementer cart 2"),
        ["no total", "> +1", "> cart-api: add(item)"],
    );
    assert_eq!(
        sandbox.sh("cat src/pay.ts VERSION; git status --porcelain
             git log --format=%s -- src/cart; git worktree list | wc -l"),
        "2\n0.1.0\n M src/index.ts\nfeat(shop): implement cart\n1\n"
    );
    assert_eq!(
        sandbox
            .sh("git show $(git for-each-ref --format='%(refname)' refs/harness)~1:src/cart/a.ts"),
        "1\n"
    );
    contains(sandbox.harness(&["log", "-n", "99"]).ok(), "skips no prompt");
    sandbox.harness(&["contract", "check", "shop"]).ok();
    sandbox.harness(&["team", "run", "shop"]).ok();
}

#[test]
fn a_list_keeps_to_its_limit_and_a_conflict_goes_back_to_the_worker() {
    // The first two wait for each other, and each keeps what has landed before it started.
    let sandbox = staffed(
        "impl*1) mkdir ~/busy-$2; ls -d ~/busy-* | wc -l >> ~/widths
            until test $(wc -l < ~/widths) -ge 2; do sleep 0.01; done; sleep 0.2
            { grep -v one src/index.ts; echo $2; } > x; mv x src/index.ts
            rmdir ~/busy-$2; echo Done.;;
         impl*) grep -v '^[<=>]' src/index.ts | sort > x; mv x src/index.ts; echo Done.;;",
    );
    sandbox.write("harness.toml", "retries.mechanical = 5\n");
    run_list(
        &sandbox,
        "\u{feff}# Today\r\n\r\n- a: one # thing\r\n*\u{a0}b @Codex: another\r\nc: a third\r\n",
        "--jobs 2 --timeout 60s",
    )
    .ok();
    contains(sandbox.sh("cat ~/'prompt implementer '?' 2'"), "resolve the conflict markers");
    assert_eq!(sandbox.sh("sort -u src/index.ts; sort -n ~/widths | tail -1"), "a\nb\nc\n2\n");
    contains(sandbox.read("../../prompt implementer a 1"), "one # thing");
    let again = run_list(&sandbox, "a: one # thing\nd: new\n", "").stderr;
    assert!(again.contains("task/d landed") && !again.contains("a: implementer"), "{again}");
    contains(run_list(&sandbox, "no name here\n", "").failed(), "line 1: write `NAME: what to do`");
}

#[test]
fn a_floor_stop_parks_one_task_until_the_person_decides() {
    let sandbox = staffed(
        "'implementer '[ab]' '[12]) may 'npm publish' || sleep 60; echo x > $2.txt; echo Done.;;",
    );
    let list = "a: publish\nb: publish\nc: other\n";
    let report = run_list(&sandbox, list, "").failed();
    contains_all(&report, ["1 of 3 tasks have landed", "May `a` run `npm publish`?"]);
    let id = report.rsplit("harness approve ").next().unwrap()[..6].to_owned();
    sandbox.at_terminal(&["approve", &id], "").ok();
    contains(run_list(&sandbox, list, "").failed(), "2 of 3 tasks have landed");
    work(&sandbox, "");
    run_list(&sandbox, list, "--unpark b").ok();
    contains(sandbox.read("../../prompt implementer b 2"), "only if the person has approved it");
}

#[test]
fn a_write_outside_the_worktree_stops_the_run_and_names_the_files() {
    let escapes = [
        ("echo x >> ../run-*/src/index.ts", "src/index.ts"),
        ("echo '# x' > ../../harness.toml", "harness.toml"),
        ("echo x > ../../.env", ".env"),
        ("git config core.pager x", ".git/config"),
        ("printf X | dd of=$HOME/.ssh/id bs=1 seek=9000 conv=notrunc", "~/.ssh/id"),
        ("echo x > ../../.git/hooks/pre-push", ".git/hooks/pre-push"),
    ];
    for (escape, file) in escapes {
        let sandbox = staffed(&format!(
            "'implementer a 1') {escape}; echo Done.;;\n'implementer b 1') sleep 20;;"
        ));
        sandbox.write("../../.ssh/id", "k".repeat(10_000));
        let answer = run_list(&sandbox, "a: x\nb: y\n", "");
        assert_eq!(answer.status, 2, "{answer:?}");
        contains_all(answer.stdout, ["worktree-escape: did you change", &format!("{file}?")]);
        assert_eq!(sandbox.sh("git log --merges"), "");
    }
}

#[test]
fn no_worker_starts_unguarded_or_with_permissions_that_an_agent_chose() {
    let sandbox = staffed("");
    contains(run_list(&sandbox, "a @cursor: x\n", "").failed(), "`cursor-agent` is not on PATH");
    sandbox.write("../../.codex/config.toml", "");
    contains(run_list(&sandbox, "a @codex: x\n", "").failed(), "does not trust");
    sandbox.sh("echo '{\"disableAllHooks\": true}' > .claude/settings.json
         git add -A; git commit -qm off; rm .claude/settings.json");
    contains(run_list(&sandbox, "b: x\n", "").failed(), "disableAllHooks");
    assert!(!sandbox.has("../../jobs"));
    sandbox.sh("git commit -qam on");
    sandbox.script("../../../bin/claude", "#!/bin/sh\necho '{\"result\": \"Done.\"}'\n");
    contains(run_list(&sandbox, "c: x\n", "").failed(), "without calling the hook");
    contains(
        sandbox.claude().shell("harness team run shop --permissions full").asks(),
        "worker-permissions",
    );
    contains(sandbox.claude().shell("harness queue add x --unattended").refused(), "person-only");
    let refusal = sandbox.harness(&["queue", "add", "x", "--unattended"]).failed();
    assert!(refusal.contains("at a terminal") && !refusal.contains("chat"), "{refusal}");
}

#[test]
fn a_worker_that_takes_too_long_is_replaced_once_and_then_the_breaker_trips() {
    let sandbox = staffed(
        "'implementer a '[12])
            may 'harness inbox send --to b x' || may 'harness team run x' || sleep 60;;",
    );
    let report = run_list(&sandbox, "a: x\n", "--timeout 1s").failed();
    contains(&report, "`a` has stopped: 2 failures of class timeout");
    let name = report.split("harness approve ").nth(1).unwrap().split(' ').next().unwrap();
    sandbox.at_terminal(&["approve", name, "--answer", "hurry"], "y\n").ok();
    run_list(&sandbox, "a: x\n", "").ok();
}

#[test]
fn ending_the_lead_at_any_stage_leaves_no_process_and_the_same_command_resumes() {
    let hang = |stage: &str| {
        format!(
            "marks=~/work/app/.git; test -e $marks/hung-{stage} || {{
                setsid sleep 60 & echo $! $$ > $marks/pids
                mv $marks/pids $marks/hung-{stage}; sleep 60
            }}"
        )
    };
    let sandbox = staffed(&format!(
        "'implementer a 1') echo x > kept; git add -A; git commit -qm own; echo x > unsaved
            {};;
         qa*) {}; echo '{PASS}';;",
        hang("build"),
        hang("review")
    ));
    let check = format!("test -e a.txt || exit 0; {}", hang("check"));
    sandbox.write("harness.toml", format!("team.checks = ['''{check}''']\n"));
    sandbox.write("../tasks.md", "a: x\n");
    for (stage, signal) in
        [("build", Signal::SIGKILL), ("check", Signal::SIGKILL), ("review", Signal::SIGINT)]
    {
        let mut lead = sandbox
            .command(BINARY)
            .args(["team", "run", "--tasks", "../tasks.md"])
            .stderr(std::process::Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let mark = format!(".git/hung-{stage}");
        eventually(stage, || sandbox.has(&mark));
        killpg(Pid::from_raw(lead.id().cast_signed()), signal).unwrap();
        lead.wait().unwrap();
        eventually(stage, || {
            sandbox
                .read(&mark)
                .split_whitespace()
                .all(|id| kill(Pid::from_raw(id.parse().unwrap()), None).is_err())
        });
    }
    run_list(&sandbox, "a: x\n", "").ok();
    assert_eq!(sandbox.sh("cat kept unsaved a.txt; git log --format=%s -- kept"), "x\nx\n2\nown\n");
}

#[test]
fn a_sub_lead_splits_its_lane_inside_the_lanes_footprint_and_no_deeper() {
    let plan = |second: &str| {
        format!("echo '```task\nid: x\nfootprint: [lib/x]\n```\n```task\nid: y\n{second}\n```'")
    };
    let sandbox = staffed(&format!(
        "'implementer big 1') {};;
         'implementer big 2') {};;
         'implementer big 3') {};;
         impl*) mkdir -p lib; echo $2 > lib/$2; echo Done.;;",
        plan("footprint: [src/]"),
        plan("footprint: [lib/y]\nsplit: true"),
        plan("footprint: [lib/y]")
    ));
    sandbox.write("harness.toml", "retries.contract = 2\n");
    let answer = run_list(&sandbox, "```task\nid: big\nfootprint: [lib/]\nsplit: true\n```\n", "");
    contains_all(
        &answer.stderr,
        [
            "src/ lies outside the lane's footprint",
            "none can be split again",
            "split into 2 tasks",
            "task/big landed on harness/tasks-",
        ],
    );
    assert_eq!(sandbox.sh("cat lib/*; git worktree list | wc -l"), "x\ny\n1\n");
    contains(sandbox.read("../../prompt qa-inspector big 3"), "> lib/x\n> lib/y");
}

#[test]
fn the_queue_has_the_logic_builder_run_for_intricate_rules_and_tells_the_backlog() {
    let sandbox = staffed(&format!(
        "req*) cp ~/discovery specs/$feature/discovery.md; echo Done.;;
         context*) may 'cat specs/shop/discovery.md'; echo '{PACK}';;
         arch*) cp ~/plan specs/shop/plan.md; mkdir specs/shop/contracts
            echo cart-api > specs/shop/contracts/api.md; echo Done.;;
         logic*) echo 'Tax comes last.' > specs/shop/contracts/logic.md; echo Done.;;
         {SHOP}"
    ));
    let rules = "- A discount expires.\n- Tax is added.\n- Totals are rounded.";
    sandbox.write("../../discovery", DISCOVERY.replace("- An empty cart.", rules));
    sandbox.write("../../plan", PLAN);
    let backlog = "docs/04_Logic_Progress/00_BACKLOG.md";
    sandbox.write(backlog, "## [ ] shop: Carts\n");
    sandbox.sh("git add docs; git commit -qm backlog");
    sandbox.at_terminal(&["queue", "add", "shop", "--unattended"], "").ok();
    sandbox.harness(&["queue", "run", "--once"]).ok();
    contains(sandbox.recorded("manifest.json"), "3 criteria and edge cases have rules about");
    assert!(sandbox.has("specs/shop/contracts/logic.md"));
    contains(sandbox.read(backlog), "DESIGN: PASS");
}

#[test]
fn the_queue_lands_one_feature_parks_the_others_and_keeps_what_is_added_meanwhile() {
    let sandbox = staffed(&format!(
        "req*) cp ~/discovery specs/$feature/discovery.md; echo Done.
            test $feature != vague || echo 'TBD: Which currency?' >> specs/vague/discovery.md;;
         context*) for f in specs/*/discovery.md; do may \"cat $f\"; done; echo '{PACK}';;
         arch*) cp ~/plan specs/$feature/plan.md; mkdir specs/$feature/contracts
            echo cart-api > specs/$feature/contracts/api.md; echo Done.;;
         {SHOP}"
    ));
    sandbox.write("../../discovery", DISCOVERY);
    sandbox.write("../../plan", PLAN);
    for name in ["vague", "shop"] {
        sandbox.at_terminal(&["queue", "add", name, "--unattended"], "").ok();
    }
    contains(sandbox.harness(&["queue", "add", "Shop"]).failed(), "already in the queue");
    contains(sandbox.harness(&["queue", "add", "x", "--unattended"]).failed(), "only a person");
    contains(
        sandbox.harness(&["queue", "run", "--once"]).failed(),
        "Which currency? Answer it in .harness-worktrees/run-vague/specs/vague/discovery.md.",
    );
    sandbox.harness(&["queue", "add", "unseen"]).ok();
    let report = sandbox.harness(&["queue", "run"]).failed();
    contains_all(
        &report,
        [
            "shop     done    3/3    1000 of 300000",
            "unseen   parked",
            "To see it and answer: harness approve unseen",
        ],
    );
    contains(sandbox.harness(&["queue", "requeue", "vague"]).ok(), "vague    pending");
}

#[test]
fn trouble_in_one_lane_loses_nothing_and_the_others_land() {
    let sandbox = staffed(
        "'implementer branch'*) git checkout -qb fix; echo x > branch.txt; echo Done.;;
         'implementer nested'*) git init -q vendor/x; echo Done.;;
         'implementer inside'*) echo x > lib/fix.c; echo Done.;;
         'implementer module'*) git -c protocol.file.allow=always submodule -q update --init
            echo x > module.txt; echo Done.;;
         'implementer overlap'*) echo x >> src/index.ts; echo Done.;;",
    );
    sandbox.sh("git clone -q . ../lib
         git -c protocol.file.allow=always submodule -q add \"$PWD/../lib\" lib
         git commit -qm lib; echo unsaved >> src/index.ts");
    let report =
        run_list(&sandbox, "overlap: x\nbranch: x\n  Note: keep it\nmodule: x\n", "").failed();
    contains_all(
        &report,
        ["3 of 3 tasks have landed", "src/index.ts, where you have uncommitted changes"],
    );
    contains(sandbox.read("../../prompt implementer branch 1"), "x Note: keep it");
    contains(sandbox.harness(&["team", "reap", "module"]).ok(), "kept    module");
    for (task, reason) in [("inside", "changed lib/fix.c"), ("nested", "its work cannot be taken")]
    {
        sandbox.write(format!("../{task}.md"), format!("{task}: x\n"));
        contains(
            sandbox.harness(&["team", "run", "--tasks", &format!("../{task}.md")]).failed(),
            reason,
        );
    }
    contains(sandbox.harness(&["team", "reap", "inside"]).ok(), "not committed: lib/fix.c");
    contains(
        run_list(&sandbox, "inside: other work\n", "").failed(),
        "unfinished work of another list",
    );
}

#[test]
fn neither_conflict_markers_nor_a_reviewers_litter_land_and_an_outage_keeps_the_review_elsewhere() {
    let sandbox = staffed(&format!(
        "'implementer a 1') exit 1;;
         'implementer a 2'|'implementer b 1') echo $2 > src/index.ts; echo Done.;;
         impl*) test -e ~/lazy && echo both > src/index.ts; touch ~/lazy; echo Done.;;
         qa*) touch coverage.out; echo '{PASS}';;"
    ));
    sandbox.write("harness.toml", "retries.mechanical = 5\n");
    let answer = run_list(&sandbox, "a: x\nb: y\n", "");
    contains(&answer.stderr, "conflict markers are left in src/index.ts");
    answer.ok();
    assert_eq!(sandbox.read("src/index.ts"), "both\n");
    assert_eq!(sandbox.sh("git log --all-match -S'>>>>>>>' --format=%s"), "");
    assert_eq!(sandbox.sh("git ls-files '*.out'"), "");
    assert!(!sandbox.read("../../jobs").contains("claude qa"));
}

#[test]
fn an_escape_is_found_after_the_lead_is_killed_during_a_check_and_in_planning() {
    let sandbox =
        staffed("'implementer a 1') echo x >> ~/.npmrc; kill -9 $(cat ~/lead); sleep 20;;");
    sandbox.write("../tasks.md", "a: x\n");
    sandbox.sh(&format!(
        "sh -c 'echo $$ > ~/lead; exec {BINARY} team run --tasks ../tasks.md' || true"
    ));
    contains(run_list(&sandbox, "a: x\n", "").stdout, "did you change ~/.npmrc?");
    contains(sandbox.harness(&["log"]).ok(), "the lead was interrupted");
    sandbox.write(
        "harness.toml",
        "team.checks = ['test ! -e a.txt || { echo x > ../../.git/hooks/pre-push; false; }']\n",
    );
    contains(run_list(&sandbox, "a: x\n", "").stdout, "did you change .git/hooks/pre-push?");

    let sandbox = staffed("req*) echo x >> src/index.ts; echo Done.;;");
    sandbox.harness(&["queue", "add", "shop"]).ok();
    contains(sandbox.harness(&["queue", "run"]).stdout, "run-shop/src/index.ts?");
    work(&sandbox, "req*) echo Not logged in >&2; exit 1;;");
    sandbox.harness(&["queue", "requeue", "shop"]).ok();
    contains(sandbox.harness(&["queue", "run"]).failed(), "exited with 1: Not logged in");
    sandbox.harness(&["queue", "requeue", "shop"]).ok();
    sandbox.harness(&["uninstall"]).ok();
    contains(sandbox.harness(&["queue", "run"]).failed(), "no host can run a guarded worker");
    contains(sandbox.harness(&["queue", "list"]).ok(), "pending");
}

#[test]
fn a_feature_that_is_run_in_a_copy_leaves_the_original_alone() {
    let mut sandbox = staffed(SHOP);
    sandbox.approved("claude").send("session-end", serde_json::json!({})).ok();
    sandbox.harness(&["team", "spawn", "shop-cart"]).ok();
    sandbox.sh("cp -a . ../copy");
    let original = sandbox.repo.clone();
    let before = tree(&original, &|_| false);
    sandbox.repo.set_file_name("copy");
    sandbox.harness(&["feature", "export", "shop"]).ok();
    sandbox.harness(&["team", "run", "shop", "--backend", "claude", "--reviewer", "claude"]).ok();
    assert_eq!(sandbox.sh("cat src/pay.ts VERSION; git status --porcelain"), "1\n0.1.0\n");
    assert!(tree(&original, &|_| false) == before);
}

#[test]
fn workers_secrets_reach_no_commit_record_or_output() {
    let failing = fail("mechanical", "a.txt", "it is wrong");
    let token = format!("npm_{}", "Zq7".repeat(12));
    let sandbox = staffed(&format!(
        "'implementer a 1') echo {token} > .env.local; echo Used {token}.;;
         'implementer a 2') git add -A; git commit -qm mine; echo Done.;;
         'implementer a 3') rm .env.local; echo 3 > a.txt; echo Removed {token}.;;
         'qa-inspector a 3') echo {token} > .env.test; touch litter; echo '{failing}';;"
    ));
    sandbox.write("harness.toml", "retries.mechanical = 5\n");
    let answer = run_list(&sandbox, "a: x\n", "--json");
    assert_eq!(answer.status, 0, "{answer:?}");
    contains(sandbox.read("../../prompt implementer a 2"), "have git ignore .env.local");
    let history = sandbox.sh("git log --all -p");
    contains(&history, "litter");
    assert!(!format!("{history} {answer:?}").contains(&token), "{history} {answer:?}");
    assert_eq!(
        sandbox.sh(&format!("grep -rl {token} .git/harness | sed 's,.*/,,'")),
        ".env.test\n"
    );
}

#[test]
fn the_tasks_of_a_sub_lead_stop_at_their_features_budget() {
    let parts = ["x", "y", "z"].map(|id| format!("```task\nid: {id}\nfootprint: [lib/{id}]\n```"));
    let sandbox = staffed(&format!(
        "'implementer big 1') echo '{}';;
         impl*) mkdir -p lib; echo $2 > lib/$2; echo Done.;;",
        parts.join("\n")
    ));
    let lead = sandbox.planned("claude");
    let plan = "```task\nid: big\nfootprint: [lib/]\nsatisfies: [AC1, AC2]\nsplit: true\n```\n";
    sandbox.write("specs/shop/plan.md", plan);
    lead.says("harness approve shop --budget 300").note();
    let run = || sandbox.harness(&["team", "run", "shop", "--jobs", "1"]);
    contains(run().failed(), "300 of the budget's 300 tokens are spent");
    assert_eq!(sandbox.read("../../jobs").lines().count(), 3);

    sandbox.at_terminal(&["approve", "shop", "--answer", "go on", "--budget", "9000"], "y\n").ok();
    run().ok();
    assert_eq!(sandbox.sh("cat lib/*"), "x\ny\nz\n");
    let workers = sandbox.read("../../jobs").lines().count();
    assert_eq!(
        sandbox.harness(&["feature", "status", "shop", "--json"]).json()["tokens_spent"],
        100 * workers
    );
}
