//! What undo spares the person: questions about a session's own work, and silent losses.

use serde_json::json;

use crate::support::{Sandbox, Session, contains, tree};

const PROMISE: &str = "`harness undo` can bring that back";

/// Shows the hook a program that it cannot read, which then does what `script` says.
fn program_does(sandbox: &Sandbox, session: &Session, script: &str) {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "codemod"}});
    session.send("pre-tool", call.clone()).ok();
    sandbox.sh(script);
    session.send("post-tool", call).ok();
}

fn line_at_end_of_turn(session: &Session) -> Option<String> {
    let answer = session.send("stop", json!({"stop_hook_active": false})).ok();
    let reply: serde_json::Value = serde_json::from_str(&answer).unwrap_or_default();
    reply["systemMessage"].as_str().map(str::to_owned)
}

#[test]
fn a_session_discards_its_own_edits_without_a_question() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    program_does(&sandbox, &session, "echo mine > src/index.ts; mkdir new; echo mine > new/a");
    for command in
        ["git checkout -- src/index.ts", "git restore .", "git clean -fd", "git reset --hard"]
    {
        session.shell(command).passes();
    }
}

#[test]
fn the_edits_of_others_ask_and_can_be_undone() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    let asks = |command: &str| contains(session.shell(command).asks(), PROMISE);
    sandbox.write("src/index.ts", "the person's\n");
    asks("git reset --hard");
    program_does(&sandbox, &session, "echo added >> src/index.ts; mkdir new; echo mine > new/a");
    asks("git reset --hard");
    sandbox.write("new/b", "the person's\n");
    asks("git clean -fd");
}

#[test]
fn an_edit_since_the_last_checkpoint_is_not_the_sessions() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    program_does(&sandbox, &session, "echo mine > src/index.ts");
    sandbox.write("src/index.ts", "hers\n");
    contains(session.shell("git restore .").asks(), "discard-work");
}

#[test]
fn a_peers_edit_is_not_the_sessions() {
    let sandbox = Sandbox::new();
    program_does(&sandbox, &sandbox.session("claude", "peer"), "echo theirs > src/index.ts");
    contains(sandbox.claude().shell("git restore .").asks(), "discard-work");
}

#[test]
fn what_no_checkpoint_holds_asks_and_promises_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "[undo]\nmaxSnapshotMb = 1\n");
    sandbox.sh("git add -A; git commit -qm limit");
    let session = sandbox.claude();
    program_does(&sandbox, &session, "head -c 2000000 /dev/zero > large.db; echo a > src/index.ts");
    for command in [
        "git clean -f",
        "sqlite3 large.db 'DROP TABLE orders'",
        "echo more >> src/index.ts; git restore .",
    ] {
        let question = session.shell(command).asks();
        assert!(!question.contains(PROMISE), "{question}");
    }
}

#[test]
fn a_sqlite_file_in_the_worktree_may_be_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.db", "rows");
    sandbox.write("../shop.db", "rows");
    let session = sandbox.claude();
    session.shell("sqlite3 shop.db 'DELETE FROM orders'").passes();
    for command in [
        "sqlite3 ../shop.db 'DELETE FROM orders'",
        "sqlite3 shop.db \"ATTACH '../shop.db' AS other; DROP TABLE other.orders\"",
        "sqlite3 shop.db '.open ../shop.db' 'DROP TABLE orders'",
        "sqlite3 file:../shop.db 'DROP TABLE orders'",
    ] {
        contains(session.shell(command).asks(), "destroy-data");
    }
}

#[test]
fn a_call_that_counted_on_a_checkpoint_asks_when_that_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.db", "rows");
    sandbox.write("../../.local/share/harness/undo/objects", "in the way");
    contains(sandbox.claude().shell("sqlite3 shop.db 'DELETE FROM orders'").asks(), "cannot-undo");
}

#[test]
fn explaining_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("src/index.ts", "edited\n");
    let session = sandbox.claude();
    let before = tree(&sandbox.home, &|_| false);
    contains(session.runs(&["explain", "git restore ."]).ok(), "discard-work");
    assert!(before == tree(&sandbox.home, &|_| false));
}

#[test]
fn the_person_hears_once_of_work_that_a_turn_removed() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo thesis > notes.md; echo edited > src/index.ts");
    let session = sandbox.claude();
    session.says("Tidy up.").ok();
    program_does(&sandbox, &session, "rm notes.md; git checkout -q .");
    let line = line_at_end_of_turn(&session).unwrap();
    contains(&line, "notes.md, src/index.ts");
    assert_eq!(line.lines().count(), 1);
    assert_eq!(line_at_end_of_turn(&session), None);

    let command: Vec<&str> = line.split('`').nth(1).unwrap().split(' ').collect();
    sandbox.harness(&command[1..]).ok();
    assert_eq!([sandbox.read("notes.md"), sandbox.read("src/index.ts")], ["thesis\n", "edited\n"]);
}

#[test]
fn editing_moving_and_removing_its_own_work_go_unremarked() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo thesis > notes.md; echo draft > draft.md; echo edited > src/index.ts");
    let session = sandbox.claude();
    session.says("Work.").ok();
    for script in [
        "echo more >> notes.md; mv draft.md moved.md; echo mine > scratch.txt",
        "rm scratch.txt",
        "git stash -q",
        "git stash pop -q",
        "git switch -qc aside; git add -A; git commit -qm all; git switch -q main",
    ] {
        program_does(&sandbox, &session, script);
    }
    assert_eq!(line_at_end_of_turn(&session), None);
}
