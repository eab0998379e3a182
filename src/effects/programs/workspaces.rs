//! The packages of a JavaScript workspace, in which a manager can run one script after another.

use std::path::{Path, PathBuf};

use crate::base::files;
use crate::base::pattern::wildcard;
use crate::effects::context::Context;
use crate::effects::marks;
use crate::effects::recipes::parse_json;
use crate::world::paths;

/// As deep as `packages/group/name`.
const MAX_DEPTH: usize = 3;

/// The packages of a workspace that a filter selects, by folder or by name. A package is a folder
/// with one of the space-separated `manifests`.
pub fn members(context: &mut dyn Context, filter: &str, manifests: &str) -> Vec<PathBuf> {
    let Some(here) = context.exact(".") else { return Vec::new() };
    let root = context.world().root();
    let top = if here.starts_with(root) { root } else { &here };
    // pnpm adds a package's dependencies or dependents with `...`.
    let pattern = marks::as_pattern(filter.trim_matches(['.', '^', '{', '}', '/'])).into_owned();
    let mut selected = Vec::new();
    for file in manifests_below(top, manifests, MAX_DEPTH) {
        let Some(manifest) = context.content(&file).and_then(|text| parse_json(&text)) else {
            continue;
        };
        let folder = files::folder_of(&file);
        let name = manifest["name"].as_str().unwrap_or_default();
        let unscoped = name.rsplit('/').next().unwrap_or_default();
        let is_named = wildcard(&pattern, name) || wildcard(&pattern, unscoped);
        if is_named || wildcard(&format!("*/{pattern}"), &folder.to_string_lossy()) {
            selected.push(folder.to_owned());
        }
    }
    selected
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
