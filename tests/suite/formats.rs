//! What users have stored must open in every later release.
//!
//! `fixtures/formats` has one of each, as the release that brought it wrote it.

use std::path::{Path, PathBuf};

use harness::base::id::SessionId;
use harness::base::record::Record;
use harness::base::text::sha256_hex;
use harness::base::time;
use harness::features::JournalEntry;
use harness::guard::grants::List;
use harness::guard::undo::change::{Author, Content};
use harness::guard::undo::checkout::Checkout;
use harness::guard::undo::{Owner, Timeline, owner_of, turn_of};
use harness::world::Environment;
use serde_json::{Value, json};

use crate::install::tool_entry;
use crate::support::{BINARY, Sandbox, contains, run, tree};

/// Copies each file of a folder of fixtures to the place that `target` gives for its name.
fn copy_fixtures(sandbox: &Sandbox, folder: &str, target: impl Fn(&str) -> PathBuf) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats").join(folder);
    for (path, (_, mut content)) in tree(&fixtures, &|_| false) {
        if !path.is_file() {
            continue;
        }
        // Only what expires is given today's date, and only paths are moved.
        if let Ok(text) = str::from_utf8(&content) {
            content = text
                .replace("/repo", sandbox.repo.to_str().unwrap())
                .replace("/home/dev", sandbox.home.to_str().unwrap())
                .replace("1111111111", &time::now().to_string())
                .into_bytes();
        }
        sandbox.write(target(path.strip_prefix(&fixtures).unwrap().to_str().unwrap()), content);
    }
}

fn with_version_1() -> Sandbox {
    let sandbox = Sandbox::new();
    copy_fixtures(&sandbox, "v1", |name| {
        let name = name.replace("state/", ".git/harness/");
        name.replace("presence/", ".claude/sessions/live-sessions/").into()
    });
    sandbox
}

/// The folders of this fixture lack the dot in front, which git would not store.
fn with_state_of_0_4_0() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q -b harness/vague .harness-worktrees/run-vague");
    copy_fixtures(&sandbox, "state-0.4.0", |name| format!(".{name}").into());
    sandbox
}

/// Puts a folder of fixtures into undo's store, and gives the checkout that it is about.
fn with_undo_store(sandbox: &Sandbox, folder: &str) -> Checkout {
    let env: Environment = sandbox.env().into_iter().collect();
    let checkout = Checkout::at(&sandbox.repo, &env).unwrap();
    // A checkout's state is filed under its path, which is another in each run.
    copy_fixtures(sandbox, folder, |name| match name.strip_prefix("checkout/") {
        Some(name) => checkout.folder.join(name),
        None => env.user_state().join("undo").join(name),
    });
    checkout
}

/// A line of a journal of version 1, as it must be once it is migrated.
fn as_version_2(line: &str) -> Value {
    let mut entry: Value = serde_json::from_str(line).unwrap();
    entry["version"] = json!(2);
    let opening = entry.pointer_mut("/facts/0/opened").and_then(Value::as_object_mut);
    if opening.and_then(|opening| opening.remove("is_task_list")) == Some(json!(true)) {
        let facts = &entry["facts"];
        let list = json!({"opening": facts[0]["opened"], "tasks": facts[1]["approved"]["tasks"]});
        entry["facts"] = json!([{"listed": list}]);
    }
    entry
}

#[test]
fn version_1_of_the_guards_and_the_sessions_formats_opens_whole() {
    let sandbox = with_version_1();
    sandbox.write("notes.txt", "leased");
    contains(sandbox.harness(&["explain"]).ok(), "valid: 1 own rule");
    contains(sandbox.harness(&["log", "-n", "99"]).ok(), "prod-deploy: `npm publish`");
    let status = sandbox.harness(&["status"]).ok();
    for part in ["api one  claude  here      the router", "notes.txt  one", "one      npm publish"]
    {
        contains(&status, part);
    }
    contains(sandbox.session("claude", "one").ends_turn(false).unwrap(), "\"body\":\"hello\"");
    sandbox.harness(&["undo"]).ok();
    assert_eq!(
        (sandbox.read("draft/a.txt"), sandbox.read("draft/link")),
        ("unsaved\n".to_owned(), "unsaved\n".to_owned())
    );
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(sandbox.read("AGENTS.md"), "ours, with no final newline");
}

