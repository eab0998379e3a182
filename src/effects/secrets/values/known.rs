//! All the secret values that one session could come across.

use std::path::Path;

use super::formats::parse_file;
use super::{home, judge, survey};
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::masking::Secret;
use crate::config::Config;
use crate::world::{Environment, World, paths};

/// A larger file is data. Tokens in it are still known by their shape.
const MAX_FILE_BYTES: u64 = 256 << 10;

/// The known values, each with its name.
#[derive(Clone, Default)]
pub struct Known(Vec<Secret>);

impl Known {
    /// Reads the project's secret files, the usual credential files and the secret variables.
    pub fn load(world: &World) -> Self {
        let mut files = survey::secret_files(world);
        if !files.is_empty() {
            let config = Config::load(world, |_| true);
            files.retain(|file| !config.allows_secret(&paths::real(file), world.root()));
        }
        Self::from_sources(files.into_iter().chain(home::credential_files(world)), &world.env)
    }

    /// Reads these files, where they exist, and the secret variables of `env`.
    pub fn from_sources(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        env: &Environment,
    ) -> Self {
        let mut known = Self::default();
        for path in paths {
            let path = path.as_ref();
            let read = files::if_present(files::read_bounded(path, MAX_FILE_BYTES));
            let Some(bytes) = read.logged().flatten() else { continue };
            for entry in parse_file(path, &String::from_utf8_lossy(&bytes)) {
                known.add(&entry.name, entry.secrets);
            }
        }
        for (name, value) in env.variables() {
            known.add(name, judge::secrets_of_variable(name, value));
        }
        known
    }

    /// Whether no value is known.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, name: &str, values: Vec<String>) {
        self.0.extend(values.into_iter().map(|value| Secret { name: name.to_owned(), value }));
    }
}

impl<'a> IntoIterator for &'a Known {
    type Item = &'a Secret;
    type IntoIter = std::slice::Iter<'a, Secret>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
