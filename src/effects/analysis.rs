//! The state of one analysis: the effects so far, what earlier steps did, and the limits on its work.

use std::path::{Path, PathBuf};

use super::marks::{self, ENVIRONMENT, SECRET, UNKNOWN};
use super::shell::Scope;
use super::{Access, Act, Effect, Extent, GitAction, GitSite, Origin, Place, Step, Taking, secrets};
use crate::support::files;
use crate::world::World;

/// Commands, loop rounds and calls that one analysis may visit.
const MAX_STEPS: usize = 8_000;
/// Bytes that it may parse and expand in all.
const MAX_BYTES: usize = 8 << 20;
/// How deep commands may lie inside other commands.
const MAX_DEPTH: usize = 48;
pub const MAX_SCRIPT_BYTES: u64 = 256 << 10;

pub struct Analysis<'w> {
    pub world: &'w World,
    pub steps: Vec<Step>,
    pub scope: Scope,
    pub earlier: Earlier,
    /// Set while reading a script that the command runs. There only definite effects count.
    pub origin: Option<Origin>,
    /// Set while in a branch of a script that may not be taken.
    pub doubtful: bool,
    /// Set while in a command that runs in a container: its paths there, and the folders here that they stand for.
    pub container: Option<Vec<(PathBuf, PathBuf)>>,
    pub budget: Budget,
    pub zsh: Zsh,
}

/// zsh splits no variable into words, and counts an array from 1. A command is read as bash reads it, and if that matters
/// and zsh may run it, a second time as zsh does.
#[derive(Clone, Copy, Default)]
pub struct Zsh {
    pub may_run_it: bool,
    pub differs: bool,
    pub is_reading: bool,
}

/// What earlier steps of the same command will have done by the time a later one runs.
#[derive(Default)]
pub struct Earlier {
    /// A link or a moved file, and where it leads.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub contents: Vec<(PathBuf, String)>,
    pub folders: Vec<PathBuf>,
    pub repositories: Vec<PathBuf>,
    pub has_cloned: bool,
    pub tags: Vec<String>,
    pub remotes: Vec<(String, String)>,
    pub branch: Option<String>,
    /// The secret variable that was last expanded.
    pub secret_variable: Option<String>,
    /// The secret file whose values were loaded into the environment.
    pub secret_file: Option<Place>,
}

#[derive(Clone, Copy, Default)]
pub struct Budget {
    steps: usize,
    bytes: usize,
    depth: usize,
    exhausted: bool,
    pub folder_entries: usize,
    pub scripts: usize,
}

impl<'w> Analysis<'w> {
    pub fn new(world: &'w World) -> Self {
        Self {
            world,
            steps: Vec::new(),
            scope: Scope::new(&world.cwd),
            earlier: Earlier::default(),
            origin: None,
            doubtful: false,
            container: None,
            budget: Budget::default(),
            zsh: Zsh {
                may_run_it: world.env.get("SHELL").is_some_and(|shell| shell.ends_with("zsh")),
                ..Zsh::default()
            },
        }
    }

    pub fn emit(&mut self, effect: Effect) {
        if self.origin.is_none() || self.is_definite(&effect) {
            self.steps.push(Step { effect, origin: self.origin.clone(), launcher: None });
        }
    }

    fn is_definite(&self, effect: &Effect) -> bool {
        match effect {
            _ if self.scope.halted.is_some() => false,
            Effect::File(_, Place { extent: Extent::Unknown, .. }) | Effect::Connect(None) => false,
            Effect::Act(Act::Unreadable | Act::InteractiveShell, _) => false,
            // A removal is too costly to overlook for a condition that could not be decided.
            Effect::File(Access::Delete | Access::DeleteTree, _) => true,
            Effect::Git(GitSite { repo: Some(_), .. }, GitAction::Discard(_) | GitAction::Clean(_)) => true,
            // So is a commit, which a gate may have to hold.
            Effect::Git(GitSite { repo: Some(_), .. }, GitAction::Take { verb: Taking::Commit, .. }) => true,
            Effect::Git(GitSite { repo: None, .. }, _) => false,
            _ => !self.doubtful,
        }
    }

    pub fn act(&mut self, act: Act, what: impl AsRef<str>) {
        self.emit(Effect::Act(act, marks::shown(what.as_ref()).into_owned()));
    }

    pub fn file(&mut self, access: Access, path: &str) {
        for place in self.places(path, access) {
            self.emit(Effect::File(access, place));
        }
    }