#[test]
fn version_1_of_requests_and_grants_opens_whole() {
    let sandbox = with_version_1();
    copy_fixtures(&sandbox, "approvals-v1", |name| Path::new(".git/harness/approvals").join(name));
    let told =
        sandbox.at_terminal(&["approve", "ssfbyz", "wsh234", "sub234", "--session"], "").ok();
    for part in ["once, within the hour: npm publish", "work/lib in this", "apt-get under sudo"] {
        contains(&told, part);
    }

    for stored in [
        include_str!("../../fixtures/formats/grants-v1/session.json"),
        include_str!("../../fixtures/formats/grants-v1/checkout-and-rule.json"),
    ] {
        let again = List::from_line(stored.as_bytes()).unwrap().to_line().unwrap();
        assert_eq!(again, stored.as_bytes());
    }
}

/// The entries come from many journals, so they are only read and written again.
#[test]
fn entries_of_version_2_journals_open_whole() {
    for line in include_str!("../../fixtures/formats/journal-v2/entries.jsonl").lines() {
        let again = JournalEntry::from_line(line.as_bytes()).unwrap().to_line().unwrap();
        let stored: Value = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&again).unwrap(), stored);
    }
}

#[test]
fn version_1_of_the_features_and_the_teams_formats_opens_whole() {
    let sandbox = with_version_1();
    for feature in ["shop", "rare", "later", "tasks-46d580"] {
        for line in sandbox.read(format!(".git/harness/features/{feature}/journal.jsonl")).lines() {
            let again = JournalEntry::from_line(line.as_bytes()).unwrap().to_line().unwrap();
            assert_eq!(serde_json::from_slice::<Value>(&again).unwrap(), as_version_2(line));
        }
    }
    sandbox.harness(&["feature", "export", "shop"]).ok();
    assert_eq!(sandbox.read("specs/shop/events.jsonl").matches("\"to\":\"COMPLETE\"").count(), 1);
    contains(sandbox.harness(&["feature", "status", "rare"]).ok(), "CANCELLED");
    contains(sandbox.harness(&["feature", "status", "tasks-46d580"]).ok(), "2 of 3");
    contains(sandbox.harness(&["queue", "list"]).ok(), "later    pending");
    contains(sandbox.harness(&["log", "-n", "99"]).ok(), "task/c landed on main");
    assert_eq!(sandbox.harness(&["team", "reap"]).ok(), "removed b\n");

    let state = sandbox.repo.join(".git/harness");
    for kind in ["facts", "requests"] {
        let waiting = Environment::temporary_state()
            .join(kind)
            .join(state.strip_prefix("/").unwrap())
            .join("1.json");
        harness::base::files::replace(
            &waiting,
            sandbox.read(format!("spool/{kind}")).as_bytes(),
            None,
        )
        .unwrap();
    }
    sandbox.session("codex", "two").started().shell("ls").ok();
    contains(sandbox.read(".git/harness/features/later/journal.jsonl"), "\"session\":\"two\"");
    contains(sandbox.harness(&["session", "list"]).ok(), "sandboxed");
}

#[test]
fn a_task_list_of_version_1_is_a_run_without_planning_whatever_its_view_says() {
    let sandbox = with_version_1();
    let home = ".git/harness/features/tasks-46d580";
    let journal_bytes = sandbox.read(format!("{home}/journal.jsonl")).len();
    let flat = json!({"name": "tasks-46d580", "is_closed": true, "approval": null});
    let view = json!({"journal_bytes": journal_bytes, "feature": flat, "value": flat});
    for tag in ["0.2.0", concat!("shape 2 of ", env!("CARGO_PKG_VERSION"))] {
        sandbox.write(format!("{home}/view"), format!("{tag} {view}\n"));
        let status = sandbox.harness(&["feature", "status", "tasks-46d580", "--json"]).json();
        assert_eq!(status["open"], true);
        assert_eq!(status["tokens_spent"], 400);
        assert_eq!(status["ready"], json!([{"role": "implementer", "task": "b"}]));
        assert_eq!(status["next"], "Run the same `harness team run` again.");
    }
    sandbox.harness(&["feature", "cancel", "tasks-46d580"]).ok();
    sandbox.write(format!("{home}/view"), "");
    contains(sandbox.harness(&["feature", "status", "tasks-46d580"]).ok(), "CANCELLED");
    assert!(!sandbox.has("specs/tasks-46d580"));
}

