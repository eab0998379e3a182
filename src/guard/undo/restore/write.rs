//! Carrying out a plan. A file is written beside its place and renamed into it, so it is whole
//! at every moment, on whatever volume it lies.

use std::collections::BTreeSet;
use std::fs::{DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::history::{History, holds_file};
use super::plan::{Plan, Step};
use super::sources::Sources;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, folder_of};
use crate::guard::undo::change::{Content, Version};
use crate::guard::undo::folder_modes::{make_folders, while_filled};
use crate::guard::undo::nesting::is_nested_with;
use crate::world::paths;

/// Carries out the units of a plan, and moves those that fail to its failures.
pub fn carry_out(plan: &mut Plan, sources: &Sources, history: &History) {
    let root = &sources.checkout.root;
    let mode_of = |folder: &Path| {
        let below_top = folder.strip_prefix(root).ok()?;
        history.mode_of_folder(below_top).or_else(|| sources.checkout.last_mode_of(folder))
    };
    let mut units = std::mem::take(&mut plan.units);
    let written: BTreeSet<PathBuf> = units.iter().flatten().filter_map(written_path).collect();
    units.sort_by_cached_key(|unit| Phase::of(unit, &written));
    let mut bench: Option<Bench> = None;
    for unit in units {
        let phase = Phase::of(&unit, &written);
        // What the call created may be the only copy left of a file that it moved.
        if !plan.failed.is_empty() && phase == Phase::Removals {
            continue;
        }
        let target = root.join(&unit[0].path);
        // The last one must be cleared away before the next is set up.
        drop(bench.take_if(|bench| phase != Phase::Files || bench.folder != folder_of(&target)));
        let staging = &mut bench.get_or_insert_with(|| Bench::around(&target)).staging;
        match carry_out_unit(&unit, sources, &mode_of, staging) {
            Ok(()) => plan.units.push(unit),
            Err(error) => {
                plan.failed.push((unit[0].path.clone(), anyhow!("{}", error.root_cause())));
                bench = None;
            }
        }
    }
    drop(bench);
    // Deepest first, because a folder's mode may shut out what comes after.
    for step in plan.units.iter().flatten().rev() {
        if let Some(Version { mode, content: Content::Folder }) = &step.wanted {
            fs_err::set_permissions(root.join(&step.path), Permissions::from_mode(*mode)).logged();
        }
    }
}

/// The order in which units are carried out.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    ClearTheWay,
    /// What git should ignore must never be there without the file that says so.
    IgnoreRules,
    Files,
    Removals,
    Folders,
}

impl Phase {
    fn of(unit: &[Step], written: &BTreeSet<PathBuf>) -> Self {
        let step = &unit[0];
        let path = &step.path;
        if unit.len() > 1 || holds_file(step.wanted.as_ref()) {
            return if path.ends_with(".gitignore") { Self::IgnoreRules } else { Self::Files };
        }
        match &step.wanted {
            _ if is_nested_with(path, written) => Self::ClearTheWay,
            Some(_) => Self::Folders,
            None => Self::Removals,
        }
    }
}

fn written_path(step: &Step) -> Option<PathBuf> {
    holds_file(step.wanted.as_ref()).then(|| step.path.clone())
}

/// The steps of a unit lie in one folder. Nothing is touched until all its files are staged.
fn carry_out_unit(
    unit: &[Step],
    sources: &Sources,
    mode_of: &dyn Fn(&Path) -> Option<u32>,
    staging: &mut Option<Staging>,
) -> Result<()> {
    let root = &sources.checkout.root;
    let mut staged = Vec::new();
    for step in unit {
        let Some(version) = &step.wanted else { continue };
        let target = root.join(&step.path);
        if version.content == Content::Folder {
            if holds_file(step.current.as_ref()) {
                remove(step, root)?;
            }
            make_folders(&target, mode_of)?;
            let mode = while_filled(Some(version.mode));
            fs_err::set_permissions(target, Permissions::from_mode(mode))?;
            continue;
        }
        let staging = match staging {
            Some(staging) => staging,
            None => {
                make_folders(folder_of(&target), mode_of)?;
                staging.insert(Staging::in_folder(folder_of(&target))?)
            }
        };
        let file = staging.0.join(staged.len().to_string());
        stage(&file, version, sources)?;
        staged.push((file, target));
    }
    // A database's newer log must be gone before its older main file is in place.
    for step in unit.iter().filter(|step| step.wanted.is_none()) {
        remove(step, root)?;
    }
    for (file, target) in staged {
        put_in_place(&file, &target)?;
    }
    if unit.iter().all(|step| step.wanted.is_none()) {
        remove_emptied_folders(&unit[0].path, root);
    }
    Ok(())
}