    pub fn files(&mut self, access: Access, paths: impl IntoIterator<Item = impl AsRef<str>>) {
        for path in paths {
            self.file(access, path.as_ref());
        }
    }

    /// Writes `content` to a file and remembers it, in case a later step runs that file.
    pub fn write(&mut self, access: Access, path: &str, content: &str) {
        for place in self.places(path, access) {
            let before = if access == Access::Append { self.written(&place.path).unwrap_or_default() } else { "" };
            let content = format!("{before}{content}");
            if self.spend(0, content.len()) && !place.path.starts_with("/dev") {
                self.earlier.contents.push((place.path.clone(), content));
            }
            self.emit(Effect::File(access, place));
        }
    }

    pub fn written(&self, path: &Path) -> Option<&str> {
        self.earlier.contents.iter().rfind(|(written, _)| written == path).map(|(_, content)| content.as_str())
    }

    /// What a file will hold when this step runs, if it is text of a readable size.
    pub fn content(&self, path: &Path) -> Option<String> {
        self.written(path).map(str::to_owned).or_else(|| files::read_text(path, MAX_SCRIPT_BYTES).ok())
    }

    /// `output` reaches the model or a file.
    pub fn print(&mut self, output: &str) {
        if !output.contains(SECRET) && !output.contains(ENVIRONMENT) {
            return;
        }
        if let Some(file) = self.earlier.secret_file.clone() {
            self.emit(Effect::File(Access::Read, file));
        }
        if output.contains(ENVIRONMENT) {
            self.act(Act::PrintSecret, "the whole environment");
        } else if let Some(name) = self.earlier.secret_variable.clone() {
            self.act(Act::PrintSecret, format!("${name}"));
        }
    }

    /// Loads a file into the environment without showing it. Says whether it is a secret file.
    pub fn load_variables(&mut self, path: &str) -> bool {
        let secret = self.places(path, Access::Read).into_iter().find(|place| self.is_secret(place));
        let found = secret.is_some();
        self.earlier.secret_file = secret.or(self.earlier.secret_file.take());
        found
    }

    /// Runs `expand`, whose output becomes variables, so that the secret files it reads are loaded and not shown.
    pub fn loading<T>(&mut self, expand: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.steps.len();
        let result = expand(self);
        for step in self.steps.split_off(first) {
            match step.effect {
                Effect::File(Access::Read, place) if self.is_secret(&place) => self.earlier.secret_file = Some(place),
                _ => self.steps.push(step),
            }
        }
        result
    }

    pub fn is_secret(&self, place: &Place) -> bool {
        place.is_secret(self.world)
    }

    /// The value of a variable that the command did not set itself.
    pub fn inherited(&mut self, name: &str) -> String {
        if secrets::is_secret_variable(name) {
            if self.earlier.secret_file.is_none() || self.world.env.get(name).is_some() {
                self.earlier.secret_variable = Some(name.to_owned());
            }
            return SECRET.to_owned();
        }
        let unset = if self.earlier.secret_file.is_some() { SECRET } else { UNKNOWN };
        self.world.env.get(name).filter(|_| self.container.is_none()).unwrap_or(unset).to_owned()
    }

    /// Charges work to the budget, and says whether it may go on.
    pub fn spend(&mut self, steps: usize, bytes: usize) -> bool {
        self.budget.steps += steps;
        self.budget.bytes += bytes;
        if self.budget.steps > MAX_STEPS || self.budget.bytes > MAX_BYTES {
            self.give_up("it is too long to follow");
        }
        !self.budget.exhausted
    }

    /// Goes one level deeper, within the limit that keeps the stack safe.
    pub fn nested<T: Default>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        if self.budget.depth >= MAX_DEPTH {
            self.give_up("it is nested too deeply");
        }
        if !self.spend(1, 0) {
            return T::default();
        }
        self.budget.depth += 1;
        let result = inner(self);
        self.budget.depth -= 1;
        result
    }

    /// Reads a script. Giving up on it leaves the rest of the command to be read, and not at its expense.
    pub fn within_script<T>(&mut self, source: String, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.origin.replace(Origin { source, line: 1 }), self.budget);
        self.budget.scripts += 1;
        let result = read(self);
        if outer.0.is_none() {
            self.budget = Budget { scripts: self.budget.scripts, ..outer.1 };
        }
        self.origin = outer.0;
        result
    }

    fn give_up(&mut self, reason: &str) {
        if !std::mem::replace(&mut self.budget.exhausted, true) {
            self.act(Act::Unreadable, reason);
        }
    }
}
