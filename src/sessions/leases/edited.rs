//! Which of some files differ from the last commit.
//!
//! `git status` matches each entry of the index with each path that it is asked about. Here git
//! gets an index of only those paths, so the size of the checkout plays no part.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::world::git::{Git, Look, literal, path_from, split_record};
use crate::world::{Repo, paths};

/// Git's time grows with the square of this.
const PATHS_AT_ONCE: usize = 500;
/// With these, git writes nothing but the index that it is given, and compares by content.
const OWN_INDEX: [&str; 5] = [
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "diff.autoRefreshIndex=true",
];

/// Those of `files` that are changed, new or removed. They are named from the top of `repo`.
pub(super) fn edited_among(repo: &Repo, files: &[PathBuf]) -> Result<HashSet<PathBuf>> {
    let mut committed = HashSet::new();
    let mut entries = Vec::new();
    for record in entries_in_head(repo, files)? {
        let Some((fields, path)) = split_record(&record) else { continue };
        committed.insert(path);
        if fields.get(1) == Some(&"blob") {
            entries.extend(record);
            entries.push(0);
        }
    }
    let is_new =
        |file: &&PathBuf| !committed.contains(*file) && paths::exists(&repo.root.join(file));
    let mut edited: HashSet<PathBuf> = files.iter().filter(is_new).cloned().collect();
    if !entries.is_empty() {
        edited.extend(confirmed(repo, differing_from(repo, &entries)?)?);
    }
    Ok(edited)
}

/// What `ls-tree` says of each file that the last commit has.
fn entries_in_head(repo: &Repo, files: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
    let mut entries = Vec::new();
    let Some(head) = repo.head() else { return Ok(entries) };
    for some in files.chunks(PATHS_AT_ONCE) {
        let listing = repo.git(["ls-tree", "-z", &head, "--"]).args(some);
        entries.extend(listing.with_variable("GIT_LITERAL_PATHSPECS", "1").records()?);
    }
    Ok(entries)
}

/// The files that are not as these entries of `ls-tree` say.
fn differing_from(repo: &Repo, entries: &[u8]) -> Result<Vec<PathBuf>> {
    let scratch = tempfile::tempdir()?;
    let index = scratch.path().join("index");
    let git = |args: &[&str]| with_own_index(repo.git(args), &index);
    git(&["update-index", "-z", "--index-info"]).with_input(entries).output()?;
    git(&["diff", "--name-only", "-z", "--no-renames"]).paths()
}

/// The hook's git runs none of a repository's filters, so a file that has one always seems to
/// differ. Only the checkout's own index knows whether it has been touched.
fn confirmed(repo: &Repo, differing: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    if differing.is_empty() {
        return Ok(differing);
    }
    let names = Vec::from_iter(differing.iter().map(|file| file.as_os_str().as_bytes()));
    let attributes = repo.git(["check-attr", "-z", "--stdin", "filter"]);
    let printed = attributes.with_input(&names.join(&0)).output()?;
    let fields: Vec<&[u8]> = printed.split(|byte| *byte == 0).collect();
    let mut edited = Vec::new();
    let mut filtered = Vec::new();
    for [file, _, filter] in fields.as_chunks().0 {
        let list = if filter == b"unspecified" { &mut edited } else { &mut filtered };
        list.push(path_from(file));
    }
    if !filtered.is_empty() {
        let pathspecs = literal(filtered.iter().map(PathBuf::as_path));
        let changes = repo.changes(&repo.root, Look::Tracked, &pathspecs)?;
        edited.extend(changes.into_iter().map(|change| change.path));
    }
    Ok(edited)
}

fn with_own_index(git: Git, index: &Path) -> Git {
    OWN_INDEX.into_iter().fold(git.with_index(index), Git::with_setting)
}
