//! Ordinary trouble: usage limits, a missing file, budgets, and a session that loses its way.

use serde_json::{Value, json};

use crate::support::feature::{DISCOVERY, PACK, PASS, PLAN};
use crate::support::team::{staffed, work};
use crate::support::{Sandbox, contains};
use crate::team_run::{SHOP, run_list};

/// A stand-in's `work.sh` runs with its output captured, so it fails on standard error.
const REFUSES: &str = "echo 'exceeded retry limit, last status: 429 Too Many Requests' >&2; exit 1";
/// The transcript that a stand-in names has one request of 5000 tokens, and then it hangs.
const BURNS: &str = r#"echo '{"message": {"id": "m", "usage": {"input_tokens": 5000}}}' > ~/t$$
    hook post-tool ", \"transcript_path\": \"$HOME/t$$\", \"tool_name\": \"Other\""; sleep 120"#;

fn blocked(files: &[&str]) -> String {
    json!({"status": "blocked", "detail": "I need more.", "files": files}).to_string()
}

fn approved_for_a_team(cases: &str, approval: &[&str]) -> Sandbox {
    let sandbox = staffed(&format!("{cases}\n{SHOP}"));
    sandbox.planned("claude").send("session-end", json!({})).ok();
    sandbox.at_terminal(&[&["approve", "shop"], approval].concat(), "y\n").ok();
    sandbox
}

fn queue(sandbox: &Sandbox) -> Vec<String> {
    let list = sandbox.harness(&["queue", "list", "--json"]).json();
    let status = |item: &Value| item["status"].as_str().unwrap().to_owned();
    list.as_array().unwrap().iter().map(status).collect()
}

#[test]
fn a_host_at_its_limit_is_replaced_and_that_costs_no_retry() {
    let limit =
        "echo \"You've hit your limit · resets $(date -d '3 hours' +%-I:%M%P)\" >&2; exit 1";
    let sandbox = staffed(&format!(
        "impl*) if [ $host = claude ]; then {limit}; fi; echo x > $2.txt; echo Done.;;"
    ));
    sandbox.write("harness.toml", "retries.transient = 0\n");
    let run = run_list(&sandbox, "a: one\nb: two\n", "--jobs 1");
    contains(&run.stderr, "Claude Code is at its usage limit until");
    run.ok();
    assert_eq!(sandbox.sh("grep -c ^claude ~/jobs; grep -c ^codex ~/jobs"), "1\n4\n");
}

#[test]
fn with_no_other_host_the_lead_waits_and_tries_again() {
    let sandbox = staffed(&format!("'implementer a 1') {REFUSES};;"));
    let run = run_list(&sandbox, "a: one\n", "--backend codex --reviewer codex");
    contains(&run.stderr, "for codex, which is tried again at");
    run.ok();
    assert!(!sandbox.read("../../jobs").contains("claude"));
}

#[test]
fn a_limit_that_outlasts_the_wait_leaves_the_whole_queue_pending() {
    let sandbox = staffed(&format!("*) {REFUSES};;"));
    for name in ["one", "two", "three"] {
        sandbox.harness(&["queue", "add", name]).ok();
    }
    let run = sandbox.harness(&["queue", "run", "--max-wait", "1s"]);
    contains(run.failed(), "The rest of the queue stays pending");
    assert_eq!(queue(&sandbox), ["pending"; 3]);
    contains(sandbox.harness(&["report"]).ok(), "It stopped: Every host is at its usage limit");
    assert_eq!(sandbox.sh("cut -d' ' -f1 ~/jobs"), "claude\ncodex\n");
}

#[test]
fn a_team_gives_a_task_an_ordinary_file_and_reports_it() {
    let sandbox = approved_for_a_team(
        &format!(
            "'implementer cart 1') echo '{}';;
             'implementer cart 2') may 'echo x > src/index.ts' && echo x > src/index.ts
                 mkdir src/cart; echo x > src/cart/a.ts; echo Done.;;
             'implementer docs 1') may 'touch a.txt'; may 'touch b.txt'; echo '{}';;",
            blocked(&["./src/index.ts"]),
            blocked(&[])
        ),
        &[],
    );
    let report = sandbox.harness(&["team", "run", "shop"]).ok();
    contains(&report, "`cart` may also write src/index.ts, which was allowed unattended");
    contains(&report, "`docs` may also write a.txt, b.txt");
    contains(sandbox.read("../../prompt implementer cart 2"), "src/cart/, src/index.ts");
    assert_eq!(sandbox.read("src/index.ts"), "x\n");
    sandbox.harness(&["contract", "check", "shop"]).ok();
    contains(
        sandbox.harness(&["report", "shop"]).ok(),
        "src/index.ts, which was allowed unattended",
    );
}

