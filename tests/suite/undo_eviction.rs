//! What undo's store gives up when it is too large or too old.

use harness::guard::undo::change::Content;
use serde_json::json;

use crate::support::Sandbox;
use crate::undo_timeline::{checkout, does, occurrences};

const STORE: &str = "~/.local/share/harness/undo";

/// A store of 1 MiB, which holds the only copy of a thesis.
fn with_deleted_thesis() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "undo.maxTotalMb = 1");
    sandbox.write("thesis", vec![b't'; 300 << 10]);
    does(&sandbox, &sandbox.claude(), "cleaner", "rm thesis");
    sandbox
}

fn has_thesis(sandbox: &Sandbox) -> bool {
    let first = occurrences(sandbox).into_iter().flat_map(|occurrence| occurrence.changes).next();
    match first.and_then(|change| change.before).map(|version| version.content) {
        Some(Content::Saved(id)) => checkout(sandbox).objects.size(&id) == Some(300 << 10),
        _ => false,
    }
}

fn stored_bytes(sandbox: &Sandbox) -> u64 {
    let objects = checkout(sandbox).objects;
    objects.sizes().map(|(_, bytes)| bytes).sum()
}

fn evict_now(sandbox: &Sandbox) {
    sandbox.sh(&format!("rm -f {STORE}/evicted"));
    sandbox.claude().send("stop", json!({})).ok();
}

#[test]
fn a_log_that_every_run_rewrites_never_evicts_a_thesis() {
    let sandbox = with_deleted_thesis();
    for run in 0..100 {
        let script = format!("yes {run} | head -c 100000 > log");
        does(&sandbox, &sandbox.claude(), "runner", if run % 5 == 3 { "rm log" } else { &script });
    }
    assert!(has_thesis(&sandbox));
    assert!(stored_bytes(&sandbox) < 1200 << 10, "{}", stored_bytes(&sandbox));
    let objects = checkout(&sandbox).objects;
    for change in occurrences(&sandbox).into_iter().flat_map(|occurrence| occurrence.changes) {
        if let Some(Content::Saved(id)) = change.before.map(|version| version.content) {
            assert!(objects.size(&id).is_some(), "the timeline names what has gone");
        }
    }
}

#[test]
fn retries_and_files_that_still_exist_never_evict_a_thesis() {
    let sandbox = with_deleted_thesis();
    sandbox.write("data", vec![b'd'; 900 << 10]);
    for _ in 0..4 {
        sandbox.session("codex", "other").shell("git clean -f data").refused();
        sandbox.claude().shell("git clean -f data").asks();
    }
    evict_now(&sandbox);
    assert!(has_thesis(&sandbox));
    assert_eq!(occurrences(&sandbox).len(), 2, "the thesis went, and the data came");
}

#[test]
fn an_idle_checkouts_copies_go_first_and_are_saved_again() {
    let sandbox = with_deleted_thesis();
    sandbox.write("data", vec![b'd'; 900 << 10]);
    does(&sandbox, &sandbox.claude(), "idle", "true");
    sandbox.sh(&format!("touch -t 202001010000 {STORE}/checkouts/*/lock"));
    sandbox.write("harness.toml", "[undo]\nmaxTotalMb = 1\nmaxAgeDays = 30000");
    evict_now(&sandbox);
    assert!(has_thesis(&sandbox) && stored_bytes(&sandbox) < 400 << 10);
    does(&sandbox, &sandbox.claude(), "cleaner", "rm data");
    let removal = occurrences(&sandbox).pop().unwrap().changes.remove(0);
    assert!(removal.after.is_none() && removal.before.is_some());
}

#[test]
fn one_projects_limits_cost_another_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("thesis", vec![b't'; 300 << 10]);
    does(&sandbox, &sandbox.claude(), "cleaner", "rm thesis");
    sandbox.sh("git init -q ../other; echo 'undo.maxTotalMb = 0' > ../other/harness.toml");
    does(&sandbox, &sandbox.session("claude", "other").within("../other"), "idle", "true");
    assert!(has_thesis(&sandbox));
}

#[test]
fn what_is_old_goes_and_so_does_a_checkout_that_has_long_been_gone() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q ../other; echo draft > ../other/draft");
    does(&sandbox, &sandbox.session("claude", "other").within("../other"), "idle", "true");
    sandbox.sh(&format!("rm -rf ../other; touch -t 202001010000 {STORE}/checkouts/*/lock"));
    sandbox.write("old", "old");
    does(&sandbox, &sandbox.claude(), "cleaner", "rm old");
    sandbox.sh(&format!(
        "sed -i.bak 's/\"time\":[0-9]*/\"time\":1/' {STORE}/checkouts/*/timeline.jsonl"
    ));
    evict_now(&sandbox);
    for folder in ["checkouts", "git-folders"] {
        assert_eq!(sandbox.sh(&format!("ls {STORE}/{folder}")).lines().count(), 1);
    }
    assert_eq!((occurrences(&sandbox).len(), stored_bytes(&sandbox)), (0, 0));
}

#[test]
fn nothing_is_evicted_while_a_scan_may_be_running() {
    let sandbox = with_deleted_thesis();
    let checkout = checkout(&sandbox);
    let lock = checkout.lock().unwrap();
    let id = checkout.objects.put_stream(&b"not yet named by any record"[..]).unwrap();
    evict_now(&sandbox);
    assert!(checkout.objects.size(&id).is_some());
    drop(lock);
    evict_now(&sandbox);
    assert!(checkout.objects.size(&id).is_none());
}