#[test]
fn version_1_of_undos_store_opens_whole() {
    let sandbox = Sandbox::new();
    let env: Environment = sandbox.env().into_iter().collect();
    let checkout = with_undo_store(&sandbox, "undo-v1");
    assert_eq!(Checkout::all(&env)[0].root, sandbox.repo);
    let lines = Timeline::of(&checkout).read().into_iter().map(|one| one?.to_line());
    let lines = lines.collect::<anyhow::Result<Vec<_>>>().unwrap();
    assert_eq!(lines.concat(), sandbox.read(checkout.folder.join("timeline.jsonl")).as_bytes());

    let unsaved = checkout.unsaved().unwrap();
    let (_, notes) = unsaved.iter().find(|(path, _)| path == "notes").unwrap();
    let Content::Saved(id) = &notes.content else { panic!("{notes:?}") };
    let text = std::io::read_to_string(checkout.objects.open(id).unwrap()).unwrap();
    assert_eq!(text, "by the session\n");
    sandbox.write("notes", text);
    let session = SessionId::new("one");
    assert_eq!(owner_of(&checkout, &sandbox.repo.join("notes")), Owner::Session(session.clone()));

    // The call in flight is `rm notes`.
    sandbox.sh("rm notes");
    sandbox.session("claude", "one").ends_turn(false);
    let last = Timeline::of(&checkout).read().pop().unwrap().unwrap();
    let turn = turn_of(&env, &session);
    assert_eq!(last.author, Author::Call { session, turn, command: "rm notes".to_owned() });
    assert_eq!(last.changes[0].before.as_ref(), Some(notes));
}

#[test]
fn version_1_of_the_desk_opens_whole() {
    let sandbox = Sandbox::new();
    let place = sha256_hex(sandbox.repo.join(".git/harness").to_str().unwrap());
    copy_fixtures(&sandbox, "desk-v1", |name| match name {
        "place" => sandbox.home.join(".local/share/harness/desk/places").join(&place[..32]),
        "pin" => ".git/harness/desk/pins/shop".into(),
        "visit" => ".git/harness/desk/sessions/one/visit".into(),
        _ => ".git/harness/desk/sessions/one/dialog-".into(),
    });
    let shown = sandbox.harness(&["status", "--all"]).ok();
    for part in ["Sell things", "Tabs?", "team@shop", "How should it go on?"] {
        contains(&shown, part);
    }
}

#[test]
fn a_copy_of_gits_folder_is_found_through_its_note_and_through_the_timeline() {
    for (name, word) in [
        ("git-folder.json", ".git"),
        ("private-git-folder.json", ".git"),
        ("timeline.jsonl", "k7m2qd"),
    ] {
        let sandbox = Sandbox::new();
        let commit = sandbox.sh("git rev-parse HEAD");
        sandbox.write(".git/harness/undo-token", "5f0c2a9e41d7b8630e5a1c7d92b4f386");
        sandbox.claude().shell("codemod").ok();
        let env: Environment = sandbox.env().into_iter().collect();
        let folder = Checkout::at(&sandbox.repo, &env).unwrap().folder;
        sandbox.sh(&format!("rm -rf .git {:?}", folder.join("git-folder.json")));

        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats/git-folder-v1");
        let text = std::fs::read_to_string(fixtures.join(name)).unwrap();
        let stored = folder.join(name.trim_start_matches("private-"));
        sandbox.write(stored, text.replace("/repo", sandbox.repo.to_str().unwrap()));
        sandbox.harness(&["undo", word]).ok();
        assert_eq!(sandbox.sh("git rev-parse HEAD"), commit, "{name}");
        if name.starts_with("private-") {
            contains(sandbox.sh("ls -ld .git"), "drwx------");
        }
    }
}

