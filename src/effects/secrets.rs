//! Which files and variables hold secrets, judged by name alone, and hiding secrets in text that is stored.

use std::path::Path;

use crate::base::pattern::any_wildcard;
use crate::base::text::{listed, one_line};
use crate::hosts;
use crate::world::World;

const SECRET_NAMES: &str = ".env .env.* .env-* .env_* .env* *.env .envrc .dev.vars .dev.vars.* .secrets .netrc _netrc \
    .git-credentials .pgpass .my.cnf .pypirc .htpasswd .vault-token .s3cfg .boto .dockercfg .terraformrc id_rsa* id_dsa* \
    id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.keychain *.keychain-db \
    *.tfstate *.tfstate.backup credentials credentials.json credentials.toml credentials.yml credentials.yaml \
    .credentials .credentials.json credentials.tfrc.json *-credentials.json *_credentials.json client_secret*.json \
    service-account*.json service_account*.json serviceaccount*.json secrets.json secrets.yml secrets.yaml secrets.toml \
    secrets.tfvars secret.tfvars secrets.auto.tfvars kubeconfig *.kubeconfig ssh_host_*_key";
/// Names that match the above and still hold nothing secret.
const PUBLIC_NAMES: &str = "*example* *sample* *template* *.tmpl *.tpl *.dist *.defaults *.schema *.pub *.md *.ts *.js \
    *.mjs *.py *.go *.rs .environment* cert.pem *-cert.pem *.cert.pem fullchain.pem chain.pem cacert.pem ca.pem \
    ca-*.pem *public*.pem *public*.key pub*.pem go.env known_hosts* authorized_keys*";
const SECRET_PATHS: &str = "*/.ssh */.ssh/* */.aws */.aws/* */.gnupg */.gnupg/* */.azure */.azure/* */.kube */.kube/config* \
    */.config/gcloud */.config/gcloud/* */.config/gh */.config/gh/hosts.yml */.config/glab-cli/* */.config/hub \
    */.config/op/* */.config/doctl/* */.config/stripe/* */.config/rclone/* */.config/sops/* */.docker/config.json \
    */.config/containers/auth.json */.codex/auth.json */.composer/auth.json */.m2/settings.xml */.fly/config.yml \
    */.cache/huggingface/token */.huggingface/token */.password-store */.password-store/* */.local/share/keyrings* \
    */library/keychains* */logins.json */key4.db /run/secrets/* /var/run/secrets/* /etc/shadow /etc/gshadow \
    /etc/ssl/private* /proc/*/environ */harness/undo */harness/undo/* \
    */harness/install.json */.config/cursor/auth.json";
const PUBLIC_PATHS: &str = "*/.ssh/config */.aws/config /etc/ssl/certs/* /usr/share/* /usr/lib/* */node_modules/* */site-packages/*";
/// Below a folder called `secrets`, these are data; anything else is code that handles secrets.
const DATA_NAMES: &str = "*.txt *.json *.yml *.yaml *.toml *.ini *.conf";
/// Secret in the home directory; a project's own copy is usually committed.
const SECRET_AT_HOME: &str = ".npmrc .yarnrc.yml .claude.json";

const SECRET_WORDS: &str = "SECRET SECRETS TOKEN PASSWORD PASSWD PASS PASSPHRASE PWD KEY APIKEY CREDENTIALS CREDENTIAL PAT DSN \
                            PGPASSWORD AUTHTOKEN";
/// A name that ends in one of these says where a secret is or describes it.
const DESCRIBING_WORDS: &str =
    "FILE PATH DIR NAME ID URL URI COUNT LIMIT LENGTH TYPE TTL EXPIRY PREFIX ENABLED ARN REGION";
const PUBLIC_VARIABLES: &str = "PWD OLDPWD KEY PASS *PUBLIC* *PUBLISHABLE* *CACHE_KEY *SORT_KEY *PRIMARY_KEY *PARTITION_KEY \
                                *ISSUE_KEY *PROJECT_KEY GOOGLE_APPLICATION_CREDENTIALS";
const CONNECTION_STRINGS: &str =
    "*DATABASE_URL *DB_URL *POSTGRES_URL *MONGO*_URI *MONGO*_URL *CONNECTION_STRING *WEBHOOK_URL";

