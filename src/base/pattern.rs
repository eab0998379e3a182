//! The one matcher for names and paths in tables and configuration.

use std::path::Path;

use glob::Pattern;

const SPECIAL: [char; 3] = ['*', '?', '['];

/// Whether `text` matches `pattern`, in which `*` stands for any text and nothing else is special.
///
/// Tables are matched on every call, so this compiles nothing.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut unmatched) = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail))
    else {
        return false;
    };
    for part in middle.split('*') {
        let Some((_, after)) = unmatched.split_once(part) else { return false };
        unmatched = after;
    }
    true
}

/// Whether `text` matches one of the space-separated wildcard patterns.
pub fn any_wildcard(patterns: &str, text: &str) -> bool {
    // The first and last bytes rule out most patterns before any search.
    let fits = |end: Option<&u8>, other: Option<&u8>| end == Some(&b'*') || end == other;
    let may_match = |pattern: &[u8]| {
        fits(pattern.last(), text.as_bytes().last())
            && fits(pattern.first(), text.as_bytes().first())
    };
    patterns
        .split_ascii_whitespace()
        .any(|pattern| may_match(pattern.as_bytes()) && wildcard(pattern, text))
}

/// Whether a file name matches a shell glob.
pub fn glob_matches(glob: &str, name: &str) -> bool {
    glob == name || Pattern::new(glob).is_ok_and(|pattern| pattern.matches(name))
}

/// A path pattern is what a user wrote for repository-relative paths: a path with all below it, or
/// a glob whose `*` crosses `/`.
pub struct PathPattern<'a> {
    entry: &'a str,
    glob: Option<Pattern>,
}

impl<'a> PathPattern<'a> {
    /// Reads an entry. A leading `./` and a closing `/` mean nothing.
    pub fn new(entry: &'a str) -> Self {
        let entry = entry.trim_start_matches("./").trim_end_matches('/');
        // What is no valid glob is a plain path.
        let glob = if entry.contains(SPECIAL) { Pattern::new(entry).ok() } else { None };
        Self { entry, glob }
    }

    /// What every path that it covers begins with.
    pub fn prefix(&self) -> &'a str {
        self.entry.split(SPECIAL).next().unwrap_or_default()
    }

    /// The path at or below which all lies that it covers.
    pub fn top(&self) -> &'a Path {
        if self.prefix() == self.entry {
            return Path::new(self.entry);
        }
        Path::new(self.prefix().rsplit_once('/').map_or("", |(folder, _)| folder))
    }

    /// Whether it covers `path`. Brackets also stand for themselves, as in `app/[id]/page.tsx`.
    pub fn covers(&self, path: &Path) -> bool {
        let matches = |glob: &Pattern| {
            path.ancestors().any(|above| above != Path::new("") && glob.matches_path(above))
        };
        !self.entry.is_empty()
            && (path.starts_with(self.entry) || self.glob.as_ref().is_some_and(matches))
    }

    /// Whether some path could be covered by both. Where that cannot be told, it could.
    pub fn meets(&self, other: &Self) -> bool {
        self.reaches_into(other) || other.reaches_into(self)
    }

    fn reaches_into(&self, narrower: &Self) -> bool {
        if self.covers(Path::new(narrower.entry)) {
            return true;
        }
        if !self.has_wildcard() || !narrower.prefix().starts_with(self.prefix()) {
            return false;
        }
        if narrower.has_wildcard() {
            self.suffix().ends_with(narrower.suffix()) || narrower.suffix().ends_with(self.suffix())
        } else {
            // A name without an ending is taken for a folder, which may hold anything.
            Path::new(narrower.entry).extension().is_none()
        }
    }

    fn has_wildcard(&self) -> bool {
        self.entry.contains(['*', '?'])
    }

    fn suffix(&self) -> &'a str {
        self.entry.rsplit(['*', '?', ']']).next().unwrap_or_default()
    }
}

/// Whether the `PathPattern` written as `entry` covers `path`.
pub fn covers(entry: &str, path: &Path) -> bool {
    PathPattern::new(entry).covers(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_whole_words() {
        for (pattern, text) in
            [("a*", "ab"), ("*b", "ab"), ("a*b*c", "a-b-c"), ("*", ""), ("*b*", "abc")]
        {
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
