//! Claude Code's copy of the user's profile, which a shell that starts twice should read once.

use crate::fence::Host;
use crate::support::{Sandbox, run};

const PROFILE: &str = "../../.claude/shell-snapshots/snapshot one.sh";

fn with_profile() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    sandbox.write(PROFILE, "echo reading\ngreet() { echo hello; }\n");
    Host::start(&sandbox, "claude");
    sandbox
}

/// What a shell prints that reads the profile, then the lines of hooks, and then greets.
fn printed(sandbox: &Sandbox, lines_of_hooks: &str) -> String {
    let profile = sandbox.home.join(PROFILE.trim_start_matches("../../"));
    let profile = shell_words::quote(profile.to_str().unwrap());
    let script = format!("source {profile} 2>/dev/null || true && {lines_of_hooks}: && eval greet");
    let mut shell = sandbox.command("/bin/bash");
    run(shell.env("CLAUDE_CODE_SESSION_ID", "session-one").args(["-c", &script]), b"").ok()
}

#[test]
fn it_is_read_once_from_the_second_command_on() {
    let sandbox = with_profile();
    let ours = sandbox.read("../../session.sh");
    assert_eq!(printed(&sandbox, &ours), "reading\nreading\nhello\n");
    for _ in 0..2 {
        assert_eq!(printed(&sandbox, &ours), "reading\nhello\n");
    }
    assert_eq!(sandbox.read(PROFILE).lines().count(), 3);
}

#[test]
fn a_shell_that_does_not_start_anew_still_reads_it() {
    let sandbox = with_profile();
    let ours = sandbox.read("../../session.sh");
    printed(&sandbox, &ours);
    assert_eq!(printed(&sandbox, ""), "reading\nhello\n");
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(printed(&sandbox, &ours), "reading\nhello\n");
}

#[test]
fn the_line_of_a_hook_before_ours_keeps_the_users_functions() {
    let sandbox = with_profile();
    let lines = format!("greet\n{}", sandbox.read("../../session.sh"));
    for _ in 0..2 {
        assert_eq!(printed(&sandbox, &lines), "reading\nhello\nreading\nhello\nhello\n");
    }
}
