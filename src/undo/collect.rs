//! Which files a snapshot must hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::snapshot::{Content, StoredPath};
use crate::effects::{Access, Effect, Extent};
use crate::guard::Assessment;
use crate::loss::{LostRef, is_in_rebuildable, is_rebuildable};
use crate::support::files::{self, name_of};
use crate::support::pattern::glob_matches;
use crate::world::git::{Look, literal, path_from};
use crate::world::{Repo, World, Zone, paths};

/// More files than this cannot be copied without the call being felt.
const MAX_FILES: usize = 20_000;

#[derive(Default)]
pub struct Targets {
    /// Destroyed by a file command. Git has yet to be asked about them.
    files: BTreeSet<Target>,
    has_removal: bool,
    /// Destroyed by a git command, and known to be unsaved.
    unsaved: BTreeSet<PathBuf>,
    refs: Vec<LostRef>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Target {
    path: PathBuf,
    /// For what `find` selects below the path: the name to match.
    name: Option<String>,
    /// The content may well survive, as in a move, so failing to save it is no reason to ask.
    is_optional: bool,
}

#[derive(Default)]
pub struct Contents {
    pub entries: BTreeMap<PathBuf, (u32, Content)>,
    pub refs: Vec<LostRef>,
    /// The commits of `refs`, as a git pack.
    pub pack: Vec<u8>,
    bytes: u64,
    copied: usize,
}

impl Targets {
    pub fn of(assessment: &Assessment, world: &World) -> Self {
        let mut targets = Self::default();
        let is_ours =
            |path: &Path| paths::exists(path) && path.starts_with(world.root()) && world.zone(path) == Zone::Worktree;
        for (index, step) in assessment.steps.iter().enumerate() {
            match (&step.effect, assessment.losses.of_step(index)) {
                (Effect::File(access, place), _)
                    if access.removes() || matches!(access, Access::Overwrite | Access::Seed) =>
                {
                    let is_exact = place.extent == Extent::Exact;
                    let spares_folder =
                        is_exact && *access == Access::Delete && !place.path.is_symlink() && place.path.is_dir();
                    if is_ours(&place.path)
                        && !spares_folder
                        && !is_in_rebuildable(world.repo.as_ref(), world.root(), &place.path)
                    {
                        let name = (!is_exact).then(|| name_of(&place.spelled).to_owned());
                        let is_optional = *access == Access::Move
                            || name.as_deref() == Some("*")
                            || (access.writes() && place.path.is_dir());
                        targets.has_removal |= access.removes();
                        targets.files.insert(Target { path: place.path.clone(), name, is_optional });
                    }
                }
                (Effect::Git(site, _), Some(Ok(loss))) => {
                    targets.unsaved.extend(loss.files.iter().filter(|path| is_ours(path)).cloned());
                    let is_same_history = site.repo.as_ref().map(|repo| &repo.common_dir)
                        == world.repo.as_ref().map(|repo| &repo.common_dir);
                    let new: Vec<_> = loss
                        .refs
                        .iter()
                        .filter(|lost| is_same_history && lost.unique_commits > 0 && !targets.refs.contains(lost))
                        .cloned()
                        .collect();
                    targets.refs.extend(new);
                }
                _ => {}
            }
        }
        targets
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.unsaved.is_empty() && self.refs.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|target| &target.path).chain(&self.unsaved).map(PathBuf::as_path)
    }

    /// `None` if git can bring it all back.
    pub fn contents(&self, world: &World, max_bytes: u64) -> Result<Option<Contents>> {
        // Overwriting a few small files is everyday work, and copying them costs less than asking git about them.
        let is_small =
            |target: &Target| target.path.metadata().is_ok_and(|file| file.is_file() && file.len() <= 256 << 10);
        let needs_git = self.has_removal || self.files.len() > 8 || !self.files.iter().all(is_small);
        let committed =
            world.repo.as_ref().filter(|_| needs_git).and_then(|repo| Committed::among(repo, &self.files).ok());
        let mut walk =
            Walk { world, committed: committed.unwrap_or_default(), max_bytes, contents: Contents::default() };
        self.unsaved.iter().try_for_each(|path| walk.add(path, None))?;
        for target in self.files.iter().filter(|target| !target.is_optional) {
            walk.add(&target.path, target.name.as_deref())?;
        }
        // What may well survive gets a small share, so that moving a large folder stays instant.
        walk.max_bytes = max_bytes.min(walk.contents.bytes + (32 << 20));
        for target in self.files.iter().filter(|target| target.is_optional) {
            let _ = walk.add(&target.path, target.name.as_deref());
        }
        let mut contents = walk.contents;
        if let Some(repo) = world.repo.as_ref().filter(|_| !self.refs.is_empty()) {
            contents.pack = pack(repo, &self.refs)?;
            contents.refs.clone_from(&self.refs);
        }
        Ok(Some(contents).filter(|contents| contents.copied > 0 || !contents.refs.is_empty()))
    }
}