#[test]
fn any_other_file_is_the_persons_to_allow() {
    let sandbox = approved_for_a_team("", &[]);
    let many = ["1.ts", "2.ts", "3.ts", "4.ts", "5.ts", "6.ts"];
    for files in [
        &["src/pay.ts"][..],
        &[".github/workflows/ci.yml"],
        &["AGENTS.md"],
        &["web/package.json"],
        &["src/auth.ts"],
        &["src"],
        &["server.key"],
        &many,
    ] {
        work(&sandbox, &format!("'implementer cart'*) echo '{}';;", blocked(files)));
        let report = sandbox.harness(&["team", "run", "shop", "--jobs", "1"]).failed();
        contains(report, &format!("harness approve shop --allow {}", files[0]));
        sandbox.at_terminal(&["approve", "shop", "--force", "--answer", "No."], "y\n").ok();
    }
}

#[test]
fn allowing_a_file_puts_a_parked_feature_back_in_the_queue() {
    let cases = format!("'implementer docs 1') echo '{}';;", blocked(&["AGENTS.md"]));
    let sandbox = approved_for_a_team(&cases, &[]);
    sandbox.harness(&["queue", "add", "shop"]).ok();
    sandbox.harness(&["queue", "run"]).failed();
    assert_eq!(queue(&sandbox), ["parked"]);
    let said = sandbox.at_terminal(&["approve", "shop", "--allow", "AGENTS.md"], "y\n").ok();
    contains(said, "It is pending in the queue");
    assert_eq!(queue(&sandbox), ["pending"]);
    contains(sandbox.harness(&["queue", "run"]).ok(), "done");
}

#[test]
fn a_queue_goes_on_without_a_stopped_call_and_a_mistyped_task_is_an_error() {
    let sandbox = approved_for_a_team("'implementer docs 1') may 'npm publish' || sleep 60;;", &[]);
    sandbox.harness(&["queue", "add", "shop"]).ok();
    contains(sandbox.harness(&["queue", "run"]).failed(), "--unpark docs");
    for command in [&["queue", "run"][..], &["team", "run", "shop"]] {
        let mistyped =
            sandbox.harness(&[command, &["--unpark", "docs", "--unpark", "dcos"]].concat());
        contains(mistyped.failed(), "--unpark names `dcos`, which is not a task");
    }
    assert_eq!(queue(&sandbox), ["parked"]);
    contains(sandbox.harness(&["queue", "run", "--unpark", "docs"]).ok(), "done");
}

#[test]
fn a_features_budget_stops_a_running_worker() {
    let sandbox = approved_for_a_team(&format!("impl*1) {BURNS};;"), &["--budget", "8000"]);
    let report = sandbox.harness(&["team", "run", "shop"]).failed();
    contains(&report, "it was stopped at the budget");
    contains(&report, "has stopped: 10000 of the budget's 8000 tokens are spent");
    assert_eq!(sandbox.read("../../jobs").lines().count(), 2);
}

#[test]
fn the_nights_budget_counts_over_features_and_parks_none() {
    let sandbox = staffed(&format!(
        "requirements*) if [ $feature = two ]; then {BURNS}; fi
         cp ~/discovery specs/one/discovery.md; echo Done.;;"
    ));
    sandbox.write("../../discovery", format!("{DISCOVERY}\nTBD: Which currency?\n"));
    for name in ["one", "two", "three"] {
        sandbox.harness(&["queue", "add", name]).ok();
    }
    let report = sandbox.harness(&["queue", "run", "--budget", "5050"]).failed();
    contains(report, "The run has spent 5100 tokens, and --budget is 5050");
    assert_eq!(queue(&sandbox), ["parked", "pending", "pending"]);
}

