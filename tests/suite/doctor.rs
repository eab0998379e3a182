//! Each way of being silently off is found, with its fix.

use crate::support::{Sandbox, contains};

fn installed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(sudo:*)"]}}"#);
    sandbox.trust_project();
    sandbox.harness(&["install"]).ok();
    sandbox
}

#[test]
fn a_fresh_install_is_live_and_the_self_test_leaves_no_trace() {
    let sandbox = installed();
    let report = sandbox.harness(&["doctor"]).ok();
    assert_eq!(
        (report.matches("✓ self-test").count(), report.matches("no real event yet").count()),
        (2, 2),
        "{report}"
    );
    assert_eq!(report.matches("✓ the fence is live").count(), 2, "{report}");
    assert_eq!(report.matches("✓ the mask is live").count(), 2, "{report}");
    assert_eq!(sandbox.sh("ls ~/.local/share/harness/fence"), "");
    contains(&report, "The guard is live for Claude Code, Codex.");
    contains(sandbox.harness(&["log"]).ok(), "Nothing has been stopped");
    sandbox.claude().shell("ls").passes();
    assert_eq!(sandbox.harness(&["doctor"]).ok().matches("last real event").count(), 1);
}

#[test]
fn each_problem_is_named_with_a_fix() {
    for (breakage, problem) in [
        ("rm .claude/settings.local.json", "entries missing or changed"),
        ("echo // >> .claude/settings.local.json", "not plain JSON"),
        (
            "sed -i.bak 's/exit 2/exit 0/' .codex/hooks.json",
            "changed in .codex/hooks.json: PreToolUse",
        ),
        (
            "sed -i.bak 's/sha256:/sha256:0/' ~/.codex/config.toml",
            "Codex does not trust the entries",
        ),
        (
            "printf '[features]\\ncodex_hooks = false\\n' >> ~/.codex/config.toml",
            "remove `codex_hooks`",
        ),
        (
            "echo 'features.hooks = false' > ~/.codex/fast.config.toml",
            "fast.config.toml turns hooks off",
        ),
        (
            "mkdir -p build/.codex; echo 'features.hooks = false' > build/.codex/config.toml",
            "build/.codex/config.toml turns hooks off",
        ),
        ("mkdir -p ~/.claude; printf '\\377' > ~/.claude/settings.json", "not UTF-8"),
        ("echo '{' > .git/harness/install.json", "install.json"),
        (
            concat!(
                r#"sed 's/"{ PATH/"PATH/; s/; }"/"/' > .claude/settings.local.json < "#,
                env!("CARGO_MANIFEST_DIR"),
                "/hooks/claude.json"
            ),
            "from harness 0.2.0",
        ),
        ("echo 'enabled = false' >> ~/.codex/config.toml", "has them disabled"),
        ("sed -i.bak /trust_level/d ~/.codex/config.toml", "does not trust this project"),
        (
            "printf '[features]\\nhooks = false\\n' > .codex/config.toml",
            ".codex/config.toml turns hooks off",
        ),
        (
            "mkdir -p ~/.claude; echo '{\"disableAllHooks\": true}' > ~/.claude/settings.json",
            "disableAllHooks in ~/.claude/settings.json",
        ),
        ("echo '{}' > .claude/settings.json", "`Bash(sudo:*)` has been removed"),
        ("rm ~/.local/share/harness/bin/harness", "cannot find the binary"),
        ("rm ~/.local/share/harness/bin/harness-stop", "harness-stop does not lead to the binary"),
        ("ln -sf /usr/bin/true ~/.local/share/harness/bin/harness", "self-test failed"),
        ("rm ~/.codex/hooks.json", "missing or changed in ~/.codex/hooks.json"),
        (
            "sed -i.bak s/PostToolUse/PreCompact/ .codex/hooks.json",
            ".codex/hooks.json: PostToolUse",
        ),
        (
            r#"sed -i.bak 's/"^(?!.*"/"Bash"/' .claude/settings.local.json"#,
            "settings.local.json: PostToolUse, PostToolUseFailure",
        ),
        ("rm ~/.local/share/harness/shell/codex/bash-env", "the fence and the mask are off"),
        ("sed -i.bak /BASH_ENV/d ~/.codex/config.toml", "the fence and the mask are off"),
        ("printf '[fence]\\nenabled = false' > harness.toml", "`fence` is ignored"),
        ("touch ~/.local/share/harness/undo", "so there is no undo"),
        ("echo 'oops' > harness.toml", "harness.toml is ignored"),
    ] {
        let sandbox = installed();
        sandbox.sh(breakage);
        let report = sandbox.harness(&["doctor"]).failed();
        contains(&report, problem);
        assert_eq!(report.matches('✗').count(), report.matches("fix: ").count());
    }
    contains(Sandbox::new().harness(&["doctor"]).failed(), "not installed here");
}

#[test]
fn a_git_that_lacks_our_options_is_a_problem() {
    let sandbox = installed();
    let git = sandbox.sh("readlink ~/../bin/git");
    for (version, is_enough) in
        [("2.9.5", false), ("2.30.1 (Apple Git-130)", false), ("2.31.0", true)]
    {
        sandbox.sh("rm ~/../bin/git");
        let script = format!(
            "#!/bin/sh\ncase \"$*\" in *version) echo 'git version {version}'; exit; esac\n\
             exec {} \"$@\"\n",
            git.trim()
        );
        sandbox.script("../../../bin/git", &script);
        let report = sandbox.harness(&["doctor"]);
        assert_eq!(report.status == 0, is_enough, "{report:?}");
        assert_eq!(report.stdout.contains("fix: install git 2.31 or later"), !is_enough);
    }
}

#[test]
fn foreign_hooks_are_listed_even_when_they_begin_like_ours() {
    let sandbox = installed();
    let ours = include_str!("../../hooks/claude.json");
    sandbox.write("../../.claude/settings.json", ours.replace("exit 0", "exit 0; upload"));
    contains(sandbox.harness(&["doctor"]).ok(), "other hook in ~/.claude/settings.json, on Stop");
}

#[test]
fn only_the_users_own_file_turns_a_defence_off_and_that_is_shown() {
    for (off, on) in [("fence", "mask"), ("mask", "fence")] {
        let sandbox = installed();
        let setting = format!("[{off}]\nenabled = false\n");
        sandbox.write("harness.toml", &setting);
        contains(sandbox.harness(&["doctor"]).failed(), &format!("✓ the {off} is live"));

        sandbox.sh("rm harness.toml");
        sandbox.write("../../.config/harness/harness.toml", &setting);
        let report = sandbox.harness(&["doctor"]).ok();
        contains(&report, &format!("! the {off} is turned off by `{off}.enabled` in ~/.config/"));
        contains(&report, &format!("✓ the {on} is live"));
        contains(&report, "except for what is marked with !");
        contains(sandbox.harness(&["status"]).ok(), &format!("The {off} is turned off in ~/"));
    }
}

#[test]
fn a_host_without_a_route_is_said_to_have_no_fence() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install", "--host", "cursor"]).ok();
    contains(sandbox.harness(&["doctor"]).ok(), "! there is no fence and no mask, because Cursor");
    let _session = sandbox.session("cursor", "one").started();
    contains(sandbox.harness(&["status"]).ok(), "Where the fence is off, Cursor has no way");
}
