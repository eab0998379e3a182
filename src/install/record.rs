//! The record of an install.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::files::folder_of;
use crate::base::record::Record;
use crate::base::text::sha256_hex;
use crate::world::{Repo, paths};

/// The one file of git's own that every install in a repository edits.
pub(super) const EXCLUDE: &str = "info/exclude";

/// An installation records what an install did, so that it can be undone to the byte.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Installation {
    /// The ids of the guarded hosts.
    pub hosts: BTreeSet<String>,
    pub(super) files: BTreeMap<PathBuf, Original>,
    /// The folders that it had to make.
    pub(super) folders: BTreeSet<PathBuf>,
    /// The calls that the hosts' own settings refused at the time.
    pub denied: BTreeSet<String>,
    #[serde(default)]
    pub(super) is_guard_only: bool,
    /// Whether it wrote what a team commits.
    #[serde(default)]
    pub(super) is_shared: bool,
    /// The files that it keeps out of git's sight, from the top of the checkout.
    #[serde(default)]
    pub(super) hidden: BTreeSet<PathBuf>,
    /// The checkout that this one was copied from. Links in a copy can still lead there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) copied_from: Option<PathBuf>,
}

/// What a file was before the install.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Original {
    pub existed: bool,
    /// Such files can hold secrets. So the text is kept only where taking our part out would not
    /// give it back to the byte.
    pub text: Option<String>,
    pub installed_sha256: String,
}

impl Original {
    /// Whether `text` is what the install left in the file.
    pub fn is_as_installed(&self, text: &str) -> bool {
        self.installed_sha256 == sha256_hex(text)
    }
}

impl Record for Installation {}

impl Installation {
    /// Makes a record that came here by a copy or a move speak of this repository's files alone.
    pub(super) fn bring_to(&mut self, repo: &Repo) {
        if self.files.contains_key(&paths::real(&repo.common_dir.join(EXCLUDE))) {
            return;
        }
        let Some(exclude) = self.files.keys().find(|path| path.ends_with(EXCLUDE)) else { return };
        let old_git = folder_of(folder_of(exclude));
        // Where git's folder is apart from the checkout, nothing says which paths were inside.
        let old_top = old_git.ends_with(".git").then(|| folder_of(old_git).to_owned());
        let moved = |path: &Path| {
            let inside = path.strip_prefix(old_top.as_ref()?).ok()?;
            Some(repo.main_checkout().join(inside))
        };
        for (path, original) in std::mem::take(&mut self.files) {
            if let Some(path) = moved(&path) {
                self.files.insert(path, original);
            }
        }
        self.folders = self.folders.iter().filter_map(|folder| moved(folder)).collect();
        self.copied_from = old_top;
    }

    /// Whether `path` lies in the checkout that `repo` was copied from.
    pub(super) fn is_the_originals(&self, repo: &Repo, path: &Path) -> bool {
        let Some(original) = &self.copied_from else { return false };
        Repo::holding(path)
            .is_some_and(|holder| holder.root == *original && holder.common_dir != repo.common_dir)
    }
}
