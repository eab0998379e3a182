//! What a build or an install makes again, and so is not worth saving or asking about.

use std::path::{Path, PathBuf};

use crate::support::files::{self, name_of};
use crate::support::pattern::any_wildcard;
use crate::support::text::listed;
use crate::world::{Repo, paths};

const ALWAYS: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .next .nuxt \
    .svelte-kit .turbo .parcel-cache .gradle .dart_tool .zig-cache .nyc_output .eslintcache .DS_Store *.egg-info *.pyc *.o \
    *.class *.tsbuildinfo";
/// People keep sources in folders with these names too, so they count only where git ignores them.
const WHEN_IGNORED: &str = "target build dist out obj coverage htmlcov vendor _build .build .cache .output .terraform .venv venv \
                            Pods DerivedData zig-out";
/// Tools mark their own folders with these.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub fn is_rebuildable(repo: Option<&Repo>, path: &Path) -> bool {
    let name = name_of(path);
    let is_generated =
        || MARKERS.iter().any(|marker| path.join(marker).exists()) || repo.is_some_and(|repo| repo.ignores(path));
    // Sessions put their presence back by themselves.
    let is_presence = |path: &Path| path.ends_with(".claude/sessions");
    let holds_only_presence = name == ".claude" && files::entries(path).all(|entry| is_presence(&entry));
    any_wildcard(ALWAYS, name)
        || is_presence(path)
        || holds_only_presence
        || (listed(WHEN_IGNORED, name) && paths::is_folder(path) && is_generated())
}

/// Whether the path, or a folder between it and `root`, is rebuildable.
pub fn is_in_rebuildable(repo: Option<&Repo>, root: &Path, path: &Path) -> bool {
    path.ancestors().take_while(|above| *above != root).any(|above| is_rebuildable(repo, above))
}

/// Secrets and databases at the top of a build folder, which no build makes again. Nothing deeper is looked at.
pub fn valuables_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries =
        listed(WHEN_IGNORED, name_of(folder)).then(|| files::entries(folder).take(1000)).into_iter().flatten();
    entries
        .filter(|path| any_wildcard(".env .env.* *.key *.pem *.db *.sqlite *.sqlite3", name_of(path)) && path.is_file())
}