fn stage(file: &Path, version: &Version, sources: &Sources) -> Result<()> {
    if let Content::Link(target) = &version.content {
        return Ok(fs_err::os::unix::fs::symlink(target.to_path(), file)?);
    }
    let mut copy = std::fs::File::create_new(file)?;
    io::copy(&mut sources.open(version)?, &mut copy)?;
    Ok(copy.set_permissions(Permissions::from_mode(version.mode))?)
}

fn put_in_place(file: &Path, target: &Path) -> io::Result<()> {
    if paths::is_folder(target) {
        fs_err::remove_dir(target)?;
    }
    match fs_err::rename(file, target) {
        // A file that is itself a mount point can only be written in place.
        Err(error) if error.kind() == ErrorKind::ResourceBusy => {
            fs_err::copy(file, target).map(drop)
        }
        result => result,
    }
}

fn remove(step: &Step, root: &Path) -> io::Result<()> {
    let path = root.join(&step.path);
    let removed = match &step.current {
        None => Ok(()),
        Some(Version { content: Content::Folder, .. }) => fs_err::remove_dir(path),
        Some(_) => fs_err::remove_file(path),
    };
    files::if_present(removed).map(drop)
}

fn remove_emptied_folders(path: &Path, root: &Path) {
    for folder in path.ancestors().skip(1) {
        if folder.as_os_str().is_empty() || !files::remove_if_empty(&root.join(folder)) {
            break;
        }
    }
}

/// A bench is a folder made ready for writing. Files that follow each other there share it.
struct Bench {
    folder: PathBuf,
    /// It is removed first, while the folder can still be written to.
    staging: Option<Staging>,
    _writable: Option<Writable>,
}

impl Bench {
    fn around(path: &Path) -> Self {
        Self {
            folder: folder_of(path).to_owned(),
            staging: None,
            _writable: Writable::around(path),
        }
    }
}

/// A private folder that git ignores, so that even `kill -9` leaves no secret where git sees it.
struct Staging(PathBuf);

impl Staging {
    fn in_folder(folder: &Path) -> io::Result<Self> {
        let path = folder.join(".harness-restoring");
        files::if_present(fs_err::remove_dir_all(&path))?;
        DirBuilder::new().mode(0o700).create(&path)?;
        let staging = Self(path);
        fs_err::write(staging.0.join(".gitignore"), "*\n")?;
        Ok(staging)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        files::if_present(fs_err::remove_dir_all(&self.0)).logged();
    }
}

/// A read-only folder that can be written to until this is dropped.
struct Writable {
    folder: PathBuf,
    original: Permissions,
}

impl Writable {
    fn around(path: &Path) -> Option<Self> {
        let folder = path.ancestors().skip(1).find(|above| paths::exists(above))?;
        let metadata = folder.symlink_metadata().logged()?;
        if !metadata.is_dir() || metadata.mode() & 0o200 != 0 {
            return None;
        }
        fs_err::set_permissions(folder, Permissions::from_mode(metadata.mode() | 0o200))
            .logged()?;
        Some(Self { folder: folder.to_owned(), original: metadata.permissions() })
    }
}

impl Drop for Writable {
    fn drop(&mut self) {
        fs_err::set_permissions(&self.folder, self.original.clone()).logged();
    }
}
