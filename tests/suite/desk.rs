//! The desk: all sessions at a glance, answers from anywhere, notifications, and being away.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::feature::fail;
use crate::support::team::staffed;
use crate::support::{BINARY, HOSTS, Run, Sandbox, Session, contains, run};
use crate::team_run::run_list;

const EGRESS: &str = "curl https://api.shop.example/orders";
const MILD: &str = "git commit --no-verify -m skipped";

/// `harness` in the home directory, which is no repository.
fn from_home(sandbox: &Sandbox, args: &[&str]) -> Run {
    run(sandbox.command(BINARY).args(args).current_dir(&sandbox.home), b"")
}

fn seats(sandbox: &Sandbox) -> Vec<Value> {
    let desk = from_home(sandbox, &["status", "--all", "--json"]).json();
    desk["sessions"].as_array().unwrap().clone()
}

/// Each seat as its label and state.
fn states(sandbox: &Sandbox) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    seats(sandbox).iter().map(|seat| text(&seat["label"]) + " " + &text(&seat["state"])).collect()
}

/// How each logged question has ended.
fn endings(sandbox: &Sandbox) -> Vec<String> {
    let log = from_home(sandbox, &["log", "--json"]).json();
    let lines = log.as_array().unwrap().iter();
    lines.filter_map(|line| line["ending"].as_str().map(str::to_owned)).collect()
}

fn id_of(refusal: &Run) -> String {
    refusal.approval_line().replace("harness approve ", "")
}

/// A session in a second repository.
fn elsewhere<'a>(sandbox: &'a Sandbox, host: &'a str, id: &'a str) -> Session<'a> {
    sandbox.sh("git init -q -b topic ../api");
    sandbox.session(host, id).within("../api").started()
}

fn dialog(session: &Session, command: &str) -> Run {
    let call = json!({"command": command});
    let fields =
        json!({"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": call});
    session.send("dialog", fields)
}

/// The texts that `notify.command` is given. Each run of it waits until its text is taken.
struct Notifications(BufReader<std::fs::File>);

impl Notifications {
    fn set_up(sandbox: &Sandbox) -> Self {
        sandbox.sh("mkfifo ~/told");
        sandbox.script("../../tell", "#!/bin/sh\nprintf '%s\\n' \"$1\" > ~/told\n");
        sandbox.write("../../.config/harness/harness.toml", "notify.command = ['~/tell']\n");
        let pipe = std::fs::File::options().read(true).write(true).open(sandbox.home.join("told"));
        Self(BufReader::new(pipe.unwrap()))
    }

    fn next(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line
    }
}

#[test]
fn every_repository_is_shown_from_anywhere_and_those_that_wait_come_first() {
    let sandbox = Sandbox::new();
    let busy = sandbox.session("claude", "busy").started();
    busy.says("Add a search box\nto the shop").ok();
    sandbox.session("cursor", "resting").started();
    let asking = elsewhere(&sandbox, "codex", "asking");
    asking.says("Fetch the orders").ok();
    let id = id_of(&asking.shell(EGRESS));

    let shown = from_home(&sandbox, &["status"]).ok().replace(&id, "ID");
    let shown = regex_lite::Regex::new(r" \d+s +").unwrap().replace_all(&shown, " 0s   ");
    insta::assert_snapshot!(shown, @r"
    STATE    FOR  SESSION  HOST    REPOSITORY  BRANCH  TASK
    waiting  0s   asking   codex   ~/work/api  topic   Fetch the orders
    idle     0s   resting  cursor  ~/work/app  main    -
    working  0s   busy     claude  ~/work/app  main    Add a search box to the shop

    asking in ~/work/api waits for you:
      curl https://api.shop.example/orders
        harness approve ID, or harness decline ID
    ");
}

#[test]
fn a_session_works_from_its_prompt_until_its_turn_ends_on_each_host() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        let session = sandbox.session(host, "one").started();
        assert_eq!(states(&sandbox), ["one idle"]);
        session.says("Work").ok();
        // As after compacting.
        session.send("session-start", json!({})).ok();
        assert_eq!(states(&sandbox), ["one working"]);
        session.ends_turn(false);
        assert_eq!(states(&sandbox), ["one idle"]);
        session.shell("ls").ok();
        assert_eq!(states(&sandbox), ["one working"]);
        session.send("interrupt", json!({})).ok();
        assert_eq!(states(&sandbox), ["one idle"]);
        session.send("session-end", json!({})).ok();
        assert!(seats(&sandbox).is_empty());
    }
}

