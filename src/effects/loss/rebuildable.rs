//! What a build or an install makes again, and so is not worth saving or asking about.
//!
//! A folder's name alone proves nothing. There must also be a tool's mark in it, a manifest beside
//! it, or a rule by which git ignores it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::files::{self, folder_of, name_of};
use crate::base::pattern::any_wildcard;

use crate::effects::secrets;
use crate::world::{Repo, paths};

/// Files that compilers and other tools leave among the sources.
const BY_PRODUCTS: &str = ".eslintcache .DS_Store *.pyc *.o *.class *.tsbuildinfo";
const DATABASES: &str = "*.db *.sqlite *.sqlite3";
const PRESENCE: &str = ".claude/sessions";
/// How many entries of a folder are searched for valuables or for a manifest.
const MAX_ENTRIES: usize = 1_000;
/// Tools mark their own folders with these, whatever they are called.
const MARKERS: &str = "CACHEDIR.TAG pyvenv.cfg";
const BUILD_MANIFESTS: &str = "package.json Cargo.toml pyproject.toml setup.py pom.xml build.sbt \
    build.gradle build.gradle.kts CMakeLists.txt meson.build Makefile go.mod pubspec.yaml mix.exs \
    dune-project Package.swift build.zig conf.py *.csproj *.fsproj *.xcodeproj";

/// A kind is a group of names for folders that tools make.
struct Kind {
    names: &'static str,
    /// Whether people keep their own work under such a name too.
    is_ambiguous: bool,
    /// Any of these in the folder shows that a tool made it.
    inside: &'static str,
    /// So does any of these beside it.
    beside: &'static str,
}

const KINDS: [Kind; 7] = [
    Kind {
        names: "node_modules bower_components .next .nuxt .svelte-kit .turbo .parcel-cache \
            .nyc_output",
        is_ambiguous: false,
        inside: ".package-lock.json .modules.yaml .yarn-integrity .yarn-state.yml",
        beside: "package.json bower.json",
    },
    Kind {
        names: "__pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox *.egg-info",
        is_ambiguous: false,
        inside: "PKG-INFO *.pyc",
        beside: "pyproject.toml tox.ini noxfile.py",
    },
    Kind {
        names: ".gradle .dart_tool .zig-cache",
        is_ambiguous: false,
        inside: "",
        beside: BUILD_MANIFESTS,
    },
    Kind {
        names: "target build dist obj coverage htmlcov _build .build .cache .output DerivedData \
            zig-out cmake-build-*",
        is_ambiguous: true,
        inside: "CMakeCache.txt build.ninja",
        beside: BUILD_MANIFESTS,
    },
    Kind {
        names: "vendor Pods .terraform",
        is_ambiguous: true,
        inside: "",
        beside: "go.mod composer.json Gemfile Cargo.toml Podfile *.tf",
    },
    // Programs write their results to `out`, so a manifest beside it says nothing.
    Kind { names: "out", is_ambiguous: true, inside: "CMakeCache.txt build.ninja", beside: "" },
    Kind { names: ".venv venv env", is_ambiguous: true, inside: "", beside: "" },
];

/// Evidence says how sure it is that a tool would make a path again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    None,
    /// It is enough if git also ignores the path.
    IfIgnored,
    Enough,
}

/// A split sorts paths by whether a build would make them again.
pub(super) struct Split {
    pub kept: Vec<PathBuf>,
    pub rebuildable: Vec<PathBuf>,
}

/// As `is_in_rebuildable` for many paths, with one question to git for them all.
pub(super) fn split_rebuildable(repo: &Repo, paths: Vec<PathBuf>) -> Result<Split> {
    split(repo, paths, &HashSet::new())
}

/// As `split_rebuildable`, for paths that git has just listed as ignored.
pub(super) fn split_ignored(repo: &Repo, paths: Vec<PathBuf>) -> Result<Split> {
    split(repo, paths.clone(), &paths.into_iter().collect())
}

