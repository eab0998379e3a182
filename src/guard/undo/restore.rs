//! Putting a snapshot back. Whatever is in the way is saved first.

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tempfile::TempDir;

use super::Snapshots;
use super::snapshot::Contents;
use super::snapshot::{Content, Entry, Manifest, Occasion, Snapshot, Tree};
use super::stored_path::StoredPath;
use crate::base::files::folder_of;
use crate::base::text::one_line;
use crate::config::UndoLimits;
use crate::effects::loss::{LostRef, RefKind};
use crate::world::git::{literal, path_from, split_record};
use crate::world::{Repo, World, paths};

#[derive(Default, Serialize)]
pub struct Restored {
    pub id: String,
    pub command: String,
    pub files: Vec<String>,
    pub refs: Vec<String>,
    /// The snapshot that holds what this one replaced.
    pub replaced: Option<String>,
}

impl Restored {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.refs.is_empty()
    }
}

/// Restores all of a snapshot, or what lies at or below the absolute paths in `only`.
pub fn restore(
    snapshot: &Snapshot,
    only: &[PathBuf],
    world: &World,
    limits: UndoLimits,
) -> Result<Restored> {
    let (manifest, root) = (&snapshot.manifest, &*snapshot.manifest.root(world));
    let committed = manifest
        .trees
        .iter()
        .map(|tree| entries_of(tree, world))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let mut entries = Vec::new();
    for (entry, start) in snapshot.entries().chain(committed.iter().map(|entry| (entry, 0))) {
        let relative = entry.path.to_path();
        ensure!(
            relative.components().all(|part| matches!(part, Component::Normal(_))),
            "the snapshot names a path outside the worktree"
        );
        if only.is_empty() || only.iter().any(|wanted| root.join(&relative).starts_with(wanted)) {
            entries.push((root.join(relative), entry, start));
        }
    }
    if let Some(missing) =
        only.iter().find(|wanted| !entries.iter().any(|(path, ..)| path.starts_with(wanted)))
    {
        anyhow::bail!("the snapshot {} does not hold {}", manifest.id, world.show(missing));
    }

    // Everything is unpacked before anything is touched, so a snapshot that turns out damaged
    // changes nothing.
    let staging = stage(snapshot, &entries, root, world)?;
    let staged = |index: usize| staging.path().join(index.to_string());
    let mut changes = Vec::new();
    let mut in_the_way = BTreeSet::new();
    for (index, (path, entry, _)) in entries.iter().enumerate() {
        let is_blocking = |above: &&Path| paths::exists(above) && (!paths::is_folder(above));
        let blocked_above =
            path.ancestors().skip(1).take_while(|above| *above != root).filter(is_blocking).last();
        if blocked_above.is_some() || !is_same(path, entry, &staged(index)) {
            in_the_way
                .extend(blocked_above.or(paths::exists(path).then_some(path)).map(Path::to_owned));
            changes.push((index, path, *entry));
        }
    }
    let mut restored = Restored {
        id: manifest.id.clone(),
        command: manifest.occasion.command.clone(),
        ..Restored::default()
    };
    if !in_the_way.is_empty() {
        let contents =
            Contents::of_paths(&in_the_way).context("cannot save what the undo would replace")?;
        let keep_all = UndoLimits { max_total_bytes: u64::MAX, max_age: u64::MAX, ..limits };
        let occasion =
            Occasion { command: format!("harness undo {}", manifest.id), was_asked: false };
        restored.replaced = Some(Snapshots::of(world).add(
            Manifest::new(world, root, occasion, &contents),
            &contents,
            keep_all,
        )?);
    }
    let _unlocked = Unlocked::above(
        changes
            .iter()
            .map(|(_, path, _)| path.as_path())
            .chain(in_the_way.iter().map(PathBuf::as_path)),
    );
    for path in &in_the_way {
        if paths::is_folder(path) {
            fs_err::remove_dir_all(path)?
        } else {
            fs_err::remove_file(path)?
        }
    }
    for (index, path, entry) in &changes {
        fs_err::create_dir_all(folder_of(path))?;
        match entry.content {
            Content::Folder => fs_err::create_dir_all(path)?,
            _ => {
                fs_err::rename(staged(*index), path)?;
                restored.files.push(world.show(path));
            }
        }
    }
    // Deepest first, because a folder may not allow writing.
    for (_, path, entry) in
        changes.iter().rev().filter(|(.., entry)| matches!(entry.content, Content::Folder))
    {
        fs_err::set_permissions(path, Permissions::from_mode(entry.mode))?;
    }
    if let Some(repo) = world.repo.as_ref().filter(|_| only.is_empty() && !manifest.refs.is_empty())
    {
        repo.git(["unpack-objects", "-q"]).with_input(&snapshot.pack()?).output()?;
        for lost in manifest.refs.iter().rev() {
            restored
                .refs
                .extend(restore_ref(repo, lost, &manifest.id)?.map(|text| one_line(&text, 200)));
        }
    }
    Ok(restored)
}

