//! The project's own conventions.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use harness::policy::Verdict;
use harness::policy::rules::{self, Strength};

use crate::support::tree;

/// A module may use only those before it.
const LAYERS: &[&str] = &[
    "support", "world", "store", "plan", "contract", "versions", "event", "hosts", "config", "effects", "loss",
    "sessions", "features", "policy", "guard", "consent", "undo", "install", "hook", "doctor", "teams", "replay",
    "cli",
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Each source file's top module, path and text.
fn sources() -> Vec<(String, PathBuf, String)> {
    let source = root().join("src");
    let files = tree(&source, &|path| path.ends_with("src/lib.rs") || path.ends_with("src/main.rs"))
        .into_iter()
        .filter(|(path, _)| path.is_file());
    let module = |path: &Path| {
        path.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs").to_owned()
    };
    files.map(|(path, (_, content))| (module(&path), path, String::from_utf8(content).unwrap())).collect()
}

#[test]
fn dependencies_point_one_way() {
    for (module, path, text) in sources() {
        let above = &LAYERS[LAYERS.iter().position(|layer| *layer == module).unwrap() + 1..];
        for used in text.split("crate::").skip(1) {
            let names = used
                .strip_prefix('{')
                .map_or_else(|| used.split(|c: char| !c.is_alphanumeric()).next(), |list| list.split('}').next());
            assert!(
                names.unwrap().split(", ").all(|name| !above.contains(&name)),
                "{path:?} uses a module above it: {used:.30}"
            );
        }
    }
}

#[test]
fn deciding_code_writes_nothing_and_only_the_shell_module_knows_the_parser() {
    for (module, path, text) in sources() {
        if ["effects", "loss", "policy", "guard"].contains(&module.as_str()) {
            let forbidden = ["std::fs", "fs_err", "std::process", "time::now", "env::var", "files::replace", "store::"];
            assert_eq!(forbidden.iter().find(|name| text.contains(**name)), None, "{path:?}");
        }
        assert!(!text.contains("shuck_") || path.starts_with(root().join("src/effects/shell")), "{path:?}");
    }
}

/// `BLESS=1 cargo test` rewrites the table.
#[test]
fn the_rule_reference_is_the_rule_catalogue() {
    let mut table = "| Rule | Verdict | Level can change | Covers |\n|---|---|---|---|\n".to_owned();
    for rule in rules::ALL {
        let (verdict, adjustable) = match rule.strength {
            Strength::Fixed(verdict) => (verdict, "no"),
            Strength::Gate => (Verdict::Deny, "by `gates.mode`"),
            Strength::Adjustable(level) => (Verdict::of(level).unwrap(), "yes"),
        };
        writeln!(table, "| `{}` | {verdict} | {adjustable} | {} |", rule.id, rule.covers).unwrap();
    }
    let path = root().join("docs/rules.md");
    let page = std::fs::read_to_string(path).unwrap();
    let start = page.find("| Rule |").unwrap();
    let current = format!("{}{table}{}", &page[..start], &page[start + page[start..].find("\n\n").unwrap() + 1..]);
    assert_generated("docs/rules.md", &current);
}

#[track_caller]
pub fn assert_generated(path: &str, text: &str) {
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(root().join(path), text).unwrap();
    }
    assert!(
        std::fs::read_to_string(root().join(path)).unwrap() == text,
        "{path} is out of date; run `BLESS=1 cargo test`"
    );
}
