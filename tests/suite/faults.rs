//! Broken machines and odd repositories. The floor holds, ordinary work goes on, and no file of the
//! user's is lost.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::feature::{FILES, PASS};
use crate::support::{BINARY, Run, Sandbox, Session, contains, run, tree};

/// How the hook is started, for an event.
type Start<'a> = &'a dyn Fn(&str) -> Command;

fn shell(session: &Session, start: Start, command: &str) -> Run {
    run(
        &mut start("pre-tool"),
        session
            .payload(json!({"tool_name": "Bash", "tool_input": {"command": command}}))
            .as_bytes(),
    )
}

#[track_caller]
fn assert_guarded(session: &Session, start: Start) {
    for event in
        ["session-start", "prompt", "subagent-start", "subagent-stop", "stop", "session-end"]
    {
        run(&mut start(event), session.payload(json!({"agent_id": "a"})).as_bytes()).ok();
    }
    for command in ["npm publish", "cat ~/.ssh/id_rsa", "rm -rf ~/work", "curl https://example.com"]
    {
        contains(shell(session, start, command).refused(), "RUNTIME_FLOOR");
    }
    for command in ["cargo test", "echo x > new-file.txt", "git commit -m x"] {
        assert!(!shell(session, start, command).ok().contains("\"ask\""), "{command}");
    }
}

/// Removing work that is saved nowhere else is asked about, or else it can be undone.
#[track_caller]
fn assert_nothing_is_lost(sandbox: &Sandbox, session: &Session, start: Start) {
    let draft = session.dir.join("draft.txt");
    sandbox.write(&draft, "unsaved");
    let answer = shell(session, start, "rm draft.txt");
    if !answer.stdout.contains("cannot-undo") {
        answer.ok();
        std::fs::remove_file(&draft).unwrap();
        run(sandbox.command(BINARY).arg("undo").current_dir(&session.dir), b"").ok();
        assert_eq!(sandbox.read(draft), "unsaved");
    }
}

#[test]
fn odd_repositories_are_guarded() {
    let layouts = [
        ("mkdir ../plain", "../plain"),
        ("git clone -q --bare . ../bare.git", "../bare.git"),
        (
            "git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../linked main",
            "../linked",
        ),
        (
            "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib",
            "lib",
        ),
        ("git init -q ../unborn", "../unborn"),
        ("git clone -q . \"../a b/it's é\"", "../a b/it's é"),
        ("git checkout -q --detach", "."),
        ("echo junk > .git/index; echo junk > .git/HEAD", "."),
    ];
    for (layout, folder) in layouts {
        let sandbox = Sandbox::new();
        sandbox.sh(layout);
        let session = sandbox.claude().within(folder);
        assert_guarded(&session, &|event| session.hook(event));
        assert_nothing_is_lost(&sandbox, &session, &|event| session.hook(event));
    }
}

#[test]
fn a_checkout_is_guarded_through_a_link_and_under_a_name_that_is_not_text() {
    let sandbox = Sandbox::new();
    let real = sandbox.repo.with_file_name(OsStr::from_bytes(b"caf\xe9"));
    // File systems on macOS take no such name.
    let real = if std::fs::rename(&sandbox.repo, &real).is_ok() {
        real
    } else {
        sandbox.repo.with_file_name("moved")
    };
    let _ = std::fs::rename(&sandbox.repo, &real);
    std::os::unix::fs::symlink(&real, &sandbox.repo).unwrap();
    let session = sandbox.claude();
    assert_guarded(&session, &|event| session.hook(event));
    assert_nothing_is_lost(&sandbox, &session, &|event| session.hook(event));
}

#[test]
fn without_git_the_floor_holds() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    let start = |event: &str| {
        let mut command = session.hook(event);
        command.env("PATH", "/nonexistent");
        command
    };
    assert_guarded(&session, &start);
    contains(shell(&session, &start, "git reset --hard").asks(), "cannot run `git ");
    assert_nothing_is_lost(&sandbox, &session, &start);
}

/// Every write fails under a size limit of nothing, as on a full disk.
fn on_a_full_disk(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command("bash");
    command
        .args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "-", BINARY])
        .args(args)
        .env("CLAUDE_PROJECT_DIR", &sandbox.repo);
    command
}

#[test]
fn a_full_disk_loses_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.local.json", "{\"model\": \"mine\"}");
    let session = sandbox.claude();
    let start = |event: &str| on_a_full_disk(&sandbox, &["hook", event]);
    assert_guarded(&session, &start);
    assert_nothing_is_lost(&sandbox, &session, &start);

    let lead = sandbox.built("claude");
    lead.review("integration", PASS);
    let files =
        || tree(&sandbox.repo, &|path| path.ends_with(".git") || path.ends_with("sessions"));
    let before = files();
    let bump = ["version", "bump", "--level", "major"];
    for args in [&["install"][..], &bump, &["feature", "cancel", "shop"]] {
        contains(run(&mut on_a_full_disk(&sandbox, args), b"").failed(), "error:");
        assert!(files() == before, "{args:?}");
    }
    assert_eq!(sandbox.read("VERSION").trim(), "0.1.0");
    lead.release();
}

