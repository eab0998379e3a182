//! The packages of a JavaScript workspace, in which a manager can run one script after another.

use std::path::{Path, PathBuf};

use super::package_scripts::parse_manifest;
use crate::base::files;
use crate::base::pattern::wildcard;
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::recipes::RecipeFile;
use crate::world::paths;

/// As deep as `packages/group/name`.
const MAX_DEPTH: usize = 3;

/// The packages of a workspace that some filters select. A package is a folder with one of the
/// space-separated `manifests`.
pub fn members(context: &mut dyn Context, filters: &[&str], manifests: &str) -> Vec<PathBuf> {
    if filters.is_empty() {
        return Vec::new();
    }
    let Some(here) = context.exact(".") else { return Vec::new() };
    let root = context.world().root();
    let top = if here.starts_with(root) { root } else { &here };
    let (excluding, including): (Vec<&str>, Vec<&str>) =
        filters.iter().partition(|filter| filter.starts_with('!'));
    let mut selected = Vec::new();
    for file in manifests_below(top, manifests, MAX_DEPTH) {
        let Some(manifest) = context.content(&file).and_then(|text| parse_manifest(&text)) else {
            continue;
        };
        let name = manifest["name"].as_str().unwrap_or_default();
        let folder = files::folder_of(&file);
        let is_included = manifest.is_null()
            || including.is_empty()
            || including.iter().any(|filter| may_select(filter, name, folder));
        if is_included && !excluding.iter().any(|filter| filter[1..] == *name) {
            selected.push(folder.to_owned());
        }
    }
    selected
}

/// Whether a filter may mean a package, by its name or by its folder.
fn may_select(filter: &str, name: &str, folder: &Path) -> bool {
    // As in `[origin/main]`, it selects the packages that have changed.
    if filter.contains('[') {
        return true;
    }
    // pnpm adds a package's dependencies or dependents with `...`.
    let pattern = marks::as_pattern(filter.trim_matches(['.', '^', '{', '}', '/']));
    let unscoped = name.rsplit('/').next().unwrap_or_default();
    let is_at = |folder: &Path| wildcard(&format!("*/{pattern}"), &folder.to_string_lossy());
    wildcard(&pattern, name)
        || wildcard(&pattern, unscoped)
        || is_at(folder)
        || is_at(files::folder_of(folder))
}

/// Calls `run` in the folder of each member, and gives all that they print.
pub fn in_each(
    context: &mut dyn Context,
    members: &[PathBuf],
    run: &dyn Fn(&mut dyn Context) -> Word,
) -> Word {
    let mut output = Word::default();
    for member in members {
        output += &context.in_child(|context| {
            context.enter(&member.to_string_lossy());
            run(context)
        });
    }
    output
}

/// Moves to the top of the pnpm workspace that the working directory lies in.
pub fn enter_top_of_pnpm(context: &mut dyn Context) {
    if let Some(file) = RecipeFile::nearest(context, ".", "pnpm-workspace.yaml") {
        context.enter(&file.beside(""));
    }
}

/// The manifest of each package below `top`. One package holds no other.
fn manifests_below(top: &Path, manifests: &str, depth: usize) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in files::entries(top).filter(|entry| paths::is_folder(entry)) {
        let name = files::name_of(&folder);
        if name.starts_with('.') || name == "node_modules" {
            continue;
        }
        let mut candidates = manifests.split(' ').map(|manifest| folder.join(manifest));
        if let Some(file) = candidates.find(|file| file.exists()) {
            found.push(file);
        } else if depth > 1 {
            found.extend(manifests_below(&folder, manifests, depth - 1));
        }
    }
    found
}
