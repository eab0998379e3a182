//! What git sees of an install: nothing of a plain one, and the team's form of a shared one.

use serde_json::json;

use crate::install::everything;
use crate::support::{BINARY, Sandbox, contains, run};

const STATUS: &str = "git status --porcelain -uall";
const THREE_HOSTS: [&str; 7] =
    ["install", "--host", "claude", "--host", "codex", "--host", "cursor"];
const ROLE: &str = ".codex/agents/harness-implementer.toml";

fn with_instructions() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("echo ours > AGENTS.md; git add -A; git commit -qm notes");
    sandbox
}

/// Leaves the files and the record of an install as release 0.3.0 did.
fn install_as_before(sandbox: &Sandbox) {
    sandbox.harness(&["install", "--shared"]).ok();
    sandbox.sh("rm .claude/settings.json; echo /.codex/hooks.json >> .git/info/exclude");
    sandbox.write(".claude/settings.local.json", include_str!("../../hooks/claude.json"));
    sandbox.write(".codex/hooks.json", include_str!("../../hooks/codex.json"));
    let file = ".git/harness/install.json";
    let mut record = crate::install::settings(sandbox, file);
    record.as_object_mut().unwrap().retain(|key, _| key != "hidden" && key != "is_shared");
    sandbox.write(file, record.to_string());
}

#[test]
fn a_plain_install_leaves_git_status_clean_and_hides_nothing_of_the_persons() {
    let sandbox = with_instructions();
    sandbox.write(".claude/skills/feature/SKILL.md", "mine\n");
    sandbox.harness(&THREE_HOSTS).ok();
    sandbox.write(".claude/agents/mine.md", "mine\n");
    assert_eq!(
        sandbox.sh(STATUS),
        "?? .claude/agents/mine.md\n?? .claude/skills/feature/SKILL.md\n"
    );
    assert!(sandbox.has(ROLE) && sandbox.has(".cursor/hooks.json"));
}

#[test]
fn a_gitignore_that_overrules_the_install_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "!.claude/skills/**\n");
    contains(sandbox.harness(&["install"]).ok(), "lets git see files of the install");
}

#[test]
fn the_hook_tells_the_instructions_unless_the_agent_reads_them_anyway() {
    let sandbox = with_instructions();
    let told = |event: &str| {
        let fields = json!({"agent_id": "helper", "agent_type": "general-purpose"});
        sandbox.claude().send(event, fields).ok().contains("Guard (harness)")
    };
    assert!(!told("session-start"));
    sandbox.harness(&["install"]).ok();
    assert!(told("session-start") && told("subagent-start"));
    sandbox.harness(&["install", "--shared"]).ok();
    assert!(!told("session-start") && !told("subagent-start"));
    sandbox.write("CLAUDE.md", "This file hides AGENTS.md.\n");
    assert!(told("session-start"));
}

#[test]
fn every_linked_worktree_gets_copies_and_gives_them_back() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../before");
    sandbox.harness(&THREE_HOSTS).ok();
    sandbox.sh("git worktree add -q ../after");
    sandbox.sh("git -c core.hooksPath=/dev/null worktree add -q ../unhooked");
    assert!(!sandbox.has("../unhooked/.agents"));
    sandbox.session("codex", "one").within("../unhooked").started();
    let worktrees = ["../before", "../after", "../unhooked"];
    for worktree in worktrees {
        for file in [ROLE, ".agents/skills/feature/SKILL.md", ".cursor/hooks.json"] {
            assert_eq!(sandbox.read(format!("{worktree}/{file}")), sandbox.read(file));
        }
        assert_eq!(sandbox.sh(&format!("cd {worktree}; {STATUS}")), "");
        sandbox.sh(&format!("cd {worktree}; {BINARY} contract check"));
    }
    sandbox.write(format!("../after/{ROLE}"), "changed\n");
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(
        worktrees.map(|worktree| sandbox.sh(&format!("cd {worktree}; {STATUS} --ignored"))),
        [String::new(), format!("?? {ROLE}\n"), String::new()]
    );
    assert!(!sandbox.has("../before/.agents"));
}

