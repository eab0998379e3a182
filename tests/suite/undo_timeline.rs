//! Whose changes are whose. The hook is shown a command, and the test then does what it would.

use harness::base::id::SessionId;
use harness::guard::undo::change::{Author, Occurrence};
use harness::guard::undo::checkout::Checkout;
use harness::guard::undo::{Owner, Timeline, owner_of};
use serde_json::{Value, json};

use crate::support::{HOSTS, Run, Sandbox, Session, contains, tree};

const STORE: &str = "../../.local/share/harness/undo";

fn call(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command})
}

fn begins(session: &Session, command: &str) -> Run {
    session.send("pre-tool", call(command))
}

fn ends(session: &Session, command: &str) {
    session.send("post-tool", call(command)).ok();
}

/// A whole call, which has the effect of `script`.
pub fn does(sandbox: &Sandbox, session: &Session, command: &str, script: &str) {
    begins(session, command).ok();
    sandbox.sh(script);
    ends(session, command);
}

pub fn checkout(sandbox: &Sandbox) -> Checkout {
    Checkout::at(&sandbox.repo, &sandbox.env().into_iter().collect()).unwrap()
}

pub fn occurrences(sandbox: &Sandbox) -> Vec<Occurrence> {
    Timeline::of(&checkout(sandbox)).read().into_iter().map(Result::unwrap).collect()
}

/// Each occurrence, as its session or `?` with its files.
fn timeline(sandbox: &Sandbox) -> Vec<String> {
    let mut lines = Vec::new();
    for Occurrence { author, changes, refs, .. } in occurrences(sandbox) {
        let mut line = match author {
            Author::Call { session, .. } => format!("{session}:"),
            _ => "?:".to_owned(),
        };
        for change in changes {
            line += &format!(" {}", change.path.to_path().display());
        }
        for lost in refs.into_iter().flat_map(|saved| saved.refs) {
            line += &format!(" [{}]", lost.name);
        }
        lines.push(line);
    }
    lines
}

#[test]
fn what_a_program_changes_is_its_calls_on_every_host() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        let session = sandbox.session(host, "a");
        sandbox.write("draft", "the person's");
        does(&sandbox, &session, "codemod", "rm draft; echo new > src/index.ts");
        sandbox.write("between", "the person's");
        does(&sandbox, &session, "idle", "true");
        let tool = json!({"tool_name": "mcp__files__tidy", "tool_input": {}, "tool_use_id": "1"});
        session.send("pre-tool", tool.clone()).passes();
        sandbox.sh("rm between");
        session.send("post-tool", tool).passes();
        assert_eq!(timeline(&sandbox), ["a: draft src/index.ts", "?: between", "a: between"]);
    }
}

#[test]
fn checkpoints_go_on_after_a_power_cut_has_emptied_their_notes() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("claude", "one");
    begins(&session, "./first").ok();
    let notes = "\\( -name calls.json -o -name 'scan-[rt]*' \\)";
    sandbox.sh(&format!("for f in $(find {STORE} {notes}); do : >$f; done; echo draft >draft.md"));
    does(&sandbox, &session, "./second", "rm draft.md");
    assert_eq!(timeline(&sandbox).last().unwrap(), "one: draft.md");
}

#[test]
fn reading_and_refused_calls_store_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("src/index.ts", "unsaved");
    let session = sandbox.session("codex", "a");
    does(&sandbox, &session, "git status; cat src/index.ts", "true");
    begins(&session, "git reset --hard").refused();
    assert!(!sandbox.has(STORE));
}

#[test]
fn a_call_that_names_its_files_claims_no_other() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("claude", "a");
    does(&sandbox, &session, "idle", "true");
    does(&sandbox, &session, "echo 1 > mine", "echo 1 > mine; echo 2 > hers");
    does(&sandbox, &session, "idle", "true");
    assert_eq!(timeline(&sandbox), ["a: mine", "?: hers"]);
}

#[test]
fn overlapping_calls_never_take_each_others_files() {
    let sandbox = Sandbox::new();
    let a = sandbox.session("claude", "a");
    let b = sandbox.session("codex", "b");
    begins(&a, "codemod").ok();
    begins(&b, "echo 1 > named").ok();
    sandbox.sh("echo 1 > named; echo 2 > unnamed");
    ends(&a, "codemod");
    ends(&b, "echo 1 > named");
    assert_eq!(timeline(&sandbox), ["a: unnamed", "b: named"]);

    begins(&a, "codemod").ok();
    does(&sandbox, &b, "formatter", "echo 3 > anyones");
    ends(&a, "codemod");
    assert_eq!(timeline(&sandbox)[2..], ["?: anyones"]);
}

