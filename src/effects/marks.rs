//! Values that are only partly known.
//!
//! A [`Word`] is text in which Unicode noncharacters mark what is not known. Marks survive joining,
//! splitting and parsing anew, so `bash -c "echo $TOKEN"` needs no bookkeeping to stay a printed
//! secret. The functions here take any slice of a word.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::ops::{Add, AddAssign, Deref};
use std::path::Path;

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
/// Any text but the empty one: `UNKNOWN` followed by `NAME`.
pub const NOT_EMPTY: &str = "\u{fdd0}\u{fdd5}";
/// A list of every process or container of a kind: `UNKNOWN`, followed by a mark of its own.
pub const EVERYTHING: &str = "\u{fdd0}\u{fde8}";
/// Any number of folders and a name, never `..`.
pub const BELOW: &str = "\u{fdd6}";

/// Stands for the name of the branch that is checked out, since git takes it for that too.
pub const CURRENT_BRANCH: &str = "HEAD";

/// A `*` that was not quoted.
pub const STAR: char = '\u{fdd7}';
/// A `?` that was not quoted.
pub const QUESTION: char = '\u{fdd8}';
/// A `[` that was not quoted.
pub const BRACKET: char = '\u{fdd9}';

/// Stands for what the analysis could not work out, in any text that an effect carries.
pub const UNKNOWN_TEXT: char = '…';

/// A word is a value that may hold marks: an argument, a variable's value or a program's output.
///
/// No effect has a field of this type. Text for people and policies goes through [`shown`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(String);

impl Word {
    /// A word of which nothing is known.
    pub fn unknown() -> Self {
        UNKNOWN.into()
    }

    /// The word that spells a path.
    pub fn from_path(path: &Path) -> Self {
        Self(path.to_string_lossy().into_owned())
    }

    /// Whether nothing is known of it, not even that it is a secret or a download.
    pub fn is_unknown(&self) -> bool {
        self.0 == UNKNOWN
    }

    /// The text, with its marks.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Word {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Keeps the marks, so that `format!` can build one word from others.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<String> for Word {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl AddAssign<&str> for Word {
    fn add_assign(&mut self, text: &str) {
        self.0 += text;
    }
}

impl Add<&str> for Word {
    type Output = Self;

    fn add(self, text: &str) -> Self {
        Self(self.0 + text)
    }
}

impl<T: AsRef<str>> FromIterator<T> for Word {
    fn from_iter<I: IntoIterator<Item = T>>(pieces: I) -> Self {
        let mut word = Self::default();
        for piece in pieces {
            word += piece.as_ref();
        }
        word
    }
}

/// Lends each of some words as a slice, the form in which options are cut out of them.
pub fn strs(words: &[impl AsRef<str>]) -> Vec<&str> {
    words.iter().map(AsRef::as_ref).collect()
}

/// Whether a character is a mark of any kind.
pub fn is_mark(c: char) -> bool {
    ('\u{fdd0}'..='\u{fdef}').contains(&c)
}

/// Whether a character is a mark that may stand for any text, slashes and `..` included.
pub fn is_opaque(c: char) -> bool {
    ('\u{fdd0}'..='\u{fdd4}').contains(&c)
}

/// Whether a character is an active glob character.
pub fn is_glob(c: char) -> bool {
    (STAR..=BRACKET).contains(&c)
}

/// Whether the value is exactly this text, once its glob characters are read as written.
pub fn is_known(value: &str) -> bool {
    value.is_ascii() || value.chars().all(|c| !is_mark(c) || is_glob(c))
}

/// Whether the value can be compared with another: it is known, and stands for nothing else.
pub fn is_comparable(value: &str) -> bool {
    is_known(value) && value != CURRENT_BRANCH
}

/// Whether `mark` stands at the start of a line of `text`, or right after another mark.
pub fn starts_a_line(mark: &str, text: &str) -> bool {
    text.match_indices(mark).any(|(at, _)| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        before.chars().last().is_none_or(|c| c == '\n' || is_mark(c))
    })
}

/// The active form of a glob character. Any other character stays as it is.
pub fn as_glob(c: char) -> char {
    match c {
        '*' => STAR,
        '?' => QUESTION,
        '[' => BRACKET,
        other => other,
    }
}

/// A pattern that a program expands itself, with its glob characters made active.
pub fn globbed(pattern: &str) -> Word {
    Word(pattern.chars().map(as_glob).collect())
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
    if unknown.is_some() && value.contains(NOT_EMPTY) {
        return value.replace(NOT_EMPTY, UNKNOWN).chars().map(plain).collect();
    }
    value.chars().map(plain).collect()
}

/// An unknown value made from `source`: still a secret or a download if that was one.
pub fn derived(source: &str) -> Word {
    if source.is_ascii() || source == UNKNOWN {
        return Word::unknown();
    }
    let lasting = [SECRET, ENVIRONMENT, DOWNLOADED, DECODED];
    let kept: Word = lasting.into_iter().filter(|mark| source.contains(mark)).collect();
    if kept.is_empty() { Word::unknown() } else { kept }
}
