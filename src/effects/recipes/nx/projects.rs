//! The projects of an Nx workspace.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use crate::base::files::{entries, name_of};
use crate::base::pattern::wildcard;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks;
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::values::{entries_of, items_of, parse_json, text_of};
use crate::world::paths;

/// As deep as `libs/scope/kind/name/part`.
const MAX_DEPTH: usize = 5;
/// Folders that hold what is installed or built, and so copies of projects.
const NO_SOURCES: &str = "node_modules dist coverage target tmp";
/// Folders of a project that hold its own files, and no further projects.
const PROJECT_SOURCES: &str = "src app public";

/// A source is a file that says something about targets.
pub struct Source {
    pub file: Rc<RecipeFile>,
    pub settings: Value,
}

impl Source {
    pub fn of(file: Rc<RecipeFile>) -> Self {
        Self { settings: parse_json(&file.text).unwrap_or_default(), file }
    }
}

/// A project is a folder with a `project.json`, a `package.json` or both.
pub struct Project {
    pub name: String,
    pub folder: PathBuf,
    /// The top of its workspace.
    pub top: PathBuf,
    /// Its folder, as it is written from the top of the workspace.
    pub root: String,
    pub package: Option<Source>,
    pub own: Option<Source>,
    tags: Vec<String>,
    /// The words of its name by which it can be called too, such as `api` for `@shop/api`.
    short_names: Vec<String>,
}

impl Project {
    fn at(context: &mut dyn Context, top: &Path, folder: &Path) -> Option<Self> {
        let own = RecipeFile::first_in(context, folder, "project.json").map(Source::of);
        let package = RecipeFile::first_in(context, folder, "package.json").map(Source::of);
        let from_package = package.as_ref().map_or(&Value::Null, |source| &source.settings);
        let from_own = own.as_ref().map_or(&Value::Null, |source| &source.settings);
        // The workspace's own `package.json` is a project only if it says so.
        let is_package = package.is_some() && (folder != top || from_package["nx"].is_object());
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
            package,
            own,
        })
    }

    /// The targets that its files name.
    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        let own = self.own.iter().map(|own| &own.settings["targets"]);
        let package = self.package.iter().map(|package| &package.settings);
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

/// All the projects of the workspace whose top is this folder.
pub fn projects_below(context: &mut dyn Context, top: &Path) -> Vec<Project> {
    let mut projects = Vec::new();
    let mut pending = vec![(top.to_owned(), 0)];
    while let Some((folder, depth)) = pending.pop() {
        if !context.spend(1, 0) {
            break;
        }
        let project = Project::at(context, top, &folder);
        let may_hold_project = |inner: &PathBuf| {
            let name = name_of(inner);
            let is_source = project.is_some() && listed(PROJECT_SOURCES, name);
            !(name.starts_with('.') || listed(NO_SOURCES, name) || is_source)
                && paths::is_folder(inner)
        };
        if depth < MAX_DEPTH {
            pending.extend(entries(&folder).filter(may_hold_project).map(|it| (it, depth + 1)));
        }
        projects.extend(project);
    }
    projects.sort_by(|one, other| one.root.cmp(&other.root));
    add_short_names(&mut projects);
    projects
}

fn add_short_names(projects: &mut [Project]) {
    let taken: HashSet<String> = projects.iter().map(|project| project.name.clone()).collect();
    for project in projects {
        let words = project.name.split(|c: char| !c.is_alphanumeric() && c != '@' && c != '-');
        let free = words.filter(|word| *word == project.name || !taken.contains(*word));
        project.short_names = free.map(str::to_owned).collect();
    }
}
