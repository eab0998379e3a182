//! The credential files that most people have.

use std::path::PathBuf;

use crate::hosts;
use crate::world::World;

/// The variable that moves a folder, where the folder is otherwise, and the files in it.
const CREDENTIALS: [(&str, &str, &str); 5] = [
    (
        "HOME",
        "",
        ".env .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .vault-token .aws/credentials \
         .kube/config .gem/credentials .terraform.d/credentials.tfrc.json .cache/huggingface/token \
         .ssh/id_rsa .ssh/id_ecdsa .ssh/id_ed25519",
    ),
    (
        "XDG_CONFIG_HOME",
        ".config",
        "gh/hosts.yml glab-cli/config.yml git/credentials \
         gcloud/application_default_credentials.json",
    ),
    ("CARGO_HOME", ".cargo", "credentials.toml"),
    ("DOCKER_CONFIG", ".docker", "config.json"),
    ("GRADLE_USER_HOME", ".gradle", "gradle.properties"),
];
/// These name a credential file.
const VARIABLES: [&str; 3] =
    ["AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG"];

/// Where they would be. They need not exist.
pub fn credential_files(world: &World) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for (variable, default, names) in CREDENTIALS {
        let folder = world.env.folder(variable, default);
        files.extend(names.split_ascii_whitespace().map(|name| folder.join(name)));
    }
    for paths in VARIABLES.iter().filter_map(|name| world.env.get(name)) {
        files.extend(std::env::split_paths(paths));
    }
    for host in hosts::ALL {
        // The first is the login itself. Any others are large files of settings.
        let login = host.logins.split_ascii_whitespace().next();
        files.extend(login.map(|name| host.user_folder(&world.env).join(name)));
    }
    files
}
