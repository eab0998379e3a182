//! What a build or an install makes again, and so is not worth saving or asking about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::secrets;
use crate::world::{Repo, paths};

const ALWAYS: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache \
    .ruff_cache .tox .nox .next .nuxt .svelte-kit .turbo .parcel-cache .gradle .dart_tool \
    .zig-cache .nyc_output .eslintcache .DS_Store *.egg-info *.pyc *.o *.class *.tsbuildinfo";
/// People keep sources in folders with these names too, so they count only where git ignores them.
const WHEN_IGNORED: &str = "target build dist out obj coverage htmlcov vendor _build .build .cache \
    .output .terraform .venv venv Pods DerivedData zig-out";
const DATABASES: &str = "*.db *.sqlite *.sqlite3";
/// How many entries of a build folder are searched for valuables.
const MAX_ENTRIES: usize = 1_000;
/// Tools mark their own folders with these.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// A split sorts paths by whether a build would make them again.
pub(super) struct Split {
    pub kept: Vec<PathBuf>,
    pub rebuildable: Vec<PathBuf>,
}

/// As `is_in_rebuildable` for many paths, with one question to git for them all.
pub(super) fn split_rebuildable(repo: &Repo, paths: Vec<PathBuf>) -> Result<Split> {
    let mut rebuildable = HashSet::new();
    let mut undecided = Vec::new();
    let mut seen = HashSet::new();
    for above in paths.iter().flat_map(|path| up_to(&repo.root, path)) {
        if !seen.insert(above) {
            continue;
        }
        if is_rebuildable(None, above) {
            rebuildable.insert(above.to_owned());
        } else if is_named_as_output(above) {
            undecided.push(above.to_owned());
        }
    }
    rebuildable.extend(repo.ignored(&undecided)?);
    let (rebuildable, kept) = paths
        .into_iter()
        .partition(|path| up_to(&repo.root, path).any(|above| rebuildable.contains(above)));
    Ok(Split { kept, rebuildable })
}

/// The path and each folder above it, without `root`.
fn up_to<'a>(root: &Path, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    path.ancestors().take_while(move |above| *above != root)
}

fn is_named_as_output(path: &Path) -> bool {
    listed(WHEN_IGNORED, name_of(path)) && paths::is_folder(path)
}

/// Whether a tool would make the path again. Where git fails, a folder that depends on its answer
/// counts as worth keeping.
pub fn is_rebuildable(repo: Option<&Repo>, path: &Path) -> bool {
    any_wildcard(ALWAYS, name_of(path))
        || holds_only_presence(path)
        || (is_named_as_output(path) && is_generated(repo, path))
}

fn is_generated(repo: Option<&Repo>, folder: &Path) -> bool {
    MARKERS.iter().any(|marker| folder.join(marker).exists())
        || repo.is_some_and(|repo| repo.ignores(folder))
}

/// Sessions put their presence back by themselves.
fn holds_only_presence(path: &Path) -> bool {
    const PRESENCE: &str = ".claude/sessions";
    path.ends_with(PRESENCE)
        || (path.ends_with(".claude")
            && files::entries(path).all(|entry| entry.ends_with(PRESENCE)))
}

/// Whether the path, or a folder between it and `root`, is rebuildable.
pub fn is_in_rebuildable(repo: Option<&Repo>, root: &Path, path: &Path) -> bool {
    up_to(root, path).any(|above| is_rebuildable(repo, above))
}

/// Secrets and databases at the top of a build folder, which no build makes again. Nothing deeper
/// is looked at.
pub fn valuables_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut valuables = Vec::new();
    if listed(WHEN_IGNORED, name_of(folder)) {
        valuables.extend(files::entries(folder).take(MAX_ENTRIES).filter(|path| is_valuable(path)));
    }
    valuables.into_iter()
}

fn is_valuable(path: &Path) -> bool {
    let name = name_of(path);
    (secrets::is_secret_file_name(name) || any_wildcard(DATABASES, name)) && path.is_file()
}

/// Whether a file is named as secrets and databases are.
pub fn is_valuable_name(path: &Path) -> bool {
    let name = name_of(path);
    secrets::is_secret_file_name(name) || any_wildcard(DATABASES, name)
}

/// Evidence says how sure it is that a tool would make a path again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    None,
    /// It is enough if git also ignores the path.
    IfIgnored,
    Enough,
}

/// What the disk says about a path.
pub fn evidence_for(path: &Path) -> Evidence {
    if is_rebuildable(None, path) { Evidence::Enough } else { Evidence::None }
}
