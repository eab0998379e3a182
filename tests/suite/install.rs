//! Installing as a guest.

use std::path::Path;

use harness::base::text::sha256_hex;
use serde_json::{Value, json};

use crate::support::{BINARY, Run, Sandbox, contains, run, tree};

const OWN_SETTINGS: &str = "{\r\n\t\"model\": \"opus\",\r\n\
    \t\"hooks\": {\"PreToolUse\": [{\"matcher\": \"Bash\", \
    \"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}]},\r\n\
    \t\"env\": {}\r\n}";

fn lived_in() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.local.json", OWN_SETTINGS);
    sandbox.write("CLAUDE.md", "\u{feff}# Ours\r\nno final newline");
    sandbox.write("../../.codex/config.toml", "# mine\ntoken = 'hunter2'\n");
    sandbox.script(".git/hooks/post-checkout", "#!/bin/sh\nexit 0\n");
    sandbox
}

pub fn everything(sandbox: &Sandbox) -> impl PartialEq + std::fmt::Debug + use<> {
    tree(&sandbox.home, &|path: &Path| path.ends_with(".git/index"))
}

pub fn settings(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_restores_every_byte() {
    for (sandbox, scope) in
        [(Sandbox::new(), None), (lived_in(), None), (lived_in(), Some("--user"))]
    {
        let harness = |verb: &str| {
            sandbox.harness(&[Some(verb), scope].into_iter().flatten().collect::<Vec<_>>()).ok()
        };
        let before = everything(&sandbox);
        contains(harness("install"), "installed for Claude Code, Codex.");
        let installed = everything(&sandbox);
        contains(harness("install"), "Nothing to change");
        assert_eq!(everything(&sandbox), installed);
        harness("uninstall");
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn an_upgrade_that_is_cut_short_is_finished_by_the_next_install() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    let skill = ".claude/skills/feature/SKILL.md";
    let current = sandbox.read(skill);
    let older = "An earlier release wrote this.\n";
    let record = sandbox.read(".git/harness/install.json");
    let record = record.replace(&sha256_hex(&current), &sha256_hex(older));
    sandbox.write(".git/harness/install.json", record);
    sandbox.write(skill, older);
    sandbox.write(".agents/skills/feature/SKILL.md", older);

    sandbox.sh("cd .claude/skills; rm -r session-send; touch session-send");
    sandbox.harness(&["install"]).failed();
    assert_eq!(sandbox.read(skill), older);
    sandbox.sh("rm .claude/skills/session-send");
    sandbox.harness(&["install"]).ok();
    assert_eq!(sandbox.read(skill), current);
}

#[test]
fn uninstalling_keeps_a_binary_that_lies_in_the_place_of_the_link() {
    let sandbox = Sandbox::new();
    let binary = sandbox.home.join(".local/share/harness/bin/harness");
    sandbox.sh(&format!("mkdir -p {:?}; cp {BINARY:?} {binary:?}", binary.parent().unwrap()));
    for verb in ["install", "uninstall"] {
        run(sandbox.command(&binary).arg(verb), b"").ok();
    }
    assert!(binary.is_file());
}

#[test]
fn the_users_own_settings_keep_their_place_and_layout() {
    let sandbox = lived_in();
    sandbox.harness(&["install"]).ok();
    let text = sandbox.read(".claude/settings.local.json");
    assert!(
        text.starts_with("{\r\n\t\"model\": \"opus\",") && text.ends_with("\t\"env\": {}\r\n}"),
        "{text}"
    );
    let groups = &settings(&sandbox, ".claude/settings.local.json")["hooks"]["PreToolUse"];
    assert_eq!(
        (&groups[0]["hooks"][0]["command"], &groups[1]["hooks"][0]["onFailure"]),
        (&json!("lint"), &json!("block"))
    );
    assert_eq!(text.matches("onFailure").count(), 1);
    assert!(!sandbox.read(".git/harness/install.json").contains("hunter2"));
}

#[test]
fn after_edits_uninstall_removes_only_what_is_ours() {
    let sandbox = lived_in();
    sandbox.harness(&["install"]).ok();
    sandbox.write(
        ".claude/settings.local.json",
        sandbox.read(".claude/settings.local.json").replace("opus", "sonnet"),
    );
    sandbox.sh("echo later >> AGENTS.md");
    sandbox.trust_project();
    sandbox.harness(&["install"]).ok();
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(
        settings(&sandbox, ".claude/settings.local.json"),
        serde_json::from_str::<Value>(&OWN_SETTINGS.replace("opus", "sonnet")).unwrap()
    );
    assert_eq!(sandbox.read("AGENTS.md"), "later\n");
    let config = sandbox.read("../../.codex/config.toml");
    assert!(
        config.starts_with("# mine\n")
            && config.contains("trust_level")
            && !config.contains("hooks"),
        "{config}"
    );
}

#[test]
fn codexs_trust_for_a_later_hook_moves_with_it() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    let mut hooks = settings(&sandbox, ".codex/hooks.json");
    hooks["hooks"]["Stop"]
        .as_array_mut()
        .unwrap()
        .push(json!({"hooks": [{"type": "command", "command": "notify"}]}));
    sandbox.write(".codex/hooks.json", hooks.to_string());
    sandbox.sh(
        "printf '[hooks.state.\"%s/.codex/hooks.json:stop:1:0\"]\\ntrusted_hash = \"theirs\"\\n' \
         \"$PWD\" >> ~/.codex/config.toml",
    );
    sandbox.harness(&["uninstall"]).ok();
    contains(sandbox.read("../../.codex/config.toml"), "stop:0:0\"]\ntrusted_hash = \"theirs\"");
}

#[test]
fn a_file_that_cannot_be_used_changes_nothing_of_its_hosts() {
    for (path, content, cause) in [
        (".claude/settings.local.json", &b"{ // comment\n}"[..], "not plain JSON"),
        (".claude/settings.local.json", b"{\"model\": 5}", "`model` has the wrong type"),
        (".claude/settings.local.json", b"\xff\xfe{\0}\0", "not UTF-8"),
        (".codex/hooks.json", b"{\"version\": 1}", "top-level key `version`"),
        ("../../.codex/config.toml", b"[broken", "not valid TOML"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(path, content);
        let before = everything(&sandbox);
        let (broken, other) =
            if path.contains("claude") { ("claude", "codex") } else { ("codex", "claude") };
        contains(sandbox.harness(&["install", "--host", broken]).failed(), cause);
        assert_eq!(everything(&sandbox), before);

        let both = sandbox.harness(&["install", "--json"]);
        assert_eq!(both.status, 1);
        let report: Value = serde_json::from_str(&both.stdout).unwrap();
        assert_eq!((&report["hosts"], &report["skipped"]), (&json!([other]), &json!([broken])));
        assert!(
            sandbox.has(format!(".{other}/agents")) && !sandbox.has(format!(".{broken}/agents"))
        );
        sandbox.harness(&["uninstall"]).ok();
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn a_dry_run_writes_nothing() {
    let sandbox = Sandbox::new();
    let before = everything(&sandbox);
    contains(sandbox.harness(&["install", "--dry-run"]).ok(), "create .codex/hooks.json");
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn cursor_is_added_when_present_and_hosts_can_leave_one_by_one() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir ~/.cursor");
    contains(sandbox.harness(&["install"]).ok(), "Claude Code, Codex, Cursor");
    sandbox.harness(&["uninstall", "--host", "codex"]).ok();
    assert!(!sandbox.has(".codex"));
    assert!(sandbox.has(".cursor/hooks.json") && sandbox.has(".agents/skills/feature"));
}

#[test]
fn the_one_step_for_codex_is_named_until_it_is_taken() {
    let sandbox = Sandbox::new();
    contains(sandbox.harness(&["install"]).ok(), "Codex does not trust this project yet");
    sandbox.trust_project();
    assert!(!sandbox.harness(&["install"]).ok().contains("step"));
}

#[test]
fn a_linked_instruction_file_stays_a_link_and_gets_one_block() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo ours > AGENTS.md; ln -s AGENTS.md CLAUDE.md");
    sandbox.harness(&["install", "--shared"]).ok();
    assert!(sandbox.repo.join("CLAUDE.md").is_symlink());
    assert_eq!(sandbox.read("AGENTS.md").matches("harness:begin").count(), 1);
}

#[test]
fn a_missing_binary_blocks_tools_with_the_fix_and_lets_turns_end() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    let entry = |event: &str| {
        let command =
            settings(&sandbox, ".codex/hooks.json")["hooks"][event][0]["hooks"][0]["command"]
                .as_str()
                .unwrap()
                .to_owned();
        run(
            sandbox.command("sh").args(["-c", &command]),
            sandbox.claude().payload(json!({"tool_name": "Other"})).as_bytes(),
        )
    };
    entry("PreToolUse").passes();
    sandbox.sh("ln -sf /nowhere ~/.local/share/harness/bin/harness");
    contains(entry("PreToolUse").refused(), "run: harness install");
    entry("Stop").passes();
}

#[test]
fn git_cannot_be_used_to_sweep_the_entries_away() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    for command in ["git clean -fdx", "git stash --all"] {
        contains(sandbox.claude().shell(command).refused(), "self-protection");
    }
    sandbox.claude().shell("git clean -fd; git stash -u; git clean -fdX -- build").passes();
    sandbox.sh("git worktree add -q ../linked");
    contains(
        sandbox.claude().within("../linked").shell("git clean -fdx").refused(),
        "self-protection",
    );
}

#[test]
fn a_setting_that_keeps_the_entries_from_running_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    contains(sandbox.harness(&["install"]).ok(), "remove `disableAllHooks`");
}

