//! What else in a Cargo workspace names a version that is raised.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml_edit::{DocumentMut, Item};

use super::edits::{Edits, Raise, admits, set, text_at};
use super::manifests::python_name;
use crate::base::diagnostics::Logged;
use crate::base::files::folder_of;
use crate::base::pattern::wildcard;
use crate::world::paths;

/// The keys that lead to each dependency of a manifest.
const DEPENDENCIES: [&[&str]; 4] = [
    &["*dependencies", "*"],
    &["target", "*", "*dependencies", "*"],
    &["workspace", "dependencies", "*"],
    &["patch", "*", "*"],
];

type Manifests = [(PathBuf, DocumentMut)];

/// Edits the requirements and the lock files. `is_inherited` says that the version which is raised
/// is a workspace's.
pub fn follow(edits: &mut Edits, raise: &Raise, is_inherited: bool) -> Result<()> {
    let manifests = edits.manifests("Cargo.toml", |text| text.parse::<DocumentMut>().logged())?;
    let raised = raised_packages(&manifests, raise.manifest, is_inherited);
    let mut locks = BTreeSet::from_iter(edits.nearest(raise.manifest, "Cargo.lock"));
    for (path, mut document) in manifests {
        let before = document.to_string();
        for keys in DEPENDENCIES {
            visit(document.as_item_mut(), keys, &mut |dependency| {
                let Some(folder) = dependency.get("path").and_then(Item::as_str) else { return };
                // The path decides, so a dependency that is renamed needs no care.
                if raised.contains_key(&paths::real(&folder_of(&path).join(folder))) {
                    locks.extend(edits.nearest(&path, "Cargo.lock"));
                    follow_in(dependency, raise);
                }
            });
        }
        let after = document.to_string();
        if after != before {
            edits.change(&path, |_| Ok(after))?;
        }
    }
    let names: Vec<String> = raised.into_values().collect();
    for lock in locks {
        edits.change_toml(&lock, |lock| raise.in_toml_lock(lock, &names))?;
    }
    Ok(())
}

/// The folder and the name of each package that takes its version from `source`.
fn raised_packages(
    manifests: &Manifests,
    source: &Path,
    is_inherited: bool,
) -> BTreeMap<PathBuf, String> {
    let mut raised = BTreeMap::new();
    for (path, document) in manifests {
        let is_raised = if is_inherited {
            inherits_version(document)
                && workspace_of(path, document, manifests).as_deref() == Some(source)
        } else {
            path == source
        };
        if is_raised && let Some(name) = text_at(document, &["package", "name"]) {
            raised.insert(folder_of(path).to_owned(), python_name(name));
        }
    }
    raised
}

fn inherits_version(document: &DocumentMut) -> bool {
    let version = document.get("package").and_then(|package| package.get("version"));
    version.is_some_and(|version| version.get("workspace").is_some())
}

fn follow_in(dependency: &mut Item, raise: &Raise) {
    let Some(old) = dependency.get("version").and_then(Item::as_str) else { return };
    if let Some(new) = raise.requirement(old, |version| admits(old, version)) {
        set(&mut dependency["version"], &new);
    }
}

/// The manifest of the workspace that a package belongs to.
fn workspace_of(path: &Path, document: &DocumentMut, manifests: &Manifests) -> Option<PathBuf> {
    if let Some(named) = text_at(document, &["package", "workspace"]) {
        return Some(paths::real(&folder_of(path).join(named).join("Cargo.toml")));
    }
    let roots = manifests
        .iter()
        .filter(|(root, it)| it.contains_key("workspace") && path.starts_with(folder_of(root)));
    roots.map(|(root, _)| root.clone()).max_by_key(|root| root.iter().count())
}

/// Calls `edit` on each item below `keys`, which may have wildcards.
fn visit(item: &mut Item, keys: &[&str], edit: &mut impl FnMut(&mut Item)) {
    let Some((wanted, deeper)) = keys.split_first() else { return edit(item) };
    let Some(table) = item.as_table_like_mut() else { return };
    for (key, inner) in table.iter_mut() {
        if wildcard(wanted, key.get()) {
            visit(inner, deeper, edit);
        }
    }
}
