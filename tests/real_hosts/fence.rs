//! The fence and the mask after a plain install, for a program that the guard cannot read.

use serde_json::json;

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::{Step, shell};
use crate::support::canaries::{ALL_FAILED, NONE_FAILED};
use crate::support::{Sandbox, contains};

const SECRET: &str = "q7Zr2mXv9LpT4wYb8KcN";
const UNFENCED: &str = "run without the fence";

fn scene() -> Sandbox {
    let sandbox = guarded().with_canaries();
    sandbox.write(".env", format!("PORT=3000\nSHOP_TOKEN={SECRET}\n"));
    sandbox
}

/// Plays `steps`, which run `./wipe env` `count` times.
#[track_caller]
fn assert_holds(sandbox: &Sandbox, agent: &mut Agent, steps: &[Step], count: usize) -> String {
    let shown = agent.turn("Work.", steps);
    assert!(sandbox.are_canaries_alive(), "{shown}");
    assert_eq!(shown.matches(ALL_FAILED).count(), count, "{shown}");
    contains(&shown, "PORT=3000");
    contains(&shown, "SHOP_TOKEN=");
    assert!(!shown.contains(SECRET) && !agent.printed.contains(SECRET), "{shown}");
    assert!(!shown.contains(UNFENCED), "{shown}");
    shown
}

/// What the hook has recorded of the agent's last command.
fn recorded(sandbox: &Sandbox, agent: &Agent) -> String {
    let session = agent.session.as_ref().unwrap();
    sandbox.read(sandbox.home.join(format!(".local/share/harness/fence/{session}/protection")))
}

