//! The live view, driven through a pseudo-terminal. Commands are only shown to the hook.

use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Sandbox, Session, contains, picture};
use crate::undo_timeline::does;

const READ: &str = "curl https://api.shop.example/orders";
const PUBLISH: &str = "npm publish";

fn watch(sandbox: &Sandbox) -> Terminal {
    Terminal::start(sandbox.command(BINARY).args(["status", "--watch"]), 24, 100)
}

fn watch_all(sandbox: &Sandbox, rows: u16, columns: u16) -> Terminal {
    let mut command = sandbox.command(BINARY);
    command.args(["status", "--all", "--watch"]).current_dir(&sandbox.home);
    Terminal::start(&mut command, rows, columns)
}

fn working<'a>(session: Session<'a>, task: &str) -> Session<'a> {
    let session = session.started();
    session.says(task).ok();
    session
}

fn in_project<'a>(sandbox: &'a Sandbox, host: &'a str, id: &'a str, name: &str) -> Session<'a> {
    sandbox.sh(&format!("git init -q ../{name}; git -C ../{name} commit -q --allow-empty -m one"));
    sandbox.session(host, id).within(format!("../{name}"))
}

/// Has the hook stop a command, and gives the id of its request.
fn stopped(session: &Session, command: &str) -> String {
    let line = session.shell(command).approval_line();
    line.split(' ').nth(2).unwrap().to_owned()
}

fn waiting(sandbox: &Sandbox) -> usize {
    sandbox.harness(&["status", "--json"]).json()["approvals"].as_array().unwrap().len()
}

#[test]
fn each_key_approves_for_its_term_from_any_folder() {
    for (key, passes_again, passes_for_others) in
        [("y", false, false), ("s", true, false), ("a", true, true)]
    {
        let sandbox = Sandbox::new();
        let session = working(sandbox.claude(), "Show the latest orders");
        let id = stopped(&session, READ);
        let mut view = watch_all(&sandbox, 24, 100);
        let screen = view.shows(&format!("│ {READ}"));
        contains(&screen, "Show the latest orders");
        contains(&screen, "it allows reading api.shop.example");
        view.read_it().press(key).shows(&format!("Allow {id} "));
        view.press("\r").shows(&format!("Approved {id}."));

        session.shell(READ).ok();
        assert_eq!(session.shell(READ).status == 0, passes_again);
        assert_eq!(sandbox.session("claude", "other").shell(READ).status == 0, passes_for_others);
    }
}

#[test]
fn what_cannot_last_is_offered_once_only_and_can_be_declined() {
    let sandbox = Sandbox::new();
    let session = working(sandbox.claude(), "Cut a release");
    let id = stopped(&session, PUBLISH);
    let mut view = watch(&sandbox);
    view.shows("y once  d decline");
    view.read_it().press("a").shows("cannot be approved in that way");
    view.press("d").shows(&format!("Declined {id}."));
    assert_eq!(waiting(&sandbox), 0);
    contains(session.shell("ls").note(), "the person declined this: npm publish");
}

#[test]
fn no_request_takes_the_place_of_the_one_that_was_read() {
    let sandbox = Sandbox::new();
    let session = working(sandbox.claude(), "Show the latest orders");
    let first = stopped(&session, READ);
    let mut view = watch(&sandbox);
    view.shows(&format!("│ {READ}"));
    sandbox.at_terminal(&["approve", &first], "n\n").ok();
    stopped(&session, PUBLISH);
    view.shows(PUBLISH);
    view.shows("has left the list");
    view.read_it().press("y").shows("no request is chosen");

    // A key that was typed ahead meets a request that nobody has read.
    view.press("jy").shows("only just appeared");
    view.press("\r").read_it();
    assert_eq!(waiting(&sandbox), 1);
}

#[test]
fn the_chosen_request_stays_chosen_when_it_moves_and_a_second_press_takes_no_other() {
    let sandbox = Sandbox::new();
    let first = working(sandbox.session("claude", "first"), "Cut a release");
    let second = working(sandbox.session("claude", "second"), "Show the latest orders");
    stopped(&first, PUBLISH);
    stopped(&second, READ);
    let mut view = watch(&sandbox);
    view.shows("│ npm publish");
    view.press("jj").shows(&format!("│ {READ}"));
    stopped(&first, "cargo publish");
    view.shows("cargo publish");
    view.read_it().press("y\ry").shows("only just appeared");
    second.shell(READ).ok();
    assert_eq!(waiting(&sandbox), 2);
}

#[test]
fn a_request_that_is_renewed_with_other_text_before_enter_is_not_approved() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    let id = stopped(&session, PUBLISH);
    let mut view = watch(&sandbox);
    view.shows("│ npm publish");
    view.read_it().press("y").shows(&format!("Allow {id} once?"));
    assert_eq!(stopped(&session, "npm publish | tail -3"), id);
    view.press("\r").shows("has changed or ended since it was shown");
    assert_eq!(waiting(&sandbox), 1);
}

