//! Which files are read for their secret values.

use std::collections::VecDeque;
use std::path::PathBuf;

use crate::base::files;
use crate::effects::secrets::files::{is_secret_file, is_secret_file_name};
use crate::world::World;

/// The credential files that most people have, below the home directory.
const AT_HOME: &str = ".env .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .vault-token \
    .aws/credentials .docker/config.json .kube/config .config/gh/hosts.yml .cargo/credentials.toml";

/// The usual credential files, which need not exist.
pub fn at_home(world: &World) -> Vec<PathBuf> {
    AT_HOME.split_ascii_whitespace().map(|path| world.home.join(path)).collect()
}

/// The secret files of the project.
pub fn in_project(world: &World) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut folders = VecDeque::from([world.root().to_owned()]);
    for _ in 0..32 {
        let Some(folder) = folders.pop_front() else { break };
        for path in files::entries(&folder) {
            if is_secret_file_name(files::name_of(&path)) && is_secret_file(&path, &world.home) {
                found.push(path);
            } else if !path.ends_with(".git") && path.is_dir() {
                folders.push_back(path);
            }
        }
    }
    found
}