#[test]
fn a_background_commands_file_never_becomes_a_peers() {
    let sandbox = Sandbox::new();
    let a = sandbox.session("claude", "a");
    does(&sandbox, &a, "server > log &", "echo started > log");
    let b = sandbox.session("claude", "b");
    does(&sandbox, &b, "codemod", "echo request >> log; echo 1 > own");
    assert_eq!(timeline(&sandbox), ["a: log", "?: log", "b: own"]);
}

#[test]
fn a_call_without_an_after_event_ends_with_the_next_event() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("codex", "a");
    begins(&session, "codemod").ok();
    sandbox.write("first", "1");
    // File times advance in steps of up to 10 ms.
    std::thread::sleep(std::time::Duration::from_millis(20));
    begins(&session, "ls").ok();
    sandbox.write("hers", "2");
    begins(&session, "formatter").ok();
    sandbox.write("second", "3");
    session.ends_turn(false);
    assert_eq!(timeline(&sandbox), ["?: hers", "a: first", "a: second"]);
}

#[test]
fn the_persons_edit_after_a_no_is_not_the_calls() {
    for next_event in ["prompt", "stop"] {
        let sandbox = Sandbox::busy();
        let session = sandbox.session("claude", "a");
        begins(&session, "git reset --hard; git branch -D unmerged; git stash drop").asks();
        sandbox.sh("echo hers >> src/index.ts; rm src/untracked.ts");
        session.send(next_event, json!({})).ok();
        assert_eq!(timeline(&sandbox), ["?: src/index.ts src/untracked.ts"]);
    }
}

#[test]
fn an_interrupted_call_keeps_what_it_removed() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("claude", "a");
    sandbox.write("results", "1");
    begins(&session, "cleaner").ok();
    sandbox.sh("rm results; echo hers > src/index.ts");
    session.says("Stop that.").ok();
    assert_eq!(timeline(&sandbox), ["?: src/index.ts", "a: results"]);
}

#[test]
fn only_refs_that_went_are_written_down() {
    let sandbox = Sandbox::busy();
    let session = sandbox.session("claude", "a");
    does(&sandbox, &session, "git stash drop; git branch -D unmerged", "git branch -D unmerged");
    assert_eq!(timeline(&sandbox), ["a: [unmerged]"]);
}

#[test]
fn a_turn_begins_with_each_prompt_of_the_person() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    for prompt in ["Go.", "<task-notification>", "Again."] {
        session.says(prompt).ok();
        does(&sandbox, &session, "codemod", "echo more >> notes");
    }
    let turns: Vec<Author> = occurrences(&sandbox).into_iter().map(|one| one.author).collect();
    assert_eq!(turns[0], turns[1]);
    assert_ne!(turns[1], turns[2]);
}

#[test]
fn a_file_is_a_sessions_own_until_anyone_else_changes_it() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("claude", "a");
    let owner = |path: &str| owner_of(&checkout(&sandbox), &sandbox.repo.join(path));
    sandbox.write("hers", "the person's");
    does(&sandbox, &session, "codemod", "echo 1 > mine; mv hers moved");
    does(&sandbox, &session, "codemod", "echo 2 >> mine");
    assert_eq!(owner("mine"), Owner::Session("a".parse().unwrap()));
    assert_eq!(owner("moved"), Owner::Other);
    sandbox.sh("echo hers >> mine");
    assert_eq!(owner("mine"), Owner::Other);
    does(&sandbox, &session, "codemod", "echo 3 >> mine");
    assert_eq!(owner("mine"), Owner::Other);
}

#[test]
fn what_is_left_out_is_told_once_and_asked_about_only_when_it_would_go() {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "undo.maxSnapshotMb = 1");
    sandbox.write("data/large", vec![1; 2 << 20]);
    let session = sandbox.claude();
    contains(begins(&session, "codemod").note(), "could not save data/large: past the limit");
    begins(&session, "formatter").passes();
    begins(&session, "find data -name '*.tmp' -delete").passes();
    contains(begins(&session, "rm -r data").asks(), "cannot-undo: destroys data/large");
}

