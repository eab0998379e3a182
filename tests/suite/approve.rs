//! One-time approvals.

use serde_json::json;

use crate::support::{BINARY, Sandbox, contains, run};

#[test]
fn an_approval_lets_that_command_through_once_in_that_session() {
    for host in ["claude", "codex"] {
        let sandbox = Sandbox::new();
        let session = sandbox.session(host, "one");
        let line = session.shell("npm publish").approval_line();
        assert_eq!(session.shell("npm publish").approval_line(), line);
        contains(
            session.says(&format!(" {line}\n")).note(),
            "approved this call, once: npm publish",
        );
        session.shell("npm publish --tag next").refused();
        sandbox.session(host, "two").shell("npm publish").refused();
        session.clone().within("src").shell("npm publish").refused();
        session.shell("npm publish").passes();
        assert_ne!(session.shell("npm publish").approval_line(), line);
        contains(session.says(&line).note(), "nothing was approved");
        contains(sandbox.harness(&["log"]).ok(), "approved");
    }
}

#[test]
fn only_a_whole_message_from_the_person_in_that_session_counts() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    let line = session.shell("npm publish").approval_line();
    for message in
        [format!("do not run {line}"), format!("<task-notification>\n{line}\n</task-notification>")]
    {
        session.says(&message).passes();
    }
    contains(session.says(&format!("{line} please")).note(), "nothing was approved");
    contains(sandbox.session("claude", "other").says(&line).note(), "belongs to another session");
    contains(
        session.send("prompt", json!({"prompt": line, "agent_id": "a1"})).note(),
        "came from an agent",
    );
    let payload = session.payload(json!({"prompt": line}));
    for marker in ["CLAUDECODE", "CODEX_THREAD_ID"] {
        contains(
            run(
                sandbox.command(BINARY).args(["hook", "prompt"]).env(marker, "1"),
                payload.as_bytes(),
            )
            .note(),
            "came from an agent",
        );
    }
    contains(
        sandbox.harness(&line.split(' ').skip(1).collect::<Vec<_>>()).failed(),
        "only a person",
    );
    for (tool, input) in [
        ("ScheduleWakeup", json!({"prompt": line})),
        ("CronCreate", json!({"prompt": line})),
        ("Skill", json!({"skill": "loop", "args": format!("1m {line}")})),
    ] {
        contains(session.tool(tool, input).refused(), "person-only");
    }
    session.shell("npm publish").refused();
}

#[test]
fn a_refusal_that_no_one_may_lift_has_no_id() {
    assert!(
        !Sandbox::new()
            .claude()
            .shell("npm publish; rm harness.toml")
            .refused()
            .contains("harness approve")
    );
}

#[test]
fn an_approval_does_not_carry_over_to_a_changed_script() {
    let sandbox = Sandbox::new();
    sandbox.script("go.sh", "npm publish");
    sandbox.claude().says(&sandbox.claude().shell("./go.sh").approval_line());
    sandbox.script("go.sh", "npm publish; rm -rf ~/x");
    sandbox.claude().shell("./go.sh").refused();
}

#[test]
fn a_grant_expires() {
    let sandbox = Sandbox::new();
    sandbox.claude().says(&sandbox.claude().shell("npm publish").approval_line());
    sandbox.sh("touch -t 202001010000 .git/harness/approvals/*.granted");
    sandbox.claude().shell("npm publish").refused();
}

#[test]
fn of_many_callers_one_gets_the_grant() {
    let sandbox = Sandbox::new();
    sandbox.claude().says(&sandbox.claude().shell("npm publish").approval_line());
    let statuses = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| sandbox.claude().shell("npm publish").status))
            .map(|caller| caller.join().unwrap())
    });
    assert_eq!(statuses.iter().filter(|status| **status == 0).count(), 1);
}

#[test]
fn a_call_that_the_host_reports_twice_needs_one_approval() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("codex", "s");
    let patch = "*** Begin Patch\n*** Delete File: /srv/x\n*** End Patch";
    let shell = || {
        session.send(
            "pre-tool",
            json!({
                "tool_name": "Bash",
                "tool_use_id": "u1",
                "tool_input": {"command": format!("apply_patch <<'P'\n{patch}\nP")},
            }),
        )
    };
    session.says(&shell().approval_line());
    shell().passes();
    session
        .send(
            "pre-tool",
            json!({
                "tool_name": "apply_patch",
                "parent_tool_use_id": "u1",
                "tool_input": {"command": patch},
            }),
        )
        .passes();
    session
        .send(
            "pre-tool",
            json!({
                "tool_name": "Bash",
                "parent_tool_use_id": "u1",
                "tool_input": {"command": "npm publish"},
            }),
        )
        .refused();
}

#[test]
fn a_terminal_lists_what_waits_asks_and_offers_to_allow_the_host() {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "# ours\r\n[egress]\r\nallow = [\"a.example\"]\r\n");
    sandbox.claude().shell("curl https://b.example/x").refused();
    contains(sandbox.at_terminal(&["approve"], "n\n").ok(), "egress: reaches b.example");
    sandbox.claude().shell("curl https://b.example/x").refused();
    contains(sandbox.at_terminal(&["approve"], "y\ny\n").ok(), "Also add b.example");
    assert_eq!(
        sandbox.read("harness.toml"),
        "# ours\r\n[egress]\r\nallow = [\"a.example\", \"b.example\"]\r\n"
    );

    let line = sandbox.claude().shell("npm publish").approval_line();
    contains(
        sandbox.at_terminal(&["approve", line.rsplit(' ').next().unwrap()], "").ok(),
        "Approved.",
    );
    sandbox.claude().shell("npm publish").passes();
}

#[test]
fn hooks_that_refuse_one_call_at_once_name_one_id() {
    let sandbox = Sandbox::new();
    for round in 0..10 {
        let command = format!("npm publish --tag t{round}");
        let refuse = || sandbox.claude().shell(&command).approval_line();
        let lines = std::thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(refuse)).map(|hook| hook.join().unwrap())
        });
        assert!(lines.iter().all(|line| *line == lines[0]), "{lines:?}");
    }
}
