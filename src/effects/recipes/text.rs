//! The functions on text that just and Task both have, each under its own names.

use super::runner::Runner;
use crate::effects::marks::{self, UNKNOWN};

/// The result of a function on `subject`. It is unknown for a function that is not here.
pub fn text_function(runner: &mut Runner, name: &str, subject: &str, others: &[&str]) -> String {
    match (name, others) {
        ("trim", []) => subject.trim().to_owned(),
        ("lowercase" | "lower", []) => subject.to_lowercase(),
        ("uppercase" | "upper", []) => subject.to_uppercase(),
        ("clean" | "toSlash" | "fromSlash" | "toString", []) => subject.to_owned(),
        ("quote" | "shellQuote" | "q" | "squote", []) => {
            format!("'{}'", subject.replace('\'', r"'\''"))
        }
        ("trim_start_match" | "trimPrefix", [prefix]) => {
            subject.strip_prefix(prefix).unwrap_or(subject).to_owned()
        }
        ("trim_end_match" | "trimSuffix", [suffix]) => {
            subject.strip_suffix(suffix).unwrap_or(subject).to_owned()
        }
        ("replace", [from, to]) if runner.allows(subject.matches(from).count() * to.len()) => {
            subject.replace(from, to)
        }
        ("replace", _) => UNKNOWN.to_owned(),
        ("join" | "joinPath", _) => [&[subject], others].concat().join("/"),
        _ => marks::derived(subject).to_string(),
    }
}
