//! Secrets that a command line announces, as in `--password value`. These too serve only records.

use super::placeholder::{holds_placeholder, placeholder};
use crate::base::secret_names::{is_secret_label, is_secret_variable};

/// A word of a command, and the short option that then takes a password.
const SHORT_OPTIONS: [(&str, &str); 8] = [
    ("mysql", "-p"),
    ("mysqldump", "-p"),
    ("mysqladmin", "-p"),
    ("mariadb", "-p"),
    ("mongosh", "-p"),
    ("sshpass", "-p"),
    ("login", "-p"),
    ("redis-cli", "-a"),
];

/// The text with a placeholder for each value that an option or an assignment calls secret.
pub fn mask(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut short_option = None;
    let mut previous = "";
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| !c.is_whitespace()) {
        let (space, after) = rest.split_at(start);
        result.push_str(space);
        let word = after.split_whitespace().next().unwrap_or(after);
        if space.contains('\n') || previous.ends_with([';', '&', '|']) {
            short_option = None;
        }
        if let Some((_, option)) = SHORT_OPTIONS.iter().find(|(program, _)| *program == word) {
            short_option = Some(*option);
        }
        let mut end = word.len();
        if let Some((name, start)) = announced(previous, word, short_option)
            && let Some(length) = value_length(&after[start..])
        {
            let quote = usize::from(after[start..].starts_with(['"', '\'']));
            result.push_str(&after[..start + quote]);
            result.push_str(&placeholder(name));
            end = start + quote + length;
        } else {
            result.push_str(word);
        }
        previous = word;
        rest = &after[end..];
    }
    result + rest
}

/// The name of the secret that a word holds, and where in the word it begins.
fn announced<'a>(
    previous: &'a str,
    word: &'a str,
    short_option: Option<&str>,
) -> Option<(&'a str, usize)> {
    let is_secret_option = |name: &str| {
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        is_name
            && name.starts_with("--")
            && !name.starts_with("--no-")
            && (is_secret_label(name) || name == "--otp")
    };
    let header = previous.trim_start_matches(['"', '\'']);
    let is_scheme = |word: &str| matches!(word, "Bearer" | "Basic" | "token");
    if (header.eq_ignore_ascii_case("authorization:") && !is_scheme(word))
        || (is_scheme(previous) && word.ends_with(['"', '\'']) && word.contains(char::is_numeric))
    {
        return Some(("credentials", 0));
    }
    if is_secret_option(previous) {
        return Some((&previous[2..], 0));
    }
    if short_option == Some(previous) {
        return Some(("password", 0));
    }
    if short_option.is_some_and(|option| word.len() > option.len() && word.starts_with(option)) {
        return Some(("password", 2));
    }
    if matches!(previous, "-u" | "--user") && !word.contains("://") {
        let (_, password) = word.split_once(':')?;
        let is_group = password.starts_with(|c: char| c.is_ascii_digit()) && password.len() < 6;
        return (!is_group).then_some(("password", word.len() - password.len()));
    }
    let (name, _) = word.split_once('=')?;
    let is_variable = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && is_secret_variable(name)
        && !word.contains("://");
    (is_variable || is_secret_option(name))
        .then_some((name.trim_start_matches('-'), name.len() + 1))
}

/// The length of the value that begins a text, within its quotes. `None` if it is no plain value:
/// a person who approves a command must see all that it runs.
fn value_length(text: &str) -> Option<usize> {
    let value = match text.chars().next()? {
        '\'' => text[1..].split_once('\'')?.0,
        '"' => text[1..].split_once('"').filter(|(value, _)| !value.contains(['$', '`', '\\']))?.0,
        '-' => return None,
        _ => text.split(|c: char| c.is_whitespace() || "\"'`\\$;&|<>(){},".contains(c)).next()?,
    };
    (!value.is_empty() && !value.contains('\n') && !holds_placeholder(value)).then_some(value.len())
}