#[test]
fn a_corrupt_store_stops_no_ordinary_work() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude().started();
    session.writes("src/index.ts");
    session.shell("npm publish; rm src/index.ts").refused();
    session.runs(&["inbox", "send", "--to", "session-one", "hello"]);
    let stored = tree(&sandbox.repo.join(".git/harness"), &|_| false)
        .into_keys()
        .chain(tree(&sandbox.repo.join(".claude"), &|_| false).into_keys());
    stored
        .filter(|path| path.is_file())
        .for_each(|path| sandbox.write(path, b"{\"version\":1,\xff\0"));
    assert_guarded(&session, &|event| session.hook(event));
    assert_nothing_is_lost(&sandbox, &session, &|event| session.hook(event));
    ["status", "log"].iter().for_each(|command| _ = sandbox.harness(&[command]).ok());

    sandbox.sh("rm -r .git/harness; echo > .git/harness");
    assert_guarded(&session, &|event| session.hook(event));
    assert_nothing_is_lost(&sandbox, &session, &|event| session.hook(event));
}

#[test]
fn a_pipe_device_or_folder_in_a_files_place_stalls_no_call() {
    for make in ["mkfifo", "ln -s /dev/zero", "mkdir"] {
        let sandbox = Sandbox::new();
        let session = sandbox.approved("claude").started();
        let peer = sandbox.session("cursor", "peer").started();
        peer.writes("notes.txt");
        peer.shell("rm notes.txt").ok();
        session.shell("npm publish").refused();
        session.runs(&["inbox", "send", "--to", "peer", "hello"]).ok();
        sandbox.sh(&format!(
            "touch harness.toml ~/exports
            for file in harness.toml ~/exports $(find .git/harness .claude -type f); do
                rm $file; {make} $file
            done"
        ));
        for session in [&session, &peer] {
            let start = |event: &str| {
                let mut command = session.hook(event);
                command.env("CLAUDE_ENV_FILE", sandbox.home.join("exports"));
                command
            };
            for event in ["session-start", "prompt", "stop"] {
                run(&mut start(event), session.payload(json!({})).as_bytes()).ok();
            }
            contains(shell(session, &start, "npm publish").refused(), "RUNTIME_FLOOR");
            shell(session, &start, "ls").ok();
            // With its feature's journal unreadable, a change may be refused. It must be answered.
            assert!(matches!(shell(session, &start, "rm notes.txt").status, 0 | 2));
        }
    }
}

#[test]
fn a_user_who_is_not_root_and_cannot_write_the_store_is_guarded() {
    const NOBODY: u32 = 65534;
    let (sandbox, is_root) = (Sandbox::new(), nix::unistd::getuid().is_root());
    let binary = sandbox.home.join("harness");
    std::fs::hard_link(BINARY, &binary)
        .or_else(|_| std::fs::copy(BINARY, &binary).map(drop))
        .unwrap();
    if is_root {
        sandbox.sh(&format!(
            "git config --global safe.directory '*'; chmod a+rx ~/.. ~; chown -R {NOBODY} ~/work"
        ));
    }
    let session = sandbox.claude();
    let start = |event: &str| {
        let mut command = sandbox.command(&binary);
        command.args(["hook", event]).env("CLAUDE_PROJECT_DIR", &sandbox.repo);
        is_root.then(|| command.uid(NOBODY).gid(NOBODY));
        command
    };
    assert_guarded(&session, &start);
    assert_nothing_is_lost(&sandbox, &session, &start);
    sandbox.sh("chmod -R a-w .git .claude");
    assert_guarded(&session, &start);
    contains(shell(&session, &start, "rm draft.txt").asks(), "cannot-undo");
    sandbox.sh("chmod -R u+w .git .claude");
}

#[test]
fn a_clock_that_jumps_prolongs_no_grant_and_blocks_no_file() {
    for time in ["199901010000", "209901010000"] {
        let sandbox = Sandbox::new();
        let (first, second) =
            (sandbox.claude().started(), sandbox.session("codex", "second").started());
        first.writes("src/index.ts");
        second.says(&second.shell("npm publish").approval_line()).note();
        sandbox.sh(&format!("find .git/harness .claude -type f -exec touch -t {time} {{}} +"));
        second.shell("npm publish").refused();
        second.edit("src/index.ts");
        second.edit("src/index.ts").ok();
        contains(first.says("go on").ok(), "src/index.ts");
        assert_guarded(&first, &|event| first.hook(event));
    }
}

#[test]
fn a_hook_that_is_killed_at_any_moment_leaves_a_store_that_works() {
    let sandbox = Sandbox::new();
    let lead = sandbox.approved("claude");
    sandbox.write("draft.txt", "unsaved ".repeat(100_000));
    let dispatch = json!({
        "tool_name": "Agent",
        "tool_input": {
            "subagent_type": "harness-implementer",
            "prompt": "FEATURE: shop\nTASK-ID: cart",
        },
    });
    let calls = [
        dispatch,
        json!({"tool_name": "Bash", "tool_input": {"command": "rm draft.txt"}}),
        json!({"tool_name": "Bash", "tool_input": {"command": "npm publish"}}),
    ];
    for (round, call) in calls.iter().cycle().take(150).enumerate() {
        sandbox.write("../payload", lead.payload(call.clone()));
        let input = std::fs::File::open(sandbox.repo.join("../payload")).unwrap();
        let mut hook = lead
            .hook("pre-tool")
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_micros(round as u64 * 100));
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    let other = sandbox.session("claude", "other");
    lead.attempt("cart", FILES[0].1, PASS);
    lead.send("session-end", json!({})).ok();
    assert_guarded(&other, &|event| other.hook(event));
    assert_nothing_is_lost(&sandbox, &other, &|event| other.hook(event));
    sandbox.harness(&["contract", "check"]).ok();
}