/// The large object of this fixture is compressed further than the one that was saved.
#[test]
fn a_saved_branch_with_a_loose_object_comes_back() {
    let sandbox = Sandbox::new();
    with_undo_store(&sandbox, "undo-v1-branch");
    sandbox.harness(&["undo", "nexaub"]).ok();
    assert_eq!(sandbox.sh("git cat-file -s data:large"), "9000000\n");
}

#[test]
fn the_log_and_the_messages_of_0_4_0_open_whole() {
    let sandbox = with_state_of_0_4_0();
    let log = sandbox.harness(&["log", "-n", "99"]).ok();
    for part in ["hv4v5g → approved", "used  claude one Bash", "`npm publish`"] {
        contains(&log, part);
    }
    contains(sandbox.session("claude", "one").shell("ls").note(), "\"body\":\"hello\"");
}

#[test]
fn a_feature_that_0_4_0_parked_stays_parked_until_it_is_answered() {
    let sandbox = with_state_of_0_4_0();
    contains(sandbox.harness(&["queue", "list"]).ok(), "vague    parked");
    sandbox.sh("echo Euros. >> .harness-worktrees/run-vague/specs/vague/discovery.md");
    contains(sandbox.harness(&["queue", "list"]).ok(), "vague    pending");
}

#[test]
fn a_feature_that_was_parked_without_a_hash_of_its_answers_is_pending_once_approved() {
    let sandbox = Sandbox::new();
    sandbox.planned("claude").send("session-end", json!({})).ok();
    let item = json!({"feature": "shop", "queued_at": 1, "question": "Do you agree?"});
    let queue = json!({"version": 1, "items": [item]});
    sandbox.write(".git/harness/team/queue.json", queue.to_string());
    contains(sandbox.harness(&["queue", "list"]).ok(), "shop     parked");
    contains(sandbox.at_terminal(&["approve", "shop"], "y\n").ok(), "pending in the queue");
    contains(sandbox.harness(&["queue", "list"]).ok(), "shop     pending");
}

#[test]
fn an_install_of_0_4_0_is_brought_up_to_date_and_taken_out_whole() {
    let sandbox = with_state_of_0_4_0();
    sandbox.sh("chmod +x .git/hooks/post-checkout");
    sandbox.harness(&["install"]).ok();
    let settings = sandbox.read(".claude/settings.local.json");
    assert_eq!(settings.matches("harness-pre-tool").count(), 1);
    sandbox.harness(&["uninstall"]).ok();
    assert!(!sandbox.has(".claude") && !sandbox.has(".git/hooks/post-checkout"));
    assert!(!sandbox.read(".git/info/exclude").contains(".claude"));
}

#[test]
fn the_entries_of_0_2_0_go_on_guarding_until_an_install_replaces_them() {
    let sandbox = Sandbox::new();
    copy_fixtures(&sandbox, "entries-0.2.0", |name| format!(".{name}").into());
    std::os::unix::fs::symlink(BINARY, sandbox.home.with_file_name("bin").join("harness")).unwrap();
    for (host, file) in [
        ("claude", ".claude/settings.local.json"),
        ("codex", ".codex/hooks.json"),
        ("cursor", ".cursor/hooks.json"),
    ] {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "npm publish"}});
        let payload = sandbox.session(host, host).payload(call);
        let entry = tool_entry(&sandbox, file);
        let answer = run(sandbox.command("sh").args(["-c", &entry]), payload.as_bytes());
        contains(answer.refused(), "prod-deploy");

        sandbox.harness(&["install", "--host", host]).ok();
        assert_eq!(sandbox.read(file).matches("pre-tool").count(), 1, "{host}");
        contains(sandbox.harness(&["doctor"]).stdout, &format!("well-formed in {file}"));
    }
}