#[test]
fn a_task_comes_from_the_prompt_masked_unless_one_is_declared() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "API_KEY=made-up-value-4f9a2c\n");
    let session = sandbox.claude().started();
    session.says("Try the key made-up-value-4f9a2c \u{1b}[2J now").ok();
    for later in ["yes, go on", "<task-notification> a b c d", "harness approve a b c"] {
        session.says(later).ok();
    }
    let task = seats(&sandbox)[0]["task"].as_str().unwrap().to_owned();
    assert!(task.starts_with("Try the key [masked") && task.ends_with("  [2J now"), "{task}");
    assert_eq!(sandbox.sh("grep -rl made-up-value .git/harness/desk || true"), "");

    session.runs(&["session", "declare", "--task", "Keys"]).ok();
    assert_eq!(seats(&sandbox)[0]["task"], "Keys");
}

#[test]
fn a_session_outside_any_repository_is_shown_too() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir ~/notes");
    let session = sandbox.claude().within("../../notes").started();
    let id = id_of(&session.shell(EGRESS));
    assert_eq!(seats(&sandbox)[0]["repository"], json!(sandbox.home.join("notes")));
    sandbox.at_terminal(&["approve", &id], "n\n").ok();
    session.shell(EGRESS).ok();
}

#[test]
fn the_list_of_repositories_is_made_anew_and_loses_what_is_gone() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    session.shell("make").ok();
    elsewhere(&sandbox, "codex", "gone");
    sandbox.sh("mv ../api ../moved");
    assert_eq!(states(&sandbox), ["session-one working"]);
    sandbox.sh("mv ~/.local/share/harness/desk ~/lost");
    assert_eq!(states(&sandbox), ["session-one working"]);
    sandbox.sh("for place in ~/.local/share/harness/desk/places/*; do echo '{' > $place; done");
    seats(&sandbox);
    session.says("Go on").ok();
    assert_eq!(states(&sandbox), ["session-one working"]);
}

#[test]
fn a_hosts_own_dialog_is_a_question_until_the_session_goes_on() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    session.shell("make").ok();
    dialog(&session, "make").passes();
    assert_eq!(seats(&sandbox)[0]["questions"][0]["text"], "make");
    session.send("post-tool", json!({"tool_name": "Bash", "tool_input": {"command": "make"}})).ok();
    assert_eq!(states(&sandbox), ["session-one working"]);

    session.tool("AskUserQuestion", json!({"questions": [{"question": "Tabs?"}]})).passes();
    assert_eq!(seats(&sandbox)[0]["questions"][0]["text"], "Tabs?");

    session.shell(MILD).asks();
    dialog(&session, MILD).passes();
    let questions = seats(&sandbox)[0]["questions"].clone();
    assert_eq!(
        (questions.as_array().unwrap().len(), &questions[0]["kind"]),
        (1, &json!("request"))
    );
}

#[test]
fn a_request_is_approved_or_declined_from_another_repository_and_its_agent_hears() {
    let sandbox = Sandbox::new();
    let session = elsewhere(&sandbox, "codex", "far");
    let first = id_of(&session.shell("npm publish"));
    let second = id_of(&session.shell(EGRESS));
    contains(sandbox.at_terminal(&["approve", &first, "zzzzzz"], "").failed(), "nothing was");
    assert_eq!(endings(&sandbox), ["waiting", "waiting"]);

    sandbox.at_terminal(&["approve", &first], "").ok();
    contains(sandbox.harness(&["decline", &second]).failed(), "only a person");
    sandbox.at_terminal(&["decline", &second, "--reason", "use the mock"], "").ok();
    let heard = session.shell("ls").note();
    contains(&heard, "approved this call, once: npm publish");
    contains(&heard, &format!("declined this: {EGRESS}"));
    contains(&heard, "They said: use the mock");
    assert_eq!(states(&sandbox), ["far working"]);
    assert_eq!(endings(&sandbox), ["approved", "declined"]);
}