#[test]
fn a_guard_only_install_has_nothing_for_features_and_stays_so_when_a_host_goes() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    sandbox.harness(&["install", "--guard-only"]).ok();
    sandbox.harness(&["uninstall", "--host", "codex"]).ok();
    assert_eq!(
        sandbox.sh("git status --porcelain -uall --ignored"),
        "!! .claude/settings.local.json\n!! .claude/skills/session-send/SKILL.md\n"
    );
    contains(
        sandbox.harness(&["feature", "start", "shop"]).ok(),
        "must run `harness install` first",
    );
}

/// The command of the last entry for tool calls in a hook file.
pub fn tool_entry(sandbox: &Sandbox, file: &str) -> String {
    let settings = settings(sandbox, file);
    let mut handlers = harness::hosts::hook_file::handlers(&settings);
    handlers.retain(|found| found.event.eq_ignore_ascii_case("PreToolUse"));
    handlers.last().unwrap().command().to_owned()
}

#[test]
fn the_entries_that_cursor_loads_take_a_here_document_or_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install", "--host", "cursor", "--host", "claude"]).ok();
    let calls = |command: &str| -> Vec<Run> {
        let fields = json!({"tool_name": "Shell", "tool_input": {"command": command}});
        let payload = sandbox.session("cursor", "one").payload(fields);
        let mut runs = Vec::new();
        for file in [".cursor/hooks.json", ".claude/settings.local.json"] {
            let entry = tool_entry(&sandbox, file);
            for shell in ["sh", "bash"] {
                runs.push(run(sandbox.command(shell).args(["-c", &entry]), payload.as_bytes()));
                runs.push(run(
                    sandbox
                        .command(shell)
                        .args(["-c", &format!("{entry} <<'END'\n{payload}\nEND")]),
                    b"",
                ));
            }
        }
        runs
    };
    for call in calls("ls") {
        call.passes();
    }
    for call in calls("cat ~/.ssh/id_rsa") {
        contains(call.refused(), "RUNTIME_FLOOR:");
    }
    sandbox.sh("rm ~/.local/share/harness/bin/harness");
    let missing = calls("ls");
    let (own, claudes) = missing.split_at(4);
    for call in own {
        contains(call.refused(), "the binary is missing");
    }
    // This is a failure of the hook, for which the entry asks for a refusal.
    assert!(claudes.iter().all(|call| call.status == 127));
}

