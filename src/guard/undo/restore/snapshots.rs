//! Moving the snapshots of 0.2.0 into the store. Each is one file: a line of JSON, then the bytes
//! of each copied file in order, then a git pack.

use std::io::{BufRead, BufReader, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::sources::Sources;
use crate::base::diagnostics::Logged;
use crate::base::id::{ObjectId, SessionId};
use crate::base::record::Record;
use crate::base::{files, time};
use crate::effects::loss::LostRef;
use crate::guard::undo::change::{Author, Change, Content, Occurrence, SavedRefs, Version};
use crate::guard::undo::checkout::Checkout;
use crate::guard::undo::stored_path::StoredPath;
use crate::guard::undo::timeline::Timeline;
use crate::world::git::{literal, path_from, split_record};
use crate::world::{Repo, World};

/// A snapshot does not say what its call left behind. A file that was last written this soon after
/// it is taken for the call's work, and a later one for newer work.
const LONGEST_CALL: u64 = time::MINUTE;

#[derive(Serialize, Deserialize)]
struct Manifest {
    id: String,
    time: u64,
    command: String,
    /// `None` is the repository's main checkout.
    worktree: Option<StoredPath>,
    entries: Vec<Entry>,
    trees: Vec<Tree>,
    refs: Vec<LostRef>,
    pack_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: StoredPath,
    mode: u32,
    content: Held,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Held {
    Folder,
    Link(StoredPath),
    /// This many bytes of the snapshot.
    Bytes(u64),
    Committed(ObjectId),
}

/// A large folder's committed files: those that `commit` has below `path`, apart from some.
#[derive(Serialize, Deserialize)]
struct Tree {
    path: StoredPath,
    commit: String,
    except: Vec<StoredPath>,
}

impl Record for Manifest {}

/// Moves each snapshot of the project into its checkout's timeline. One that cannot be moved stays
/// where it is, and is given as an error.
pub fn migrate(world: &World) -> Vec<anyhow::Error> {
    let folder = world.state_dir().join("undo");
    let is_snapshot = |path: &PathBuf| path.extension().is_some_and(|kind| kind == "snapshot");
    let mut paths: Vec<PathBuf> = files::entries(&folder).filter(is_snapshot).collect();
    // Names begin with the time.
    paths.sort_unstable();
    let mut damage = Vec::new();
    for path in paths {
        let moved = move_one(&path, world);
        let failure = || format!("cannot read the saved copy {}", path.display());
        damage.extend(moved.with_context(failure).err());
    }
    files::remove_if_empty(&folder);
    damage
}

fn move_one(path: &Path, world: &World) -> Result<()> {
    let mut reader = BufReader::new(files::open(path)?);
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    let manifest = Manifest::from_line(&line)?;
    let length = reader.stream_position()? + manifest.bytes_after_it();
    ensure!(reader.get_ref().metadata()?.len() == length, "it is cut off");

    let root = manifest.worktree.as_ref().map(StoredPath::to_path);
    let mut checkout = Checkout::at(root.as_deref().unwrap_or(world.main_checkout()), &world.env)?;
    // A worktree that has been removed is known to be this repository's only from here.
    checkout.repo = checkout.repo.or_else(|| world.repo.clone());
    let _lock = checkout.lock()?;
    let timeline = Timeline::of(&checkout);
    // An earlier run may have been killed before it removed the file.
    if timeline.find(&manifest.id).is_err() {
        let sources = Sources::new(&checkout, world.repo.as_ref());
        timeline.append(&manifest.into_occurrence(reader, &sources)?)?;
    }
    files::remove(path)?;
    Ok(())
}

impl Manifest {
    fn bytes_after_it(&self) -> u64 {
        let length =
            |entry: &Entry| if let Held::Bytes(length) = entry.content { length } else { 0 };
        self.entries.iter().map(length).fold(self.pack_bytes, u64::saturating_add)
    }

    fn into_occurrence(mut self, mut bytes: impl Read, sources: &Sources) -> Result<Occurrence> {
        for tree in &self.trees {
            // If git has lost the commit, the rest is still worth having.
            let committed = sources.repo.and_then(|repo| tree.entries(repo).logged());
            self.entries.extend(committed.unwrap_or_default());
        }
        let scratch = tempfile::tempdir_in(&sources.checkout.folder)?;
        if let Some(repo) = sources.repo {
            // Git fails if one blob is missing, but only after it has written the others.
            check_out(&self.entries, repo, scratch.path()).logged();
        }
        let mut changes = Vec::new();
        for Entry { path, mode, content } in self.entries {
            let content = match content {
                Held::Folder => Content::Folder,
                Held::Link(target) => Content::Link(target),
                Held::Committed(blob) => {
                    let copy = scratch.path().join("files").join(path.to_path());
                    sources
                        .checkout
                        .objects
                        .put_file(&copy)
                        .map_or(Content::Committed(blob), Content::Saved)
                }
                Held::Bytes(length) => {
                    Content::Saved(sources.checkout.objects.put_stream((&mut bytes).take(length))?)
                }
            };
            let after = left_behind(&path.to_path(), self.time, sources);
            changes.push(Change { path, before: Some(Version { mode, content }), after });
        }
        let mut refs = None;
        if !self.refs.is_empty() {
            refs = Some(SavedRefs {
                loose: Default::default(),
                refs: self.refs,
                pack: sources.checkout.objects.put_stream(bytes)?,
            });
        }
        let session = SessionId::default();
        let author = Author::Call { session, turn: self.id.clone(), command: self.command };
        Ok(Occurrence { id: self.id, time: self.time, author, changes, refs })
    }
}

/// A snapshot means its committed files as git checks them out, with line ends and other filters.
fn check_out(entries: &[Entry], repo: &Repo, scratch: &Path) -> Result<()> {
    let mut lines = Vec::new();
    for entry in entries {
        if let Held::Committed(blob) = &entry.content {
            lines.extend(format!("100644 {blob}\t").as_bytes());
            lines.extend(entry.path.to_path().as_os_str().as_bytes());
            lines.push(0);
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    let index = scratch.join("index");
    repo.git(["update-index", "-z", "--index-info"])
        .with_index(&index)
        .with_input(&lines)
        .output()?;
    let git = repo.git(["checkout-index", "--all", "--prefix"]).args([scratch.join("files/")]);
    git.with_index(&index).with_filters().output()?;
    Ok(())
}

fn left_behind(path: &Path, time: u64, sources: &Sources) -> Option<Version> {
    let modified = files::modified(&sources.checkout.root.join(path))?;
    if modified > time + LONGEST_CALL {
        return None;
    }
    sources.current(path).logged()?
}

impl Tree {
    fn entries(&self, repo: &Repo) -> Result<Vec<Entry>> {
        let folder = Path::new(".").join(self.path.to_path());
        let except: Vec<PathBuf> = self.except.iter().map(StoredPath::to_path).collect();
        let listing = repo.git(["ls-tree", "-r", "-z", &self.commit, "--"]);
        let mut entries = Vec::new();
        for record in listing.args(literal([&*folder].into_iter())).records()? {
            let Some((fields, path)) = split_record(&record) else { continue };
            let (mode, content) = match fields[..] {
                _ if except.iter().any(|left_out| path.starts_with(left_out)) => continue,
                ["120000", _, object] => {
                    let target = path_from(&repo.git(["cat-file", "blob", object]).output()?);
                    (0o777, Held::Link(target.as_path().into()))
                }
                ["100755", _, object] => (0o755, Held::Committed(ObjectId::new(object))),
                [_, "blob", object] => (0o644, Held::Committed(ObjectId::new(object))),
                _ => continue,
            };
            entries.push(Entry { path: path.as_path().into(), mode, content });
        }
        Ok(entries)
    }
}