#[test]
fn a_question_leaves_with_its_session_or_once_its_subject_is_allowed() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    session.shell(EGRESS).refused();
    let id = id_of(&session.shell("npm publish"));
    session.says("harness allow api.shop.example").ok();
    assert_eq!(seats(&sandbox)[0]["questions"].as_array().unwrap().len(), 1);
    session.send("session-end", json!({})).ok();
    contains(sandbox.harness(&["approve"]).ok(), "Nothing is waiting");
    assert_eq!(endings(&sandbox), ["covered", "abandoned"]);

    // A session can be resumed.
    session.says(&format!("harness approve {id}")).ok();
    session.shell("npm publish").ok();
}

#[test]
fn a_features_question_is_on_the_desk_until_it_is_answered_from_anywhere() {
    let sandbox = Sandbox::new();
    let mut told = Notifications::set_up(&sandbox);
    let lead = sandbox.planned("claude");
    lead.ends_turn(false);
    contains(told.next(), "harness approve shop");
    assert_eq!(seats(&sandbox)[0]["questions"][0]["id"], "shop");

    let terminal = nix::pty::openpty(None, None).unwrap();
    nix::unistd::write(&terminal.master, b"y\n").unwrap();
    let mut approve = sandbox.command(BINARY);
    approve.args(["approve", "shop"]).current_dir(&sandbox.home).stdin(terminal.slave);
    Run::from(approve.output().unwrap()).ok();
    assert_eq!(states(&sandbox), ["lead idle"]);
}

#[test]
fn a_team_that_has_stopped_is_on_the_desk() {
    let verdict = fail("security", "a.txt", "it leaks");
    let sandbox = staffed(&format!("qa*) echo '{verdict}';;"));
    let mut told = Notifications::set_up(&sandbox);
    run_list(&sandbox, "a: x\n", "").failed();
    contains(told.next(), "How should it go on?");
    let seat = &seats(&sandbox)[0];
    contains(seat["label"].as_str().unwrap(), "team@tasks-");
    let run = seat["questions"][0]["id"].as_str().unwrap();
    sandbox.at_terminal(&["approve", run, "--answer", "fix it"], "y\n").ok();
    assert!(seats(&sandbox).is_empty());
}

#[test]
fn the_person_is_told_once_of_each_question_in_words_that_stay_text() {
    let sandbox = Sandbox::new();
    let mut told = Notifications::set_up(&sandbox);
    let session = sandbox.claude().started();
    let command = "npm publish --tag '$(touch ~/canary)\"; -x'";
    let id = id_of(&session.shell(command));
    assert_eq!(told.next(), format!("Waiting in app: {command} (harness approve {id})\n"));

    session.shell(command).refused();
    session.shell(MILD).asks();
    dialog(&session, MILD).passes();
    assert_eq!(told.next(), format!("Waiting in app: {MILD}\n"));
    session.shell("make").ok();
    dialog(&session, "make").passes();
    assert_eq!(told.next(), "Waiting in app: make\n");
    assert!(!sandbox.has("../../canary"));
}

#[test]
fn a_notifier_that_has_not_ended_holds_neither_the_hook_nor_its_pipes() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkfifo ~/gate");
    let config = "notify.command = ['/bin/sh', '-c', 'echo through > gate']\n";
    sandbox.write("../../.config/harness/harness.toml", config);
    sandbox.claude().shell(EGRESS).refused();
    assert_eq!(sandbox.read("../../gate"), "through\n");
}

