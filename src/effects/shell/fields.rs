//! The last steps of word expansion: braces, `~` and splitting into fields.
//!
//! By now a word is one string in which the characters that were not quoted have become marks.

use crate::effects::marks::{NAME, Word};

/// Ends one field and begins the next.
pub const SPLIT: char = '\u{fdda}';
/// A `{` that was not quoted.
pub const OPEN: char = '\u{fddb}';
/// A `,` that was not quoted, after such a brace.
pub const COMMA: char = '\u{fddc}';
/// A `}` that was not quoted.
pub const CLOSE: char = '\u{fddd}';
/// Keeps a field that was quoted, even if it is empty.
pub const QUOTED: char = '\u{fdde}';
/// A `~` that was not quoted, at the start of a word.
pub const TILDE: char = '\u{fddf}';

/// More alternatives than this in one word are not followed.
const MAX_ALTERNATIVES: usize = 256;
/// A longer sequence such as `{1..100}` stands for any one name.
const MAX_SEQUENCE: u64 = 12;
/// The most text that one group in braces may expand to.
const MAX_EXPANDED_BYTES: usize = 1 << 16;

/// Quoting says what happens to a value that is expanded into a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// In an argument, it is split and globbed.
    Bare,
    /// In the value of an assignment or the like, neither happens.
    Whole,
    /// In double quotes, only a list such as `$@` is split.
    Double,
}

/// The words that one with braces stands for, or `None` if there are too many.
pub fn expand_braces(word: &str) -> Option<Vec<String>> {
    let mut pending = vec![word.to_owned()];
    let mut done = Vec::new();
    for _ in 0..2 * MAX_ALTERNATIVES {
        let Some(word) = pending.pop() else { return Some(done) };
        let Some(close) = word.find(CLOSE) else {
            done.push(word);
            continue;
        };
        // The innermost group first. That gives the shell's words, though not always in its order
        // or as often.
        let after = &word[close + CLOSE.len_utf8()..];
        let Some((before, group)) = word[..close].rsplit_once(OPEN) else {
            pending.push(format!("{}}}{after}", &word[..close]));
            continue;
        };
        let choices = choices_in(group);
        if choices.len() * word.len() > MAX_EXPANDED_BYTES {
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
    let words = expand_braces(&marked)?;
    Some(words.iter().map(|word| finished(word).replace(['{', '}'], "")).collect())
}

/// What the text between two braces stands for: a list, a sequence, or itself.
fn choices_in(group: &str) -> Vec<String> {
    if group.contains(COMMA) {
        return group.split(COMMA).map(str::to_owned).collect();
    }
    if let Some(numbers) = short_sequence(group) {
        return numbers;
    }
    let is_plain = group.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
    if is_plain && group.contains("..") {
        return vec![NAME.to_owned()];
    }
    vec![format!("{{{group}}}")]
}

/// The numbers of a sequence such as `1..5`, if it rises, is short and is not padded with zeros.
fn short_sequence(group: &str) -> Option<Vec<String>> {
    let (from, to) = group.split_once("..")?;
    let first: i64 = from.parse().ok()?;
    let last: i64 = to.parse().ok()?;
    let is_padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    if is_padded || first > last || first.abs_diff(last) >= MAX_SEQUENCE {
        return None;
    }
    Some((first..=last).map(|number| number.to_string()).collect())
}

/// The name after a leading `~`, and the path after that name.
pub fn split_tilde(word: &str) -> Option<(&str, &str)> {
    let rest = word.strip_prefix(TILDE)?;
    let (name, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "+-_.".contains(c));
    is_name.then_some((name, path))
}

/// The finished fields of a word.
pub fn split(word: &str) -> impl Iterator<Item = Word> {
    word.split(SPLIT).filter(|field| !field.is_empty()).map(finished)
}

/// The text without this module's marks.
pub fn finished(word: &str) -> Word {
    if word.is_ascii() {
        return word.into();
    }
    let plain = |c: char| match c {
        QUOTED => None,
        SPLIT => Some(' '),
        OPEN => Some('{'),
        COMMA => Some(','),
        CLOSE => Some('}'),
        TILDE => Some('~'),
        other => Some(other),
    };
    word.chars().filter_map(plain).collect::<String>().into()
}
