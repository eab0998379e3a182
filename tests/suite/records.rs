//! The files that a feature commits, their full form, and those of earlier releases.

use std::path::Path;

use harness::features::{CheckRun, CheckedCommand, Fact, Features, Occasion};
use harness::guard::Guard;
use harness::world::{Environment, World};

use crate::support::feature::PASS;
use crate::support::{Sandbox, contains};

fn with_record_of(release: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats");
    let fixture = fixtures.join(format!("record-{release}"));
    sandbox.sh(&format!("cp -R '{}/.' .; git add -A; git commit -qm shop", fixture.display()));
    sandbox
}

fn committed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.reviewed("claude");
    sandbox.sh("git add -A; git commit -qm shop");
    sandbox
}

#[test]
fn records_that_earlier_releases_committed_still_pass_and_are_still_checked() {
    for release in ["0.2.0", "0.3.0"] {
        let sandbox = with_record_of(release);
        contains(sandbox.harness(&["contract", "check", "shop"]).ok(), "shop: COMPLETE");
        contains(sandbox.harness(&["contract", "trace", "shop"]).ok(), "integration passed");
        sandbox.sh("rm specs/shop/revision-01/attempt-01/evidence/*-context.json");
        contains(sandbox.harness(&["contract", "check"]).failed(), "which is missing");
    }
}

#[test]
fn a_packed_record_that_an_earlier_release_committed_still_passes_and_is_still_checked() {
    let sandbox = with_record_of("0.4.0");
    contains(sandbox.harness(&["contract", "check", "shop"]).ok(), "shop: COMPLETE");
    sandbox.sh("echo changed > cart.txt; git commit -qam later");
    contains(sandbox.harness(&["contract", "check", "shop"]).failed(), "cart.txt");
}

#[test]
fn a_feature_generates_eight_files_and_git_knows_each_as_generated() {
    let sandbox = committed();
    let marked = sandbox.sh("git ls-files ':(attr:linguist-generated)specs'");
    let unmarked = sandbox.sh("git ls-files ':(attr:!linguist-generated)specs'");
    assert_eq!(
        unmarked,
        "specs/shop/contracts/api.md\nspecs/shop/discovery.md\nspecs/shop/plan.md\n"
    );
    assert_eq!(marked.lines().count(), 8);
    let lines = sandbox.sh("git ls-files ':(attr:linguist-generated)specs' | xargs cat | wc -l");
    assert!(lines.trim().parse::<usize>().unwrap() < 200, "{lines}");
}

#[test]
fn attributes_that_a_person_keeps_in_the_folder_stay() {
    let sandbox = Sandbox::new();
    sandbox.write("specs/shop/.gitattributes", "*.png binary\r\n");
    sandbox.approved("claude");
    let attributes = sandbox.read("specs/shop/.gitattributes");
    assert!(attributes.starts_with("*.png binary\r\n# These files"), "{attributes}");
    assert_eq!(attributes.matches("/record.jsonl").count(), 1);
}

#[test]
fn a_clone_exports_the_full_form_which_passes_the_same_check() {
    let sandbox = committed();
    let trace = sandbox.harness(&["contract", "trace", "shop", "--json"]).ok();
    sandbox.sh("rm -r .git/harness");
    let export = || sandbox.harness(&["feature", "export", "shop", "--to", "../full"]);
    export().ok();
    contains(export().failed(), "exists already");

    sandbox.sh("rm -r specs; mv ../full/specs .");
    assert!(sandbox.has("specs/shop/revision-01/attempt-01/messages"));
    assert!(!sandbox.has("specs/shop/record.jsonl"));
    sandbox.harness(&["contract", "check", "shop"]).ok();
    assert_eq!(sandbox.harness(&["contract", "trace", "shop", "--json"]).ok(), trace);
}

#[test]
fn exporting_does_not_make_a_changed_record_whole() {
    let sandbox = committed();
    sandbox.sh("rm -r .git/harness; sed -i 's/Done[.]/Edited./' specs/shop/record.jsonl");
    sandbox.harness(&["feature", "export", "shop", "--to", "../full"]).ok();
    sandbox.sh("rm -r specs; mv ../full/specs .");
    contains(sandbox.harness(&["contract", "check", "shop"]).failed(), "evidence.json");
}

#[test]
fn a_record_that_was_begun_in_its_full_form_is_packed_with_the_next_fact() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    sandbox.harness(&["feature", "export", "--to", "../full"]).ok();
    sandbox.sh("rm -r specs; mv ../full/specs .");
    sandbox.write("specs/shop/revision-notes.json", "{}");
    lead.implement("docs", "docs/cart.md");
    let json = sandbox.sh("find specs -name '*.json' -exec basename {} ';' | sort");
    assert_eq!(json, "manifest.json\nrevision-notes.json\ntask-graph.json\n");
    sandbox.harness(&["contract", "check"]).ok();
}

#[test]
fn closing_a_feature_sums_up_its_receipts_in_its_backlog_entry() {
    let sandbox = Sandbox::new();
    let backlog = "docs/04_Logic_Progress/00_BACKLOG.md";
    sandbox.write(backlog, "## [ ] shop: Carts\n\n- Work Type: code\n\n## [ ] TASK-2: Later\n");
    sandbox.sh("git add -A; git commit -qm backlog");
    sandbox.reviewed("claude");
    sandbox.sh("git add -A; git commit -qm shop");
    contains(sandbox.harness(&["feature", "close"]).ok(), "summed up in docs/");
    let text = sandbox.read(backlog);
    contains(&text, "code\n- Receipt Summary: [shop](../../specs/shop/manifest.json)\n");
    contains(&text, "  - CONTEXT: PASS - by context-reader\n");
    contains(
        &text,
        "  - VERIFICATION: PASS - by qa-inspector, on 3 files; tests NOT RUN\n\n## [ ]",
    );
    // The backlog lies in the footprint of `docs`.
    sandbox.harness(&["contract", "check", "shop"]).ok();
}

#[test]
fn a_verification_receipt_keeps_what_the_engine_saw_apart_from_what_the_reviewer_says() {
    let sandbox = Sandbox::new();
    let lead = sandbox.built("claude");
    let world = World::at(sandbox.env().into_iter().collect::<Environment>(), sandbox.repo.clone());
    let guard = Guard::new(harness::hosts::DEFAULT, world);
    let engine = Features::of(&guard).unwrap();
    let command = CheckedCommand {
        command: "npm test".to_owned(),
        exit_code: 0,
        seconds: 2,
        tail: "41 passed".to_owned(),
        output: String::new(),
    };
    let run =
        CheckRun { occasion: Occasion::Whole, content: String::new(), commands: vec![command] };
    engine.record(&engine.get("shop").unwrap().name, vec![Fact::Checked(run)]).unwrap();
    lead.review("integration", PASS);

    let pack = sandbox.read("specs/shop/record.jsonl");
    let details = |name: &str| {
        let mut parts = pack.lines().skip(1).map(|line| line.parse::<serde_json::Value>().unwrap());
        let part = parts.find(|part| part["file"].as_str().unwrap().ends_with(name)).unwrap();
        part["content"]["details"].clone()
    };
    let whole = details("verification-integration.json");
    assert_eq!(whole["observed"]["commands"][0]["tail"], "41 passed");
    assert_eq!(whole["tests"], "`npm test` passed");
    assert_eq!(whole["checks"][0], "tests: passed");
    assert_eq!(details("verification-cart.json")["tests"], "tests NOT RUN");
}