pub fn is_secret_file(path: &Path, home: &Path) -> bool {
    let whole = path.to_string_lossy().to_ascii_lowercase();
    let (folder, name) = whole.rsplit_once('/').unwrap_or(("", &whole));
    let in_secrets_folder = any_wildcard("*/secret */secrets */.secrets", folder);
    let secret = any_wildcard(SECRET_NAMES, name)
        || any_wildcard(SECRET_PATHS, &whole)
        || (in_secrets_folder && (!name.contains('.') || any_wildcard(DATA_NAMES, name)))
        || (listed(SECRET_AT_HOME, name) && path.parent() == Some(home));
    // A source folder may well be called `credentials`, and a Python environment `.env`.
    let is_plain_folder = || !any_wildcard(SECRET_PATHS, &whole) && path.is_dir();
    secret
        && !any_wildcard(PUBLIC_NAMES, name)
        && !any_wildcard(PUBLIC_PATHS, &whole)
        && !is_plain_folder()
}

/// Whether a file is secret by its name, or holds a host's credentials wherever its folder lies.
pub fn is_secret_in(world: &World, path: &Path) -> bool {
    is_secret_file(path, &world.home)
        || hosts::ALL.iter().any(|host| host.is_user_file(host.logins, path, &world.env))
}

/// `.env.example` is the template of `.env` and of `.env.local`.
pub fn is_template(name: &str) -> bool {
    any_wildcard("*.example *.sample *.template *.dist *.defaults", name)
}

pub fn is_secret_variable(name: &str) -> bool {
    // Lower-case names are a script's own, such as the `key` of a loop.
    if name.contains(|c: char| c.is_ascii_lowercase()) || any_wildcard(PUBLIC_VARIABLES, name) {
        return false;
    }
    let describes = name.rsplit('_').next().is_some_and(|last| listed(DESCRIBING_WORDS, last));
    any_wildcard(CONNECTION_STRINGS, name)
        || (!describes && name.split('_').any(|word| listed(SECRET_WORDS, word)))
}

/// Whether a search pattern, option or parameter name is about secrets.
pub fn mentions_secret(text: &str) -> bool {
    let words =
        "*secret* *token* *key* *pass* *cred* *auth* *bearer* *cookie* *database_url* aws aws_ api";
    text.to_ascii_lowercase()
        .split(['|', '^', '(', ')', '\\'])
        .any(|part| any_wildcard(words, part))
}

/// A command as one line for a stored record, without the values that may be secret.
pub fn redacted(command: &str) -> String {
    const VALUE_OPTIONS: &str = "-u --user -p -a -d --data* -F --form -b -H --header --body --value --from-literal* Basic echo printf";
    let mut hiding = false;
    let mut open_quote = false;
    let mut words = Vec::new();
    for word in command.split_whitespace().take(100) {
        let hide = std::mem::take(&mut hiding)
            && (open_quote || !word.starts_with(['-', '&', '|', ';', '>']));
        if word.matches(['"', '\'']).count() % 2 == 1 {
            open_quote = !open_quote;
        }
        let announces = mentions_secret(word) && !word.contains(['=', '/', '.']);
        hiding = announces || any_wildcard(VALUE_OPTIONS, word) || (hide && open_quote);
        words.push(if hide { "…".to_owned() } else { redacted_word(word) });
    }
    words.dedup_by(|a, b| a == "…" && b == "…");
    one_line(&words.join(" "), 400)
}

fn redacted_word(word: &str) -> String {
    if let Some((scheme, rest)) = word.split_once("://") {
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default();
        let more = if rest.len() > authority.len() + 1 { "/…" } else { "" };
        return format!("{}://{host}{more}", redacted_word(scheme));
    }
    if let Some((name, _)) =
        word.split_once(['=', ':']).filter(|(name, _)| word.contains('=') || mentions_secret(name))
    {
        return format!("{name}=…");
    }
    let looks_random = |part: &str| {
        part.len() >= 16 && (part.contains(|c: char| c.is_ascii_digit()) || part.contains("sk_"))
    };
    let attached_password = word.len() > 4 && (word.starts_with("-p") || word.starts_with("-u"));
    if attached_password {
        return format!("{}…", &word[..2]);
    }
    word.split('/')
        .map(|part| if looks_random(part) { "…" } else { part })
        .collect::<Vec<_>>()
        .join("/")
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
