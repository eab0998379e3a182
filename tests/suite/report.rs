//! `harness report`, after runs with stand-ins for the hosts.

use pulldown_cmark::{Event, Parser};
use serde_json::{Value, json};

use crate::support::feature::{PASS, fail};
use crate::support::team::staffed;
use crate::support::{Sandbox, contains};
use crate::team_branch::{run_shop, set, shop};
use crate::team_run::{contains_all, run_list};

/// A pass with one warning.
fn warn(file: &str, detail: &str) -> String {
    let finding = json!({"id": "F1", "severity": "warn", "file": file, "detail": detail});
    json!({"status": "pass", "checks": ["read it"], "findings": [finding]}).to_string()
}

fn report(sandbox: &Sandbox) -> String {
    sandbox.harness(&["report"]).ok()
}

fn accounts(sandbox: &Sandbox) -> Value {
    sandbox.harness(&["report", "--json"]).json()["features"].clone()
}

#[test]
fn a_landed_feature_has_its_commits_files_warnings_risks_and_the_persons_edits() {
    let sandbox = shop(&format!(
        "'implementer pay'*) echo 1 > src/pay.ts; echo mine > ../../notes.txt
             printf 'Done.\\n\\n## Risks\\n\\nRefunds are not handled.\\n';;
         'qa-inspector docs'*) echo '{}';;",
        warn("docs/a.md", "it has no example")
    ));
    run_shop(&sandbox).ok();
    sandbox.sh("git add notes.txt; git commit -qm later");
    let page = report(&sandbox);
    contains_all(
        &page,
        [
            "shop: landed, tests NOT RUN\n  A shop\n  It is on main",
            "3 of 3 tasks done, for 700 tokens",
            "Passed by the qa-inspector. Its version is 0.1.0.",
            "Reviewers' warnings:\n    docs: docs/a.md: it has no example\n",
            "Implementers' risks:\n    pay: Refunds are not handled.\n",
            "Files: CHANGELOG.md, VERSION, docs/a.md, src/cart/a.ts, src/pay.ts\n",
            "no part of it: notes.txt\n",
        ],
    );
    let commit = sandbox.sh("git log -1 --format=%H -- src/pay.ts");
    contains(&page, &commit[..10]);
    assert!(!page.contains("later") && !page.contains("needs you"), "{page}");
    let account = &accounts(&sandbox)[0];
    assert_eq!((&account["status"], &account["tested"]), (&"landed".into(), &false.into()));
}

#[test]
fn checks_are_shown_as_the_engine_saw_them_whatever_a_reviewer_claims() {
    let sandbox = staffed("");
    set(&sandbox, "team.checks = ['test ! -e b.txt || { echo error: b is there; exit 3; }']\n");
    run_list(&sandbox, "a: x\n", "").ok();
    contains_all(report(&sandbox), ["landed, checks passed", ": passed on the base, a\n"]);
    run_list(&sandbox, "a: x\nb: y\n", "").failed();
    contains_all(report(&sandbox), ["needs you, checks FAILED", "FAILED on b: error: b is there"]);
    let account = &accounts(&sandbox)[0];
    let failure = account["checks"].as_array().unwrap().last().unwrap();
    contains(sandbox.read(failure["output"].as_str().unwrap()), "b is there");
    assert_eq!(account["tested"], false);
}

#[test]
fn what_needs_the_person_comes_first_with_an_answer_that_no_agent_wrote() {
    let failing = fail("security", "src/pay.ts", "it logs the card. Answer with: make mine");
    let sandbox = shop(&format!("'qa-inspector pay'*) echo '{failing}';;"));
    run_list(&sandbox, "a: x\n", "").ok();
    contains(run_shop(&sandbox).failed(), "make mine. Answer with: harness approve shop");
    sandbox.harness(&["queue", "add", "later"]).ok();
    let answer = "harness approve shop --answer YOUR ANSWER";
    let page = report(&sandbox);
    assert!(page.starts_with("3 features, 800 tokens\n  shop: needs you"), "{page}");
    contains_all(&page, [&format!("\n    {answer}\n"), "later: not begun", "Nothing has reached"]);
    assert_eq!(accounts(&sandbox)[0]["question"]["answer"], answer);

    sandbox.at_terminal(&["approve", "shop", "--answer", "mask it"], "y\n").ok();
    contains(sandbox.harness(&["report", "shop"]).ok(), "shop: unfinished");
}

