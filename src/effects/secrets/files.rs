//! The files that hold secrets. All patterns are in lower case.

use std::path::Path;

use crate::base::case;
use crate::base::files::name_of;
use crate::base::pattern::{any_wildcard, wildcard};
use crate::base::text::{entries_beginning, listed};
use crate::hosts;
use crate::world::World;

/// Names that are secret in any folder.
const SECRET_NAMES: &[&str] = &[
    // Variables.
    ".env* *.env .dev.vars .dev.vars.* .secrets",
    // Keys and key stores.
    "id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks \
     *.keystore *.kdbx *.keychain *.keychain-db *.keytab secring.gpg",
    // Logins of git, databases, registries and web servers.
    ".netrc _netrc .authinfo .git-credentials .pgpass .pg_service.conf .my.cnf .mylogin.cnf \
     .pypirc .dockercfg .htpasswd credentials.properties",
    // Clouds and infrastructure.
    ".s3cfg .boto .passwd-s3fs .databrickscfg .vault-token .vault_pass .vault_pass.txt \
     .vault-password .terraformrc .tofurc credentials.tfrc.json *.tfstate *.tfstate.backup \
     secrets.tfvars secret.tfvars secrets.auto.tfvars kubeconfig *.kubeconfig \
     client_secret*.json service-account*.json service_account*.json serviceaccount*.json \
     *-firebase-adminsdk-*.json .modal.toml kaggle.json",
    // Names that many tools use.
    "credentials credentials.json credentials.toml credentials.yml credentials.yaml .credentials \
     .credentials.json *-credentials.json *_credentials.json secrets.json secrets.yml \
     secrets.yaml secrets.toml",
];
/// Names that match the above and still hold nothing secret.
const PUBLIC_NAMES: &str = "*example* *sample* *template* *.tmpl *.tpl *.dist *.defaults *.schema \
    *.pub *.md *.ts *.js *.mjs *.py *.go *.rs .environment* cert.pem *-cert.pem *.cert.pem \
    fullchain.pem chain.pem cacert.pem ca.pem ca-*.pem *public*.pem *public*.key pub*.pem go.env \
    known_hosts* authorized_keys*";

/// Folders that are secret with all that they hold, wherever they lie.
const SECRET_FOLDERS: &[&str] = &[
    ".ssh .gnupg .password-store .local/share/keyrings .local/share/kwalletd library/keychains",
    ".aws .azure .oci .kube/cache/oidc-login .mcp-auth harness/undo",
];
/// How the paths of other secret files end.
const SECRET_PATHS: &[&str] = &[
    // Clouds, hosting and infrastructure.
    ".aliyun/config.json .bluemix/config.json .fly/config.yml .netlify/config.json \
     .railway/config.json .wrangler/config/*.toml .supabase/access-token .doppler/.doppler.yaml \
     .mc/config.json .kube .kube/config* .talos/config .cf/config.json .cloudflared/*.json \
     etc/cloudflared/*.json .databricks/token-cache.json .ansible/galaxy_token",
    // Registries and package managers.
    ".docker/config.json containers/auth.json helm/registry/config.json helm/repositories.yaml \
     .composer/auth.json .m2/settings.xml .m2/settings-security.xml \
     .nuget/nuget/nuget.config .hex/hex.config .jfrog/jfrog-cli.conf* \
     .mamba/auth/authentication.json",
    // Databases.
    ".cassandra/cqlshrc .clickhouse-client/config.* .snowsql/config .snowflake/*.toml \
     .dbt/profiles.yml .duckdb/stored_secrets/* .sqlcmd/sqlconfig",
    // Agents and model hubs.
    ".qwen/oauth_creds.json opencode/auth.json huggingface/token huggingface/stored_tokens \
     .huggingface/token .kaggle/access_token harness/install.json",
    // Browsers, and other services.
    "logins.json key4.db .circleci/cli.yml .expo/state.json .twilio-cli/config.json \
     .sfdx/key.json .sfdx/*@*.json",
];
/// Where tools keep their settings, on Linux and on macOS.
const SETTINGS_FOLDERS: [&str; 4] =
    ["/.config/", "/.local/share/", "/library/application support/", "/library/preferences/"];
