//! What the earlier steps of a command will have done by the time that a later one runs.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::content::Tree;
use super::marks::Word;
use super::types::{Goal, Place};
use crate::base::files;

/// A change is one thing that a step does and that later steps must know of.
pub enum Change {
    /// A link is made at `path`, or a file is moved there from `target`.
    Link { path: PathBuf, target: PathBuf },
    /// A file is written.
    Content { path: PathBuf, content: Word },
    /// Text is added to the end of a file.
    Addition { path: PathBuf, text: Word },
    /// A test that is not followed has found a file.
    Found(PathBuf),
    /// A file or folder is copied or moved to `path`.
    Copy { path: PathBuf, source: PathBuf },
    /// Something at or below a path is written or removed.
    Altered(PathBuf),
    /// A folder is made.
    Folder(PathBuf),
    /// The files of a tree are listed, for another program to take.
    Listing { root: PathBuf, tree: Tree },
    /// A file is run as code, or a program takes its commands from it.
    Script(PathBuf),
    /// A task runner is asked for a recipe by its name.
    Goal(Goal),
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

/// Contents are what earlier steps leave in a file: the text of one on disk, and then their own.
#[derive(Clone, Debug)]
pub struct Contents {
    source: Option<PathBuf>,
    written: Option<Word>,
}

/// The prior steps are the sum of all changes so far. Handlers can read them, and add to them only
/// with a [`Change`]. In each list the latest entry comes last.
#[derive(Default)]
pub struct PriorSteps {
    /// Each link or moved file, and where it leads.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Each file that was written or copied to, and what it then contains.
    pub files: BTreeMap<PathBuf, Contents>,
    /// The files that tests have found.
    pub found: Vec<PathBuf>,
    pub altered: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// Each folder whose files were listed, and which of them.
    pub listings: Vec<(PathBuf, Tree)>,
    pub scripts: Vec<PathBuf>,
    pub goals: Vec<Goal>,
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
            Change::Content { path, content } => {
                self.files.insert(path, Contents { source: None, written: Some(content) });
            }
            Change::Addition { path, text } => {
                let mut contents = self.contents_of(&path);
                *contents.written.get_or_insert_default() += &text;
                self.files.insert(path, contents);
            }
            Change::Copy { path, source } => {
                self.files.insert(path, self.contents_of(&source));
            }
            Change::Found(path) => self.found.push(path),
            Change::Altered(path) => self.altered.push(path),
            Change::Folder(path) => self.folders.push(path),
            Change::Listing { root, tree } => self.listings.push((root, tree)),
            Change::Script(path) => self.scripts.push(path),
            Change::Goal(goal) => self.goals.push(goal),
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

    /// The text that the command itself has written to a file, or added to its end.
    pub fn written(&self, path: &Path) -> Option<&str> {
        self.files.get(path)?.written.as_deref()
    }

    /// Whether a file is at `path` by now.
    pub fn is_file(&self, path: &Path) -> bool {
        self.written(path).is_some() || self.source_of(path).is_some_and(|source| source.is_file())
    }

    /// Whether a file or folder is at `path` by now.
    pub fn exists(&self, path: &Path) -> bool {
        self.written(path).is_some() || self.source_of(path).is_some_and(|source| source.exists())
    }

    /// Whether a step has written or removed a file, or has had git bring in other files.
    pub fn may_alter(&self, path: &Path) -> bool {
        let is_above = |altered: &PathBuf| altered.is_absolute() && path.starts_with(altered);
        self.has_fetched || self.branch.is_some() || self.altered.iter().any(is_above)
    }

    /// What a file contains by now. `None` if it is missing, or is not text.
    pub fn text_of(&self, path: &Path, max_bytes: u64) -> io::Result<Option<String>> {
        let mut text = match self.source_of(path) {
            Some(source) => files::read_script(&source, max_bytes)?,
            None => None,
        };
        if let Some(written) = self.written(path) {
            *text.get_or_insert_default() += written;
        }
        Ok(text)
    }

    /// Which files below `root` were last listed.
    pub fn listing_of(&self, root: &Path) -> Option<&Tree> {
        let (_, tree) = self.listings.iter().rfind(|(listed, _)| listed == root)?;
        Some(tree)
    }

    fn contents_of(&self, path: &Path) -> Contents {
        Contents { source: self.source_of(path), written: self.written(path).map(Word::from) }
    }

    /// The file on disk with whose text the one at `path` begins. `None` if a step has replaced it.
    fn source_of(&self, path: &Path) -> Option<PathBuf> {
        if let Some(contents) = self.files.get(path) {
            return contents.source.clone();
        }
        for folder in path.ancestors() {
            if let Some(Contents { source: Some(original), .. }) = self.files.get(folder)
                && let Ok(inside) = path.strip_prefix(folder)
                && original.join(inside).exists()
            {
                return Some(original.join(inside));
            }
        }
        Some(match self.link_target(path) {
            Some(target) => files::folder_of(path).join(target),
            None => path.to_owned(),
        })
    }

    /// Where a link that was made at `path` leads.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let (_, target) = self.links.iter().rfind(|(link, _)| link == path)?;
        Some(target.clone())
    }
}
