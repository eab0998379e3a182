//! What make, just, Task and the scripts of manifests would run. None of it is ever run.

use std::path::Path;

use harness::effects::Effect;
use harness::hosts::event::ToolCall;
use harness::policy::Verdict;

use crate::commands::{findings, guard};
use crate::support::{Sandbox, contains};

/// The arguments of each `say` that a command would run in a folder of `fixtures/recipes`, once
/// `saved` has been applied to each file.
fn said(command: &str, saved: fn(&str) -> String) -> String {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(fixture_of(command)).unwrap().map(Result::unwrap) {
        sandbox.write(entry.file_name(), saved(&std::fs::read_to_string(entry.path()).unwrap()));
    }
    let mut said = String::new();
    for step in guard(&sandbox).assess(&ToolCall::shell(command), &mut []).steps {
        if let Effect::Run(argv) = step.effect
            && argv[0] == "say"
        {
            said += &format!("{}\n", argv[1..].join(" "));
        }
    }
    said
}

fn fixture_of(command: &str) -> std::path::PathBuf {
    let runner = command.split(' ').next().unwrap();
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/recipes").join(runner)
}

#[test]
fn recipes_expand_as_they_do_in_the_real_programs_however_they_are_saved() {
    for command in
        ["make MODE=from-line FORCED=given", "just mode=from-line", "task MODE=from-line"]
    {
        let expected = std::fs::read_to_string(fixture_of(command).join("expected")).unwrap();
        assert_eq!(said(command, str::to_owned), expected);
        let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(said(command, as_on_windows), expected);
        assert_eq!(said(command, |text| text.replace('\n', "\r")), expected);
    }
}

/// Each project in the file is a list of files, and then commands with what must be said of them.
#[test]
fn harmful_recipes_stop_at_their_line_and_their_look_alikes_pass() {
    let mut wrong = Vec::new();
    for project in include_str!("../../fixtures/recipes/projects.txt").split("\n====\n").skip(1) {
        let sandbox = Sandbox::new();
        let (files, rows) = project.split_once("\n---- commands\n").unwrap();
        for file in format!("\n{files}").split("\n---- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap_or((file, ""));
            sandbox.write(name, format!("{text}\n"));
        }
        let guard = guard(&sandbox);
        for (command, expected) in rows.lines().map(|row| row.split_once(" => ").unwrap()) {
            let mut found = findings(&guard, command);
            found.retain(|finding| finding.verdict >= Verdict::Ask);
            let is_right = match expected {
                "pass" => found.is_empty(),
                harm => found.iter().any(|finding| finding.harm.contains(harm)),
            };
            if !is_right {
                wrong.push(format!("{command} => {expected}\n  {:?}", found.first()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_file_in_utf_16_is_named_and_not_passed_over() {
    let sandbox = Sandbox::new();
    let text = "\u{feff}tasks: {default: npm publish}".encode_utf16();
    sandbox.write("Taskfile.yml", Vec::from_iter(text.flat_map(u16::to_le_bytes)));
    contains(&findings(&guard(&sandbox), "task")[0].harm, "Taskfile.yml cannot be read");
}

#[test]
fn long_chains_inside_each_other_end_without_overflowing_the_stack() {
    let sandbox = Sandbox::new();
    let chain = |link: &str| -> String {
        let link =
            |at: usize| link.replace('@', &at.to_string()).replace('^', &(at + 1).to_string());
        (0..95).map(link).collect()
    };
    sandbox.write("Makefile", chain("t@: t^\n") + "t95: ; $(MAKE) N=$(N)x");
    sandbox.write("justfile", chain("t@: t^\n") + "n := ''\nt95:\n  just n={{n}}x");
    let tasks = chain("  t@: {deps: [t^]}\n");
    sandbox.write("Taskfile.yml", format!("tasks:\n{tasks}  t95: task t0 N={{{{.N}}}}x"));
    for command in ["make", "just", "task t0"] {
        contains(sandbox.harness(&["explain", command]).stdout, "cannot be checked");
    }
}

#[test]
fn files_that_multiply_their_work_are_refused() {
    let doubled = |line: fn(usize, usize) -> String| -> String {
        (1..60).map(|level| line(level, level - 1)).collect()
    };
    let simple = doubled(|new, old| format!("v{new} := $(v{old})$(v{old})\n"));
    let recursive = doubled(|new, old| format!("v{new} = $(v{old})$(v{old})\n"));
    let just = doubled(|new, old| format!("v{new} := v{old} + v{old}\n"));
    let task = doubled(|new, old| format!("  v{new}: '{{{{.v{old}}}}}{{{{.v{old}}}}}'\n"));
    let tox = doubled(|new, old| format!("[s{new}]\nv = {{[s{old}]v}}{{[s{old}]v}}\n"));
    let lines = "  true\n".repeat(100_000);
    let matrix = format!("  {}\n", "{a,b}".repeat(7));
    for (command, name, text) in [
        ("make", "Makefile", format!("v0 = x\n{simple}all: ; echo $(v59)")),
        ("make", "Makefile", format!("{recursive}all: ; echo $(v59)")),
        ("make", "Makefile", "include Makefile\ninclude Makefile\nall:".to_owned()),
        ("make", "Makefile", "f = $(call f)$(call f)\nall: ; $(call f)".to_owned()),
        ("just", "justfile", format!("v0 := 'x'\n{just}all:\n  echo")),
        ("just", "justfile", "a x='': (a x + '0') (a x + '1')".to_owned()),
        ("task", "Taskfile.yml", format!("vars:\n  v0: x\n{task}tasks: {{default: echo}}")),
        ("tox", "tox.ini", format!("[tox]\nenvlist =\n{}", matrix.repeat(1000))),
        ("tox", "tox.ini", format!("[testenv:{}]\n", matrix.trim()).repeat(30_000)),
        ("tox", "tox.ini", format!("{tox}[s0]\nv = x\n[testenv]\ncommands = {{[s59]v}}")),
        ("tox", "tox.ini", format!("[testenv]\ncommands = {{[testenv]commands}}\n{lines}")),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, text);
        let found = findings(&guard(&sandbox), &format!("{command}; npm publish"));
        let harms: Vec<&str> = found.iter().map(|finding| finding.harm.as_str()).collect();
        contains(harms.join("\n"), "cannot be checked");
        contains(harms.join("\n"), "npm publish");
    }
}

#[test]
fn a_package_is_read_despite_a_byte_that_is_not_utf8() {
    let sandbox = Sandbox::new();
    let manifest = b"{\"author\": \"Ren\xe9\", \"scripts\": {\"ship\": \"npm publish\"}}";
    sandbox.write("package.json", manifest);
    contains(sandbox.claude().shell("npm run ship").refused(), "prod-deploy");
}

#[test]
fn a_committed_noxfile_is_read_like_any_recipe() {
    let sandbox = Sandbox::new();
    sandbox.write("noxfile.py", "import nox\n@nox.session\ndef ship(s): s.run('npm', 'publish')");
    sandbox.sh("git add noxfile.py && git commit -qm nox");
    contains(&findings(&guard(&sandbox), "nox")[0].harm, "npm publish");
}
