//! The project's own conventions.

use std::fmt::Write;
use std::path::Path;

use harness::policy::Verdict;
use harness::policy::rules::{self, Strength};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// `BLESS=1 cargo test` rewrites the table.
#[test]
fn the_rule_reference_is_the_rule_catalogue() {
    let mut table =
        "| Rule | Verdict | Level can change | Covers |\n|---|---|---|---|\n".to_owned();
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
    let current = format!(
        "{}{table}{}",
        &page[..start],
        &page[start + page[start..].find("\n\n").unwrap() + 1..]
    );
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
