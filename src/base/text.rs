//! Text for people and models: word lists, plurals, digests, and making foreign text safe to show.

use std::fmt::Display;

use memchr::arch::all::memchr::One;
use sha2::{Digest, Sha256};

use super::masking::masked;

/// Whether `word` is one of the space-separated words of `list`. Tables are written this way to
/// stay readable.
pub fn listed(list: &str, word: &str) -> bool {
    entries_beginning(list, word).any(|entry| entry == word)
}

/// The words of a space-separated `list` that begin with `start`, which must not be empty.
pub fn entries_beginning<'a>(list: &'a str, start: &str) -> impl Iterator<Item = &'a str> {
    let mut end = start.len().saturating_sub(1);
    std::iter::from_fn(move || {
        // Searching is much faster than splitting. Options begin alike, so it is for the last byte.
        let last_byte = One::new(*start.as_bytes().last()?);
        loop {
            end += last_byte.find(list.as_bytes().get(end..)?)? + 1;
            let (before, rest) = list.as_bytes().split_at(end - start.len());
            if before.last().is_none_or(u8::is_ascii_whitespace)
                && rest.starts_with(start.as_bytes())
                && let Some(entry) = list[before.len()..].split_ascii_whitespace().next()
                && entry.starts_with(start)
            {
                return Some(entry);
            }
        }
    })
}

/// The text without the byte-order mark that editors on Windows put in front of UTF-8.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// A user's file as text to search, in whatever encoding it was saved. Without its zero bytes and
/// its mark, UTF-16 has the same ASCII as any other.
pub fn searchable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches(['\u{feff}', '\u{fffd}']).replace('\0', "")
}

/// `edited` with the line ends and the byte-order mark of `original`.
pub fn in_style_of(original: &str, edited: &str) -> String {
    let bom = &original[..original.len() - without_bom(original).len()];
    let edited = without_bom(edited);
    if original.contains("\r\n") {
        format!("{bom}{}", edited.replace("\r\n", "\n").replace('\n', "\r\n"))
    } else {
        format!("{bom}{edited}")
    }
}

/// Whether a character moves the cursor, reorders text or hides in it.
pub fn is_deceptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// Foreign text as one harmless line of at most `limit` bytes, with its secrets masked.
pub fn one_line(text: &str, limit: usize) -> String {
    // A secret that the limit would cut in two is only recognised whole.
    const LONGEST_SECRET: usize = 8192;
    let text = masked(&shortened(text.trim(), limit.saturating_add(LONGEST_SECRET)));
    let visible = |c: char| if is_deceptive(c) { ' ' } else { c };
    let line: String = text.chars().take(limit + 1).map(visible).collect();
    shortened(&line, limit)
}

/// At most `limit` bytes, cut on a character boundary, with the cut marked.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))])
}

/// "1 file", "3 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b, c and 4 more".
pub fn first_few<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 5;
    let mut items = items.into_iter();
    let shown = items
        .by_ref()
        .take(SHOWN)
        .map(|item| one_line(&item.to_string(), 120))
        .collect::<Vec<_>>()
        .join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// The SHA-256 digest, in hexadecimal.
pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// A name for a file that stands for some bytes: the first half of their SHA-256 digest.
pub fn short_hash(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes)[..16])
}

/// Two lower-case hexadecimal digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut digits = vec![0; 2 * bytes.len()];
    for (at, byte) in bytes.iter().enumerate() {
        digits[2 * at] = DIGITS[usize::from(byte >> 4)];
        digits[2 * at + 1] = DIGITS[usize::from(byte & 0xf)];
    }
    String::from_utf8(digits).expect("the digits are ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_listed() {
        let list = "git git-lfs legit\n  tig";
        assert!(listed(list, "git") && listed(list, "legit") && listed(list, "tig"));
        for word in ["", " ", "it", "gi", "lfs", "git git-lfs", " tig"] {
            assert!(!listed(list, word), "{word:?}");
        }
        assert_eq!(Vec::from_iter(entries_beginning(list, "gi")), ["git", "git-lfs"]);
    }

    #[test]
    fn searching_a_list_finds_what_splitting_it_would() {
        let mut random = fastrand::Rng::with_seed(19);
        let mut text = |longest| -> String {
            let length = random.usize(..=longest);
            (0..length).filter_map(|_| random.choice(['a', 'b', 'é', ' ', '\n'])).collect()
        };
        for _ in 0..5_000 {
            let list = text(40);
            let start = text(3);
            let entries = list.split_ascii_whitespace();
            let wanted = entries.filter(|entry| !start.is_empty() && entry.starts_with(&start));
            assert!(entries_beginning(&list, &start).eq(wanted), "{list:?} {start:?}");
        }
    }

    #[test]
    fn foreign_text_cannot_steer_a_terminal() {
        assert_eq!(one_line("a\u{1b}[2J\nb\u{202e}c\u{9b}", 80), "a [2J b c ");
    }

    #[test]
    fn cuts_fall_on_character_boundaries_and_within_the_limit() {
        assert_eq!(shortened("ééééé", 8), "éé…");
        assert_eq!(one_line("abcdefghi", 8), "abcde…");
        assert_eq!(one_line("abcdefgh", 8), "abcdefgh");
    }

    #[test]
    fn no_part_of_a_secret_outlasts_a_cut() {
        assert_eq!(one_line(&format!("use npm_{} now", "a1".repeat(18)), 20), "use [masked:regis…");
    }

    #[test]
    fn hex_keeps_leading_zeros() {
        assert_eq!(hex(&[0x00, 0x0a, 0xf3]), "000af3");
    }

    #[test]
    fn long_lists_are_summed_up() {
        assert_eq!(first_few(1..=7), "1, 2, 3, 4, 5 and 2 more");
    }
}