/// The commits that only `refs` keep alive, so that they outlast `git gc`.
fn pack(repo: &Repo, refs: &[LostRef]) -> Result<Vec<u8>> {
    let branches =
        refs.iter().map(|lost| format!("--exclude={}", lost.name.split_whitespace().next().unwrap_or_default()));
    let kept = repo.git(["rev-parse"]).args(branches).args(["--branches", "--remotes", "--tags"]).line()?;
    let wanted = refs.iter().map(|lost| format!("{}\n", lost.commit));
    let revisions: String = wanted.chain(kept.lines().map(|commit| format!("^{commit}\n"))).collect();
    repo.git(["pack-objects", "--revs", "--stdout", "--quiet"]).with_input(revisions.as_bytes())?.output()
}

/// The files whose content is in a commit, with the object that holds it.
#[derive(Default)]
struct Committed(HashMap<PathBuf, String>);

impl Committed {
    fn among(repo: &Repo, targets: &BTreeSet<Target>) -> Result<Self> {
        let pathspecs = literal(targets.iter().map(|target| &*target.path));
        let mut objects = HashMap::new();
        for record in repo.git(["ls-files", "-z", "-v", "--stage", "--"]).args(&pathspecs).records()? {
            let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
            // Any other tag means that git does not look at the file: assume-unchanged, skip-worktree.
            if let ["H", "100644" | "100755", object, "0"] =
                String::from_utf8_lossy(&record[..tab]).split(' ').collect::<Vec<_>>()[..]
            {
                objects.insert(repo.root.join(path_from(&record[tab + 1..])), object.to_owned());
            }
        }
        if !objects.is_empty() {
            repo.changes(&repo.root, Look::Tracked, &pathspecs)?
                .iter()
                .for_each(|change| _ = objects.remove(&repo.root.join(&change.path)));
        }
        Ok(Self(objects))
    }
}

struct Walk<'a> {
    world: &'a World,
    committed: Committed,
    max_bytes: u64,
    contents: Contents,
}

impl Walk<'_> {
    /// Adds a file, or a folder with what it holds. With a name, only what matches it below the folder.
    fn add(&mut self, top: &Path, name: Option<&str>) -> Result<()> {
        let mut pending = vec![(top.to_owned(), name.is_none())];
        let state = self.world.state_dir();
        while let Some((path, is_selected)) = pending.pop() {
            let Some(metadata) = files::if_present(fs_err::symlink_metadata(&path))? else { continue };
            if is_selected {
                let object = self.committed.0.get(&path);
                let size = if metadata.is_file() && object.is_none() { metadata.len() } else { 0 };
                ensure!(
                    self.contents.bytes + size <= self.max_bytes,
                    "it is larger than {} MiB (undo.maxSnapshotMb)",
                    self.max_bytes >> 20
                );
                self.contents.add(&path, &metadata, object)?;
                ensure!(self.contents.copied <= MAX_FILES, "it has more than {MAX_FILES} unsaved files");
            }
            if !metadata.is_dir() {
                continue;
            }
            for entry in fs_err::read_dir(&path)? {
                let child = entry?.path();
                let is_own_history = self.world.repo.as_ref().is_some_and(|repo| child == repo.git_dir);
                if child != state && !is_own_history && !is_rebuildable(self.world.repo.as_ref(), &child) {
                    let is_selected = is_selected
                        || name.is_some_and(|name| {
                            glob_matches(name, &child.file_name().unwrap_or_default().to_string_lossy())
                        });
                    pending.push((child, is_selected));
                }
            }
        }
        Ok(())
    }
}

impl Contents {
    /// Everything at and below the given paths, whatever git knows of it.
    pub fn of_paths<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let mut contents = Self::default();
        let mut pending: Vec<PathBuf> = paths.into_iter().cloned().collect();
        while let Some(path) = pending.pop() {
            let metadata = fs_err::symlink_metadata(&path)?;
            contents.add(&path, &metadata, None)?;
            if metadata.is_dir() {
                pending.extend(fs_err::read_dir(&path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?);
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
            _ if metadata.is_symlink() => Content::Link(StoredPath::from(&*fs_err::read_link(path)?)),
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
