//! An Nx workspace: its settings, and all of its projects.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::project::Project;
use crate::base::diagnostics::Logged;
use crate::base::files::folder_of;
use crate::effects::context::Context;
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::manifests::Manifest;
use crate::world::Repo;

/// A workspace is all that one call of Nx can reach.
pub struct Workspace {
    /// The file at its top, and then the one which that extends.
    pub sources: Vec<Manifest>,
    /// One that holds another comes before it.
    pub projects: Vec<Project>,
}

impl Workspace {
    /// The file at the top of the workspace that the working directory lies in.
    pub fn file(context: &mut dyn Context) -> Option<Rc<RecipeFile>> {
        let root = context.world().root().to_owned();
        RecipeFile::nearest(context, ".", "nx.json")
            .or_else(|| RecipeFile::first_in(context, &root, "package.json"))
    }

    pub fn read(context: &mut dyn Context, file: Rc<RecipeFile>) -> Self {
        let top = file.folder();
        let folders = folders_with_manifest(top).unwrap_or_else(|| {
            file.unreadable(context, "is in no git repository, so its projects cannot be listed");
            BTreeSet::new()
        });
        let mut projects: Vec<Project> =
            folders.iter().filter_map(|folder| Project::at(context, top, folder)).collect();
        add_short_names(&mut projects);
        let own = Manifest::of_json(context, Rc::clone(&file));
        let extended = own.settings["extends"].as_str();
        let base = extended.and_then(|path| RecipeFile::at(context, &file.beside(path)));
        let base = base.map(|file| Manifest::of_json(context, file));
        Self { sources: [own].into_iter().chain(base).collect(), projects }
    }

    /// Whether plugins may infer targets that no file names.
    pub fn has_plugins(&self) -> bool {
        self.sources.iter().any(|source| source.settings["plugins"].get(0).is_some())
    }
}

/// Nx looks wherever git does not ignore the files.
fn folders_with_manifest(top: &Path) -> Option<BTreeSet<PathBuf>> {
    let repo = Repo::holding(top)?;
    let files = repo.files(&["*project.json", "*package.json"]).logged()?;
    let own = files.iter().filter(|file| !file.iter().any(|part| part == "node_modules"));
    let folders = own.map(|file| folder_of(&repo.root.join(file)).to_owned());
    Some(folders.filter(|folder| folder.starts_with(top)).collect())
}

fn add_short_names(projects: &mut [Project]) {
    let taken: HashSet<String> = projects.iter().map(|project| project.name.clone()).collect();
    for project in projects {
        let words = project.name.split(|c: char| !c.is_alphanumeric() && c != '@' && c != '-');
        let free = words.filter(|word| *word == project.name || !taken.contains(*word));
        project.short_names = free.map(str::to_owned).collect();
    }
}