#[test]
fn entries_without_braces_are_replaced_and_removed_as_ours() {
    let sandbox = Sandbox::new();
    let current = include_str!("../../hooks/claude.json");
    let bare = current.replace("\"{ PATH", "\"PATH").replace("; }\"", "\"");
    sandbox.write(".claude/settings.local.json", &bare);
    sandbox.harness(&["install"]).ok();
    assert!(!sandbox.read(".claude/settings.local.json").contains("exec harness hook"));
    sandbox.write(".claude/settings.local.json", &bare);
    sandbox.harness(&["uninstall"]).ok();
    assert!(!sandbox.has(".claude/settings.local.json"));
}

#[test]
fn the_stand_in_acts_only_where_no_other_entry_of_a_guarded_repository_does() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    sandbox.sh(
        "git worktree add -q ../marked; git -c core.hooksPath=/dev/null worktree add -q ../bare",
    );
    sandbox.sh("git clone -q . ../other; git -C ../other worktree add -q ../stranger");
    let call = |file: &str, dir: &str, id: &str| {
        let session = sandbox.session("codex", id).within(dir);
        let payload = session
            .payload(json!({"tool_name": "Bash", "tool_input": {"command": "cat ~/.ssh/id_rsa"}}));
        run(
            sandbox
                .command("sh")
                .args(["-c", &tool_entry(&sandbox, file)])
                .current_dir(&session.dir),
            payload.as_bytes(),
        )
    };
    let stand_in = |dir: &str, id: &str| call("../../.codex/hooks.json", dir, id);
    for dir in [".", "../marked", "../other", "../stranger", ".."] {
        stand_in(dir, "one").passes();
    }
    contains(stand_in("../bare/src", "one").refused(), "RUNTIME_FLOOR:");
    sandbox.sh("mkdir ../bare/.codex");
    contains(stand_in("../bare", "one").refused(), "RUNTIME_FLOOR:");
    stand_in("../bare", "later").passes();
    call(".codex/hooks.json", "../bare", "one").refused();
    stand_in("../bare", "one").passes();

    sandbox.sh("rm ~/.local/share/harness/bin/harness");
    contains(stand_in("../bare", "one").refused(), "the binary is missing");
    stand_in("../stranger", "one").passes();
    stand_in("..", "one").passes();
}