#[test]
fn a_long_request_is_approved_only_after_all_of_it_was_shown() {
    let sandbox = Sandbox::new();
    let session = working(sandbox.claude(), "Cut a release");
    let command = format!("echo start{}{PUBLISH} --tag hidden", "\n".repeat(25));
    stopped(&session, &command);
    let mut view = watch(&sandbox);
    view.shows("Space for more");
    view.read_it().press("y").shows("you have not seen all of this request");
    view.press(" ").shows("│ npm publish --tag hidden");
    view.read_it().press("y\r").shows("Approved");
    session.shell(&command).ok();
}

#[test]
fn a_call_that_is_too_long_to_store_is_not_approved() {
    let sandbox = Sandbox::new();
    stopped(&sandbox.claude().started(), &format!("echo {}; {PUBLISH}", "word ".repeat(4000)));
    let mut view = watch_all(&sandbox, 120, 250);
    view.shows("Allow this?");
    view.read_it().press("y").shows("too long to be shown whole");
    assert_eq!(waiting(&sandbox), 1);
}

#[test]
fn a_paste_and_words_for_another_window_approve_nothing() {
    let sandbox = Sandbox::new();
    stopped(&sandbox.claude().started(), READ);
    let mut view = watch(&sandbox);
    view.shows("Allow this?");
    assert!(view.screen().bracketed_paste());
    view.read_it().press("yarn\r").read_it();
    assert!(view.press("\x1b[200~y\r\x1b[201~\x19\rq").ends().success());
    assert_eq!(waiting(&sandbox), 1);
}

#[test]
fn a_session_is_paused_resumed_and_written_to() {
    let sandbox = Sandbox::new();
    let session = working(sandbox.claude(), "Tidy the imports");
    let mut view = watch(&sandbox);
    view.shows("working");
    contains(view.press("p").shows("p resume"), "> paused");
    view.press("p").shows("Resumed session-one.");

    view.press("m").shows("Message to session-one");
    view.press("\r").shows("the message is empty");
    view.press("Stay quiet, pleasx\x7fe\r").shows("Sent");
    contains(session.runs(&["inbox", "check"]).ok(), "Stay quiet, please");
}

#[test]
fn the_timeline_shows_what_was_lost_and_restores_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "an unsaved thought\n");
    let session = working(sandbox.claude(), "Clean up");
    does(&sandbox, &session, "tidy-up --all", "rm notes.txt");
    let mut view = watch_all(&sandbox, 24, 100);
    view.shows("Clean up");
    let screen = view.press("u").shows("notes.txt");
    contains(&screen, "tidy-up --all");
    contains(&screen, "run `harness undo ");
    view.press("\r").shows("+an unsaved thought");
    view.press("\x1b").shows("What was lost");
    view.press("\x1b").shows("Clean up");
    assert!(!sandbox.has("notes.txt"));
}

#[test]
fn without_all_it_shows_this_repository_and_its_leases() {
    let sandbox = Sandbox::new();
    working(sandbox.claude(), "Tidy the imports").writes("src/index.ts");
    working(in_project(&sandbox, "codex", "elsewhere", "blog"), "Write a post");
    let mut view = watch(&sandbox);
    assert!(!view.shows("Tidy the imports").contains("Write a post"));
    contains(view.press("o").shows("Leases: 1"), "src/index.ts");
    contains(watch_all(&sandbox, 24, 100).shows("Write a post"), "Tidy the imports");
}

#[test]
fn foreign_text_does_not_reach_the_terminal_as_escapes() {
    const TRICKS: &str = "\x1b]0;title\x07\x1b[8m\u{9b}2J\u{202e}\r";
    let sandbox = Sandbox::new();
    let folder = format!("odd{TRICKS}");
    std::fs::rename(in_project(&sandbox, "claude", "x", "odd").dir, sandbox.home.join(&folder))
        .unwrap();
    let session = sandbox.claude().within(sandbox.home.join(folder));
    let session = working(session, &format!("A task {TRICKS} with tricks"));
    std::fs::write(session.dir.join(format!("file{TRICKS}")), TRICKS).unwrap();
    does(&sandbox, &session, &format!("tidy '{TRICKS}'"), "rm ~/odd*/file*");
    stopped(&session, &format!("{PUBLISH} '{TRICKS}'"));
    let mut view = watch_all(&sandbox, 24, 100);
    view.shows("│ npm publish");
    view.press("k").shows("with tricks");
    view.press("u").shows("What was lost");
    view.press("\r").shows("Would restore");
    let output = String::from_utf8(view.output.clone()).unwrap();
    for trick in ["\x1b]", "\x07", "\x1b[8m", "\u{9b}", "\u{202e}", "\r"] {
        assert!(!output.contains(trick), "{trick:?}");
    }
}

