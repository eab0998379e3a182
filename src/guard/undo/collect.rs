//! Which files a snapshot must hold, and which git can bring back.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::snapshot::{Content, Contents, Tree};
use super::stored_path::StoredPath;
use super::targets::{Target, Targets};
use crate::base::files;
use crate::base::pattern::glob_matches;
use crate::base::threads::side_by_side;
use crate::effects::loss::{LostRef, is_in_rebuildable, is_rebuildable, valuables_in};
use crate::world::git::{Change, Look, literal, split_record};
use crate::world::{Repo, paths};

/// More unsaved files than this cannot be copied without the call being felt.
const MAX_FILES: usize = 20_000;
/// With more tracked files than this among the targets, only those that `git status` reports are
/// looked at.
const MAX_WALKED: usize = 2_000;
/// The share of what may well survive, so that moving a large folder stays instant.
const OPTIONAL_BYTES: u64 = 32 << 20;

impl Targets {
    pub fn contents(&self, max_bytes: u64) -> Result<Contents> {
        // Overwriting a few small files is everyday work, and copying them costs less than asking
        // git about them.
        let is_small = |target: &Target| {
            !target.is_removed
                && target
                    .path
                    .metadata()
                    .is_ok_and(|file| file.is_file() && file.len() <= 256 << 10)
        };
        let needs_git = self.files.len() > 8 || !self.files.iter().all(is_small);
        let known = self
            .repo
            .as_ref()
            .filter(|_| needs_git)
            .and_then(|repo| Known::ask(repo, self).ok())
            .unwrap_or_default();
        let mut walk = Walk {
            targets: self,
            known: &known,
            max_bytes,
            is_optional: false,
            contents: Contents::default(),
        };
        self.unsaved.iter().try_for_each(|path| walk.add(path, None))?;
        self.files
            .iter()
            .filter(|target| !target.is_optional)
            .try_for_each(|target| walk.add_target(target))?;
        (walk.max_bytes, walk.is_optional) =
            (max_bytes.min(walk.contents.bytes + OPTIONAL_BYTES), true);
        self.files
            .iter()
            .filter(|target| target.is_optional)
            .for_each(|target| _ = walk.add_target(target));
        let mut contents = walk.contents;
        if let Some(repo) = self.repo.as_ref().filter(|_| !self.refs.is_empty()) {
            contents.pack = pack(repo, &self.refs)?;
            contents.refs.clone_from(&self.refs);
        }
        Ok(contents)
    }
}

/// The commits that only `refs` keep alive, so that they outlast `git gc`.
fn pack(repo: &Repo, refs: &[LostRef]) -> Result<Vec<u8>> {
    let branches = refs.iter().map(|lost| {
        format!("--exclude={}", lost.name.split_whitespace().next().unwrap_or_default())
    });
    let kept = repo
        .git(["rev-parse"])
        .args(branches)
        .args(["--branches", "--remotes", "--tags"])
        .line()?;
    let wanted = refs.iter().map(|lost| format!("{}\n", lost.commit));
    let revisions: String =
        wanted.chain(kept.lines().map(|commit| format!("^{commit}\n"))).collect();
    repo.git(["pack-objects", "--revs", "--stdout", "--quiet"])
        .with_input(revisions.as_bytes())
        .output()
}

/// What git knows of the targets.
#[derive(Default)]
struct Known {
    /// The files whose content is in a commit, with the object that holds it.
    committed: HashMap<PathBuf, String>,
    /// Set in place of that where the files are too many to go through.
    survey: Option<Survey>,
}

struct Survey {
    head: String,
    changes: Vec<Change>,
    /// Git does not look at these: they are assumed unchanged, or skipped.
    overlooked: Vec<PathBuf>,
}

impl Known {
    fn ask(repo: &Repo, targets: &Targets) -> Result<Self> {
        let pathspecs = literal(targets.files.iter().map(|target| &*target.path));
        let look = if targets.files.iter().any(|target| target.path.is_dir()) {
            Look::Ignored
        } else {
            Look::Tracked
        };
        let (changes, records) = side_by_side(
            || repo.changes(&repo.root, look, &pathspecs),
            || repo.git(["ls-files", "-z", "-v", "--stage", "--"]).args(&pathspecs).records(),
        );
        let (records, Ok(changes)) = (records?, changes) else {
            bail!("git cannot tell what has changed")
        };
        if let Some(head) = (records.len() > MAX_WALKED && look == Look::Ignored)
            .then(|| repo.resolve("HEAD").map(String::from))
            .flatten()
        {
            let is_plain =
                |record: &&Vec<u8>| record.starts_with(b"H 1") && !record.starts_with(b"H 16");
            let overlooked = records
                .iter()
                .filter(|record| !is_plain(record))
                .filter_map(|record| Some(repo.root.join(split_record(record)?.1)))
                .collect();
            return Ok(Self {
                survey: Some(Survey { head, changes, overlooked }),
                ..Self::default()
            });
        }
        let mut committed = HashMap::new();
        for (fields, path) in records.iter().filter_map(|record| split_record(record)) {
            if let ["H", "100644" | "100755", object, "0"] = fields[..] {
                committed.insert(repo.root.join(path), object.to_owned());
            }
        }
        changes.iter().for_each(|change| _ = committed.remove(&repo.root.join(&change.path)));
        Ok(Self { committed, survey: None })
    }
}