#[test]
fn a_file_is_allowed_in_the_chat_and_stays_so_under_a_new_plan() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    assert_eq!(lead.subagent("implementer", "cart").ends(&blocked(&["src/index.ts"])), None);
    contains(lead.send("stop", json!({})).ok(), "harness approve shop --allow src/index.ts");
    for (option, problem) in [
        ("../x", "must lie inside the repository"),
        ("crat=x", "`crat`, which is not a task"),
        ("specs/shop/plan.md", "the feature's own documents"),
        ("src/cart/a.ts", "already"),
    ] {
        contains(lead.says(&format!("harness approve shop --allow {option}")).note(), problem);
    }
    contains(lead.says("harness approve shop --allow src/index.ts").note(), "has approved");
    contains(lead.says("harness approve shop --allow x.ts").note(), "--allow TASK=x.ts");
    sandbox.write("specs/shop/plan.md", PLAN.replace("Hold the items", "Keep the items"));
    lead.approves("").ok();

    // Two tasks that may write one file do not run side by side.
    contains(lead.says("harness approve shop --allow docs=src/index.ts").note(), "has approved");
    let agent = lead.subagent("implementer", "cart");
    agent.writes("src/index.ts");
    let refusal = lead.dispatch("implementer", "docs");
    contains(refusal.stdout + &refusal.stderr, "`cart` shares a file with `docs`");
}

#[test]
fn a_changed_plan_is_shown_as_a_difference() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    lead.attempt("cart", "src/cart/a.ts", PASS);
    let plan = PLAN.replace("Hold the items", "Drop the items").replace("docs/*.md", "docs/");
    sandbox.write("specs/shop/plan.md", plan);
    let shown = lead.send("stop", json!({})).ok();
    for part in [
        "has changed since it was approved",
        "- step 1: docs writes docs/*.md",
        "+ step 1: docs writes docs/ ",
        "- Hold the items.",
        "+ Drop the items.",
        "cart was done, and would start again",
    ] {
        contains(&shown, part);
    }
    assert!(!shown.contains("pay writes"), "{shown}");
}

#[test]
fn a_resumed_session_has_lost_its_agents_and_a_compacted_one_has_not() {
    for host in ["claude", "codex"] {
        let sandbox = Sandbox::new();
        let lead = sandbox.approved(host);
        lead.subagent("implementer", "cart");
        let compacted = lead.send("session-start", json!({"source": "compact"})).note();
        assert!(!compacted.contains("did not outlive"), "{compacted}");
        let resumed = lead.send("session-start", json!({"source": "resume"})).note();
        contains(resumed, "the agents of cart did not outlive");
        lead.attempt("cart", "src/cart/a.ts", PASS);
    }
}

#[test]
fn a_coordinator_is_sent_on_once_for_each_move_that_is_its_own() {
    let sandbox = Sandbox::new();
    let lead = sandbox.session("claude", "lead").started();
    let stops = || lead.ends_turn(false);
    lead.runs(&["feature", "start", "shop", "A shop"]).ok();
    sandbox.write("specs/shop/discovery.md", DISCOVERY);
    assert_eq!(stops(), None, "the interview is the person's");
    let reader = lead.subagent("context-reader", "");
    reader.session.shell("cat specs/shop/discovery.md").ok();
    assert_eq!(reader.ends(PACK), None);
    contains(stops().unwrap(), "harness-architect");
    let architect = lead.subagent("architect", "");
    sandbox.write("specs/shop/contracts/api.md", "cart-api: add(item)\n");
    sandbox.write("specs/shop/plan.md", PLAN);
    assert_eq!(architect.ends("Planned."), None);
    assert_eq!(stops(), None, "so is the approval");

    lead.says("harness approve shop").ok();
    contains(stops().unwrap(), "the next move is yours: Dispatch `harness-implementer`");
    assert_eq!(stops(), None);
    let agent = lead.subagent("implementer", "cart");
    assert_eq!(stops(), None, "it may wait for an agent");
    agent.writes("src/cart/a.ts");
    agent.ends("Done.");
    assert_eq!(sandbox.session("claude", "other").ends_turn(false), None);
    contains(stops().unwrap(), "harness-qa-inspector");
}