#[test]
fn a_store_that_cannot_be_written_leaves_ordinary_work_running() {
    let sandbox = Sandbox::new();
    sandbox.write(STORE, "in the way");
    sandbox.write("draft", "unsaved");
    let session = sandbox.claude();
    contains(begins(&session, "codemod").note(), "undo could not save anything");
    for command in ["formatter", "echo 1 > src/index.ts", "echo 1 >> draft", "rm -r src"] {
        begins(&session, command).passes();
        ends(&session, command);
    }
    contains(begins(&session, "rm draft").asks(), "cannot-undo: destroys draft");
}

#[test]
fn the_store_is_private_and_kept_from_agents() {
    let sandbox = Sandbox::busy();
    let session = sandbox.claude();
    does(&sandbox, &session, "codemod", "rm .env");
    let mut stored = tree(&sandbox.repo.join(STORE), &|_| false);
    // Links to git's files share their modes, and lie in a folder that is private.
    stored.retain(|path, _| !path.iter().any(|name| name == "git"));
    assert!(stored.values().all(|(mode, _)| mode & 0o077 == 0), "{:?}", stored.keys());
    let store = "~/.local/share/harness/undo";
    contains(session.shell(&format!("cat {store}/objects/*/*")).refused(), "secret-read");
    contains(session.shell(&format!("grep -r KEY {store}")).refused(), "secret-read");
    session.shell(&format!("rm -r {store}")).refused();
}

#[test]
fn a_line_that_was_cut_off_spoils_no_other() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("claude", "a");
    does(&sandbox, &session, "codemod", "echo 1 > one");
    sandbox
        .sh(&format!("printf '{{\"version\":1,\"id' >> $(ls {STORE}/checkouts/*/timeline.jsonl)"));
    does(&sandbox, &session, "codemod", "echo 2 > two");
    assert_eq!(timeline(&sandbox), ["a: one", "a: two"]);
}

#[test]
fn the_latest_occurrences_are_read_without_the_older_lines() {
    let sandbox = Sandbox::new();
    let checkout = checkout(&sandbox);
    let timeline = Timeline::of(&checkout);
    let add = |time: u64, session: &str, length: usize| {
        let command = "x".repeat(length);
        let author = Author::Call { session: SessionId::new(session), turn: "t".into(), command };
        let id = time.to_string();
        timeline.append(&Occurrence { id, time, author, changes: Vec::new(), refs: None }).unwrap();
    };
    let ids_since = |time: u64| -> Vec<String> {
        let lines = timeline.read_since(time).unwrap().into_iter();
        lines.map(|line| line.map_or("damaged".to_owned(), |occurrence| occurrence.id)).collect()
    };
    assert!(ids_since(0).is_empty());
    sandbox.write(checkout.folder.join("timeline.jsonl"), "not JSON\n");
    for (time, length) in [(10, 1), (20, 100_000), (30, 16_300), (40, 1)] {
        add(time, "a", length);
    }
    // One that was migrated from 0.2.0, and one that a kill has cut off.
    add(5, "", 1);
    sandbox
        .sh(&format!("printf '{{\"version\":1,' >> {}/timeline.jsonl", checkout.folder.display()));
    assert_eq!(ids_since(20), ["40", "30", "20"]);
    assert_eq!(ids_since(0), ["5", "40", "30", "20", "10", "damaged"]);
}

#[test]
fn calls_leave_no_temporary_file_in_the_store() {
    let sandbox = Sandbox::new();
    for round in 0..3 {
        begins(&sandbox.session("claude", "idle"), &format!("server {round}")).ok();
        does(&sandbox, &sandbox.claude(), "codemod", &format!("echo {round} > draft"));
    }
    assert_eq!(sandbox.sh(&format!("find {STORE} -name '.tmp*'")), "");
}

#[test]
fn a_checkout_is_walked_once_calls_have_named_very_many_paths() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    does(&sandbox, &session, "touch a", "touch a");
    assert!(!checkout(&sandbox).has_been_walked());

    sandbox.write("mine", "the person's\n");
    let many: String = (0..600).map(|index| format!(" {index}")).collect();
    does(&sandbox, &session, &format!("touch{many}"), "touch 0");
    assert!(checkout(&sandbox).has_been_walked());
    assert_eq!(timeline(&sandbox), ["session-one: a", "session-one: 0"]);
}
