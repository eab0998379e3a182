//! What a program does with the text that is piped into it.

use super::{Call, grep, readers};
use crate::base::text::listed;
use crate::effects::content::Filter;

/// Options with which a program takes its password or token from its input.
const SECRET_FROM_INPUT: &str = "--password-stdin --token-stdin --with-token --with-api-key";

/// The filters that a program amounts to. `None` if its input may go anywhere but to its output.
pub fn filters_of(argv: &[&str]) -> Option<Vec<Filter>> {
    let (&name, words) = argv.split_first()?;
    let call = Call { name, words, stdin: Some("") };
    match name {
        "wc" => Some(vec![Filter::Nothing]),
        "cat" if words.is_empty() => Some(Vec::new()),
        "grep" | "egrep" | "fgrep" | "rg" => Some(grep::filters_of_input(call)),
        _ => readers::filters_of_input(call),
    }
}

/// Whether a program logs in with the secret in its input, and so does not print it.
pub fn logs_in_with_input(argv: &[&str]) -> bool {
    argv.contains(&"login") && argv.iter().any(|word| listed(SECRET_FROM_INPUT, word))
}