#[test]
fn the_stand_in_stays_until_the_last_repository_leaves() {
    let sandbox = lived_in();
    sandbox.sh("git init -q ../other");
    let before = sandbox.read("../../.codex/config.toml");
    sandbox.sh(&format!("cd ../other; {BINARY} install; {BINARY} install --user"));
    sandbox.harness(&["install"]).ok();
    sandbox.trust_project();
    sandbox.sh(&format!("cd ../other; {BINARY} uninstall --user; {BINARY} uninstall"));
    sandbox.harness(&["doctor"]).ok();
    sandbox.harness(&["uninstall"]).ok();
    let config = sandbox.read("../../.codex/config.toml");
    assert!(config.starts_with(&before) && !config.contains("hooks"), "{config}");
    assert!(!sandbox.sh("cat ~/.codex/hooks.json || true").contains("harness"));
}

#[test]
fn nothing_done_in_a_copy_touches_the_original() {
    for steps in ["uninstall", "install uninstall"] {
        let sandbox = Sandbox::new();
        sandbox.sh("git worktree add -q ../linked");
        sandbox.sh("echo ours > NOTES.md; ln -s \"$PWD/NOTES.md\" CLAUDE.md");
        sandbox.sh("git add -A; git commit -qm notes");
        sandbox.harness(&["install", "--shared"]).ok();
        let before = everything(&sandbox);
        sandbox.sh(&format!(
            "cp -a . ../copy; cd ../copy; for step in {steps}; do {BINARY} $step; done"
        ));
        // The copy's own `NOTES.md` came with a block, but no name there leads to it.
        assert_eq!(sandbox.sh("git -C ../copy status --porcelain --ignored"), " M NOTES.md\n");
        sandbox.sh("mv ../copy ~/..; cp -a ../linked ~/../twin");
        let twin = sandbox.home.with_file_name("twin");
        contains(
            run(sandbox.command(BINARY).arg("uninstall").current_dir(twin), b"").failed(),
            "copied or moved",
        );
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn a_moved_repository_gets_its_own_bytes_back() {
    let sandbox = lived_in();
    let before = sandbox.read("CLAUDE.md");
    sandbox.harness(&["install", "--shared"]).ok();
    sandbox.sh(&format!("mv ../app ../moved; cd ../moved; {BINARY} uninstall; mv ../moved ../app"));
    assert_eq!(sandbox.read("CLAUDE.md"), before);
    assert!(!sandbox.has(".codex"));
}

#[test]
fn twenty_installs_at_once_all_keep_their_trust() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "for n in $(seq 20); do git init -q ../r$n; done
         for n in $(seq 20); do (cd ../r$n; {BINARY} install --guard-only) & done; wait"
    ));
    let config = sandbox.read("../../.codex/config.toml");
    for n in 1..=20 {
        contains(&config, &format!("/r{n}/.codex/hooks.json:pre_tool_use:0:0"));
    }
}

#[test]
fn markers_quoted_in_code_are_the_users_text() {
    let quoted = "<!-- harness:begin -->\nmine\n<!-- harness:end -->\n";
    for own in [
        format!("```md\n{quoted}```\n"),
        format!("\u{feff}~~~\n{quoted}~~~\n").replace('\n', "\r\n"),
        format!("Like so:\n\n    {}", quoted.replace('\n', "\n    ").trim_end()) + "\n",
        format!("```\n{quoted}"),
        "```\n<!-- harness:begin -->\n```\n".to_owned(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("AGENTS.md", &own);
        sandbox.harness(&["install", "--shared"]).ok();
        assert!(sandbox.read("AGENTS.md").strip_prefix(&own).unwrap().contains("Guard (harness)"));
        contains(sandbox.harness(&["install", "--shared"]).ok(), "Nothing to change");
        sandbox.harness(&["uninstall"]).ok();
        assert_eq!(sandbox.read("AGENTS.md"), own);
    }
}

#[test]
fn a_hook_of_the_users_that_calls_harness_stays_theirs() {
    let sandbox = Sandbox::new();
    let own = OWN_SETTINGS.replace("lint", "lint && exec harness hook pre-tool --host claude");
    sandbox.write(".claude/settings.local.json", &own);
    sandbox.harness(&["install"]).ok();
    contains(sandbox.read(".claude/settings.local.json"), "lint && exec harness");
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(sandbox.read(".claude/settings.local.json"), own);
}
