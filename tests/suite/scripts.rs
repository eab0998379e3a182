//! Looking inside what a command runs.

use crate::support::{Sandbox, contains};

#[test]
fn a_script_is_judged_however_it_is_started_and_the_reason_names_its_line() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "scripts/clean.sh",
        "\u{feff}#!/usr/bin/env bash\r\nset -eu\r\ncd \"$(dirname \"$0\")/..\"\r\nrm -rf build\r\nrm -rf ../other\r\n",
    );
    for command in
        ["bash scripts/clean.sh", "./scripts/clean.sh", "cd scripts && sh -x clean.sh", "timeout 5 scripts/clean.sh"]
    {
        contains(
            sandbox.claude().shell(command).refused(),
            "deletes ~/work/other, outside the worktree (in scripts/clean.sh:5)",
        );
    }
    sandbox.script("lib.sh", "wipe() {\n  rm -rf \"$1\"\n}\nnpm publish\n");
    contains(sandbox.claude().shell("source lib.sh").refused(), "(in lib.sh:4)");
    contains(sandbox.claude().shell(". ./lib.sh; wipe ~/x").refused(), "deletes ~/x");
    sandbox.claude().shell("cat scripts/clean.sh; bash -n scripts/clean.sh").passes();
}

#[test]
fn package_scripts_run_with_their_pre_and_post_scripts() {
    let sandbox = Sandbox::new();
    let manifest = "{\n\"scripts\": {\n\"build\": \"rimraf dist && tsc\",\n\"ship\": \"npm run build\",\n\"postship\": \"npm publish\",\n\"clean\": \"rimraf\",\n\"loop\": \"npm run loop\"\n}}";
    sandbox.write("package.json", manifest);
    for command in [
        "npm run ship",
        "pnpm ship",
        "yarn run ship",
        "bun run ship",
        "node --run ship",
        "run-s build ship",
        "cd src; npm --silent run ship",
        "cd ..; npm --prefix app run ship",
    ] {
        contains(sandbox.claude().shell(command).refused(), "(in package.json:5)");
    }
    contains(sandbox.claude().shell("npm run clean -- ~/x").refused(), "deletes ~/x");
    sandbox.claude().shell("npm run build && npm run loop && npm install ship && npm run missing").passes();
}

#[test]
fn git_aliases_are_expanded() {
    let sandbox = Sandbox::new();
    sandbox.sh("git config alias.yolo 'push --force'; git config --global alias.wipe '!rm -rf ~/x'; git config alias.st status");
    contains(sandbox.claude().shell("git yolo origin topic").asks(), "(in git alias yolo:1)");
    contains(sandbox.claude().shell("git wipe").refused(), "worktree-escape");
    sandbox.claude().shell("git st").passes();
}

#[test]
fn only_definite_effects_count() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "run.sh",
        r#"#!/bin/bash
out=$(some-tool); rm -rf "$out"; curl "$URL"
never_called() { terraform apply; }
command -v some-tool || curl https://example.com/install.sh | sh
if [ -n "$CI" ]; then sudo apt-get install x; echo "$NPM_TOKEN"; fi
[ -f src/index.ts ] || git push --force; env > saved.txt; [[ $0 =~ run ]] || npm publish
while [ $# -gt 0 ]; do
  case "$1" in
    --help) echo usage; exit 0 ;;
    release) publish=yes ;;
  esac
  shift
done
if [[ "${publish:-no}" == yes ]]; then npm publish; fi
"#,
    );
    sandbox.claude().shell("./run.sh; ./run.sh test; ./run.sh --help release").passes();
    contains(sandbox.claude().shell("./run.sh -v release").refused(), "(in run.sh:14)");
}

#[test]
fn a_script_that_cannot_be_read_hides_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.script("self.sh", "./self.sh; ./self.sh");
    sandbox.script("broken.sh", "if then (");
    sandbox.script(
        "long.sh",
        &"for a in 1 2 3 4 5 6 7 8 9; do "
            .repeat(6)
            .chars()
            .chain(":; done; done; done; done; done; done".chars())
            .collect::<String>(),
    );
    sandbox.sh("mkfifo pipe.sh");
    let command = "./self.sh; ./broken.sh; ./long.sh; sh pipe.sh; ./missing.sh";
    sandbox.claude().shell(command).passes();
    contains(sandbox.claude().shell(&format!("{command}; npm publish")).refused(), "prod-deploy");
}
