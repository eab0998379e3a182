//! Which files git tracks, because a plain install leaves those as they are committed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::site::Site;
use crate::base::diagnostics::Logged;
use crate::world::Repo;

/// These are the tracked files of one checkout.
pub(super) struct Tracked {
    checkout: Option<Repo>,
    files: HashSet<PathBuf>,
}

impl Tracked {
    /// Those of the checkout that an install at `site` writes to. The user's site has none.
    pub fn at(site: Site) -> Result<Self> {
        match site.repo.and_then(|repo| Repo::at(repo.main_checkout())) {
            Some(checkout) => Self::in_checkout(checkout),
            None => Ok(Self { checkout: None, files: HashSet::new() }),
        }
    }

    /// Asks git for those of `checkout`.
    pub fn in_checkout(checkout: Repo) -> Result<Self> {
        let names = checkout.git(["ls-files", "-z"]).paths();
        let names = names.context("cannot tell which files git tracks")?;
        let files = names.iter().map(|name| checkout.root.join(name)).collect();
        Ok(Self { checkout: Some(checkout), files })
    }

    /// Whether git tracks `path`, which must have its links resolved.
    pub fn has(&self, path: &Path) -> bool {
        self.files.contains(path)
    }

    /// `path` from the top of the checkout, if it lies there and outside git's own folder.
    pub fn name_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let checkout = self.checkout.as_ref()?;
        if path.starts_with(&checkout.common_dir) {
            return None;
        }
        path.strip_prefix(&checkout.root).ok()
    }

    /// What git's index holds for a tracked file.
    pub fn staged_text(&self, path: &Path) -> Option<String> {
        let object = format!(":0:{}", self.name_of(path)?.display());
        let bytes = self.checkout.as_ref()?.git(["cat-file", "blob", &object]).output().logged()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
