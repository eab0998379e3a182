//! The snapshot file: one line of JSON, then the bytes of each copied file in order, then a git
//! pack.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::stored_path::StoredPath;
use crate::base::id::new_id;
use crate::base::record::Record;
use crate::base::{files, time};
use crate::effects::loss::LostRef;
use crate::world::World;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub id: String,
    pub time: u64,
    #[serde(flatten)]
    pub occasion: Occasion,
    /// `None` is the repository's main checkout, wherever that has been moved to.
    worktree: Option<StoredPath>,
    pub entries: Vec<Entry>,
    pub trees: Vec<Tree>,
    pub refs: Vec<LostRef>,
    pack_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Occasion {
    pub command: String,
    /// The host asked the person, so the command may never have run.
    pub was_asked: bool,
}

/// A large folder's committed files: those that `commit` has below `path`, apart from some.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tree {
    pub path: StoredPath,
    pub commit: String,
    pub except: Vec<StoredPath>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Relative to the worktree.
    pub path: StoredPath,
    pub mode: u32,
    pub content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Folder,
    Link(StoredPath),
    /// This many bytes of the snapshot.
    Bytes(u64),
    /// The git object that holds it.
    Committed(String),
}

#[derive(Default)]
pub struct Contents {
    pub entries: BTreeMap<PathBuf, (u32, Content)>,
    pub trees: Vec<Tree>,
    pub refs: Vec<LostRef>,
    /// The commits of `refs`, as a git pack.
    pub pack: Vec<u8>,
    /// A file that should be in it was too large.
    pub is_partial: bool,
    pub bytes: u64,
    pub copied: usize,
}

pub struct Snapshot {
    pub manifest: Manifest,
    file: fs_err::File,
    /// Where the bytes begin.
    start: u64,
}

impl Record for Manifest {}

impl Manifest {
    pub(super) fn new(world: &World, root: &Path, occasion: Occasion, contents: &Contents) -> Self {
        let entry = |(path, (mode, content)): (&PathBuf, &(u32, Content))| Entry {
            path: path.strip_prefix(root).unwrap_or(path).into(),
            mode: *mode,
            content: content.clone(),
        };
        Self {
            id: new_id(),
            time: time::now(),
            occasion,
            worktree: (world.repo.is_none() || root != world.main_checkout()).then(|| root.into()),
            trees: contents.trees.clone(),
            entries: contents.entries.iter().map(entry).collect(),
            refs: contents.refs.clone(),
            pack_bytes: contents.pack.len() as u64,
        }
    }

    pub fn root(&self, world: &World) -> PathBuf {
        self.worktree.as_ref().map_or_else(|| world.main_checkout().to_owned(), StoredPath::to_path)
    }

    /// A snapshot of a worktree that has been removed is anyone's.
    pub fn belongs_to(&self, world: &World) -> bool {
        self.root(world) == world.root() || (world.repo.is_some() && !self.root(world).exists())
    }

    /// Everything but the folders.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.entries
            .iter()
            .filter(|entry| !matches!(entry.content, Content::Folder))
            .map(|entry| entry.path.to_path())
    }
}

pub(super) fn write(path: &Path, manifest: &Manifest, contents: &Contents) -> Result<()> {
    let mut output = BufWriter::new(files::temporary_beside(path)?);
    output.write_all(&manifest.to_line()?)?;
    for (source, (_, content)) in &contents.entries {
        if let Content::Bytes(length) = content {
            let copied = io::copy(&mut fs_err::File::open(source)?.take(*length), &mut output)?;
            ensure!(copied == *length, "{} changed while it was being saved", source.display());
        }
    }
    output.write_all(&contents.pack)?;
    output.into_inner().map_err(io::IntoInnerError::into_error)?.persist(path)?;
    Ok(())
}

impl Snapshot {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let mut reader = BufReader::new(fs_err::File::from_parts(files::open(&path)?, &path));
        let mut line = Vec::new();
        let start = reader.read_until(b'\n', &mut line)? as u64;
        let damaged = || format!("cannot read the snapshot {}", path.display());
        let manifest = Manifest::from_line(&line).with_context(damaged)?;
        let snapshot = Self { manifest, file: reader.into_inner(), start };
        let expected = snapshot.pack_start() + snapshot.manifest.pack_bytes;
        ensure!(snapshot.file.metadata()?.len() == expected, "{}: it is cut off", damaged());
        Ok(snapshot)
    }

    /// Each entry, with where its bytes begin.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&Entry, u64)> {
        self.manifest.entries.iter().scan(self.start, |next, entry| {
            Some((entry, std::mem::replace(next, *next + entry.content.stored_bytes())))
        })
    }

    pub(super) fn bytes(&self, start: u64, length: u64) -> Result<impl Read> {
        (&self.file).seek(SeekFrom::Start(start))?;
        Ok((&self.file).take(length))
    }

    pub(super) fn pack(&self) -> Result<Vec<u8>> {
        let mut pack = Vec::new();
        self.bytes(self.pack_start(), self.manifest.pack_bytes)?.read_to_end(&mut pack)?;
        Ok(pack)
    }

    fn pack_start(&self) -> u64 {
        self.start
            + self.manifest.entries.iter().map(|entry| entry.content.stored_bytes()).sum::<u64>()
    }
}

impl Content {
    pub(super) fn stored_bytes(&self) -> u64 {
        if let Self::Bytes(length) = self { *length } else { 0 }
    }
}
