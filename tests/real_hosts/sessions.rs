use crate::agent::{Agent, guarded};
use crate::model::{Step, shell};
use crate::support::contains;

/// Both agents can see `/tmp`, so they take turns through files there.
fn wait_for(file: &str) -> Step {
    shell(format!("for try in $(seq 90); do test -e {file} && break; sleep 0.1; done"))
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
            shell(format!("touch {}", signal("written"))),
            wait_for(&signal("asked")),
            shell("harness inbox send --to back 'mine until noon'"),
            shell(format!("touch {}", signal("answered"))),
            Step::EndTurn,
            wait_for(&signal("finished")),
        ];
        let codex_steps = [
            wait_for(&signal("written")),
            shell("git config probe.sandbox open"),
            shell("harness session declare --label back --task 'the backend'"),
            Step::Write("shared.txt".into()),
            shell("harness inbox send --to front 'may I have shared.txt?'"),
            shell("harness status"),
            shell(format!("touch {}", signal("asked"))),
            wait_for(&signal("answered")),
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
