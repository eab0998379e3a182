//! What a build or an install makes again, and so is not worth saving or asking about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::world::{Repo, paths};

const ALWAYS: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .next .nuxt \
    .svelte-kit .turbo .parcel-cache .gradle .dart_tool .zig-cache .nyc_output .eslintcache .DS_Store *.egg-info *.pyc *.o \
    *.class *.tsbuildinfo";
/// People keep sources in folders with these names too, so they count only where git ignores them.
const WHEN_IGNORED: &str = "target build dist out obj coverage htmlcov vendor _build .build .cache .output .terraform .venv venv \
                            Pods DerivedData zig-out";
/// Tools mark their own folders with these.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Paths, by whether a build would make them again.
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

fn up_to<'a>(root: &Path, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    path.ancestors().take_while(move |above| *above != root)
}

fn is_named_as_output(path: &Path) -> bool {
    listed(WHEN_IGNORED, name_of(path)) && paths::is_folder(path)
}

/// Where git fails, a folder that depends on its answer counts as worth keeping.
pub fn is_rebuildable(repo: Option<&Repo>, path: &Path) -> bool {
    let name = name_of(path);
    let is_generated = || {
        MARKERS.iter().any(|marker| path.join(marker).exists())
            || repo.is_some_and(|repo| repo.ignores(path))
    };
    // Sessions put their presence back by themselves.
    let is_presence = |path: &Path| path.ends_with(".claude/sessions");
    let holds_only_presence =
        name == ".claude" && files::entries(path).all(|entry| is_presence(&entry));
    any_wildcard(ALWAYS, name)
        || is_presence(path)
        || holds_only_presence
        || (is_named_as_output(path) && is_generated())
}

/// Whether the path, or a folder between it and `root`, is rebuildable.
pub fn is_in_rebuildable(repo: Option<&Repo>, root: &Path, path: &Path) -> bool {
    up_to(root, path).any(|above| is_rebuildable(repo, above))
}

/// Secrets and databases at the top of a build folder, which no build makes again. Nothing deeper is looked at.
pub fn valuables_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = listed(WHEN_IGNORED, name_of(folder))
        .then(|| files::entries(folder).take(1000))
        .into_iter()
        .flatten();
    entries.filter(|path| {
        any_wildcard(".env .env.* *.key *.pem *.db *.sqlite *.sqlite3", name_of(path))
            && path.is_file()
    })
}