fn split(repo: &Repo, paths: Vec<PathBuf>, ignored: &HashSet<PathBuf>) -> Result<Split> {
    let mut rebuildable = HashSet::new();
    let mut undecided = Vec::new();
    let mut seen = HashSet::new();
    for above in paths.iter().flat_map(|path| up_to(&repo.root, path)) {
        if !seen.insert(above) {
            continue;
        }
        let evidence = evidence_for(above);
        if evidence == Evidence::IfIgnored && !ignored.contains(above) {
            undecided.push(above.to_owned());
        } else if evidence != Evidence::None || holds_only_presence(above) {
            rebuildable.insert(above.to_owned());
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

/// What the disk says about a path.
pub fn evidence_for(path: &Path) -> Evidence {
    if path.ends_with(PRESENCE) || (is_named_as_by_product(path) && !paths::is_folder(path)) {
        return Evidence::Enough;
    }
    let Some(kind) = kind_of(path) else { return Evidence::None };
    if !paths::is_folder(path) {
        // Only the tool will make a folder of its own name.
        let is_to_come = !kind.is_ambiguous && !paths::exists(path);
        return if is_to_come { Evidence::Enough } else { Evidence::None };
    }
    if holds_any(path, MARKERS) {
        return Evidence::Enough;
    }
    let has_sign = holds_any(path, kind.inside) || holds_any(folder_of(path), kind.beside);
    match (has_sign, kind.is_ambiguous) {
        (true, false) => Evidence::Enough,
        (true, true) | (false, false) => Evidence::IfIgnored,
        (false, true) => Evidence::None,
    }
}

fn kind_of(path: &Path) -> Option<&'static Kind> {
    let name = name_of(path);
    KINDS.iter().find(|kind| any_wildcard(kind.names, name))
}

/// Whether a folder holds one of `names`. It is listed only if no plain name is found.
fn holds_any(folder: &Path, names: &str) -> bool {
    let mut plain = names.split_ascii_whitespace().filter(|name| !name.contains('*'));
    let matches = |entry: PathBuf| any_wildcard(names, name_of(&entry));
    plain.any(|name| folder.join(name).exists())
        || (names.contains('*') && files::entries(folder).take(MAX_ENTRIES).any(matches))
}

/// Whether a file is named as what a compiler leaves behind.
pub fn is_named_as_by_product(path: &Path) -> bool {
    any_wildcard(BY_PRODUCTS, name_of(path))
}

/// Whether a tool would make the path again. Where git fails, a folder that depends on its answer
/// counts as worth keeping.
pub fn is_rebuildable(repo: Option<&Repo>, path: &Path) -> bool {
    match evidence_for(path) {
        Evidence::Enough => true,
        Evidence::IfIgnored => repo.is_some_and(|repo| repo.ignores(path)),
        Evidence::None => holds_only_presence(path),
    }
}

/// Sessions put their presence back by themselves.
fn holds_only_presence(path: &Path) -> bool {
    path.ends_with(folder_of(Path::new(PRESENCE)))
        && files::entries(path).all(|entry| entry.ends_with(PRESENCE))
}

/// Whether the path, or a folder between it and `root`, is rebuildable.
pub fn is_in_rebuildable(repo: Option<&Repo>, root: &Path, path: &Path) -> bool {
    up_to(root, path).any(|above| is_rebuildable(repo, above))
}

/// Secrets and databases at the top of a build folder, which no build makes again. Nothing deeper
/// is looked at.
pub fn valuables_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut valuables = Vec::new();
    if kind_of(folder).is_some_and(|kind| kind.is_ambiguous) {
        let entries = files::entries(folder).take(MAX_ENTRIES);
        valuables.extend(entries.filter(|path| is_valuable_name(path) && path.is_file()));
    }
    valuables.into_iter()
}

/// Whether a file is named as secrets and databases are.
pub fn is_valuable_name(path: &Path) -> bool {
    let name = name_of(path);
    secrets::is_secret_file_name(name) || any_wildcard(DATABASES, name)
}
