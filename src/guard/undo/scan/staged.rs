//! Versions that only git's index holds, because the file was edited again after `git add`.
//!
//! Such a version has no path of its own. When it is lost, that is told as the removal of
//! `FILE~staged`, which is where undo then puts it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::commit::{Commit, blob_of};
use super::entry::Stamp;
use crate::base::id::{ContentId, ObjectId};
use crate::guard::undo::change::{Change, Content, Version};
use crate::guard::undo::checkout::Checkout;
use crate::guard::undo::stored_path::StoredPath;
use crate::world::Repo;
use crate::world::git::{literal, path_from};

/// Each version costs two processes, and is held in memory on its way.
const MAX_VERSIONS: usize = 100;
const MAX_VERSION_BYTES: u64 = 16 << 20;
/// More paths than this might not fit on a command line.
const MAX_NAMED: usize = 500;
const SUFFIX: &str = "~staged";

/// These are the versions that only the index held at the last scan.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Staged {
    index: Stamp,
    versions: Vec<StagedVersion>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct StagedVersion {
    path: StoredPath,
    blob: ObjectId,
    version: Version,
}

/// An addition is a file that the index has and the commit does not.
struct Addition {
    path: PathBuf,
    blob: ObjectId,
    mode: u32,
}

impl Staged {
    /// Each version, under the name that it would come back with.
    pub fn versions(&self) -> impl Iterator<Item = (PathBuf, Version)> {
        self.versions.iter().map(|staged| (staged.shown_path(), staged.version.clone()))
    }

    /// Saves the versions that are new, and gives those that are lost.
    pub fn refresh(&mut self, checkout: &Checkout, commit: &Commit) -> Result<Vec<Change>> {
        let index = checkout.repo.as_ref().map(|repo| repo.git_dir.join("index"));
        let index = Stamp::of_all(index.as_slice());
        if index == self.index {
            return Ok(Vec::new());
        }
        let mut versions = Vec::new();
        if let Some(repo) = &checkout.repo {
            versions = self.only_in_index(checkout, repo, commit)?;
        }
        let mut lost = Vec::new();
        for staged in &self.versions {
            let path = staged.path.to_path();
            let committed = commit.table(&checkout.folder).below(&path)?.advance_to(&path)?;
            let is_committed = committed.as_ref().and_then(blob_of).as_ref() == Some(&staged.blob);
            if !is_committed && !versions.contains(staged) {
                let path = StoredPath::from(&*staged.shown_path());
                lost.push(Change { path, before: Some(staged.version.clone()), after: None });
            }
        }
        *self = Self { index, versions };
        Ok(lost)
    }

    fn only_in_index(
        &self,
        checkout: &Checkout,
        repo: &Repo,
        commit: &Commit,
    ) -> Result<Vec<StagedVersion>> {
        let additions = additions(repo, commit)?;
        if additions.is_empty() {
            return Ok(Vec::new());
        }
        let mut diff = repo.git(["diff", "--name-only", "-z", "--"]);
        if additions.len() <= MAX_NAMED {
            diff = diff.args(literal(additions.iter().map(|addition| &*addition.path)));
        }
        let edited: HashSet<PathBuf> = diff.paths()?.into_iter().collect();
        let mut versions = Vec::new();
        for Addition { path, blob, mode } in additions {
            let is_edited = edited.contains(&path);
            let path = StoredPath::from(&*path);
            let known = self.versions.iter().find(|old| old.path == path && old.blob == blob);
            if let Some(known) = known {
                versions.push(known.clone());
            } else if is_edited && versions.len() < MAX_VERSIONS {
                let content =
                    save(checkout, repo, &blob)?.map_or(Content::NotSaved, Content::Saved);
                versions.push(StagedVersion { path, blob, version: Version { mode, content } });
            }
        }
        Ok(versions)
    }
}

impl StagedVersion {
    fn shown_path(&self) -> PathBuf {
        with_suffix(&self.path.to_path(), SUFFIX)
    }
}

/// The path with more text at the end of its name.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn additions(repo: &Repo, commit: &Commit) -> Result<Vec<Addition>> {
    let git = repo.git(["diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames"]);
    let records = git.args(commit.id.as_slice()).args(["--"]).records()?;
    let mut additions = Vec::new();
    for [fields, path] in records.as_chunks().0 {
        let fields: Vec<&str> = str::from_utf8(fields)?.split(' ').collect();
        if let [_, mode @ ("100644" | "100755"), old_blob, blob, _] = fields[..]
            && blob != old_blob
        {
            let mode = u32::from_str_radix(&mode[3..], 8)?;
            additions.push(Addition { path: path_from(path), blob: ObjectId::new(blob), mode });
        }
    }
    Ok(additions)
}

fn save(checkout: &Checkout, repo: &Repo, blob: &ObjectId) -> Result<Option<ContentId>> {
    if repo.git(["cat-file", "-s", blob]).line()?.parse::<u64>()? > MAX_VERSION_BYTES {
        return Ok(None);
    }
    let bytes = repo.git(["cat-file", "blob", blob]).output()?;
    checkout.objects.put_stream(&bytes[..]).map(Some)
}
