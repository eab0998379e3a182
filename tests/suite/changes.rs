//! Which files a call may change, which decides whether it pays for a checkpoint.

use harness::effects::{MayChange, analyse, changes_of};
use harness::hosts::event::{Action, ToolCall};
use harness::world::World;

use crate::support::Sandbox;

fn may_change(sandbox: &Sandbox, call: &ToolCall) -> MayChange {
    let world = World::at(sandbox.env().into_iter().collect(), sandbox.repo.clone());
    changes_of(&analyse(call, &world), call)
}

#[test]
fn commands_that_only_read_change_nothing() {
    let sandbox = Sandbox::new();
    for command in [
        "git status --short && git -C src --no-pager log -3 | head",
        "git add -A; git stash list",
        "gh pr view 3 --json title 2>/dev/null | jq .title",
        "sed -n '1,20p' src/index.ts",
        "awk 'NR>=3 {print $1}' src/index.ts | sort | uniq -c",
        "cd src && find . -name '*.ts' -exec grep -l one {} +",
        "bash -c 'ls -la; rg one'",
        "/bin/ls",
    ] {
        assert_eq!(
            may_change(&sandbox, &ToolCall::shell(command)),
            MayChange::Nothing,
            "{command}"
        );
    }
}

#[test]
fn commands_with_known_targets_change_only_those() {
    let sandbox = Sandbox::new();
    for (command, paths) in [
        ("rm -rf out a.txt", "a.txt out"),
        ("git log > log.txt", "log.txt"),
        ("sed -i s/one/two/ src/index.ts", "src/index.ts"),
        ("mv src/index.ts main.ts", "main.ts src/index.ts"),
        ("find src -name '*.ts' -delete", "src"),
        ("sort -o sorted src/index.ts", "sorted"),
    ] {
        let paths = paths.split(' ').map(|path| sandbox.repo.join(path)).collect();
        let found = may_change(&sandbox, &ToolCall::shell(command));
        assert_eq!(found, MayChange::Paths(paths), "{command}");
    }
}

#[test]
fn whatever_is_not_known_may_change_anything() {
    let sandbox = Sandbox::new();
    sandbox.script("scripts/test", "#!/bin/sh\nif grep -q x y; then ruff --fix; fi\n");
    for command in [
        "ruff --fix",
        "ls && make clean",
        "python3 -c 'print(1)'",
        "git stash",
        "git commit -m hooks-may-format",
        "git diff --output=src/index.ts",
        "git branch -D old",
        "gh pr checkout 3",
        "scripts/test",
        "sh scripts/test",
        ". scripts/test",
        "sed -n 'w copy' src/index.ts",
        "awk '{print > \"copy\"}' src/index.ts",
        "uniq src/index.ts copy",
        "find . -fprint list",
        "find . -exec prettier --write {} +",
        "rm \"$(pick)\"",
        "echo > $UNSET_ELSEWHERE",
        "$TOOL",
        "eval \"$(cat list)\"",
        "echo 'unclosed",
    ] {
        let found = may_change(&sandbox, &ToolCall::shell(command));
        assert_eq!(found, MayChange::Anything, "{command}");
    }
    assert_eq!(may_change(&sandbox, &ToolCall::new("New", Action::Other)), MayChange::Anything);
}
