//! What the earlier steps of a command will have done by the time that a later one runs.

use std::path::{Path, PathBuf};

use super::content::Tree;
use super::marks::Word;
use super::types::Place;
use crate::base::files;

/// A change is one thing that a step does and that later steps must know of.
pub enum Change {
    /// A link is made at `path`, or a file is moved there from `target`.
    Link { path: PathBuf, target: PathBuf },
    /// A file is written.
    Content { path: PathBuf, content: Word },
    /// A file that no earlier step wrote is copied or moved to `path`.
    Copy { path: PathBuf, source: PathBuf },
    /// Something at or below a path is written or removed.
    Altered(PathBuf),
    /// A folder is made.
    Folder(PathBuf),
    /// The files of a tree are listed, for another program to take.
    Listing { root: PathBuf, tree: Tree },
    /// A file is run as code, or a program takes its commands from it.
    Script(PathBuf),
    /// A program runs that may make any file.
    HiddenWrites,
    /// Another machine runs something that is not known to be only a read.
    OtherMachine,
    /// A file's text is taken into the command. It has the first line.
    Quoted(String),
    /// A secret variable is expanded.
    SecretVariable(String),
    /// The values of a secret file are loaded into the environment.
    SecretFile(Place),
    /// A git repository is made.
    Repository(PathBuf),
    /// A repository is cloned from another machine.
    Cloned,
    /// Commits are fetched.
    Fetched,
    /// An annotated tag is made, by git or by a release tool.
    Tagged,
    /// A tag of this name is made.
    Tag(String),
    /// A remote is added or given another address.
    Remote { name: String, url: String },
    /// A branch is checked out.
    Branch(String),
    /// The current one of something, such as a Kubernetes context, is changed.
    Selection { what: String, name: Word },
    /// A git setting, as `key=value`, is stored so that it holds in `folder`.
    GitSetting { folder: PathBuf, setting: String },
}

/// The prior steps are the sum of all changes so far. Handlers can read them, and add to them only
/// with a [`Change`]. In each list the latest entry comes last.
#[derive(Default)]
pub struct PriorSteps {
    /// Each link or moved file, and where it leads.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Each file that was written, and its content.
    pub contents: Vec<(PathBuf, Word)>,
    /// Each copy of a file, and its source.
    pub copies: Vec<(PathBuf, PathBuf)>,
    pub altered: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// Each folder whose files were listed, and which of them.
    pub listings: Vec<(PathBuf, Tree)>,
    pub scripts: Vec<PathBuf>,
    pub hides_writes: bool,
    /// How many steps may have changed another machine.
    pub remote_changes: usize,
    /// The first line of each file whose text the command has taken in.
    pub quotes: Vec<String>,
    /// The secret variable that was last expanded.
    pub secret_variable: Option<String>,
    /// The secret file that was last loaded.
    pub secret_file: Option<Place>,
    pub repositories: Vec<PathBuf>,
    pub has_cloned: bool,
    pub has_fetched: bool,
    pub has_tagged: bool,
    pub tags: Vec<String>,
    /// Each remote's name and address.
    pub remotes: Vec<(String, String)>,
    pub branch: Option<String>,
    /// Each thing whose current one was changed, and the name of that.
    pub selections: Vec<(String, Word)>,
    /// Each stored setting, after the folder in which it holds.
    pub git_settings: Vec<(PathBuf, String)>,
}

impl PriorSteps {
    /// Adds one change.
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Link { path, target } => self.links.push((path, target)),
            Change::Content { path, content } => self.contents.push((path, content)),
            Change::Copy { path, source } => self.copies.push((path, source)),
            Change::Altered(path) => self.altered.push(path),
            Change::Folder(path) => self.folders.push(path),
            Change::Listing { root, tree } => self.listings.push((root, tree)),
            Change::Script(path) => self.scripts.push(path),
            Change::HiddenWrites => self.hides_writes = true,
            Change::OtherMachine => self.remote_changes += 1,
            Change::Quoted(line) => self.quotes.push(line),
            Change::SecretVariable(name) => self.secret_variable = Some(name),
            Change::SecretFile(place) => self.secret_file = Some(place),
            Change::Repository(path) => self.repositories.push(path),
            Change::Cloned => self.has_cloned = true,
            Change::Fetched => self.has_fetched = true,
            Change::Tagged => self.has_tagged = true,
            Change::Tag(name) => self.tags.push(name),
            Change::Remote { name, url } => self.remotes.push((name, url)),
            Change::Branch(name) => self.branch = Some(name),
            Change::Selection { what, name } => self.selections.push((what, name)),
            Change::GitSetting { folder, setting } => self.git_settings.push((folder, setting)),
        }
    }

    /// What was last written to a file.
    pub fn written(&self, path: &Path) -> Option<&str> {
        let (_, content) = self.contents.iter().rfind(|(written, _)| written == path)?;
        Some(content)
    }

    /// Whether a step has written or removed a file, or has had git bring in other files.
    pub fn may_alter(&self, path: &Path) -> bool {
        let is_above = |altered: &PathBuf| altered.is_absolute() && path.starts_with(altered);
        self.has_fetched || self.branch.is_some() || self.altered.iter().any(is_above)
    }

    /// What a file holds by now. `None` if it is missing, too large, or not text.
    pub fn text_of(&self, path: &Path, max_bytes: u64) -> Option<String> {
        match self.written(path) {
            Some(content) => Some(content.to_owned()),
            None => files::read_text(path, max_bytes).ok(),
        }
    }

    /// Which files below `root` were last listed.
    pub fn listing_of(&self, root: &Path) -> Option<&Tree> {
        let (_, tree) = self.listings.iter().rfind(|(listed, _)| listed == root)?;
        Some(tree)
    }

    /// The file on disk that holds what a copy or a link at `path` will. Any other is its own.
    pub fn source_of(&self, path: &Path) -> PathBuf {
        match self.copies.iter().chain(&self.links).rfind(|(made, _)| made == path) {
            Some((_, source)) => files::folder_of(path).join(source),
            None => path.to_owned(),
        }
    }

    /// Where a link that was made at `path` leads.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let (_, target) = self.links.iter().rfind(|(link, _)| link == path)?;
        Some(target.clone())
    }
}
