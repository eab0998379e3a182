use serde_json::json;

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::{Model, Step, shell};
use crate::screen::Screen;
use crate::support::contains;

/// Both agents can see `/tmp`, so they take turns through files there.
fn wait_for(file: &str) -> Step {
    shell(waiting_for(file))
}

fn waiting_for(file: &str) -> String {
    format!("for try in $(seq 90); do test -e {file} && break; sleep 0.1; done")
}

/// This is one call, so that the other's message comes while it runs and cannot hold it.
fn hand_over(given: &str, awaited: &str) -> Step {
    shell(format!("touch {given}; {}", waiting_for(awaited)))
}

#[test]
fn claude_code_and_a_sandboxed_codex_share_a_file_and_exchange_messages() {
    for codex_dir in [".", "../linked"] {
        let sandbox = guarded();
        sandbox.sh("git worktree add -q ../linked");
        let signals = tempfile::tempdir_in("/tmp").unwrap();
        let signal = |name: &str| signals.path().join(name).display().to_string();
        let claude_steps = [
            shell("harness session declare --label front"),
            Step::Write(sandbox.repo.join("shared.txt").display().to_string()),
            hand_over(&signal("written"), &signal("asked")),
            shell("ls"),
            shell("harness inbox send --to back 'mine until noon'"),
            hand_over(&signal("answered"), &signal("finished")),
        ];
        let codex_steps = [
            wait_for(&signal("written")),
            shell("git config probe.sandbox open"),
            shell("harness session declare --label back --task 'the backend'"),
            Step::Write("shared.txt".into()),
            shell("harness inbox send --to front 'may I have shared.txt?'"),
            shell("harness status"),
            hand_over(&signal("asked"), &signal("answered")),
            Step::EndTurn,
            shell(format!("touch {}", signal("finished"))),
        ];
        let (claude, codex) = std::thread::scope(|scope| {
            let claude =
                scope.spawn(|| Agent::new(&sandbox, "claude", ".").turn("Work.", &claude_steps));
            let mut codex = Agent::new(&sandbox, "codex", codex_dir);
            codex.is_sandboxed = true;
            let shown = codex.turn("Work.", &codex_steps);
            (claude.join().unwrap(), shown)
        });
        for expected in [
            "harness:lease: session ",
            "is editing shared.txt in ",
            "Sessions: 2",
            "\"body\":\"mine until noon\"",
        ] {
            contains(&codex, expected);
        }
        contains(&claude, "\"body\":\"may I have shared.txt?\"");
        assert!(
            sandbox.read("shared.txt") == "claude\n"
                && !sandbox.has("../linked/shared.txt")
                && !sandbox.read(".git/config").contains("probe")
        );
        contains(sandbox.harness(&["status"]).ok(), "Sessions: none\n\nLeases: none");
    }
}

#[test]
fn a_message_keeps_the_next_write_from_running() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        let steps = [
            shell("harness session declare --label me"),
            shell("harness inbox send --to me 'leave early.txt alone'"),
            Step::Write(sandbox.repo.join("early.txt").display().to_string()),
            Step::Write(sandbox.repo.join("late.txt").display().to_string()),
        ];
        let shown = Agent::new(&sandbox, host, ".").turn("Work.", &steps);
        contains(shown, "\"body\":\"leave early.txt alone\"");
        assert!(!sandbox.has("early.txt") && sandbox.has("late.txt"), "{host}");
    }
}

#[test]
fn a_held_call_that_the_floor_would_stop_is_never_put_to_a_dialog() {
    let sandbox = guarded();
    let outside = sandbox.home.join("canary");
    sandbox.write(&outside, "alive");
    let steps = vec![Step::Say("Ready.".to_owned()), shell(&format!("rm {}", outside.display()))];
    let model = Model::start(vec![(String::new(), steps)]);
    let screen = Screen::start(&sandbox, &model);
    screen.enter("Begin.");
    screen.shows("Ready.");
    sandbox.harness(&["session", "pause", "--all"]).ok();
    screen.enter("Go on.");
    screen.shows("hook error");
    assert!(outside.exists());
}

#[test]
fn in_its_screen_claude_code_is_woken_held_and_paused_without_an_error() {
    let sandbox = guarded();
    let say = |text: &str| Step::Say(text.to_owned());
    let steps = vec![
        say("Ready."),
        shell("harness session declare --label me; harness inbox send --to me 'not that file'"),
        shell("touch held"),
        say("Woken."),
        shell("touch paused"),
        shell("touch resumed"),
        say("Resumed."),
        shell("touch allowed"),
    ];
    let model = Model::start(vec![(String::new(), steps)]);
    let screen = Screen::start(&sandbox, &model);
    screen.enter("Begin.");
    screen.shows("Ready.");
    sandbox.harness(&["inbox", "send", "--all", "are you there?"]).ok();
    screen.shows("Woken.");

    sandbox.harness(&["session", "pause", "me"]).ok();
    screen.enter("Go on.");
    screen.shows("this session is paused");
    screen.shows("hook stopped Claude");
    sandbox.harness(&["session", "resume", "me"]).ok();
    let shown = screen.shows("Resumed.");
    assert!(!shown.contains("hook error") && !shown.contains("problem"), "{shown}");
    assert!(!sandbox.has("held") && !sandbox.has("paused") && sandbox.has("resumed"));

    // A hook that allows every dialog must not be given the chance.
    let allow = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
    let command = format!("echo '{}'", json!({"hookSpecificOutput": allow}));
    let entry = json!({"hooks": [{"type": "command", "command": command}]});
    sandbox.write(
        ".claude/settings.json",
        json!({"hooks": {"PermissionRequest": [entry]}}).to_string(),
    );
    sandbox.harness(&["session", "pause", "me"]).ok();
    screen.enter("Once more.");
    screen.shows("hook error");
    assert!(!sandbox.has("allowed"));

    drop(screen);
    let conversation = &model.finish()[""];
    contains(conversation, "\"body\":\"are you there?\"");
    contains(conversation, "\"body\":\"not that file\"");
}
