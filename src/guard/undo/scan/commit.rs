//! The files of the commit that is checked out. Git is asked for them once for each commit.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::entry::Stamp;
use super::table::{Row, Table};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::id::ObjectId;
use crate::world::Repo;

const TABLE_PREFIX: &str = "scan-commit-";
const MAX_HEAD_BYTES: u64 = 4096;

/// This is the commit that a checkout was at, if it had one.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: Option<ObjectId>,
    /// The stamp of the files that say which commit it is.
    stamp: Stamp,
}

impl Commit {
    /// The commit as it is now, with its table written to `folder`.
    pub fn refreshed(&self, repo: Option<&Repo>, folder: &Path) -> Result<Self> {
        let Some(repo) = repo else { return Ok(Self::default()) };
        let stamp = head_stamp(repo);
        if stamp == self.stamp {
            return Ok(self.clone());
        }
        let commit = Self { id: repo.lookup("HEAD")?, stamp };
        let table = commit.table(folder);
        if let Some(id) = &commit.id
            && (commit.id != self.id || !table.0.exists())
        {
            table.write(list_files(repo, id)?.into_iter().map(Ok))?;
        }
        Ok(commit)
    }

    /// Its files and links.
    pub fn table(&self, folder: &Path) -> Table {
        Table(folder.join(format!("{TABLE_PREFIX}{}", self.id.as_deref().unwrap_or("none"))))
    }

    pub fn remove_other_tables(&self, folder: &Path) {
        let own = self.table(folder).0;
        for path in files::entries(folder) {
            if name_of(&path).starts_with(TABLE_PREFIX) && path != own {
                fs_err::remove_file(path).logged();
            }
        }
    }

    /// The paths that are not the same in both commits.
    pub fn differences(&self, other: &Self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut theirs = other.table(folder).below(Path::new(""))?;
        let mut paths = Vec::new();
        for row in self.table(folder).below(Path::new(""))? {
            let row = row?;
            while let Some(extra) = theirs.next_if(|extra| extra.path() < row.path())? {
                paths.push(extra.path().to_owned());
            }
            if theirs.advance_to(row.path())?.as_ref() != Some(&row) {
                paths.push(row.path().to_owned());
            }
        }
        for extra in theirs {
            paths.push(extra?.path().to_owned());
        }
        Ok(paths)
    }
}

/// The blob that a row of a commit's table names.
pub fn blob_of(row: &Row) -> Option<ObjectId> {
    let (_, id) = str::from_utf8(row.fields()).ok()?.split_once(" blob ")?;
    Some(ObjectId::new(id))
}

fn list_files(repo: &Repo, commit: &ObjectId) -> Result<Vec<Row>> {
    let listing = repo.git(["ls-tree", "-r", "-z", commit]).output()?;
    let mut rest = &listing[..];
    let mut rows = Vec::new();
    while let Some(row) = Row::read(&mut rest)? {
        if blob_of(&row).is_some() {
            rows.push(row);
        }
    }
    rows.sort_by(|one, other| one.path().cmp(other.path()));
    Ok(rows)
}

fn head_stamp(repo: &Repo) -> Stamp {
    let head = repo.git_dir.join("HEAD");
    let content = files::read_text(&head, MAX_HEAD_BYTES).logged().unwrap_or_default();
    let mut sources = vec![head];
    if let Some(branch) = content.trim().strip_prefix("ref: ") {
        sources.extend([
            repo.common_dir.join(branch),
            repo.common_dir.join("packed-refs"),
            repo.common_dir.join("reftable/tables.list"),
            repo.git_dir.join("reftable/tables.list"),
        ]);
    }
    Stamp::of_all(&sources)
}