#[test]
fn a_project_cannot_name_the_notifier_and_a_desktop_has_its_own() {
    let sandbox = Sandbox::new();
    let mut told = Notifications::set_up(&sandbox);
    sandbox.write("harness.toml", "notify.command = ['/usr/bin/touch', 'canary']\n");
    contains(sandbox.claude().shell(EGRESS).refused(), "`notify` is ignored");
    contains(told.next(), EGRESS);

    sandbox.write("../../.config/harness/harness.toml", "");
    sandbox.script("../../../bin/notify-send", "#!/bin/sh\nprintf '%s\\n' \"$3\" > ~/told\n");
    let session = sandbox.claude();
    session.shell("npm publish --tag without-desktop").refused();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "npm publish --tag '<b>'"}});
    run(session.hook("pre-tool").env("DISPLAY", ":none"), session.payload(call).as_bytes());
    contains(told.next(), "npm publish --tag '&lt;b&gt;'");
    assert!(!sandbox.has("../../canary"));
}

#[test]
fn while_the_person_is_away_questions_are_refused_and_wait() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    sandbox.harness(&["away"]).ok();
    let refusal = session.shell(MILD);
    contains(refusal.refused(), "Carry on with other work");
    let question = json!({"questions": [{"question": "Tabs?"}]});
    contains(session.tool("AskUserQuestion", question).refused(), "the person is away");
    session.shell("make").passes();
    assert_eq!(
        dialog(&session, "make").json()["hookSpecificOutput"]["decision"]["behavior"],
        "deny"
    );
    session.ends_turn(false);
    contains(sandbox.harness(&["status", "--all"]).ok(), "You have been away");

    contains(sandbox.harness(&["back"]).ok(), "3 questions");
    session.says(&refusal.approval_line()).ok();
    session.shell(MILD).ok();
    session.says("Use tabs").ok();
    assert_eq!(states(&sandbox), ["session-one working"]);
    session.shell(MILD).asks();
}

#[test]
fn an_agent_cannot_say_where_the_person_is_or_decline_for_them() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    for command in ["harness away", "harness back", "harness decline k7m2qx"] {
        assert!(!session.shell(command).refused().contains("To allow it"));
    }
    contains(session.runs(&["away"]).failed(), "only the person");
    session.shell(MILD).asks();
}

#[test]
fn the_log_is_filtered_by_session_and_by_time() {
    let sandbox = Sandbox::new();
    let old = json!({
        "version": 1, "time": 1000, "host": "claude", "session": "near", "tool": "Bash",
        "outcome": "deny", "findings": [],
    });
    sandbox.write(".git/harness/log.jsonl", format!("{old}\n"));
    sandbox.session("claude", "near").shell(EGRESS).refused();
    let far = elsewhere(&sandbox, "codex", "far");
    far.runs(&["session", "declare", "--label", "orders"]).ok();
    far.shell(EGRESS).refused();
    let sessions = |options: &[&str]| {
        let log = sandbox.harness(&[&["log", "--json"], options].concat()).json();
        log.as_array().unwrap().iter().map(|line| line["session"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(sessions(&[]), ["near", "near"]);
    assert_eq!(sessions(&["--all", "--since", "1h"]), ["near", "far"]);
    assert_eq!(sessions(&["--session", "fa"]), ["far"]);
    assert_eq!(sessions(&["--session", "Orders"]), ["far"]);
    contains(sandbox.harness(&["log", "--all"]).ok(), "→ waiting  ~/work/api");
    contains(sandbox.harness(&["log", "--since", "soon"]).failed(), "write it as 10m");
}

#[test]
fn the_log_is_followed_across_a_rotation_and_into_new_repositories() {
    let sandbox = Sandbox::new();
    sandbox.session("claude", "first").shell(EGRESS).refused();
    let mut follower = sandbox.command(BINARY);
    follower.args(["log", "--follow", "--all", "--json"]).stdout(Stdio::piped());
    let mut follower = follower.spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    let mut seen = vec![next()["session"].clone()];

    sandbox.session("claude", "before").shell(EGRESS).refused();
    sandbox.sh("mv .git/harness/log.jsonl .git/harness/log.1.jsonl");
    sandbox.session("claude", "after").shell(EGRESS).refused();
    elsewhere(&sandbox, "codex", "far").shell(EGRESS).refused();
    seen.extend([(); 3].map(|()| next()["session"].clone()));
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert_eq!(seen, ["first", "before", "after", "far"]);
}