/// Secret files and folders inside one of those.
const SECRET_SETTINGS: &[&str] = &[
    // Code hosts.
    "gh gh/hosts.yml hub glab-cli glab-cli/* tea/config.yml",
    // Clouds, hosting and infrastructure.
    "gcloud gcloud/* doctl/* hcloud/cli.toml linode-cli scw/config.yaml openstack/clouds.yaml \
     openstack/secure.yaml com.vercel.cli/auth.json netlify/config.json argocd/config \
     configstore/firebase-tools.json configstore/snyk.json ngrok/ngrok.yml rclone/* stripe/*",
    // Package managers and databases.
    "composer/auth.json pypoetry/auth.toml pnpm/rc pnpm/auth.ini pnpm/config.yaml \
     nuget/nuget.config planetscale/access-token turso/settings.json atlascli/config.toml",
    // Secret managers.
    "op/* sops/* bitwarden*cli/data.json python_keyring/*",
];
/// The system's own secrets.
const SYSTEM_PATHS: &str = "/run/secrets/* /var/run/secrets/* /etc/shadow /etc/gshadow \
    /etc/master.passwd /etc/ssl/private* /etc/mysql/debian.cnf /etc/kubernetes/admin.conf \
    /etc/rancher/k3s/k3s.yaml /etc/wireguard/*.conf /proc/*/environ";
/// These are secret in the home directory. A project's own copy is usually committed.
const SECRET_AT_HOME: &str = "~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml ~/.bundle/config \
    ~/.gradle/gradle.properties ~/.sentryclirc";
/// A project's own copy of these may be read, but people do leave tokens in it.
const SOMETIMES_SECRET_NAMES: &str = ".npmrc";
/// These are secret although their names are usually public.
const SECRET_DESPITE_NAME: &str = "*/.cloudflared/cert.pem */etc/cloudflared/cert.pem";
/// Paths that match the above and still hold nothing secret.
const PUBLIC_PATHS: &str = "*/.ssh/config */.aws/config /etc/ssl/certs/* /usr/share/* /usr/lib/* \
    */node_modules/* */site-packages/*";
/// In a folder called `secrets`, these are data. Anything else is code that handles secrets.
const DATA_NAMES: &str = "*.txt *.json *.yml *.yaml *.toml *.ini *.conf";

/// Whether a file is secret by its name, or holds a host's credentials wherever its folder lies.
pub fn is_secret_in(world: &World, path: &Path) -> bool {
    is_secret_file(path, &world.home)
        || hosts::ALL.iter().any(|host| host.is_user_file(host.logins, path, &world.env))
}

/// Whether the file or folder at an absolute path holds secrets.
pub fn is_secret_file(path: &Path, home: &Path) -> bool {
    let whole = path.to_string_lossy().to_ascii_lowercase();
    if any_wildcard(SECRET_DESPITE_NAME, &whole) {
        return true;
    }
    let (folder, name) = whole.rsplit_once('/').unwrap_or(("", &whole));
    let from_home = from_home(path, home).unwrap_or_default();
    let is_known_place = is_known_place(&whole) || is_login(&whole) || is_login(&from_home);
    let is_named_secret = matches_any(SECRET_NAMES, name)
        || is_data_in_secrets_folder(folder, name)
        || listed(SECRET_AT_HOME, &from_home);
    if !is_known_place && !is_named_secret {
        return false;
    }
    if any_wildcard(PUBLIC_NAMES, name) || any_wildcard(PUBLIC_PATHS, &whole) {
        return false;
    }
    // A source folder may well be called `credentials`, and a Python environment `.env`.
    is_known_place || !path.is_dir()
}

/// Whether a commit of the file may publish a secret.
pub fn is_risky_to_commit(path: &Path, home: &Path) -> bool {
    is_secret_file(path, home) || any_wildcard(SOMETIMES_SECRET_NAMES, &case::folded(name_of(path)))
}

