//! Reading the entries of a secret file, in the formats that such files have.

use std::path::Path;

use serde_json::Value;

use super::judge::secrets_of;
use crate::base::files::name_of;
use crate::base::text::without_bom;

/// An entry is one named value of a file.
#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    /// Its key, or the file's name if the format has no keys.
    pub name: String,
    pub value: String,
    /// The parts of the value that are secret, in each spelling. A harmless entry has none.
    pub secrets: Vec<String>,
}

impl Entry {
    /// Whether any part of the value is secret.
    pub fn is_secret(&self) -> bool {
        !self.secrets.is_empty()
    }

    fn new(name: &str, value: &str) -> Self {
        Self::judged_as(name, name, value)
    }

    /// An entry whose place in the file, and not its name, says that it is a password.
    fn password(name: &str, value: &str) -> Self {
        Self::judged_as("password", name, value)
    }

    fn judged_as(label: &str, name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: value.to_owned(), secrets: secrets_of(label, value) }
    }
}

/// The entries of the file at `path`, whose content is `text`.
pub fn parse_file(path: &Path, text: &str) -> Vec<Entry> {
    let file = name_of(path);
    let text = without_bom(text).replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim();
    let mut entries = Vec::new();
    if text.starts_with(['{', '['])
        && let Ok(json) = serde_json::from_str(text)
    {
        add_json(file, &json, &mut entries);
    } else if file.ends_with("netrc") || file == ".authinfo" {
        let words: Vec<&str> = text.split_whitespace().collect();
        for pair in words.windows(2).filter(|pair| pair[0] == "password") {
            entries.push(Entry::password(file, pair[1].trim_matches('"')));
        }
    } else if file == ".pgpass" {
        for password in text.lines().filter_map(|line| line.splitn(5, ':').nth(4)) {
            entries.push(Entry::password(file, &password.replace("\\:", ":")));
        }
    } else if is_one_value(text) {
        entries.push(Entry::password(file, text));
    } else {
        let mut rest = text;
        while !rest.is_empty() {
            rest = add_line(file, rest, &mut entries).trim_start();
        }
    }
    entries
}

/// Whether the file is a token and nothing else. Base64 ends in `=` signs.
fn is_one_value(text: &str) -> bool {
    let is_empty_setting = text.ends_with('=') && !text.contains(|c: char| c.is_ascii_lowercase());
    !text.is_empty()
        && !is_empty_setting
        && !text.starts_with(['#', '['])
        && !text.trim_end_matches('=').contains(['=', ' ', '\n'])
}

fn add_json(name: &str, json: &Value, entries: &mut Vec<Entry>) {
    match json {
        Value::Object(fields) => {
            for (name, field) in fields {
                add_json(name, field, entries);
            }
        }
        Value::Array(items) => {
            for item in items {
                add_json(name, item, entries);
            }
        }
        Value::String(text) => entries.push(Entry::new(name, text)),
        other => entries.push(Entry::new(name, &other.to_string())),
    }
}

/// Adds the entry that begins a text of dotenv, INI, TOML, YAML or PEM, and returns what follows.
fn add_line<'a>(file: &str, text: &'a str, entries: &mut Vec<Entry>) -> &'a str {
    let line = text.lines().next().unwrap_or(text);
    if line.starts_with("-----BEGIN") {
        let (block, rest) = split_pem(text);
        entries.push(Entry::new(file, block));
        return rest;
    }
    let Some((name, start)) = name_and_start_of_value(line) else {
        // A line of `.git-credentials`, or of a list of keys.
        if !line.contains(' ') && !line.starts_with(['#', ';', '[']) && !line.ends_with(':') {
            entries.push(Entry::judged_as("", file, line));
        }
        return &text[line.len()..];
    };
    // An old key that is commented out often still works. Any other comment is no entry.
    let is_comment = line.starts_with(['#', ';']);
    let end = if is_comment { line.len() } else { text.len() };
    let (mut value, mut rest) = split_value(text[start..end].trim_start_matches([' ', '\t']));
    if matches!(value, "|" | "|-" | ">" | ">-") {
        (value, rest) = split_block(rest);
    }
    let entry = Entry::new(name, value);
    if !is_comment || (entry.is_secret() && !value.contains(' ')) {
        entries.push(entry);
    }
    &text[end - rest.len()..]
}

fn name_and_start_of_value(line: &str) -> Option<(&str, usize)> {
    let sign = line.find('=').into_iter().chain(line.find(": ")).min()?;
    // In `.npmrc` a registry comes before the name.
    let name = line[..sign].trim_end().rsplit([' ', '\t', ':', '#', ';']).next()?;
    let name = name.trim_matches(['"', '\'']);
    let is_url = line[..sign].contains("://");
    (!name.is_empty() && !is_url).then_some((name, sign + 1))
}

/// The value with which a text begins, without its quotes or a comment, and what follows.
fn split_value(text: &str) -> (&str, &str) {
    if text.starts_with("-----BEGIN") {
        return split_pem(text);
    }
    for quote in ["\"\"\"", "'''", "\"", "'", "`"] {
        if let Some(quoted) = text.strip_prefix(quote)
            && let Some(end) = closing_quote(quoted, quote)
        {
            let rest = &quoted[end + quote.len()..];
            return (&quoted[..end], &rest[rest.find('\n').unwrap_or(rest.len())..]);
        }
    }
    let (line, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
    let comment = line.find(" #").or(line.find("\t#")).unwrap_or(line.len());
    (line[..comment].trim().trim_start_matches(['"', '\'']), rest)
}

/// A quote that is never closed must not swallow the entries after it, so a closing quote on a
/// later line counts only where it ends that line.
fn closing_quote(text: &str, quote: &str) -> Option<usize> {
    let is_escaped = |at: usize| {
        quote == "\"" && text[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
    };
    let end = text.match_indices(quote).map(|(at, _)| at).find(|at| !is_escaped(*at))?;
    let after = text[end + quote.len()..].lines().next().unwrap_or_default().trim();
    (!text[..end].contains('\n') || after.is_empty() || after.starts_with('#')).then_some(end)
}

/// YAML's block of lines that are indented at least as far as the first, and what follows.
fn split_block(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches('\n');
    let indent = &text[..text.len() - text.trim_start_matches(' ').len()];
    let is_inside = |line: &&str| !indent.is_empty() && line.starts_with(indent);
    text.split_at(text.split_inclusive('\n').take_while(is_inside).map(str::len).sum())
}

fn split_pem(text: &str) -> (&str, &str) {
    let closing = text.find("-----END").unwrap_or(text.len());
    text.split_at(text[closing..].find('\n').map_or(text.len(), |end| closing + end))
}
