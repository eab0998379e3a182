//! The words by which the name of a variable, a field or an option tells that it holds a secret.

use super::case::folded_letters;
use super::pattern::any_wildcard;

/// These mean a secret wherever they stand.
const CLEAR_WORDS: &str = "token secret secrets password passwd passphrase credential credentials \
    apikey accesskey secretkey privatekey accountkey authtoken pgpassword";
/// These are ordinary words in code, and mean a secret only as a whole word of a variable's name.
const SHORT_WORDS: &str = "key pass pwd pat dsn";
/// Whoever searches for one of these may be shown a secret.
const HINTS: &str = "*key* *pass* *cred* *auth* *bearer* *cookie* *database_url* aws aws_ api";

/// A name that ends in one of these says where a secret is, or describes it.
const DESCRIBING_WORDS: &str =
    "file path dir name id url uri count limit length type ttl expiry prefix enabled arn region";
const PUBLIC_VARIABLES: &str = "PWD OLDPWD KEY PASS *PUBLIC* *PUBLISHABLE* *CACHE_KEY *SORT_KEY \
    *PRIMARY_KEY *PARTITION_KEY *ISSUE_KEY *PROJECT_KEY GOOGLE_APPLICATION_CREDENTIALS";
/// Addresses that usually hold a password or a token.
const CONNECTION_STRINGS: &str =
    "*DATABASE_URL *DB_URL *POSTGRES_URL *MONGO*_URI *MONGO*_URL *CONNECTION_STRING *WEBHOOK_URL";

/// Whether an environment variable of this name holds a secret.
pub fn is_secret_variable(name: &str) -> bool {
    // Lower-case names are a script's own, such as the `key` of a loop.
    if has_lower_case(name) || any_wildcard(PUBLIC_VARIABLES, name) {
        return false;
    }
    if any_wildcard(CONNECTION_STRINGS, name) {
        return true;
    }
    let name = name.to_ascii_lowercase();
    let describes =
        name.rsplit('_').next().is_some_and(|last| any_wildcard(DESCRIBING_WORDS, last));
    !describes
        && name
            .split('_')
            .any(|word| any_wildcard(CLEAR_WORDS, word) || any_wildcard(SHORT_WORDS, word))
}

/// Whether the value after this name, in text of any kind, is a secret.
pub fn is_secret_label(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    if let Some((_, last)) = lower.rsplit_once('_')
        && (last == "auth" || (any_wildcard(SHORT_WORDS, last) && !has_lower_case(name)))
    {
        return true;
    }
    let joined = folded_letters(name);
    CLEAR_WORDS.split_ascii_whitespace().any(|word| joined.ends_with(word))
}

/// Whether a search pattern or an option may be about secrets.
pub fn mentions_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    CLEAR_WORDS.split_ascii_whitespace().any(|word| text.contains(word))
        || text.split(['|', '^', '(', ')', '\\']).any(|part| any_wildcard(HINTS, part))
}

fn has_lower_case(name: &str) -> bool {
    name.contains(|c: char| c.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clear_word_counts_for_every_question() {
        for word in CLEAR_WORDS.split_ascii_whitespace() {
            let name = format!("SHOP_{}", word.to_ascii_uppercase());
            assert!(is_secret_variable(&name) && is_secret_label(&name), "{name}");
            assert!(mentions_secret(word), "{word}");
        }
    }

    #[test]
    fn variables_are_secret_by_whole_words() {
        for name in
            ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "DATABASE_URL", "DB_PASS"]
        {
            assert!(is_secret_variable(name), "{name}");
        }
        for name in [
            "PWD",
            "MAX_TOKENS",
            "KEYBOARD",
            "TOKEN_FILE",
            "NEXT_PUBLIC_API_KEY",
            "key",
            "SSH_AUTH_SOCK",
        ] {
            assert!(!is_secret_variable(name), "{name}");
        }
    }
}
