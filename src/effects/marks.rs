//! Values that are only partly known.
//!
//! A value is an ordinary string in which Unicode noncharacters mark what is not known. Marks survive joining,
//! splitting and re-parsing, so `bash -c "echo $TOKEN"` needs no bookkeeping to stay a printed secret.

use std::borrow::Cow;

use super::UNKNOWN_TEXT;

/// Any text at all.
pub const UNKNOWN: &str = "\u{fdd0}";
/// The value of a secret variable.
pub const SECRET: &str = "\u{fdd1}";
/// A listing of the whole environment.
pub const ENVIRONMENT: &str = "\u{fdd2}";
/// Text from another machine.
pub const DOWNLOADED: &str = "\u{fdd3}";
/// Text that a decoder such as `base64 -d` produced.
pub const DECODED: &str = "\u{fdd4}";
/// Part of one new file name: a process id, a date, the suffix from `mktemp`.
pub const NAME: &str = "\u{fdd5}";
/// Any number of folders and a name, never `..`.
pub const BELOW: &str = "\u{fdd6}";

/// Glob characters that were not quoted.
pub const STAR: char = '\u{fdd7}';
pub const QUESTION: char = '\u{fdd8}';
pub const BRACKET: char = '\u{fdd9}';

pub fn is_mark(c: char) -> bool {
    ('\u{fdd0}'..='\u{fdef}').contains(&c)
}

/// A mark that may stand for any text, slashes and `..` included.
pub fn is_opaque(c: char) -> bool {
    ('\u{fdd0}'..='\u{fdd4}').contains(&c)
}

pub fn is_glob(c: char) -> bool {
    (STAR..=BRACKET).contains(&c)
}

/// Whether the value is exactly this text, once its glob characters are read as written.
pub fn is_known(value: &str) -> bool {
    value.is_ascii() || value.chars().all(|c| !is_mark(c) || is_glob(c))
}

pub fn as_glob(c: char) -> char {
    match c {
        '*' => STAR,
        '?' => QUESTION,
        '[' => BRACKET,
        other => other,
    }
}

/// A pattern that a program expands itself, with its glob characters made active.
pub fn globbed(pattern: &str) -> String {
    pattern.chars().map(as_glob).collect()
}

/// The value with glob characters as written, and other marks left in.
pub fn unglobbed(value: &str) -> Cow<'_, str> {
    rewritten(value, None)
}

/// The value for people and policies.
pub fn shown(value: &str) -> Cow<'_, str> {
    rewritten(value, Some(UNKNOWN_TEXT))
}

/// The value as a glob that covers whatever is not known.
pub fn as_pattern(value: &str) -> Cow<'_, str> {
    rewritten(value, Some('*'))
}

fn rewritten(value: &str, unknown: Option<char>) -> Cow<'_, str> {
    if value.is_ascii() {
        return Cow::Borrowed(value);
    }
    let plain = |c: char| match c {
        STAR => '*',
        QUESTION => '?',
        BRACKET => '[',
        mark if is_mark(mark) => unknown.unwrap_or(mark),
        other => other,
    };
    value.chars().map(plain).collect()
}

/// An unknown value made from `source`: still a secret or a download if that was one.
pub fn derived(source: &str) -> String {
    if source.is_ascii() || source == UNKNOWN {
        return UNKNOWN.to_owned();
    }
    let kept: String = [SECRET, ENVIRONMENT, DOWNLOADED, DECODED]
        .into_iter()
        .filter(|mark| source.contains(mark))
        .collect();
    if kept.is_empty() { UNKNOWN.to_owned() } else { kept }
}
