//! Secrets among the words of a command.

use crate::base::address::Address;
use crate::base::pattern::any_wildcard;
use crate::base::secret_names::{is_secret_variable, mentions_secret};
use crate::base::text::one_line;

const HIDDEN: &str = "…";
const MAX_WORDS: usize = 100;
const MAX_BYTES: usize = 400;
/// The word after one of these is often a secret.
const BEFORE_VALUES: &str = "-u --user -p -a -d --data* -F --form -b -H --header --body --value \
    --from-literal* Basic echo printf";

/// Whether a URL holds a login, or a parameter that is named like a secret.
pub fn carries_credentials(url: &str) -> bool {
    let address = Address::parse(url);
    let is_secret = |name: &str| is_secret_variable(&name.to_ascii_uppercase().replace('-', "_"));
    address.login.is_some() || address.parameter_names().any(is_secret)
}

/// A command as one line for a stored record, without the values that may be secret.
pub fn redacted(command: &str) -> String {
    let mut expects_value = false;
    let mut is_in_quotes = false;
    let mut words = Vec::new();
    for word in command.split_whitespace().take(MAX_WORDS) {
        let may_be_value = is_in_quotes || !word.starts_with(['-', '&', '|', ';', '>']);
        let is_hidden = expects_value && may_be_value;
        if word.matches(['"', '\'']).count() % 2 == 1 {
            is_in_quotes = !is_in_quotes;
        }
        expects_value = announces_value(word) || (is_hidden && is_in_quotes);
        words.push(if is_hidden { HIDDEN.to_owned() } else { redacted_word(word) });
    }
    words.dedup_by(|word, previous| word == HIDDEN && previous == HIDDEN);
    one_line(&words.join(" "), MAX_BYTES)
}

fn announces_value(word: &str) -> bool {
    any_wildcard(BEFORE_VALUES, word) || (mentions_secret(word) && !word.contains(['=', '/', '.']))
}

fn redacted_word(word: &str) -> String {
    if let Some((before, after)) = word.split_once("://") {
        let address = Address::parse(after);
        let more = if address.rest.len() > 1 { "/…" } else { "" };
        return format!("{}://{}{more}", redacted_word(before), address.host_and_port);
    }
    if let Some((name, _)) = word.split_once(['=', ':'])
        && (word.contains('=') || mentions_secret(name))
    {
        return format!("{name}={HIDDEN}");
    }
    let has_attached_login = word.len() > 4 && (word.starts_with("-p") || word.starts_with("-u"));
    if has_attached_login {
        return format!("{}{HIDDEN}", &word[..2]);
    }
    let parts = word.split('/').map(|part| if may_be_token(part) { HIDDEN } else { part });
    Vec::from_iter(parts).join("/")
}

fn may_be_token(text: &str) -> bool {
    text.len() >= 16 && (text.contains(|c: char| c.is_ascii_digit()) || text.contains("sk_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_commands_keep_their_shape_and_lose_their_values() {
        for (command, stored) in [
            ("rm -rf src/old && git status", "rm -rf src/old && git status"),
            (
                "curl -H 'Authorization: Bearer abc' https://u:pw@x.example/a?k=v",
                "curl -H … https://x.example/…",
            ),
            (
                "API_KEY=hunter2 mysql -phunter2 --password hunter2 shop",
                "API_KEY=… mysql -p… --password … shop",
            ),
            ("deploy ghp_0123456789abcdefghij", "deploy …"),
        ] {
            assert_eq!(redacted(command), stored);
        }
    }
}
