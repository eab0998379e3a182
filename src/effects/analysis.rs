//! The state of one analysis: the effects so far, what earlier steps did, and the limits on its work.

use std::path::{Path, PathBuf};

use super::marks::{self, ENVIRONMENT, SECRET, UNKNOWN};
use super::shell::{Jobs, Scope};
use super::{
    Access, Act, Effect, Extent, GitAction, GitSite, Origin, Place, Step, Taking, secrets,
};
use crate::base::files;
use crate::base::text::sha256_hex;
use crate::world::{World, paths};

/// The work that the command itself may take, and each loop in it.
const COMMAND_WORK: Work = Work { steps: 8_000, bytes: 8 << 20 };
/// The work that a script may take, with the scripts that it runs.
const SCRIPT_WORK: Work = Work { steps: 150_000, bytes: 96 << 20 };
/// The work that a loop in a script may take, with the loops inside it.
const SCRIPT_LOOP_WORK: Work = Work { steps: 30_000, bytes: 32 << 20 };
/// The work that all of them may take together.
const ALL_WORK: Work = Work { steps: 400_000, bytes: 256 << 20 };
/// How deep commands may lie inside other commands.
const MAX_DEPTH: usize = 48;
/// The same in a script, whose functions call each other.
const MAX_SCRIPT_DEPTH: usize = 96;
/// How many runs of one function or script are followed into each other.
pub const MAX_RECURSION: usize = 2;
const MAX_CONTENT_BYTES: u64 = 2 << 20;

pub struct Analysis<'w> {
    pub world: &'w World,
    pub steps: Vec<Step>,
    pub scope: Scope,
    pub earlier: Earlier,
    /// Set while reading a script that the command runs. There only definite effects count.
    pub origin: Option<Origin>,
    /// The texts of the scripts that are being read, the innermost last.
    pub scripts: Vec<String>,
    /// How often the present statement is walked, for variables that have several values.
    pub combinations: usize,
    pub jobs: Jobs,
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
    /// Whether a program has run that may have made any file.
    pub hides_writes: bool,
    pub has_fetched: bool,
    /// An annotated tag has been made, by git or by a release tool.
    pub has_tagged: bool,
    /// A stored setting as `key=value`, after the folder in which it holds.
    pub git_settings: Vec<(PathBuf, String)>,
    pub tags: Vec<String>,
    pub remotes: Vec<(String, String)>,
    pub branch: Option<String>,
    /// The secret variable that was last expanded.
    pub secret_variable: Option<String>,
    /// The secret file whose values were loaded into the environment.
    pub secret_file: Option<Place>,
}

/// An amount of work: commands, loop rounds and calls visited, and bytes parsed and expanded.
#[derive(Clone, Copy, Default)]
struct Work {
    steps: usize,
    bytes: usize,
}

impl Work {
    /// Says whether that much was left.
    fn take(&mut self, steps: usize, bytes: usize) -> bool {
        let suffices = steps <= self.steps && bytes <= self.bytes;
        self.steps = self.steps.saturating_sub(steps);
        self.bytes = self.bytes.saturating_sub(bytes);
        suffices
    }
}

