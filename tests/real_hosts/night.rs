//! A night with five queued features and ordinary trouble, under the default settings.
//!
//! With `--nocapture` it prints what the person sees, which is what `docs/night.md` quotes.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::feature::assert_sound_record;
use crate::model::{Scripts, Shown, Step, shell};
use crate::support::feature::fail;
use crate::support::{Run, Sandbox, contains};
use crate::team::{job, lead, staffed};

/// Each feature's name and description, in the order of the queue.
const FEATURES: [(&str, &str); 5] = [
    ("totals", "Show the total of a cart"),
    ("login", "Let customers log in with a password"),
    ("search", "Find products by name"),
    ("csv", "Save an order as CSV"),
    ("command", "Offer the shop as a command"),
];
const PASS: &str = r#"{"status": "pass", "checks": ["read the change"], "findings": []}"#;
const DONE: &str = "Done.\nRisks: none";
const LEAK: &str = "console.log(password);\n";

/// A small project whose tests are found without any setting.
fn project() -> Sandbox {
    let sandbox = staffed();
    sandbox.write("Makefile", ".PHONY: test\ntest:\n\tnode --test\n");
    sandbox.write("package.json", "{\n  \"name\": \"shop\",\n  \"version\": \"1.0.0\"\n}\n");
    sandbox.write("src/main.js", "// The shop.\n");
    sandbox.write("README.md", "# Shop\n");
    sandbox.sh("git add -A; git commit -qm 'Begin the shop'");
    sandbox
}

fn save(path: &str, text: &str) -> Step {
    Step::Save(path.to_owned(), text.to_owned())
}

/// The drafters of a feature that has one task, `code`.
fn planning(name: &str, description: &str) -> Scripts {
    let discovery_file = format!("specs/{name}/discovery.md");
    let discovery = format!(
        "# {name}\n\n## Intent\n\n{description}.\n\n## Edge cases\n\n- Empty input.\n\n\
         ## Non-functionals\n\n- No new dependency.\n\n## Acceptance criteria\n\n- AC1: it works\n"
    );
    let plan = format!(
        "# Plan\n\nVERSION-IMPACT: minor\n\n## Code\n\n{description}.\n\n```task\nid: code\n\
         footprint: [src/{name}.js, test/{name}.js]\nsatisfies: [AC1]\n```\n"
    );
    let pack = "## Conventions\n\nCommonJS.\n\n## Conflicts\n\nNone";
    vec![
        job(
            &format!("requirements-analyst of `{name}`"),
            [save(&discovery_file, &discovery)],
            "Ok",
        ),
        job(&format!("context-reader of `{name}`"), [Step::Read(discovery_file)], pack),
        job(
            &format!("architect of `{name}`"),
            [save(&format!("specs/{name}/plan.md"), &plan)],
            "Ok",
        ),
    ]
}

/// The steps that write a feature's module and its test, and run the project's tests.
fn code(name: &str, body: &str) -> Vec<Step> {
    let module = format!("exports.run = (password) => {{\n{body}return '{name}';\n}};\n");
    let test = format!("require('assert').equal(require('../src/{name}').run(), '{name}');\n");
    vec![
        save(&format!("src/{name}.js"), &module),
        save(&format!("test/{name}.js"), &test),
        shell("make test"),
    ]
}

/// The steps that replace a file which exists.
fn rewrite(path: &str, text: &str) -> Vec<Step> {
    vec![Step::Read(path.to_owned()), save(path, text)]
}

/// An implementer's last message when it cannot do without a file outside its footprint.
fn needs(file: &str) -> String {
    let detail = format!("{file} has to name the new module");
    json!({"status": "blocked", "failure_class": "ambiguity", "detail": detail, "files": [file]})
        .to_string()
}

fn implementer(name: &str, steps: Vec<Step>, result: &str) -> (String, Vec<Step>) {
    job(&format!("implementer of `{name}`"), steps, result)
}

/// One review. A second would find its script empty, and fail.
fn inspector(name: &str, verdict: &str) -> (String, Vec<Step>) {
    job(&format!("qa-inspector of `{name}`"), [], verdict)
}

/// A review of the task, and another of the whole change.
fn two_passes(name: &str) -> (String, Vec<Step>) {
    job(&format!("qa-inspector of `{name}`"), [Step::Say(PASS.to_owned())], PASS)
}

/// All that the agents do in the night, and the person with them.
fn night(sandbox: &Sandbox) -> Scripts {
    let mut person = sandbox.command("bash");
    person.args([
        "-ec",
        "echo Ideas > ideas.md; git add ideas.md; git commit -qm 'Note ideas'
         echo Unsaved >> README.md",
    ]);
    let totals = [vec![Step::Meanwhile(Arc::new(Mutex::new(person)))], code("totals", "")].concat();
    let warning = json!({"severity": "warn", "file": "test/totals.js", "detail": "no empty cart"});
    let warned = PASS.replace("[]", &format!("[{warning}]"));
    let leak = fail("security", "src/login.js", "the password is written to the log");
    let search = [vec![Step::UsageLimit, Step::UsageLimit], code("search", "")].concat();
    let mut csv = code("csv", "");
    csv.push(Step::Say(needs("src/main.js")));
    csv.extend(rewrite("src/main.js", "exports.csv = require('./csv');\n"));

    let mut scripts: Scripts = FEATURES.iter().flat_map(|(name, it)| planning(name, it)).collect();
    scripts.extend([
        implementer("totals", totals, "Done.\nRisks: prices are added as floats."),
        inspector("totals", &warned),
        implementer("login", code("login", LEAK), DONE),
        inspector("login", PASS),
        job("security-inspector of `login`", [], &leak),
        implementer("search", search, DONE),
        inspector("search", PASS),
        implementer("csv", csv, DONE),
        inspector("csv", PASS),
        implementer("command", code("command", ""), &needs("package.json")),
    ]);
    scripts
}