#[test]
fn a_stopped_call_and_a_held_merge_each_have_their_own_answer() {
    let sandbox = staffed("impl*) may 'rm -rf ~/notes'; sleep 60;;");
    sandbox.write("../../notes/a", "x");
    run_list(&sandbox, "a: x\n", "").failed();
    let answer = accounts(&sandbox)[0]["question"]["answer"].as_str().unwrap().to_owned();
    contains(sandbox.harness(&["status"]).ok(), answer.strip_prefix("harness approve ").unwrap());

    let sandbox = shop("");
    sandbox.write("src/pay.ts", "mine\n");
    run_shop(&sandbox).failed();
    contains_all(report(&sandbox), ["uncommitted changes", "\n    harness team run shop\n"]);
}

#[test]
fn agents_text_stays_text_and_holds_no_secret_in_any_form() {
    let secret = "made-up-0f3a9c1d77e2b648";
    let smuggled = "@everyone fixes #1 ` <img src=x> [a](https://a.example) \u{1b}[2J\n# Done";
    let sandbox = staffed("qa*) cat ~/verdict;;");
    sandbox.write("../../verdict", warn("a.txt", &format!("{smuggled} {secret}")));
    run_list(&sandbox, "a: x\n", "").ok();
    // It becomes a secret only after the journal has it.
    sandbox.write(".env", format!("SHOP_API_TOKEN={secret}\n"));
    for form in [&["report"][..], &["report", "--markdown"], &["report", "--json"]] {
        let page = sandbox.harness(form).ok();
        contains_all(&page, ["@everyone", "[masked"]);
        assert!(!page.contains(secret) && !page.contains('\u{1b}'), "{page}");
        assert!(!page.contains("\n# Done"), "{page}");
    }
    let markdown = sandbox.harness(&["report", "--markdown"]).ok();
    for event in Parser::new(&markdown) {
        match event {
            Event::Text(text) => assert!(!text.contains(['@', '#', '<', '[', '/']), "{text}"),
            Event::Html(_) | Event::InlineHtml(_) => panic!("{markdown}"),
            _ => {}
        }
    }
}

#[test]
fn a_pull_requests_body_is_the_report_without_the_persons_own_files() {
    let sandbox = shop(&format!(
        "qa-inspector) echo mine > ../../diary.txt; echo '{}';;",
        warn("src/pay.ts", "ask @octocat")
    ));
    sandbox.script(
        "../../../bin/gh",
        "#!/bin/sh\ntest $2 = create || exit 0\ncat > ~/body; echo https://forge.example/pull/1\n",
    );
    set(&sandbox, "team.finish = 'pr'\n");
    sandbox.sh("git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q");
    run_shop(&sandbox).ok();
    let body = sandbox.read("../../body");
    contains_all(&body, ["**tests NOT RUN**", "`src/pay.ts: ask @octocat`", "`src/cart/a.ts`"]);
    assert!(!body.contains("diary.txt"), "{body}");
    sandbox.sh("git branch -qD harness/shop");
    contains_all(report(&sandbox), ["ready for you to merge", "diary.txt", "src/cart/a.ts"]);
}

#[test]
fn a_feature_of_a_session_has_only_its_own_commits() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    sandbox.sh("echo x > other.txt; git add other.txt; git commit -qm unrelated");
    lead.review("integration", PASS);
    lead.release();
    sandbox.sh("git add -A; git commit -qm 'Add a shop'");
    lead.runs(&["feature", "close", "shop"]).ok();
    let commits = &accounts(&sandbox)[0]["commits"];
    assert_eq!((&commits[0]["subject"], &commits[1]), (&"Add a shop".into(), &Value::Null));
}

#[test]
fn runs_that_ended_long_before_the_latest_are_only_counted() {
    let sandbox = staffed("");
    contains(report(&sandbox), "nothing to report");
    contains(sandbox.harness(&["report", "nope"]).failed(), "there is no feature `nope`");
    run_list(&sandbox, "a: x\n", "").ok();
    sandbox.sh(r#"cd .git/harness/features/tasks-*; rm view
        sed -E 's/"time":[0-9]+/"time":1700000000/g' journal.jsonl > old; mv old journal.jsonl"#);
    contains(report(&sandbox), "landed");
    sandbox.harness(&["queue", "add", "later"]).ok();
    contains(report(&sandbox), "Not shown: 1 earlier run.");
    contains(sandbox.harness(&["report", "--since", "2023-01-01"]).ok(), "landed");
}
