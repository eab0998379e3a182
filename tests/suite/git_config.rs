//! Git's configuration changes what a command does, and git runs commands of its own.

use crate::support::{Sandbox, contains};

/// On the branch `topic`, which tracks `origin/main`.
fn cloned() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git");
    sandbox.sh("git push -qu origin main; git switch -qc topic origin/main");
    sandbox
}

#[test]
fn settings_that_widen_a_push_count_however_they_are_given() {
    let straight = "pushes straight to main";
    let forced = "overwrites the history of topic";
    for (key, value, push, harm) in [
        ("push.default", "upstream", "push", straight),
        ("push.default", "tracking", "push origin topic", straight),
        ("push.default", "matching", "push origin", straight),
        ("remote.origin.mirror", "yes", "push", "overwrites the history of main"),
        ("remote.origin.push", "+HEAD", "push", forced),
        ("remote.origin.push", "+refs/heads/*:refs/heads/*", "push origin topic", forced),
        ("remote.origin.push", "topic:main", "push", straight),
    ] {
        let sandbox = cloned();
        sandbox.sh(&format!("git config -f ../extra {key} '{value}'"));
        let extra = sandbox.repo.with_file_name("extra");
        sandbox.claude().shell(&format!("git {push}")).passes();
        for command in [
            format!("git -c '{key}={value}' {push}"),
            format!("V='{value}' git --config-env {key}=V {push}"),
            format!(
                "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0={key} GIT_CONFIG_VALUE_0='{value}' git {push}"
            ),
            format!("GIT_CONFIG_PARAMETERS=\"'{key}={value}'\" git {push}"),
            format!("GIT_CONFIG_GLOBAL={} git {push}", extra.display()),
            format!("git -c include.path={} {push}", extra.display()),
            format!("git -c '{key}={value}' -c 'alias.up={push}' up"),
            format!("git config {key} '{value}' && git {push}"),
        ] {
            contains(sandbox.claude().shell(&command).asks(), harm);
        }
        sandbox.sh(&format!("git config {key} '{value}'"));
        contains(sandbox.claude().shell(&format!("git {push}")).asks(), harm);
        sandbox.claude().shell("git push origin HEAD:other").passes();
    }
}

#[test]
fn only_the_settings_that_matter_need_to_be_known() {
    let sandbox = cloned();
    sandbox.sh("git config push.default upstream; git config remote.backup.mirror true");
    sandbox.claude().shell("git -c push.default=current -c user.name=\"$(whoami)\" push").passes();
    contains(
        sandbox.claude().shell("git -c push.default=\"$(mode)\" push").asks(),
        "push.default cannot be",
    );
}

#[test]
fn every_spelling_of_a_branch_is_that_branch() {
    let sandbox = cloned();
    for refspec in [":main", ":heads/main", ":refs/heads/main", "--delete heads/main"] {
        contains(
            sandbox.claude().shell(&format!("git push origin {refspec}")).asks(),
            "deletes the protected",
        );
    }
    for refspec in ["HEAD:heads/main", ":", "'refs/heads/*:refs/heads/*'"] {
        contains(
            sandbox.claude().shell(&format!("git push origin {refspec}")).asks(),
            "straight to main",
        );
    }
    sandbox.claude().shell("git push origin :heads/topic").passes();
}

#[test]
fn following_tags_is_a_release_when_there_is_a_tag_to_send() {
    let sandbox = cloned();
    sandbox.sh("git config push.followTags on; git tag light");
    sandbox.sh("GIT_COMMITTER_DATE=2001-01-01T00:00:00Z git tag -am old v0.1.0");
    sandbox.claude().shell("git push origin topic").passes();
    contains(
        sandbox.claude().shell("git tag -am new v1 && git push origin topic").refused(),
        "prod-deploy",
    );
    sandbox.sh("git tag -am new v1.0.0");
    contains(sandbox.claude().shell("git push origin topic").refused(), "prod-deploy");
    sandbox.claude().shell("git push --no-follow-tags origin topic").passes();
}

#[test]
fn every_spelling_of_a_boolean_is_read_as_git_reads_it() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib");
    sandbox.sh("git commit -qm lib; echo edited > lib/src/index.ts");
    for spelling in
        ["", "=true", "=YES", "=on", "=1", "=-2", "=1k", "=", "=False", "=no", "=OFF", "=0"]
    {
        let git = format!("git -c submodule.recurse{spelling}");
        let run = sandbox.claude().shell(&format!("{git} reset --hard"));
        if sandbox.sh(&format!("{git} config --bool submodule.recurse")).trim() == "true" {
            contains(run.asks(), "lib/src/index.ts");
        } else {
            run.passes();
        }
    }
    sandbox.sh("printf '[submodule]\\nrecurse\\n' >> .git/config");
    contains(sandbox.claude().shell("git reset --hard").asks(), "lib/src/index.ts");
}

#[test]
fn the_commands_that_git_is_told_to_run_are_judged() {
    let sandbox = cloned();
    for form in [
        "git bisect run CODE",
        "git bisect run sh -c 'CODE'",
        "git rebase -x 'CODE' main",
        "git rebase '-xCODE' main",
        "git difftool -y --extcmd 'CODE'",
        "git grep '-OCODE' one",
        "git fetch --upload-pack='CODE' origin",
        "git push --receive-pack 'CODE' origin topic",
        "git filter-branch --tree-filter 'CODE'",
        "git -c core.pager='CODE' log",
        "git -c credential.helper='!CODE' fetch",
        "GIT_SEQUENCE_EDITOR='CODE' git rebase -i main",
    ] {
        let harmful = sandbox.claude().shell(&form.replace("CODE", "rm -rf ~/work/other"));
        contains(harmful.refused(), "worktree-escape");
    }
    for command in [
        "git bisect run cargo test",
        "GIT_EDITOR=true git -c core.pager=cat rebase -x 'git status' main",
        "GIT_EDITOR='git status' git commit",
        "GIT_SEQUENCE_EDITOR=\"sed -i 's/pick/fixup/'\" git rebase -i main",
        "GIT_SSH_COMMAND='ssh -i ~/.ssh/id_ed25519 -o BatchMode=yes' git fetch",
    ] {
        sandbox.claude().shell(command).passes();
    }
}