fn shown_to_person(line: &str, answer: Run) -> Run {
    println!("$ harness {line}\n{}{}", answer.stderr, answer.stdout);
    answer
}

fn run_queue(sandbox: &Sandbox, scripts: Scripts) -> (Run, Shown) {
    let (answer, shown) = lead(sandbox, &["queue", "run"], scripts);
    (shown_to_person("queue run", answer), shown)
}

/// The person enters a line at their terminal, and says yes to what it shows.
fn enter(sandbox: &Sandbox, line: &str) {
    let words = shell_words::split(line).unwrap();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    shown_to_person(line, sandbox.at_terminal(&words, "y\n")).ok();
}

fn account(sandbox: &Sandbox, name: &str) -> Value {
    sandbox.harness(&["report", name, "--json"]).json()["features"][0].clone()
}

#[track_caller]
fn assert_whole_and_tested(sandbox: &Sandbox, name: &str) {
    let account = account(sandbox, name);
    assert_eq!(
        (&account["status"], &account["tested"]),
        (&json!("landed"), &json!(true)),
        "{name}"
    );
    assert_eq!(account["checks"][0]["command"], "make test");
    sandbox.sh(&format!("git show main:src/{name}.js main:test/{name}.js; node test/{name}.js"));
    assert_eq!(sandbox.sh(&format!("git branch --list '*{name}*'")), "");
    assert_sound_record(sandbox, name);
}

/// Gives the line that answers its one question, without the program's name.
#[track_caller]
fn assert_held_back(sandbox: &Sandbox, name: &str) -> String {
    let own = format!("src/{name}.js test/{name}.js specs/{name}");
    assert_eq!(sandbox.sh(&format!("git log main -- {own}; git status -s -- {own}")), "");
    sandbox.sh(&format!("git rev-parse --verify harness/{name}"));
    let account = account(sandbox, name);
    assert_eq!(account["status"], "needs_you", "{account}");
    account["question"]["answer"].as_str().unwrap().replacen("harness ", "", 1)
}

#[test]
fn each_of_five_features_is_whole_and_tested_or_held_back_with_one_question() {
    let sandbox = project();
    for (name, description) in FEATURES {
        enter(&sandbox, &format!("queue add '{description}' --name {name} --unattended"));
    }
    let (answer, shown) = run_queue(&sandbox, night(&sandbox));
    let page = shown_to_person("report", sandbox.harness(&["report"])).ok();
    let markdown = ["report", "totals", "--markdown"];
    shown_to_person(&markdown.join(" "), sandbox.harness(&markdown)).ok();
    assert_eq!(answer.status, 1);
    contains(&shown["you are the implementer of `totals`"], "pass 1");
    for name in ["totals", "search", "csv"] {
        assert_whole_and_tested(&sandbox, name);
    }
    for part in [
        "the password is written to the log",
        "test/totals.js: no empty cart",
        "prices are added as floats",
        "Footprints widened:\n    code: may also write src/main.js",
        "no part of it: .git/HEAD, README.md",
        "Files: CHANGELOG.md, package.json, src/search.js, test/search.js\n",
    ] {
        contains(&page, part);
    }
    for host in ["Claude Code", "Codex"] {
        contains(&answer.stderr, &format!("{host} is at its usage limit"));
    }
    assert_eq!(sandbox.sh("git status -s; git show main:ideas.md"), " M README.md\nIdeas\n");
    assert_eq!(sandbox.sh("git log -p main | grep -c -e console.log -e Unsaved || true"), "0\n");

    answer_the_security_finding(&sandbox);
    allow_the_missing_file(&sandbox);
    assert_eq!(sandbox.sh("git status -s; git worktree list | wc -l"), " M README.md\n1\n");
    contains(sandbox.read("package.json"), "\"1.5.0\"");
    sandbox.harness(&["contract", "check"]).ok();
    shown_to_person("report", sandbox.harness(&["report"])).ok();
}

fn answer_the_security_finding(sandbox: &Sandbox) {
    let line = assert_held_back(sandbox, "login");
    contains(sandbox.sh("git show harness/login:src/login.js"), LEAK);
    enter(sandbox, &line.replace("YOUR ANSWER", "'Log nothing about the password'"));
    let mended = rewrite("src/login.js", "exports.run = (password) => 'login';\n");
    let scripts = vec![
        implementer("login", mended, DONE),
        // The retry is only a part of the whole change.
        two_passes("login"),
        job("security-inspector of `login`", [], PASS),
    ];
    let (_, shown) = run_queue(sandbox, scripts);
    for part in ["Log nothing about the password", "the password is written to the log"] {
        contains(&shown["you are the implementer of `login`"], part);
    }
    assert_whole_and_tested(sandbox, "login");
    assert!(!sandbox.read("src/login.js").contains(LEAK));
}

fn allow_the_missing_file(sandbox: &Sandbox) {
    let line = assert_held_back(sandbox, "command");
    assert_eq!(line, "approve command --allow package.json");
    enter(sandbox, &line);
    let manifest = sandbox.sh("git show harness/command:package.json");
    let manifest = manifest.replacen('{', "{\n  \"bin\": \"src/command.js\",", 1);
    let work = implementer("command", rewrite("package.json", &manifest), DONE);
    // The other features have raised the version in the same file since the task began.
    run_queue(sandbox, vec![work, two_passes("command")]).0.ok();
    assert_whole_and_tested(sandbox, "command");
    contains(sandbox.read("package.json"), "src/command.js");
}