struct Walk<'a> {
    targets: &'a Targets,
    known: &'a Known,
    max_bytes: u64,
    /// Whether something may be left out without a word.
    is_optional: bool,
    contents: Contents,
}

impl Walk<'_> {
    fn add_target(&mut self, target: &Target) -> Result<()> {
        let (root, name) = (&self.targets.root, target.name.as_deref());
        let Some(survey) = self.known.survey.as_ref().filter(|_| paths::is_folder(&target.path))
        else {
            return self.add(&target.path, name);
        };
        let reported = survey
            .changes
            .iter()
            .map(|change| root.join(&change.path))
            .chain(survey.overlooked.iter().cloned());
        let reported: Vec<PathBuf> = reported
            .filter(|path| path.starts_with(&target.path) || target.path.starts_with(path))
            .collect();
        for path in reported
            .iter()
            .map(|path| if path.starts_with(&target.path) { path } else { &target.path })
        {
            if is_in_rebuildable(self.targets.repo.as_ref(), root, path) {
                valuables_in(path)
                    .filter(|_| name.is_none())
                    .try_for_each(|file| self.add(&file, None))?;
            } else {
                self.add(
                    path,
                    name.filter(|name| {
                        !path
                            .ancestors()
                            .take_while(|above| *above != target.path)
                            .any(|above| has_name(above, name))
                    }),
                )?;
            }
        }
        let relative = |path: &Path| StoredPath::from(path.strip_prefix(root).unwrap_or(path));
        // What a pattern selects among so many is not known, and bringing back the whole folder
        // could undo later work.
        if name.is_none() && target.is_removed {
            self.contents.trees.push(Tree {
                path: relative(&target.path),
                commit: survey.head.clone(),
                except: reported.iter().map(|path| relative(path)).collect(),
            });
        }
        Ok(())
    }

    /// Adds a file, or a folder with what it holds. With a name, only what matches it below the
    /// folder.
    fn add(&mut self, top: &Path, name: Option<&str>) -> Result<()> {
        let repo = self.targets.repo.as_ref();
        let mut pending = vec![(top.to_owned(), name.is_none())];
        while let Some((path, is_selected)) = pending.pop() {
            let Some(metadata) = files::if_present(fs_err::symlink_metadata(&path))? else {
                continue;
            };
            let object = self.known.committed.get(&path);
            let size = if metadata.is_file() && object.is_none() { metadata.len() } else { 0 };
            let fits = self.contents.bytes + size <= self.max_bytes;
            self.contents.is_partial |= is_selected && !fits && !self.is_optional;
            if is_selected && fits {
                self.contents.add(&path, &metadata, object)?;
                ensure!(
                    self.contents.copied <= if self.is_optional { MAX_WALKED } else { MAX_FILES },
                    "it has more than {MAX_FILES} unsaved files"
                );
            }
            if !metadata.is_dir() {
                continue;
            }
            for entry in fs_err::read_dir(&path)? {
                let child = entry?.path();
                let is_selected = is_selected || name.is_some_and(|name| has_name(&child, name));
                if is_rebuildable(repo, &child) {
                    pending.extend(
                        valuables_in(&child).filter(|_| is_selected).map(|file| (file, true)),
                    );
                } else if repo.is_none_or(|repo| child != repo.git_dir) {
                    pending.push((child, is_selected));
                }
            }
        }
        Ok(())
    }
}

fn has_name(path: &Path, pattern: &str) -> bool {
    glob_matches(pattern, &path.file_name().unwrap_or_default().to_string_lossy())
}

impl Contents {
    /// Whether git could not bring all of it back.
    pub fn is_worth_saving(&self) -> bool {
        self.copied > 0 || !self.refs.is_empty()
    }

    /// Everything at and below the given paths, whatever git knows of it.
    pub fn of_paths<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let mut contents = Self::default();
        let mut pending: Vec<PathBuf> = paths.into_iter().cloned().collect();
        while let Some(path) = pending.pop() {
            let metadata = fs_err::symlink_metadata(&path)?;
            contents.add(&path, &metadata, None)?;
            if metadata.is_dir() {
                pending.extend(
                    fs_err::read_dir(&path)?
                        .map(|entry| Ok(entry?.path()))
                        .collect::<Result<Vec<_>>>()?,
                );
            } else if !contents.entries.contains_key(&path) {
                bail!("{} is in the way and is not a file that can be saved", path.display());
            }
        }
        Ok(contents)
    }

    fn add(&mut self, path: &Path, metadata: &Metadata, object: Option<&String>) -> Result<()> {
        let content = match object {
            _ if self.entries.contains_key(path) => return Ok(()),
            _ if metadata.is_dir() => Content::Folder,
            _ if metadata.is_symlink() => {
                Content::Link(StoredPath::from(&*fs_err::read_link(path)?))
            }
            // Sockets and pipes hold nothing.
            _ if !metadata.is_file() => return Ok(()),
            Some(object) => Content::Committed(object.clone()),
            None => Content::Bytes(metadata.len()),
        };
        self.bytes += content.stored_bytes();
        self.copied += usize::from(matches!(content, Content::Bytes(_) | Content::Link(_)));
        self.entries.insert(path.to_owned(), (metadata.mode() & 0o7777, content));
        Ok(())
    }
}