#[test]
fn the_copies_are_no_loss_when_a_worktree_is_removed() {
    let sandbox = Sandbox::new();
    sandbox.harness(&THREE_HOSTS).ok();
    let session = sandbox.claude().started();
    let add = "git worktree add -q ../linked";
    session.shell(add).passes();
    sandbox.sh(add);
    session.shell("git worktree remove ../linked").passes();
}

#[test]
fn a_worktrees_own_entries_cannot_be_swept_away() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install", "--host", "cursor"]).ok();
    sandbox.sh("git worktree add -q ../linked");
    let session = sandbox.session("cursor", "one").within("../linked");
    contains(session.shell("git clean -fdx").refused(), "self-protection");
}

#[test]
fn a_tracked_hook_file_is_left_alone_and_the_other_routes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write(".codex/hooks.json", "{\"hooks\": {}}\n");
    sandbox.sh("git add -A; git commit -qm hooks");
    let install = sandbox.harness(&["install"]);
    contains(&install.stdout, "installed for Claude Code.");
    contains(install.failed(), "a plain install edits no tracked file; add --shared");
    assert_eq!(sandbox.sh(STATUS), "");
    contains(sandbox.harness(&["install", "--shared"]).ok(), "Claude Code, Codex.");
}

#[test]
fn an_upgrade_takes_back_what_was_never_committed() {
    let sandbox = with_instructions();
    install_as_before(&sandbox);
    contains(sandbox.sh(STATUS), " M AGENTS.md");
    sandbox.harness(&["install"]).ok();
    assert_eq!(sandbox.sh(STATUS), "");
    assert!(sandbox.has(ROLE));
}

#[test]
fn an_upgrade_leaves_what_was_committed_and_uninstall_still_restores_it() {
    let sandbox = with_instructions();
    sandbox.trust_project();
    install_as_before(&sandbox);
    sandbox.sh("git add -A; git commit -qm guard");
    sandbox.harness(&["install"]).ok();
    assert_eq!(sandbox.sh(STATUS), "");
    sandbox.harness(&["doctor"]).ok();
    sandbox.harness(&["contract", "check"]).ok();
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(sandbox.sh("git diff --stat HEAD~; git ls-files --others"), "");
}

#[test]
fn a_shared_install_is_the_same_on_every_machine_and_can_be_taken_back() {
    let sandbox = with_instructions();
    let before = everything(&sandbox);
    sandbox.harness(&[&THREE_HOSTS[..], &["--shared"]].concat()).ok();
    assert_eq!(
        sandbox.sh(&format!("{STATUS} | cut -d/ -f1,2 | uniq")),
        " M AGENTS.md\n?? .agents/skills\n?? .claude/agents\n?? .claude/settings.json\n\
         ?? .claude/skills\n?? .codex/agents\n?? .codex/hooks.json\n?? .cursor/agents\n\
         ?? .cursor/hooks.json\n"
    );
    assert_eq!(sandbox.sh("git grep --untracked -lF \"$HOME\" || true"), "");
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn a_teammates_install_and_uninstall_leave_the_teams_files_alone() {
    let sandbox = with_instructions();
    sandbox.harness(&["install", "--shared"]).ok();
    sandbox.sh("git add -A; git commit -qm guard; git clone -q . ../clone");
    sandbox.sh("printf '[projects.\"%s/work/clone\"]\\ntrust_level = \"trusted\"\\n' ~ \
                >> ~/.codex/config.toml");
    for verb in ["install", "doctor", "uninstall"] {
        run(sandbox.command(BINARY).arg(verb).current_dir(sandbox.repo.join("../clone")), b"").ok();
        assert_eq!(sandbox.sh(&format!("cd ../clone; {STATUS}")), "", "{verb}");
    }
}
