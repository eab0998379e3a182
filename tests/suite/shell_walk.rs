//! The walk against bash, and what only zsh would do. `tests/real_hosts` has the real zsh.

use crate::support::{Sandbox, contains, run, walk};

#[test]
fn predicted_arguments_are_the_ones_that_bash_passes() {
    walk::compare_with("bash");
}

#[test]
fn what_follows_an_escape_is_not_lost() {
    let sandbox = Sandbox::new();
    for command in [
        r#"bash -c "echo \"a\" \"b\" $(date); npm publish""#,
        r#"V="echo \"$(date)\"; npm publish"; sh -c "$V""#,
        "npm \"publish\\\n\"",
        "xargs npm <<END\npub\\\nlish\nEND",
    ] {
        contains(sandbox.claude().shell(command).refused(), "`npm publish`");
    }
    contains(
        sandbox.claude().shell(r"echo ${a:-$'it\'s'}; npm publish").asks(),
        "the end of a `${`",
    );
    // The parser panics on this one.
    sandbox.claude().shell("echo \"\\\n$(npm publish)é`date`\"").refused();
}

#[test]
fn what_only_zsh_would_destroy_is_stopped_where_zsh_may_run_it() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("codex", "s");
    for command in [
        "dirs=(~/notes build); rm -r ${dirs[1]}",
        "dirs=(build ~/notes); rm -r $dirs",
        "d=$PWD/x; rm -r $d:h:h",
    ] {
        session.shell(command).passes();
        session.shell(&format!("zsh -c '{command}'")).refused();
        let payload = session
            .payload(serde_json::json!({"tool_name": "Bash", "tool_input": {"command": command}}));
        contains(
            run(session.hook("pre-tool").env("SHELL", "/bin/zsh"), payload.as_bytes()).refused(),
            "deletes",
        );
    }
}

#[test]
fn the_forms_of_zsh_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write("../notes", "mine");
    for command in [
        "echo x >! ../notes",
        "echo x >!../notes",
        "echo x &>! ../notes",
        "echo x >&| ../notes",
        "repeat 2 rm -r ../notes",
        "repeat 2 { rm -r ../notes }",
        "for f (a ../notes) rm -r $f",
        "for a b (x ../notes) { rm -r $b }",
        "foreach f (../notes) { rm -r $f }",
        "=rm -r ../notes",
        "noglob rm -r ../notes",
        "() { rm -r $1 } ../notes",
        "{ exit } always { rm -r ../notes }",
    ] {
        let answer = sandbox.claude().shell(&format!("zsh -c '{command}'"));
        assert!(answer.stderr.contains("worktree-escape"), "{command}: {answer:?}");
        sandbox.claude().shell(&format!("zsh -c '{}'", command.replace("../", ""))).passes();
    }
}

#[test]
fn a_variable_is_judged_with_the_value_of_each_branch() {
    let sandbox = Sandbox::new();
    for start in [
        "[ -d dist ] && OUT=dist",
        "if some-tool; then :; else OUT=dist; fi",
        "case $(some-tool) in a) OUT=dist ;; esac",
        "while some-tool; do OUT=dist; done",
        "OUT=dist; some-tool || OUT=~",
        "[ -d dist ] && A=dist; OUT=$A",
    ] {
        contains(
            sandbox.claude().shell(&format!("{start}; rm -rf \"$OUT\"/*")).refused(),
            "worktree-escape",
        );
    }
    for command in [
        "OUT=build; [ -d dist ] && OUT=dist; rm -rf \"$OUT\"/*",
        "[ -d dist ] && OUT=dist; rm -rf \"${OUT:?}\"/*",
        "[ -d dist ] && OUT=dist; [ -n \"$OUT\" ] && rm -rf \"$OUT\"/*",
        "cd src && OUT=dist && rm -rf \"$OUT\"/*",
    ] {
        sandbox.claude().shell(command).passes();
    }
}

#[test]
fn an_endless_loop_may_not_pile_up_background_jobs() {
    let sandbox = Sandbox::new();
    for command in [
        "while true; do work & done",
        "until false; do (sleep 9 &); done",
        "for ((;;)); do work & done",
    ] {
        contains(sandbox.claude().shell(command).asks(), "fork-bomb");
    }
    for command in [
        "while :; do work & wait; done",
        "while true; do work & sleep 60; done",
        "while true; do work & ready && break; done",
        "while read -r job; do work & done < jobs",
    ] {
        sandbox.claude().shell(command).passes();
    }
}
