//! The parsers and the analysis under libFuzzer; `run` beside this file starts it. Input is data,
//! and none of it is run.
#![no_main]

use std::sync::LazyLock;

use harness::base::masking::{Masker, Secret, Stream};
use harness::effects::secrets::parse_file;
use harness::features::contract::backlog::{self, Project, Stage};
use harness::features::contract::validate;
use harness::features::plan::Plan;
use harness::features::versions::{self, changelog};
use harness::features::{discovery::Discovery, verdict};
use harness::guard::Guard;
use harness::hosts::event::{Action, ToolCall};
use harness::install::entries::{Entries, Form};
use harness::install::hook_files;
use harness::world::{Environment, World};
use harness::{config::Pipeline, hosts};

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("TARGET").unwrap());
static GUARD: LazyLock<Guard> = LazyLock::new(|| {
    let world = World::at(Environment::capture(), std::env::current_dir().unwrap());
    Guard::new(&hosts::codex::HOST, world)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    match TARGET.as_str() {
        "shell" => judge(Action::Shell(text.to_owned())),
        "code" => {
            let quoted = text.replace('\'', r"'\''");
            for interpreter in ["python3 -c", "node -e", "ruby -e", "perl -e"] {
                judge(Action::Shell(format!("{interpreter} '{quoted}'")));
            }
        }
        "patches" => {
            judge(Action::Patch(text.to_owned()));
            judge(Action::Shell(format!("git apply <<'END-OF-PATCH'\n{text}\nEND-OF-PATCH")));
        }
        "recipes" => recipes(text),
        "plans" => plan(text),
        "settings" => {
            for host in hosts::ALL {
                settings(host, text);
            }
        }
        "mask" => mask(text),
        "documents" => documents(text),
        other => panic!("there is no target {other}"),
    }
});

fn judge(action: Action) {
    let findings = GUARD.assess(&ToolCall::new("Bash", action), &mut []).findings;
    assert!(
        findings
            .iter()
            .all(|finding| !finding.harm.is_empty() && !finding.harm.contains(char::is_control))
    );
}

/// The text is each kind of file that holds recipes.
fn recipes(text: &str) {
    for (file, command) in [
        ("Makefile", "make; make a X=1"),
        ("justfile", "just; just a b"),
        ("Taskfile.yml", "task; task a X=1 -- b"),
        ("pyproject.toml", "poe a b; pdm run a; hatch run a; task a; rye run a; pixi run a b"),
        ("composer.json", "composer a b"),
        ("tox.ini", "tox"),
    ] {
        std::fs::write(file, text).unwrap();
        judge(Action::Shell(command.to_owned()));
        std::fs::remove_file(file).unwrap();
    }
}

/// The text is both a secret file and the output. However it is split, it is masked alike.
fn mask(text: &str) {
    let values = parse_file(".env".as_ref(), text).into_iter().flat_map(|entry| entry.secrets);
    let secrets = Vec::from_iter(values.map(|value| Secret { name: "K".to_owned(), value }));
    let masker = Masker::new(&secrets);
    let mut stream = Stream::new(&masker);
    let mut streamed = Vec::new();
    for piece in text.as_bytes().chunks(text.len() % 7 + 1) {
        streamed.extend(stream.push(piece));
    }
    streamed.extend(stream.finish());
    assert_eq!(streamed, masker.mask(text).as_bytes());
    let mut between = text.to_owned();
    for found in masker.find(text).into_iter().rev() {
        between.replace_range(found.range, "\r");
    }
    for Secret { value, .. } in &secrets {
        assert!(value.contains('\r') || !between.contains(value));
    }
    masker.mask_for_record(text);
}

fn plan(text: &str) {
    let graph = || {
        let (plan, problems) = Plan::parse(text);
        plan.graph(None, 1, problems).map(|graph| graph.to_json().unwrap())
    };
    let first = graph();
    assert!(first == graph() && first.err().iter().flatten().all(|problem| problem.line > 0));
}

/// What the host accepted before, it accepts after; a second install changes nothing; and our
/// entries come out again.
fn settings(host: &'static hosts::Host, text: &str) {
    let ours = &Entries { host, form: Form::Shell };
    let Ok(installed) = hook_files::with_entries(ours, text) else { return };
    hook_files::parse_for(host, &installed).unwrap();
    assert_eq!(hook_files::with_entries(ours, &installed).unwrap(), installed);
    let removed =
        host.parse_settings(&hook_files::without_entries(ours, &installed).unwrap())
            .unwrap();
    assert!(
        hosts::hook_file::handlers(&removed).iter().all(|handler| !ours.include(handler.value))
    );
}

fn documents(text: &str) {
    Discovery::parse(text).problems(&Pipeline::default());
    let _ = (
        verdict::parse(text, "/repo", 500),
        verdict::blocker(text),
        versions::next_version(text, Default::default()),
    );
    let _ = (
        validate::manifest(text),
        validate::message(text, None, None),
        validate::events(text, None, 3),
    );
    let root = GUARD.world.root();
    let _ = backlog::check(
        text,
        "TASK-001",
        Stage::Verify,
        &Project { root, backlog_folder: root, changed: &[], remotes: &[] },
    );
    for name in ["package.json", "requirements.txt", "pyproject.toml", "go.mod", "Cargo.toml"] {
        let _ = versions::declared(name, text);
    }
    changelog::with_entry(
        text,
        &changelog::Release { version: "9.9.9", date: "2027-01-01", lines: &["new".to_owned()] },
        Some("1.0.0"),
    );
}
