//! All the secret values that one session could come across.

use std::path::Path;

use super::formats::{Entry, parse_file};
use super::survey::{self, ProjectFiles};
use super::{home, judge};
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::masking::{Masker, Secret};
use crate::base::secret_names::is_secret_label;
use crate::base::text::searchable;
use crate::config::Config;
use crate::world::{Environment, World, paths};

/// A larger file is data. Tokens in it are still known by their shape.
const MAX_FILE_BYTES: u64 = 256 << 10;

/// The known values, each with its name.
#[derive(Clone, Default)]
pub struct Known(Vec<Secret>);

impl Known {
    /// Reads the project's secret files, its ignored files of settings, the usual credential files
    /// and the secret variables.
    pub fn load(world: &World) -> Self {
        let ProjectFiles { mut secret, mut settings, mut new_settings } =
            survey::project_files(world);
        // Few have a secret, so git is seldom started.
        new_settings.retain(|file| !secret_settings_of(file).is_empty());
        if let Some(repo) = &world.repo
            && !new_settings.is_empty()
        {
            settings.extend(repo.ignored_among(&new_settings));
        }
        if !secret.is_empty() || !settings.is_empty() {
            let config = Config::load(world, |_| true);
            for files in [&mut secret, &mut settings] {
                files.retain(|file| !config.allows_secret(&paths::real(file), world.root()));
            }
        }
        let files = secret.into_iter().chain(home::credential_files(world));
        let mut known = Self::from_sources(files, &world.env);
        for entry in settings.iter().flat_map(|file| secret_settings_of(file)) {
            known.add(&entry.name, entry.secrets);
        }
        known
    }

    /// The masker for all that `load` finds.
    pub fn masker(world: &World) -> Masker {
        Masker::new(&Self::load(world))
    }

    /// Reads these files, where they exist, and the secret variables of `env`.
    pub fn from_sources(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        env: &Environment,
    ) -> Self {
        let mut known = Self::default();
        for entry in paths.into_iter().flat_map(|path| entries_of(path.as_ref())) {
            known.add(&entry.name, entry.secrets);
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

/// The entries of a file of settings that have a secret.
fn secret_settings_of(path: &Path) -> Vec<Entry> {
    let mut entries = entries_of(path);
    entries.retain(|entry| {
        // Here a value that merely looks generated is more often an id or a hash.
        let is_part_of_address = !entry.secrets.contains(&entry.value);
        !entry.secrets.is_empty() && (is_secret_label(&entry.name) || is_part_of_address)
    });
    entries
}

/// The entries of a file, if it exists.
fn entries_of(path: &Path) -> Vec<Entry> {
    let bytes = files::if_present(files::read_bounded(path, MAX_FILE_BYTES)).logged().flatten();
    bytes.map_or_else(Vec::new, |bytes| parse_file(path, &searchable(&bytes)))
}

impl<'a> IntoIterator for &'a Known {
    type Item = &'a Secret;
    type IntoIter = std::slice::Iter<'a, Secret>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
