//! The last steps of word expansion: braces, `~` and splitting into fields.
//!
//! By now a word is one string in which the characters that were not quoted have become marks.

use crate::effects::marks::NAME;

pub const SPLIT: char = '\u{fdda}';
pub const OPEN: char = '\u{fddb}';
pub const COMMA: char = '\u{fddc}';
pub const CLOSE: char = '\u{fddd}';
/// Keeps a field that was quoted, even if it is empty.
pub const QUOTED: char = '\u{fdde}';
pub const TILDE: char = '\u{fddf}';

/// More alternatives than this in one word are not followed.
const MAX_ALTERNATIVES: usize = 256;
/// A longer sequence such as `{1..100}` stands for any one name.
const MAX_SEQUENCE: u64 = 12;

/// `None` if there are too many.
pub fn expand_braces(word: String) -> Option<Vec<String>> {
    let (mut pending, mut done) = (vec![word], Vec::new());
    for _ in 0..2 * MAX_ALTERNATIVES {
        let Some(word) = pending.pop() else { return Some(done) };
        let Some(close) = word.find(CLOSE) else {
            done.push(word);
            continue;
        };
        // The innermost group first. That gives the shell's words, though not always in its order or as often.
        let after = &word[close + CLOSE.len_utf8()..];
        let Some((before, group)) = word[..close].rsplit_once(OPEN) else {
            pending.push(format!("{}}}{after}", &word[..close]));
            continue;
        };
        let choices = if group.contains(COMMA) {
            Some(group.split(COMMA).map(str::to_owned).collect())
        } else {
            sequence(group)
        };
        let choices = choices.unwrap_or_else(|| vec![format!("{{{group}}}")]);
        if choices.len() * word.len() > 1 << 16 {
            return None;
        }
        for choice in choices.iter().rev() {
            let alternative = format!("{before}{choice}{after}");
            if !before.contains(OPEN) || !pending.contains(&alternative) {
                pending.push(alternative);
            }
        }
    }
    None
}

/// The globs that one with braces stands for, in a program that expands them itself.
pub fn glob_alternatives(glob: &str) -> Option<Vec<String>> {
    let marked = glob
        .replace('{', &OPEN.to_string())
        .replace(',', &COMMA.to_string())
        .replace('}', &CLOSE.to_string());
    // Unlike a shell, such a program also opens a group of one.
    Some(expand_braces(marked)?.iter().map(|word| finished(word).replace(['{', '}'], "")).collect())
}

fn sequence(group: &str) -> Option<Vec<String>> {
    let (from, to) = group.split_once("..")?;
    let is_plain = |text: &str| text == "0" || !text.starts_with('0');
    match (from.parse::<i64>(), to.parse::<i64>()) {
        (Ok(first), Ok(last))
            if first <= last
                && first.abs_diff(last) < MAX_SEQUENCE
                && is_plain(from)
                && is_plain(to) =>
        {
            Some((first..=last).map(|number| number.to_string()).collect())
        }
        _ => group
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'))
            .then(|| vec![NAME.to_owned()]),
    }
}

/// Expands a leading `~`, given what the name after it stands for.
pub fn expand_tilde(word: String, folder_of: impl FnOnce(&str) -> String) -> String {
    let Some(rest) = word.strip_prefix(TILDE) else { return word };
    let (name, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    if name.chars().all(|c| c.is_ascii_alphanumeric() || "+-_.".contains(c)) {
        folder_of(name) + path
    } else {
        word
    }
}

pub fn split(word: &str) -> impl Iterator<Item = String> {
    word.split(SPLIT).filter(|field| !field.is_empty()).map(finished)
}

/// The text without this module's marks.
pub fn finished(word: &str) -> String {
    let plain = |c: char| match c {
        QUOTED => None,
        SPLIT => Some(' '),
        OPEN => Some('{'),
        COMMA => Some(','),
        CLOSE => Some('}'),
        TILDE => Some('~'),
        other => Some(other),
    };
    if word.is_ascii() { word.to_owned() } else { word.chars().filter_map(plain).collect() }
}
