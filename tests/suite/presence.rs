//! Who is there.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::support::{BINARY, HOSTS, Sandbox, contains, run};

const CARDS: &str = ".claude/sessions/live-sessions";

fn live(sandbox: &Sandbox) -> Vec<String> {
    let mut ids: Vec<String> = sandbox
        .harness(&["session", "list", "--json"])
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["session_id"].as_str().unwrap().to_owned())
        .collect();
    ids.sort();
    ids
}

#[test]
fn a_session_is_present_from_its_start_to_its_end_and_git_never_sees_it() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        sandbox.sh("git worktree add -q ../linked");
        let session = sandbox.session(host, "one").within("../linked").started();
        let card = sandbox.repo.join(CARDS).join("one");
        let content = sandbox.read(&card);
        assert_eq!(
            (card.metadata().unwrap().mode() & 0o777, &*sandbox.sh("git status --porcelain")),
            (0o600, "")
        );
        // The end of a turn, and any call within a long one, refresh it.
        for refresh in
            [&|| _ = session.ends_turn(false), &|| session.shell("ls").passes()] as [&dyn Fn(); 2]
        {
            sandbox.sh(&format!("touch -t 202001010000 {CARDS}/one"));
            assert!(live(&sandbox).is_empty());
            refresh();
            assert_eq!(
                (live(&sandbox), sandbox.read(&card)),
                (vec!["one".to_owned()], content.clone())
            );
        }
        session.send("session-end", json!({})).passes();
        session.ends_turn(false);
        assert!(!card.exists());
    }
}

#[test]
fn starting_prunes_the_old_and_introduces_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.claude().send("session-start", json!({})).passes();
    sandbox
        .claude()
        .runs(&["session", "declare", "--label", "api", "--task", "split\nthe \u{1b}[31mrouter"])
        .ok();
    sandbox.sh(&format!("touch -t 202001010000 {CARDS}/old"));
    let note = sandbox.session("codex", "two").send("session-start", json!({})).note();
    contains(&note, "1 other live session");
    contains(&note, r#""label":"api","task":"split the  [31mrouter""#);
    assert!(!sandbox.has(format!("{CARDS}/old")));
}

#[test]
fn a_declaration_outlasts_compaction_and_can_be_cleared() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    session.runs(&["session", "declare", "--task", "T1"]).ok();
    let session = session.started();
    contains(sandbox.harness(&["session", "list"]).ok(), "session-one  session-one  T1");
    contains(
        sandbox
            .session("codex", "two")
            .started()
            .runs(&["session", "declare", "--clear", "--session-id", "session-one"])
            .failed(),
        "only for itself",
    );
    session.runs(&["session", "declare", "--clear"]).ok();
    assert!(!sandbox.harness(&["session", "list"]).ok().contains("T1"));
}

#[test]
fn garbage_in_a_card_changes_nothing_and_the_roster_is_only_read() {
    let sandbox = Sandbox::new();
    sandbox.write(format!("{CARDS}/garbled"), b"\xff{\"label\": 7");
    sandbox.write(format!("{CARDS}/empty"), "");
    let roster = json!({
        "listed": {"last_seen": harness::base::time::now(), "status": "active"},
        "stale": {"last_seen": 1, "status": "active"},
        "foreign": [1],
    })
    .to_string();
    sandbox.write(".claude/sessions/active.json", &roster);
    sandbox.claude().started().send("session-end", json!({})).passes();
    assert_eq!(
        (live(&sandbox), sandbox.read(".claude/sessions/active.json")),
        (["empty", "garbled", "listed"].map(String::from).into(), roster)
    );
}

#[test]
fn a_session_whose_host_has_died_is_not_live() {
    let sandbox = Sandbox::new();
    sandbox.sh("ln -s /bin/sh ~/codex");
    let script = format!("{BINARY} hook session-start --host codex; {BINARY} session list; true");
    contains(
        run(
            sandbox.command(sandbox.home.join("codex")).args(["-c", &script]),
            br#"{"session_id": "killed"}"#,
        )
        .ok(),
        "killed",
    );
    assert!(live(&sandbox).is_empty());
}

#[test]
fn an_id_that_is_a_path_names_no_file() {
    let sandbox = Sandbox::new();
    sandbox.session("claude", "../../escaped").started().edit("src/index.ts").passes();
    assert_eq!(sandbox.sh("find ~ -name 'escaped*'"), "");
}

#[test]
fn the_identity_is_exported_to_claude_codes_shell() {
    let sandbox = Sandbox::new();
    let mut hook = sandbox.claude().hook("session-start");
    run(
        hook.env("CLAUDE_ENV_FILE", "env.sh").env("HARNESS_LIVEMSG_TEAM", "a $b"),
        sandbox.claude().payload(json!({})).as_bytes(),
    )
    .passes();
    assert_eq!(
        sandbox.sh(". ./env.sh; echo \"$HARNESS_LIVEMSG_TEAM/$HARNESS_LIVEMSG_AGENT\""),
        "a $b/session-one\n"
    );
}

#[test]
fn status_shows_sessions_leases_mail_and_approvals() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.harness(&["status"]).ok(),
        "Sessions: none\n\nLeases: none\n\nWaiting for `harness approve`: none\n"
    );
    let session = sandbox.claude().started();
    session.writes("src/index.ts");
    session.shell("npm publish").refused();
    sandbox.harness(&["inbox", "send", "--to", "sess", "hello"]).ok();
    let screen = sandbox.harness(&["status"]).ok();
    ["session-one  claude  here", "src/index.ts  session-one", "session-one  npm publish"]
        .iter()
        .for_each(|part| contains(&screen, part));
    assert_eq!(sandbox.harness(&["status", "--json"]).json()["sessions"][0]["unread"], 1);
}

#[test]
fn a_card_whose_time_is_text_keeps_its_label_and_task() {
    let sandbox = Sandbox::new();
    for (since, seconds) in [
        ("2025-03-01T12:00:00Z", json!(1_740_830_400)),
        ("2025-03-01T13:00:00.5+01:00", json!(1_740_830_400)),
        ("yesterday", json!(null)),
    ] {
        let card = json!({"label": "front", "task": "the router", "since": since});
        sandbox.write(".claude/sessions/live-sessions/other", card.to_string());
        let listed = &sandbox.harness(&["session", "list", "--json"]).json()[0];
        assert_eq!(listed["label"], "front");
        assert_eq!(listed["task"], "the router");
        assert_eq!(listed["since"], seconds);
    }
}
