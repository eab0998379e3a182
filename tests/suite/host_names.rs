//! Only `src/hosts` names a host, so that a new host is one new file there.

use std::path::Path;

use harness::hosts::{self, Host};

use crate::support::tree;

/// Text that may stand anywhere although it has a host's name in it.
const EXCEPTIONS: [&str; 5] = [
    // Documented paths of our own, whichever host is used.
    ".claude/sessions",
    ".claude/memory/decisions.md",
    "ends_with(\".claude\")",
    // The help text of a rule.
    "On Codex and Cursor,",
    // A place in a log.
    "join(\"cursor\")",
];

/// Whether a line of code names `host`.
fn names(line: &str, host: &Host) -> bool {
    let id = host.id;
    if id != "cursor" {
        return line.to_lowercase().contains(id);
    }
    // This one is also an ordinary word.
    ["\"cursor", ".cursor\"", ".cursor/", "CURSOR_", "hosts::cursor", "cursor::HOST", "\"Cursor"]
        .iter()
        .any(|spelling| line.contains(spelling))
}

/// The numbers of the lines that name a host, apart from comments and unit tests.
fn offending_lines(source: &str) -> Vec<usize> {
    let mut numbers = Vec::new();
    let code = source.lines().take_while(|line| *line != "mod tests {");
    for (index, line) in code.enumerate() {
        let line = EXCEPTIONS.iter().fold(line.to_owned(), |line, text| line.replace(text, ""));
        let is_comment = line.trim_start().starts_with("//");
        if !is_comment && hosts::ALL.iter().any(|host| names(&line, host)) {
            numbers.push(index + 1);
        }
    }
    numbers
}

#[test]
fn the_search_finds_each_way_to_name_a_host() {
    for host in hosts::ALL {
        for text in [host.id, host.name, host.program, host.home_folder, host.session_variable] {
            assert_eq!(offending_lines(&format!("// {text}\nf(\"{text}\");")), [2], "{text}");
        }
        assert_eq!(offending_lines(&format!("f(&{}::HOST);", host.id)), [1]);
    }
}

#[test]
fn no_code_outside_hosts_names_a_host() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut places = Vec::new();
    for (path, (_, content)) in tree(&source, &|path| path == source.join("hosts")) {
        if path.extension().is_some_and(|extension| extension == "rs") {
            for number in offending_lines(&String::from_utf8(content).unwrap()) {
                places.push(format!("{}:{number}", path.display()));
            }
        }
    }
    assert!(places.is_empty(), "give `Host` a field for these:\n{}", places.join("\n"));
}