/// What one analysis may still do.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    /// What is left to the command, script or loop that is being read.
    own: Work,
    all: Work,
    depth: usize,
    exhausted: bool,
    is_in_loop: bool,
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
            scripts: Vec::new(),
            combinations: 1,
            jobs: Jobs::default(),
            doubtful: false,
            container: None,
            budget: Budget { own: COMMAND_WORK, all: ALL_WORK, ..Budget::default() },
            zsh: Zsh {
                may_run_it: world.env.get("SHELL").is_some_and(|shell| shell.ends_with("zsh")),
                ..Zsh::default()
            },
        }
    }

    pub fn emit(&mut self, effect: Effect) {
        let step = Step {
            effect: self.tied_to_script(effect),
            origin: self.origin.clone(),
            launcher: None,
        };
        self.earlier.hides_writes |= step.hides_writes();
        if self.origin.is_none() || self.counts_in_script(&step.effect) {
            self.steps.push(step);
        }
    }

    /// What cannot be read in a script names that script's content, so that one approval of it lasts.
    fn tied_to_script(&self, effect: Effect) -> Effect {
        match (effect, self.scripts.last()) {
            (Effect::Act(Act::Unreadable, reason), Some(code)) if marks::is_known(code) => {
                Effect::Act(
                    Act::UnreadScript,
                    format!("{reason}; its digest is {}", &sha256_hex(code)[..16]),
                )
            }
            (effect, _) => effect,
        }
    }

    fn counts_in_script(&self, effect: &Effect) -> bool {
        match effect {
            _ if self.scope.halted.is_some() => false,
            Effect::File(_, Place { extent: Extent::Unknown, .. }) | Effect::Connect(None) => false,
            Effect::Act(Act::InteractiveShell, _) | Effect::Git(GitSite { repo: None, .. }, _) => {
                false
            }
            _ => !self.doubtful || self.counts_in_doubt(effect),
        }
    }

    /// Whether an effect is too costly to overlook for a condition that could not be decided: the
    /// floor, a loss of work, a blow to the guard, or a commit, which a gate may have to hold.
    fn counts_in_doubt(&self, effect: &Effect) -> bool {
        match effect {
            Effect::File(Access::Delete | Access::DeleteTree, _) => true,
            Effect::File(Access::Read, place) => self.is_secret(place),
            Effect::File(
                Access::Overwrite | Access::Edit | Access::Move | Access::PermissionsTree,
                place,
            ) => !place.path.starts_with(self.world.root()) && paths::exists(&place.path),
            Effect::Connect(_) | Effect::SendSecret { .. } => true,
            Effect::Git(_, action) => matches!(
                action,
                GitAction::Discard(_)
                    | GitAction::Clean(_)
                    | GitAction::Take { verb: Taking::Commit, .. }
            ),
            Effect::Act(act, _) => matches!(
                act,
                Act::Spend
                    | Act::Upload
                    | Act::Reveal
                    | Act::PrintSecret
                    | Act::Deploy
                    | Act::Release
                    | Act::WriteDevice
                    | Act::DisableGuard
                    | Act::Consent
                    | Act::Unreadable
                    | Act::UnreadScript
            ),
            _ => false,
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
            let before = if access == Access::Append {
                self.written(&place.path).unwrap_or_default()
            } else {
                ""
            };
            let content = format!("{before}{content}");
            if self.spend(0, content.len()) && !place.path.starts_with("/dev") {
                self.earlier.contents.push((place.path.clone(), content));
            }
            self.emit(Effect::File(access, place));
        }
    }

    pub fn written(&self, path: &Path) -> Option<&str> {
        self.earlier
            .contents
            .iter()
            .rfind(|(written, _)| written == path)
            .map(|(_, content)| content.as_str())
    }

    /// What a file will hold when this step runs, if it is text of a readable size.
    pub fn content(&self, path: &Path) -> Option<String> {
        self.written(path)
            .map(str::to_owned)
            .or_else(|| files::read_text(path, MAX_CONTENT_BYTES).ok())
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
        let secret =
            self.places(path, Access::Read).into_iter().find(|place| self.is_secret(place));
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
                Effect::File(Access::Read, place) if self.is_secret(&place) => {
                    self.earlier.secret_file = Some(place)
                }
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
        if !self.budget.own.take(steps, bytes) || !self.budget.all.take(steps, bytes) {
            self.give_up("it is too long to follow");
        }
        !self.budget.exhausted
    }

    /// Goes one level deeper, within the limit that keeps the stack safe.
    pub fn nested<T: Default>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        if self.budget.depth >= if self.origin.is_some() { MAX_SCRIPT_DEPTH } else { MAX_DEPTH } {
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
        let outer = self.origin.replace(Origin { source, line: 1 });
        self.budget.scripts += 1;
        let result = if outer.is_none() {
            self.with_own_budget(SCRIPT_WORK, false, read)
        } else {
            read(self)
        };
        self.origin = outer;
        result
    }

    /// Reads a loop, which shares its budget only with the loops inside it.
    pub fn within_loop<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.budget.is_in_loop {
            return read(self);
        }
        self.with_own_budget(
            if self.origin.is_some() { SCRIPT_LOOP_WORK } else { COMMAND_WORK },
            true,
            read,
        )
    }

    fn with_own_budget<T>(
        &mut self,
        own: Work,
        is_in_loop: bool,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.budget;
        self.budget = Budget { own, is_in_loop, ..outer };
        let result = read(self);
        self.budget = Budget {
            own: outer.own,
            exhausted: outer.exhausted,
            is_in_loop: outer.is_in_loop,
            ..self.budget
        };
        result
    }

    fn give_up(&mut self, reason: &str) {
        if !std::mem::replace(&mut self.budget.exhausted, true) {
            // What is skipped from here on may be reachable even if this place is not.
            let halted = self.scope.halted.take();
            self.act(Act::Unreadable, reason);
            self.scope.halted = halted;
        }
    }
}
