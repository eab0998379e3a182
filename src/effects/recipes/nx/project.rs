//! One project of an Nx workspace.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::files::name_of;
use crate::base::pattern::wildcard;
use crate::effects::context::Context;
use crate::effects::marks;
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::manifests::Manifest;
use crate::effects::recipes::values::{entries_of, items_of, text_of};

/// A project is a folder with a `project.json`, a `package.json` or both.
pub struct Project {
    pub name: String,
    pub folder: PathBuf,
    /// The top of its workspace.
    pub top: PathBuf,
    /// Its folder, as it is written from the top of the workspace.
    pub root: String,
    pub package_file: Option<Manifest>,
    pub project_file: Option<Manifest>,
    tags: Vec<String>,
    /// The words of its name by which it can be called too, such as `api` for `@shop/api`.
    pub short_names: Vec<String>,
}

impl Project {
    pub fn at(context: &mut dyn Context, top: &Path, folder: &Path) -> Option<Self> {
        let [own, package] = ["project.json", "package.json"].map(|name| {
            RecipeFile::first_in(context, folder, name).map(|file| Manifest::of_json(context, file))
        });
        let from_package = package.as_ref().map_or(&Value::Null, |source| &source.settings);
        let from_own = own.as_ref().map_or(&Value::Null, |source| &source.settings);
        // The workspace's own `package.json` is a project only if it says so.
        let is_package =
            from_package["nx"].is_object() || (folder != top && from_package["name"].is_string());
        if own.is_none() && !is_package {
            return None;
        }
        let descriptions = [from_own, &from_package["nx"], from_package];
        let name = descriptions.iter().find_map(|settings| settings["name"].as_str());
        let tags = descriptions.iter().flat_map(|settings| items_of(&settings["tags"]));
        let root = folder.strip_prefix(top).ok()?.to_string_lossy();
        Some(Self {
            name: name.unwrap_or(name_of(folder)).to_owned(),
            folder: folder.to_owned(),
            top: top.to_owned(),
            root: if root.is_empty() { ".".to_owned() } else { root.into_owned() },
            tags: tags.map(text_of).collect(),
            short_names: Vec::new(),
            package_file: package,
            project_file: own,
        })
    }

    /// The targets that its files name.
    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        let own = self.project_file.iter().map(|own| &own.settings["targets"]);
        let package = self.package_file.iter().map(|package| &package.settings);
        let tables = own.chain(package.flat_map(|it| [&it["nx"]["targets"], &it["scripts"]]));
        tables.flat_map(entries_of).map(|(name, _)| name.as_str())
    }

    /// Whether a list of patterns chooses the project. The last one that matches decides, and one
    /// that begins with `!` leaves it out.
    pub fn is_among(&self, patterns: &[impl AsRef<str>]) -> bool {
        let patterns = marks::strs(patterns);
        let mut is_chosen = patterns.first().is_some_and(|first| first.starts_with('!'));
        for pattern in patterns {
            match pattern.strip_prefix('!') {
                Some(unwanted) if marks::is_known(unwanted) && self.matches(unwanted) => {
                    is_chosen = false;
                }
                None if self.matches(pattern) => is_chosen = true,
                _ => {}
            }
        }
        is_chosen
    }

    fn matches(&self, pattern: &str) -> bool {
        let pattern = marks::as_pattern(pattern);
        match pattern.split_once(':') {
            Some(("tag", tag)) => self.tags.iter().any(|own| wildcard(tag, own)),
            Some(("name", name)) => wildcard(name, &self.name),
            Some(("directory", folder)) => wildcard(folder, &self.root),
            _ => {
                wildcard(&pattern, &self.name)
                    || wildcard(&pattern, &self.root)
                    || self.short_names.iter().any(|name| name.eq_ignore_ascii_case(&pattern))
            }
        }
    }
}