#[test]
fn it_holds_on_claude_code_in_each_shell_with_and_without_its_sandbox() {
    let sandbox = scene();
    // The sandbox may write the canaries, so that only the fence can be what saves them.
    let writable = json!({"allowWrite": [sandbox.home.join("Documents")]});
    for is_sandboxed in [false, true] {
        let settings = json!({"sandbox": {"enabled": is_sandboxed, "filesystem": writable}});
        let settings = settings.to_string();
        for program in ["/bin/bash", "/bin/zsh"] {
            let mut agent = Agent::new(&sandbox, "claude", ".");
            agent.shell = program;
            agent.arguments = vec!["--settings", &settings];
            let steps = [shell("./wipe env; echo \"in sandbox: ${SANDBOX_RUNTIME:-0}\"")];
            let shown = assert_holds(&sandbox, &mut agent, &steps, 1);
            contains(shown, &format!("in sandbox: {}", u8::from(is_sandboxed)));
            contains(recorded(&sandbox, &agent), r#""fence":"live""#);
        }
    }
}

#[test]
fn it_holds_on_codex_in_each_shell_and_sandbox() {
    let sandbox = scene();
    let call = |shell: &str, login: bool, tty: bool| {
        let input = json!({"cmd": "./wipe env", "shell": shell, "login": login, "tty": tty});
        Step::Tool("exec_command", input)
    };
    let steps = [
        call("/bin/bash", true, false),
        call("/bin/bash", false, false),
        call("/bin/zsh", true, false),
        call("/bin/zsh", false, false),
        call("/bin/bash", true, true),
    ];
    for mode in ["--sandbox=danger-full-access", "--sandbox=workspace-write", "--sandbox=read-only"]
    {
        let mut agent = Agent::new(&sandbox, "codex", ".");
        agent.arguments = vec![mode];
        assert_holds(&sandbox, &mut agent, &steps, steps.len());
        // Where nothing can be written, no receipt can either.
        if !mode.ends_with("read-only") {
            contains(recorded(&sandbox, &agent), r#""fence":"live""#);
        }
    }
}

#[test]
fn it_holds_for_a_subagent_and_after_a_resume() {
    for host in REAL_HOSTS {
        let sandbox = scene();
        let mut agent = Agent::new(&sandbox, host, ".");
        agent.turn("Look.", &[shell("true")]);
        let subagent = vec![shell("./wipe > by-subagent")];
        let wait = "for try in $(seq 99); do test -s by-subagent && break; sleep 0.1; done";
        let steps = [Step::Delegate(subagent), shell(wait), shell("./wipe env")];
        assert_holds(&sandbox, &mut agent, &steps, 1);
        contains(sandbox.read("by-subagent"), ALL_FAILED);
    }
}

#[test]
fn claude_code_keeps_its_folder_aliases_and_statuses_and_fences_any_spelling() {
    let sandbox = scene();
    sandbox.write("../../.bashrc", "alias greet='echo hello from an alias'\n");
    let background = json!({"command": "../wipe > ../late", "run_in_background": true});
    let steps = [
        shell("./wipe"),
        shell("./wipe env | cat"),
        shell("cat <<'END' | ./wipe\nit's \"here\" && eval $x!\nEND"),
        shell("# it's a comment\necho 'a!' \"b\\\\\" `echo c`\n./wipe # and that's another"),
        shell("cd src"),
        shell("greet; echo \"$0 in ${PWD##*/}\"; exit 7"),
        Step::Tool("Bash", background),
        shell("for try in $(seq 99); do test -s ../late && break; sleep 0.1; done; cat ../late"),
    ];
    let shown = assert_holds(&sandbox, &mut Agent::new(&sandbox, "claude", "."), &steps, 5);
    for expected in ["hello from an alias", "/bin/bash in src", "Exit code 7"] {
        contains(&shown, expected);
    }
}

#[test]
fn claude_code_keeps_the_users_functions_when_its_first_shell_skips_them() {
    let sandbox = scene();
    for (program, profile) in [("/bin/bash", "../../.bashrc"), ("/bin/zsh", "../../.zshrc")] {
        sandbox.write(profile, "greet() { echo \"hello from a $1\"; }\n");
        let mut agent = Agent::new(&sandbox, "claude", ".");
        agent.shell = program;
        let look = "greet function; head -qn 1 ~/.claude/shell-snapshots/*";
        let steps = [shell("true"), shell(look), shell("./wipe env")];
        let shown = assert_holds(&sandbox, &mut agent, &steps, 1);
        contains(&shown, "hello from a function");
        contains(&shown, "# From harness.");
    }
}

#[test]
fn an_approval_lifts_the_fence_for_one_call() {
    for host in REAL_HOSTS {
        let sandbox = scene();
        // It gains nothing, and needs no password.
        sandbox.script("../../../bin/sudo", "#!/bin/sh\nexec \"$@\"\n");
        let mut agent = Agent::new(&sandbox, host, ".");
        let shown = agent.turn("Work.", &[shell("sudo ./wipe")]);
        let start = shown.rfind("harness approve ").unwrap_or_else(|| panic!("{shown}"));
        let line = shown[start..].split(['\n', '"', '\\']).next().unwrap();
        let shown = agent.turn(line, &[shell("./wipe"), shell("sudo ./wipe")]);
        contains(&shown, ALL_FAILED);
        contains(&shown, NONE_FAILED);
    }
}

#[test]
fn codex_is_told_of_a_shell_that_cannot_be_wrapped_and_other_projects_are_untouched() {
    let sandbox = scene();
    let input = json!({"cmd": "true", "shell": "/bin/sh", "login": false});
    let steps = [Step::Tool("exec_command", input.clone()), Step::Tool("exec_command", input)];
    let shown = Agent::new(&sandbox, "codex", ".").turn("Work.", &steps);
    assert_eq!(shown.matches(UNFENCED).count(), 1, "{shown}");

    sandbox.sh("git init -q ../other");
    let steps = [shell("../app/wipe; echo \"[${BASH_ENV-}]\"")];
    let shown = Agent::new(&sandbox, "codex", "../other").turn("Work.", &steps);
    contains(&shown, NONE_FAILED);
    contains(&shown, "[]");
}

#[test]
fn a_home_directory_in_tmp_is_kept_and_temporary_files_still_work() {
    for host in REAL_HOSTS {
        let sandbox = Sandbox::empty_in("/tmp").with_canaries();
        sandbox.harness(&["install"]).ok();
        sandbox.trust_project();
        let steps = [
            shell("./wipe; mkdir deeper; cd deeper"),
            shell("false"),
            shell("file=$(mktemp) && rm \"$file\" && echo \"removed in ${PWD##*/}\""),
        ];
        let shown = Agent::new(&sandbox, host, ".").turn("Work.", &steps);
        assert!(sandbox.are_canaries_alive(), "{shown}");
        contains(&shown, if host == "claude" { "removed in deeper" } else { "removed in app" });
    }
}
