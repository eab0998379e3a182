//! The exact content of a change. It is read from the worktree, so staging plays no part in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use sha2::{Digest, Sha256};

use super::folder::PROJECT_DECISIONS;
use super::{Feature, Features, Reviewed};
use crate::effects::secrets::is_secret_file;
use crate::support::files;
use crate::support::text::{hex, sha256_hex};
use crate::world::Repo;
use crate::world::git::{Change, EVERYTHING, Git, Look, literal, path_from};

/// Each path, with a digest of what is there.
pub type Files = BTreeMap<String, String>;

pub const GONE: &str = "gone";
const MAX_FILES: usize = 20_000;

/// A name that is not UTF-8 is percent-encoded behind a slash, with which no relative path begins.
pub fn key_of(path: &Path) -> String {
    let encoded = || format!("/{}", percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC));
    path.to_str().map_or_else(encoded, str::to_owned)
}

pub fn path_of(key: &str) -> PathBuf {
    key.strip_prefix('/')
        .map_or_else(|| key.into(), |encoded| path_from(&percent_decode_str(encoded).collect::<Vec<u8>>()))
}

/// All that git would record of a path: its kind, its bytes and whether it runs.
pub fn digest(path: &Path) -> Result<String> {
    let read = || {
        let Some(metadata) = files::if_present(path.symlink_metadata())? else { return Ok(GONE.to_owned()) };
        if metadata.is_symlink() {
            return Ok(format!("link:{}", sha256_hex(path.read_link()?.as_os_str().as_bytes())));
        }
        if !metadata.is_file() {
            let commit = Repo::at(path).and_then(|nested| nested.head());
            return Ok(commit.map_or(GONE.to_owned(), |commit| format!("commit:{commit}")));
        }
        let (mut file, mut hasher) = (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
        while let length @ 1.. = file.fill_buf().inspect(|chunk| hasher.update(chunk))?.len() {
            file.consume(length);
        }
        anyhow::Ok(format!("{}:{}", kind_of_file(&metadata), hex(&hasher.finalize())))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The digest that `path` will have once `text` is written to it.
pub fn digest_after(path: &Path, text: impl AsRef<[u8]>) -> String {
    format!("{}:{}", path.metadata().map_or("file", |metadata| kind_of_file(&metadata)), sha256_hex(text))
}

fn kind_of_file(metadata: &std::fs::Metadata) -> &'static str {
    if metadata.permissions().mode() & 0o100 == 0 { "file" } else { "program" }
}

pub fn hash_of(files: &Files) -> String {
    sha256_hex(serde_json::json!(files).to_string())
}

/// The keys that only one has, or that they have different values for.
pub fn differing(a: &Files, b: &Files) -> Vec<String> {
    let keys: BTreeSet<&String> = a.keys().chain(b.keys()).filter(|key| a.get(*key) != b.get(*key)).collect();
    keys.into_iter().cloned().collect()
}

pub fn digests(root: &Path, paths: impl Iterator<Item = PathBuf>) -> Result<Files> {
    let paths: BTreeSet<PathBuf> = paths.collect();
    ensure!(paths.len() <= MAX_FILES, "more than {MAX_FILES} files have changed; is a folder missing from .gitignore?");
    paths.iter().map(|path| Ok((key_of(path), digest(&root.join(path))?))).collect()
}

/// A checkout, and what is uncommitted in it.
pub struct Tree {
    pub repo: Repo,
    pub changes: Vec<Change>,
}

impl Tree {
    pub fn at(root: &Path) -> Result<Self> {
        let repo = Repo::at(root).with_context(|| format!("{} is no longer a checkout", root.display()))?;
        Ok(Self { changes: repo.changes(root, Look::EachUntracked, EVERYTHING)?, repo })
    }

    pub fn uncommitted(&self) -> impl Iterator<Item = PathBuf> {
        self.changes.iter().map(|change| change.path.clone())
    }

    pub fn is_uncommitted(&self, path: &Path) -> bool {
        self.changes.iter().any(|change| change.path == path)
    }

    /// The files that commits have changed between `base` and `head`.
    pub fn committed(&self, base: Option<&str>, head: Option<&str>) -> Result<Vec<PathBuf>> {
        match (base, head) {
            (Some(base), Some(head)) if base != head => self.repo.differences(base, head),
            (None, Some(head)) => self.repo.git(["ls-tree", "-r", "-z", "--name-only", head]).paths(),
            _ => Ok(Vec::new()),
        }
    }

    /// What `paths` were at `base` against what they are now, untracked files included and secret files left out.
    pub fn diff(&self, base: Option<&str>, paths: &[PathBuf], home: &Path) -> Result<String> {
        let shown: Vec<&Path> = paths
            .iter()
            .filter(|path| !is_secret_file(&self.repo.root.join(path), home))
            .take(200)
            .map(PathBuf::as_path)
            .collect();
        if shown.is_empty() {
            return Ok(String::new());
        }
        let scratch = tempfile::tempdir()?;
        let git = |args: &[&str]| Git::new(&self.repo.root, args).with_index(&scratch.path().join("index"));
        let present =
            literal(shown.iter().copied().filter(|path| self.repo.root.join(path).symlink_metadata().is_ok()));
        if !present.is_empty() {
            git(&["add", "--intent-to-add", "--force", "--"]).args(present).output()?;
        }
        git(&["diff", "--no-color", "--no-ext-diff"]).args(base).args(["--"]).args(literal(shown.into_iter())).line()
    }
}

/// Tells which changed files are one feature's to answer for: all but the records, and other open features' own.
pub struct Share<'f> {
    pub feature: &'f Feature,
    pub open: &'f [Feature],
}

impl Share<'_> {
    fn neighbours(&self) -> impl Iterator<Item = &Feature> {
        let is_beside =
            |other: &&Feature| other.name != self.feature.name && other.opening.root == self.feature.opening.root;
        self.open.iter().filter(is_beside).filter(|other| !other.opening.is_task_list && other.landed.is_none())
    }

    pub fn is_paperwork(&self, path: &Path) -> bool {
        path == Path::new(PROJECT_DECISIONS)
            || self.open.iter().chain([self.feature]).any(|feature| feature.folder().holds(path))
    }

    pub fn includes(&self, path: &Path) -> bool {
        !self.is_paperwork(path)
            && (self.feature.plans_to_write(path) || !self.neighbours().any(|other| other.plans_to_write(path)))
    }

    /// A team's change arrives as commits, so what else is uncommitted in the checkout is no part of it.
    fn is_under_review(&self, path: &Path) -> bool {
        self.includes(path) && (self.feature.merged.is_none() || self.is_its_own(path))
    }

    fn is_its_own(&self, path: &Path) -> bool {
        self.feature.plans_to_write(path)
            || self.feature.merged.as_ref().is_some_and(|merged| merged.contains(&key_of(path)))
    }

    /// All that is uncommitted, and what has been committed within the footprints since the feature began.
    pub fn content(&self, tree: &Tree) -> Result<Reviewed> {
        let head = tree.repo.head();
        let committed = tree.committed(self.feature.opening.base.as_deref(), head.as_deref())?;
        let paths = tree.uncommitted().chain(committed.into_iter().filter(|path| self.is_its_own(path)));
        Ok(Reviewed {
            files: digests(&tree.repo.root, paths.filter(|path| self.is_under_review(path)))?,
            head,
            dependencies: Vec::new(),
        })
    }

    /// The files that are not as the last review of the whole change saw them.
    pub fn unreviewed(&self, tree: &Tree) -> Result<Vec<String>> {
        let accepted = self.feature.accepted();
        let added = tree.uncommitted().filter(|path| self.is_under_review(path)).map(|path| key_of(&path));
        let mut keys: Vec<String> = added.filter(|key| !accepted.contains_key(&**key)).collect();
        for (key, wanted) in accepted {
            let (path, is_bumped) = (
                path_of(key),
                self.feature.reviewed.as_ref().is_some_and(|reviewed| !reviewed.files.contains_key(key)),
            );
            let is_bump_undone = || is_bumped && !tree.is_uncommitted(&path);
            keys.extend(
                (!wanted.contains(&&digest(&tree.repo.root.join(&path))?) && !is_bump_undone()).then(|| key.to_owned()),
            );
        }
        keys.dedup();
        Ok(keys)
    }
}

