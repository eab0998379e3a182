//! The one matcher for names and paths in tables and configuration.

use std::path::Path;

use glob::{MatchOptions, Pattern};

/// Whether `text` matches `pattern`, in which `*` stands for any text and nothing else is special.
///
/// Tables are matched on every call, so this compiles nothing.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    between.is_some_and(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some())
}

/// Whether `text` matches one of the space-separated wildcard patterns.
pub fn any_wildcard(patterns: &str, text: &str) -> bool {
    let fits = |end: Option<&u8>, other: Option<&u8>| end == Some(&b'*') || end == other;
    let may_match =
        |pattern: &[u8]| fits(pattern.last(), text.as_bytes().last()) && fits(pattern.first(), text.as_bytes().first());
    patterns.split_ascii_whitespace().any(|pattern| may_match(pattern.as_bytes()) && wildcard(pattern, text))
}

/// Whether a file name matches a shell glob.
pub fn glob_matches(glob: &str, name: &str) -> bool {
    glob == name || Pattern::new(glob).is_ok_and(|pattern| pattern.matches(name))
}

/// Whether a repository-relative path is covered by an entry that a user wrote: the path itself, a folder above it,
/// or a glob whose `*` crosses `/`.
pub fn covers(entry: &str, path: &Path) -> bool {
    let entry = entry.trim_start_matches("./").trim_end_matches('/');
    let matches = |pattern: Pattern| pattern.matches_path_with(path, MatchOptions::new());
    !entry.is_empty() && (path.starts_with(entry) || Pattern::new(entry).is_ok_and(matches))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_whole_words() {
        for (pattern, text) in [("a*", "ab"), ("*b", "ab"), ("a*b*c", "a-b-c"), ("*", ""), ("*b*", "abc")] {
            assert!(wildcard(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("ab*bc", "abc"), ("a*x*c", "abc")] {
            assert!(!wildcard(pattern, text), "{pattern} {text}");
        }
    }

    #[test]
    fn entries_cover_by_component_not_by_prefix() {
        assert!(covers("./fixtures/", Path::new("fixtures/a/test.key")));
        assert!(covers("fixtures/*.key", Path::new("fixtures/a/test.key")));
        assert!(!covers("fixtures", Path::new("fixtures-private/test.key")));
    }
}
