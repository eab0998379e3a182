//! Secrets that only their label gives away, as in `DB_PASSWORD=value`.
//!
//! Source code is full of such labels, so these serve records and never what an agent reads.

use std::ops::Range;

use super::placeholder::placeholder;
use super::shapes::{looks_random, password_of_url};
use crate::base::secret_names::is_secret_label;

/// The text with a placeholder for each labelled value. Their names and values join `labelled`.
pub fn mask(text: &str, labelled: &mut Vec<(String, String)>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, _) in text.match_indices([':', '=']) {
        if at < copied {
            continue;
        }
        let (before, rest) = text.split_at(at);
        let found = if rest.starts_with("://") {
            url_password(rest).map(|value| ("password", value))
        } else {
            let name = last_name(before);
            labelled_value(name, rest).map(|value| (name, value))
        };
        if let Some((name, value)) = found {
            result.push_str(&text[copied..at + value.start]);
            let name = name.trim_start_matches('-');
            result.push_str(&placeholder(name));
            labelled.push((name.to_owned(), rest[value.clone()].to_owned()));
            copied = at + value.end;
        }
    }
    result.push_str(&text[copied..]);
    result
}

fn length_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// The name in which a text ends.
fn last_name(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '"', '\'', '\\']);
    let before = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    &text[before.len()..]
}

/// The password of `://user:password@host`, however weak it is.
fn url_password(text: &str) -> Option<Range<usize>> {
    let password = password_of_url(text.as_bytes())?;
    let is_masked = text[..password.start].ends_with("[masked:");
    (!is_masked && !text[password.clone()].starts_with(['$', '['])).then_some(password)
}

/// The value of `DB_PASSWORD=value` or `"apiKey": "value"`. `rest` begins with the sign.
fn labelled_value(name: &str, rest: &str) -> Option<Range<usize>> {
    if !is_secret_label(name) {
        return None;
    }
    let mut value = rest[1..].trim_start_matches(' ');
    for quote in ["\\\"", "\"", "'"] {
        value = value.strip_prefix(quote).unwrap_or(value);
    }
    let start = rest.len() - value.len();
    let value =
        &value[..length_while(value, |c| !c.is_whitespace() && !"\"'`\\,;()[]{}<>".contains(c))];
    // In prose and in code, a label is mostly followed by another word.
    let is_variable = rest.starts_with('=') && !name.contains(|c: char| c.is_ascii_lowercase());
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_number = value.chars().all(|c| c.is_ascii_digit());
    let is_value = is_variable || (!is_number && (has_digit || looks_random(value)));
    if value.len() < 6 || !is_value || value.starts_with(['$', ':', '=']) {
        return None;
    }
    Some(start..start + value.len())
}