/// Whether a file of this name is secret in any folder.
pub fn is_secret_file_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    matches_any(SECRET_NAMES, &name) && !any_wildcard(PUBLIC_NAMES, &name)
}

/// Whether the name is that of a template, as `.env.example` is for `.env` and for `.env.local`.
pub fn is_template(name: &str) -> bool {
    any_wildcard("*.example *.sample *.template *.dist *.defaults", name)
}

/// Whether a tool or the system keeps secrets at this path.
fn is_known_place(path: &str) -> bool {
    let in_settings = |folder: &str| {
        path.rsplit_once(folder).is_some_and(|(_, inside)| matches_any(SECRET_SETTINGS, inside))
    };
    any_wildcard(SYSTEM_PATHS, path)
        || candidates(SECRET_FOLDERS, path).any(|folder| is_within(path, folder))
        || candidates(SECRET_PATHS, path).any(|ending| ends_in(path, ending))
        || SETTINGS_FOLDERS.into_iter().any(in_settings)
}

/// Whether `folder` stands in `path` as whole components.
fn is_within(path: &str, folder: &str) -> bool {
    format!("{path}/").contains(&format!("/{folder}/"))
}

/// Whether the last components of `path` match the wildcard pattern `ending`.
fn ends_in(path: &str, ending: &str) -> bool {
    wildcard(&format!("*/{ending}"), path)
}

fn is_data_in_secrets_folder(folder: &str, name: &str) -> bool {
    any_wildcard("*/secret */secrets */.secrets", folder)
        && (!name.contains('.') || any_wildcard(DATA_NAMES, name))
}

/// A path in the home directory, in lower case and with `~` in place of that directory.
fn from_home(path: &Path, home: &Path) -> Option<String> {
    let inside = path.strip_prefix(home).ok()?;
    Some(["~/", &inside.to_string_lossy()].concat().to_ascii_lowercase())
}

/// Whether a host usually keeps its credentials at this path.
fn is_login(path: &str) -> bool {
    hosts::ALL.iter().any(|host| any_wildcard(host.login_paths, path))
}

/// The patterns that begin with a component of `path`. No pattern's first component has a `*`.
fn candidates(groups: &'static [&str], path: &str) -> impl Iterator<Item = &'static str> {
    let beginning_with = |name| groups.iter().flat_map(move |group| entries_beginning(group, name));
    path.split('/').flat_map(beginning_with)
}

fn matches_any(groups: &[&str], text: &str) -> bool {
    groups.iter().any(|group| any_wildcard(group, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The paths that are listed in `fixtures/secret-files.txt` under a heading.
    fn listed_under(heading: &str) -> impl Iterator<Item = &'static str> {
        let lines = include_str!("../../../fixtures/secret-files.txt").lines();
        let section = lines.skip_while(move |line| *line != heading).skip(1);
        let entries = section.take_while(|line| !line.starts_with('['));
        entries.filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    fn is_secret(path: &str) -> bool {
        let home = Path::new("/nowhere/dev");
        is_secret_file(&home.join(path), home)
    }

    #[test]
    fn the_credential_files_of_common_tools_are_secret() {
        assert!(listed_under("[secret]").count() > 100);
        let missed: Vec<_> = listed_under("[secret]").filter(|path| !is_secret(path)).collect();
        assert!(missed.is_empty(), "{missed:#?}");
    }

    #[test]
    fn each_pattern_of_a_path_begins_with_a_plain_name() {
        let groups = SECRET_FOLDERS.iter().chain(SECRET_PATHS);
        for pattern in groups.flat_map(|group| group.split_ascii_whitespace()) {
            assert!(!pattern.split('/').next().unwrap().contains('*'), "{pattern}");
        }
    }

    #[test]
    fn their_harmless_neighbours_are_not() {
        assert!(listed_under("[public]").count() > 10);
        let flagged: Vec<_> = listed_under("[public]").filter(|path| is_secret(path)).collect();
        assert!(flagged.is_empty(), "{flagged:#?}");
    }
}