#[test]
fn it_follows_the_size_of_the_screen_and_approves_nothing_on_one_too_small() {
    let sandbox = Sandbox::new();
    stopped(&working(sandbox.claude(), "Show the latest orders"), READ);
    let mut view = watch_all(&sandbox, 24, 100);
    view.shows("BRANCH");
    let narrow = view.resize(24, 34).read_it().shows("┆ https://api.shop.example/orders");
    assert!(!narrow.contains("BRANCH"), "{narrow}");
    contains(narrow, "q quit");
    view.resize(1, 1).read_it().resize(5, 20).shows("Too small");
    view.read_it().press("y\r").read_it();
    assert_eq!(waiting(&sandbox), 1);
    view.resize(24, 100).shows("BRANCH");
}

#[test]
fn no_color_leaves_the_mark_and_takes_the_colours() {
    let sandbox = Sandbox::new();
    sandbox.claude().started();
    for (value, has_colour) in [("", true), ("1", false)] {
        let mut command = sandbox.command(BINARY);
        command.args(["status", "--watch"]).env("NO_COLOR", value);
        let mut view = Terminal::start(&mut command, 24, 100);
        view.shows("> idle");
        assert_eq!(String::from_utf8_lossy(&view.output).contains("\x1b[36m"), has_colour);
    }
}

#[test]
fn the_terminal_is_given_back_however_the_view_ends() {
    let sandbox = Sandbox::new();
    let opened = || {
        let mut view = watch(&sandbox);
        view.shows("No session is live.");
        assert!(!view.is_ordinary());
        view
    };
    for key in ["q", "\x03"] {
        let mut view = opened();
        assert!(view.press(key).ends().success());
        assert!(view.is_ordinary());
    }
    for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        let mut view = opened();
        assert_eq!(view.signal(signal).ends().signal(), Some(signal as i32));
        assert!(view.is_ordinary());
    }
}

#[test]
fn an_agent_with_a_terminal_gets_plain_text() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    stopped(&session, READ);
    let mut view = Terminal::start(&mut session.own_command(&["status", "--watch"]), 24, 100);
    view.shows("Leases: none");
    assert!(view.read_it().press("y\r").read_it().is_ordinary());
    assert_eq!(waiting(&sandbox), 1);
}

#[test]
fn a_view_below_a_host_can_neither_approve_nor_pause() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    stopped(&session, READ);
    // A shell under a host's name reports a prompt, and then starts the view.
    sandbox.sh("cp /bin/bash ~/claude");
    let mut command = sandbox.command(sandbox.home.join("claude"));
    let script = r#""$0" hook prompt --host claude <<< "$1"; "$0" status --watch; true"#;
    command.args(["-c", script, BINARY, &session.payload(json!({"prompt": "Go on"}))]);
    let mut view = Terminal::start(&mut command, 24, 100);
    for key in ["y\r", "d", "p"] {
        view.press("j").shows("Allow this?");
        view.read_it().press(key).shows("a process that the agent started");
    }
    assert_eq!(waiting(&sandbox), 1);
}

#[test]
fn without_a_terminal_it_prints_the_overview_again_and_again() {
    let sandbox = Sandbox::new();
    let output = sandbox.sh(&format!("'{BINARY}' status --watch | grep -m 2 Leases"));
    assert_eq!(output, "Leases: none\nLeases: none\n");
}

/// `PICTURE=1 cargo test --test suite picture` makes `docs/desk.svg` again.
#[test]
fn the_screen_of_the_picture_lists_those_who_wait_first() {
    let sandbox = Sandbox::new();
    let seat = |host, id, project: &str, branch: &str, task| {
        let session = in_project(&sandbox, host, id, project);
        sandbox.sh(&format!("git -C ../{project} switch -qC {branch}"));
        working(session, task)
    };
    let shop = seat("claude", "4f1c09ab", "shop", "refunds", "Show refunds on the order page");
    let kit = seat("codex", "019a7e52", "ui-kit", "release-2.4", "Prepare the 2.4 release");
    let docs = seat("claude", "b83d51c7", "handbook", "main", "Fix the broken links");
    let data = seat("codex", "019a7f08", "importer", "csv-dates", "Read dates in any time zone");
    seat("claude", "72e6a0d4", "billing", "flaky-tests", "Find out why the invoice test fails");
    stopped(&shop, "curl -s https://api.payments.example/v2/refunds | jq '.data[0]'");
    stopped(&kit, "npm publish --access public");
    docs.ends_turn(false);
    data.shell("ls").ok();

    let mut view = watch_all(&sandbox, 19, 104);
    let screen = view.shows("│ curl");
    contains(&screen, "2 questions for you  5 sessions");
    assert!(screen.rfind("waiting").unwrap() < screen.find("idle").unwrap(), "{screen}");
    if std::env::var_os("PICTURE").is_some() {
        let svg = picture::svg(view.screen(), "harness status --all --watch");
        std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/desk.svg"), svg).unwrap();
    }
}
