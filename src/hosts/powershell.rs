//! The small part of PowerShell that can be said in a POSIX shell's words.

use super::event::Action;
use crate::base::text::listed;

const SEPARATORS: [char; 4] = [';', '|', '&', '\n'];
/// Beside letters, digits and separators, the characters that mean the same in both languages.
const PLAIN: &str = " -_./:=~*+'\"";
/// Programs for which PowerShell has no alias of its own, and which get their words as written.
const PROGRAMS: &str = "git gh npm npx pnpm yarn bun node cargo go dotnet python python3 pip uv \
                        pytest make docker kubectl terraform rg harness";
/// Cmdlets with their aliases, and the commands that do as much or more.
const CMDLETS: [(&str, &str); 6] = [
    ("get-childitem gci dir ls test-path", "ls"),
    ("get-location gl pwd", "pwd"),
    ("set-location sl cd", "cd"),
    ("write-output write-host echo", "echo"),
    ("get-content gc type cat", "cat"),
    ("remove-item ri del erase rd rmdir rm", "rm -rf"),
];
/// Parameters that do not change which files a cmdlet gets.
const PARAMETERS: &str = "-path -literalpath -recurse -force -raw -name";

/// A shell command that does the same, or else the command as it is.
pub(super) fn action(command: String) -> Action {
    match translated(&command) {
        Some(equivalent) => Action::Shell(equivalent),
        None => Action::PowerShell(command),
    }
}

fn translated(command: &str) -> Option<String> {
    let command = command.trim().replace("\r\n", "\n").replace(" 2>&1", "");
    let is_plain =
        |c: char| c.is_ascii_alphanumeric() || PLAIN.contains(c) || SEPARATORS.contains(&c);
    if !command.chars().all(is_plain) {
        return None;
    }
    let mut equivalent = String::new();
    for part in command.split_inclusive(SEPARATORS) {
        let simple = part.trim_end_matches(SEPARATORS);
        equivalent += &simple_command(simple)?;
        equivalent += &part[simple.len()..];
    }
    Some(equivalent)
}

fn simple_command(text: &str) -> Option<String> {
    // This fails where a separator lay within quotes.
    let words = shell_words::split(text).ok()?;
    let Some((name, arguments)) = words.split_first() else { return Some(String::new()) };
    if listed(PROGRAMS, name) {
        return Some(text.to_owned());
    }
    let (_, program) =
        CMDLETS.iter().find(|(names, _)| listed(names, &name.to_ascii_lowercase()))?;
    let mut operands = Vec::new();
    for word in arguments {
        if listed(PARAMETERS, &word.to_ascii_lowercase()) {
            continue;
        }
        // A drive such as `env:` holds no files, and a cmdlet expands `*` and `~` even in quotes.
        if word.starts_with('-') || word.contains([':', '*', '~']) {
            return None;
        }
        operands.push(word);
    }
    // Without operands these take their paths from the pipeline.
    if operands.is_empty() && matches!(*program, "cat" | "rm -rf") {
        return None;
    }
    Some(format!("{program} {}", shell_words::join(operands)))
}