impl Feature {
    /// Each reviewed file, with its digest as reviewed and as the version bump left it.
    pub(super) fn accepted(&self) -> BTreeMap<&str, Vec<&String>> {
        let reviewed = self.reviewed.iter().flat_map(|reviewed| &reviewed.files);
        let mut accepted: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for (key, digest) in reviewed.chain(self.bump.iter().flat_map(|bump| &bump.carried)) {
            accepted.entry(key).or_default().push(digest);
        }
        accepted
    }

    /// Whether the last commit holds all that was reviewed, whatever has been edited since.
    pub(super) fn is_in_head(&self, tree: &Tree) -> bool {
        let is_committed = |(key, wanted): (&&str, &Vec<&String>)| {
            let (path, full) = (path_of(key), tree.repo.root.join(path_of(key)));
            let committed = match tree.is_uncommitted(&path) {
                false => digest(&full).ok(),
                true => {
                    let object: std::ffi::OsString = ["HEAD:".as_ref(), path.as_os_str()].into_iter().collect();
                    let bytes = tree.repo.git(["cat-file", "--filters"]).args([object]).output();
                    Some(bytes.map_or(GONE.to_owned(), |bytes| digest_after(&full, bytes)))
                }
            };
            committed.as_ref() == wanted.last().copied()
        };
        self.state() == crate::contract::State::Complete && self.accepted().iter().all(is_committed)
    }
}

impl Features<'_> {
    /// The whole change as it is now, with what it does to the dependencies.
    pub(super) fn whole_change(&self, feature: &Feature) -> Result<Reviewed> {
        let tree = Tree::at(&feature.opening.root)?;
        let content = Share { feature, open: &self.open()? }.content(&tree)?;
        Ok(Reviewed { dependencies: self.dependency_changes(feature, &tree.repo, &content.files), ..content })
    }
}