fn entries_of(tree: &Tree, world: &World) -> Result<Vec<Entry>> {
    let repo = world.repo.as_ref().context("the snapshot needs the repository")?;
    let (folder, except) = (
        Path::new(".").join(tree.path.to_path()),
        tree.except.iter().map(StoredPath::to_path).collect::<BTreeSet<_>>(),
    );
    let mut entries = Vec::new();
    for record in repo
        .git(["ls-tree", "-r", "-z", &tree.commit, "--"])
        .args(literal([&*folder].into_iter()))
        .records()?
    {
        let Some((fields, path)) = split_record(&record) else { continue };
        let (mode, content) = match fields[..] {
            _ if path.ancestors().any(|above| except.contains(above)) => continue,
            ["120000", _, object] => (
                0o777,
                Content::Link(
                    (&*path_from(&repo.git(["cat-file", "blob", object]).output()?)).into(),
                ),
            ),
            [mode, "blob", object] => (
                if mode == "100755" { 0o755 } else { 0o644 },
                Content::Committed(object.to_owned()),
            ),
            _ => continue,
        };
        entries.push(Entry { path: (&*path).into(), mode, content });
    }
    Ok(entries)
}

/// Read-only folders, made writable until this is dropped.
struct Unlocked(Vec<(PathBuf, Permissions)>);

impl Unlocked {
    fn above<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let folders: BTreeSet<&Path> = paths
            .filter_map(|path| path.ancestors().skip(1).find(|above| paths::exists(above)))
            .collect();
        let unlock = |folder: &Path| {
            let locked = folder
                .symlink_metadata()
                .ok()
                .filter(|found| found.is_dir() && found.mode() & 0o200 == 0)?
                .permissions();
            std::fs::set_permissions(folder, Permissions::from_mode(locked.mode() | 0o200))
                .ok()
                .map(|()| (folder.to_owned(), locked))
        };
        Self(folders.into_iter().filter_map(unlock).collect())
    }
}

impl Drop for Unlocked {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|(folder, locked)| _ = std::fs::set_permissions(folder, locked));
    }
}

/// Unpacks each entry into a private folder on the worktree's own file system, named by its
/// position.
fn stage(
    snapshot: &Snapshot,
    entries: &[(PathBuf, &Entry, u64)],
    root: &Path,
    world: &World,
) -> Result<TempDir> {
    fs_err::create_dir_all(root)?;
    let staging = tempfile::Builder::new()
        .prefix(".harness-undo-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(root)?;
    let checkout = staging.path().join("committed/");
    let mut index_lines = Vec::new();
    for (_, entry, _) in entries {
        if let Content::Committed(object) = &entry.content {
            index_lines.extend(
                [
                    format!("100644 {object}\t").as_bytes(),
                    entry.path.to_path().as_os_str().as_bytes(),
                    b"\0",
                ]
                .concat(),
            );
        }
    }
    if !index_lines.is_empty() {
        // An index of its own lets git apply its line-end and other filters without touching the
        // real one.
        let (repo, index) = (
            world.repo.as_ref().context("the snapshot needs the repository")?,
            staging.path().join("index"),
        );
        repo.git(["update-index", "-z", "--index-info"])
            .with_index(&index)
            .with_input(&index_lines)
            .output()?;
        repo.git(["checkout-index", "--all", "--prefix"])
            .args([&checkout])
            .with_index(&index)
            .with_filters()
            .output()?;
    }
    for (position, (_, entry, start)) in entries.iter().enumerate() {
        let path = staging.path().join(position.to_string());
        match &entry.content {
            Content::Folder => continue,
            Content::Link(target) => {
                fs_err::os::unix::fs::symlink(target.to_path(), &path)?;
                continue;
            }
            Content::Bytes(length) => {
                _ = io::copy(
                    &mut snapshot.bytes(*start, *length)?,
                    &mut fs_err::File::create(&path)?,
                )?
            }
            Content::Committed(_) => fs_err::rename(checkout.join(entry.path.to_path()), &path)?,
        }
        fs_err::set_permissions(&path, Permissions::from_mode(entry.mode))?;
    }
    Ok(staging)
}

fn is_same(path: &Path, entry: &Entry, staged: &Path) -> bool {
    let Ok(now) = path.symlink_metadata() else { return false };
    match &entry.content {
        Content::Folder => now.is_dir(),
        Content::Link(target) => path.read_link().is_ok_and(|now| now == target.to_path()),
        Content::Bytes(_) | Content::Committed(_) => {
            let has_same_size = staged.metadata().is_ok_and(|saved| saved.len() == now.len());
            now.is_file()
                && now.mode() & 0o7777 == entry.mode
                && has_same_size
                && std::fs::read(path)
                    .is_ok_and(|now| std::fs::read(staged).is_ok_and(|saved| saved == now))
        }
    }
}

/// Never moves a branch that exists: the commits get a new one beside it.
fn restore_ref(repo: &Repo, lost: &LostRef, id: &str) -> Result<Option<String>> {
    if lost.kind == RefKind::Stash {
        if repo.git(["stash", "list", "--format=%H"]).line()?.contains(lost.commit.as_str()) {
            return Ok(None);
        }
        repo.git(["stash", "store", "--message", &lost.name, &lost.commit]).output()?;
        return Ok(Some(format!("the stash \"{}\"", lost.name)));
    }
    for name in [lost.name.clone(), format!("{}-undo-{id}", lost.name)]
        .into_iter()
        .filter(|name| name != "HEAD")
    {
        match repo.resolve(&format!("refs/heads/{name}")) {
            Some(commit) if *commit == *lost.commit => break,
            Some(_) => {}
            None => {
                repo.git(["branch", "--", &name, &lost.commit]).output()?;
                return Ok(Some(format!("the branch {name}")));
            }
        }
    }
    Ok(None)
}
