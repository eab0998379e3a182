//! The interface between the analysis and the handlers of programs.
//!
//! A handler is given a [`Context`] and knows nothing else about the analysis. The shell walk
//! implements it, so a program can run shell text, which can run a program, and so on, while the
//! handlers depend on this file alone.
//!
//! Any `&str` that comes from the command may hold the marks of [`marks`], as a [`Word`] does.

use std::path::{Path, PathBuf};

use super::content::{Content, View};
use super::marks::{self, DECODED, DOWNLOADED, ENVIRONMENT, SECRET, Word};
use super::places::is_vital_if_empty;
use super::prior_steps::{Change, PriorSteps};
use super::types::{Access, Act, Effect, Extent, Origin, Place};
use crate::base::diagnostics::Logged;
use crate::base::text::without_bom;
use crate::world::World;

/// A file this small may be a list of paths or a script that a later step uses.
const MAX_FOLLOWED_BYTES: u64 = 32 << 10;
/// The largest file, such as a manifest, whose content a handler may look at.
const MAX_CONTENT_BYTES: u64 = 2 << 20;
/// A larger script is not even read for its digest.
const MAX_SCRIPT_BYTES: u64 = 64 << 20;

/// An invocation is what a new shell process is given.
#[derive(Clone, Copy, Default)]
pub struct Invocation<'a> {
    /// The name of the shell, if the command chooses one.
    pub shell: Option<&'a str>,
    /// `$0`, then the positional parameters.
    pub arguments: &'a [&'a str],
    /// The standard input, or `None` if that is the terminal.
    pub stdin: Option<&'a str>,
}

/// Output says what becomes of the text that a command prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Shown,
    /// It becomes a value, so a secret file that the command reads is loaded and not shown.
    Captured,
}

/// A script is a file's code, as it will be when it runs.
pub struct Script {
    pub path: PathBuf,
    pub code: String,
}

/// A frame is a setting that holds for a part of the analysis.
pub enum Frame {
    /// A child process: no variable or folder that it sets outlasts it.
    Child,
    /// A container, with each mounted path there and the folder here that it stands for.
    Container(Vec<(PathBuf, PathBuf)>),
    /// A container of this name that was running before the command, and keeps its files.
    RunningContainer(String),
    /// Another machine, or a pod, by the name that findings give it.
    Remote(String),
    /// A program in a file, by the name that findings give it. It is skipped past the limits on
    /// scripts, as when it keeps starting itself.
    Program { source: String, code: String },
    /// A task runner that reads the file of this name. It sees only exported variables.
    Runner(String),
    /// A child process that this unknown program may start, whose effects are only guesses.
    Guess(String),
    /// The run of a program that cannot run inside the fence.
    Outsider,
    /// A workflow that a forge runs, by the words that start it. Only what it ships counts.
    Workflow(String),
    /// All the workflows of which a run that is started again may be. They count as one.
    Rerun(String),
}

/// A context is what a handler may ask of the analysis, and what it may tell it.
///
/// The required methods are the whole interface. The others are shorthands built from them.
pub trait Context {
    /// The machine, as it is before the command runs.
    fn world(&self) -> &World;

    /// Reports something that the call would do, with the text that it shows or writes.
    fn emit_with(&mut self, effect: Effect, content: Content);

    /// What the steps before this one will have done.
    fn prior(&self) -> &PriorSteps;

    /// Notes a change that later steps must know of.
    fn remember(&mut self, change: Change);

    /// The places that a path reaches, through the working directory, globs and links.
    fn places(&mut self, path: &str, access: Access) -> Vec<Place>;

    /// One spelling of a path for each folder in which the command may be by now.
    fn absolute(&self, path: &str) -> Vec<Word>;

    /// Moves to a folder, as `cd` or an option such as `git -C` does.
    fn enter(&mut self, folder: &str);

    /// A variable's value, from the command or else from the environment.
    fn variable(&mut self, name: &str) -> Word;

    /// The value that the command itself gave a variable, even if only on one path.
    fn assigned(&self, name: &str) -> Option<&str>;

    /// The same, if the programs that run from here get that value.
    fn exported(&self, name: &str) -> Option<&str>;

    /// Sets a variable for the programs that run from here on.
    fn export(&mut self, name: &str, value: &str);

    /// Runs a program, and gives its output.
    fn run(&mut self, argv: &[&str], stdin: Option<&str>) -> Word;

    /// Runs text in a new shell process, and gives its output.
    fn shell(&mut self, code: &str, invocation: Invocation) -> Word;

    /// Runs a script in a new shell process, and gives its output. `source` names it in findings.
    fn script(&mut self, source: String, code: &str, invocation: Invocation) -> Word;

    /// Runs a command from one line of a Makefile, a manifest or the like, and gives its output.
    fn recipe(&mut self, line: Origin, code: &str, invocation: Invocation, output: Output) -> Word;

    /// Goes one level deeper into a file of recipes if the limit allows, and says whether it did.
    fn descend_in_recipe(&mut self) -> bool;

    /// Comes back from the level that `descend_in_recipe` entered.
    fn ascend_in_recipe(&mut self);

    /// Calls `inner` once, inside a frame. Handlers use [`within`](#method.within).
    fn run_in_frame(&mut self, frame: Frame, inner: &mut dyn FnMut(&mut dyn Context));

    /// Whether this step is in a script, and not in the command as the agent typed it.
    fn is_in_script(&self) -> bool;

    /// Whether this step runs in a container or on another machine, whose files are not ours.
    fn is_in_container(&self) -> bool;

    /// The other machine, or the pod, on which this step runs.
    fn machine(&self) -> Option<&str>;

    /// Sets the line of a script from which the next steps come, and gives the one before.
    fn replace_origin(&mut self, origin: Option<Origin>) -> Option<Origin>;

    /// Whether the session that makes this call wrote a file as it is now.
    fn is_own_work(&self, path: &Path) -> bool;

    /// Charges work to the budget, and says whether the analysis may go on.
    fn spend(&mut self, steps: usize, bytes: usize) -> bool;

    /// Reports something that the call would do.
    fn emit(&mut self, effect: Effect) {
        self.emit_with(effect, Content::Unknown);
    }

    /// Reports that the analysis cannot tell what would run, and why.
    fn unreadable(&mut self, reason: &str) {
        self.emit(Effect::act(Act::Unreadable, reason));
    }

    /// Reports an access to each place that a path reaches.
    fn file(&mut self, access: Access, path: &str) {
        // A script's unknown paths do not count, but this kind is too costly to overlook.
        let is_own_script = self.is_in_script() && !self.is_in_container();
        if access == Access::DeleteTree && is_own_script && is_vital_if_empty(path, self.world()) {
            self.unreadable(
                "it deletes a path that is the system's or the home folder if a value is empty",
            );
        }
        for place in self.places(path, access) {
            self.emit(Effect::File(access, place));
        }
    }

    /// Reports a read that prints a view of a place.
    fn show(&mut self, place: Place, mut view: View) {
        if place.extent == Extent::Below && view.tree.is_none() {
            view.tree = self.prior().listing_of(&place.path).cloned();
        }
        // In a container the path may name another file than it does here.
        let content = if self.is_in_container() { Content::Unknown } else { Content::Shown(view) };
        self.emit_with(Effect::File(Access::Read, place), content);
    }

    /// Reports a read that prints a view of each place that a path reaches.
    fn show_all(&mut self, path: &str, view: &View) {
        for place in self.places(path, Access::Read) {
            self.show(place, view.clone());
        }
    }

    /// Reports a change that adds `text` to each place that a path reaches.
    fn add_text(&mut self, access: Access, path: &str, text: &str) {
        for place in self.places(path, access) {
            self.emit_with(Effect::File(access, place), Content::Written(text.to_owned()));
        }
    }

    /// Reads a file for any use, and gives its content as far as that is known.
    fn read(&mut self, path: &str) -> Word {
        self.read_as(path, None)
    }

    /// As `read`. With a view, the file is read only to print that.
    fn read_as(&mut self, path: &str, view: Option<&View>) -> Word {
        let places = self.places(path, Access::Read);
        let content = match places.as_slice() {
            [only] if only.extent == Extent::Exact && !self.is_secret(only) => {
                self.prior().text_of(&only.path, MAX_FOLLOWED_BYTES).logged().flatten()
            }
            _ => None,
        };
        for place in places {
            match view {
                Some(view) => self.show(place, view.clone()),
                None => self.emit(Effect::File(Access::Read, place)),
            }
        }
        match content {
            Some(content) if self.spend(0, content.len() / 8) => {
                if let Some(line) = content.trim().lines().next() {
                    self.remember(Change::Quoted(line.to_owned()));
                }
                content.into()
            }
            _ => Word::unknown(),
        }
    }

    /// Writes `content` to a file and remembers it, in case a later step runs that file.
    fn write(&mut self, access: Access, path: &str, content: &str) {
        for place in self.places(path, access) {
            let earlier = self.written(&place.path).map_or(0, str::len);
            if self.spend(0, earlier + content.len()) && !place.path.starts_with("/dev") {
                let path = place.path.clone();
                self.remember(match access {
                    Access::Append => Change::Addition { path, text: content.into() },
                    _ => Change::Content { path, content: content.into() },
                });
            }
            self.emit_with(Effect::File(access, place), Content::Written(content.to_owned()));
        }
    }

    /// Reports the secrets in `output`, which reaches the model or a file.
    fn print(&mut self, output: &str) {
        if !output.contains(SECRET) && !output.contains(ENVIRONMENT) {
            return;
        }
        if let Some(file) = self.prior().secret_file.clone() {
            self.emit(Effect::File(Access::Read, file));
        }
        if output.contains(ENVIRONMENT) {
            self.emit(Effect::act(Act::PrintSecret, "the whole environment"));
        } else if let Some(name) = &self.prior().secret_variable {
            self.emit(Effect::act(Act::PrintSecret, &format!("${name}")));
        }
    }

    /// Loads a file into the environment without showing it. Says whether it is a secret file.
    fn load_variables(&mut self, path: &str) -> bool {
        for place in self.places(path, Access::Read) {
            if self.is_secret(&place) {
                self.remember(Change::SecretFile(place));
                return true;
            }
        }
        false
    }

    /// The one file or folder that a path names, if that is certain.
    fn exact(&mut self, path: &str) -> Option<PathBuf> {
        let place = self.places(path, Access::Read).into_iter().next()?;
        (place.extent == Extent::Exact).then_some(place.path)
    }

    /// As `exact`, for the file from which a call takes its commands, or the folder of that file.
    /// The agent can spell such a path out, so one that cannot be worked out is reported.
    fn source_of_commands(&mut self, path: &str) -> Option<PathBuf> {
        let place = self.places(path, Access::Read).into_iter().next()?;
        if place.extent != Extent::Exact && !self.is_in_script() && !self.is_in_container() {
            self.unreadable("the file with its commands is only known as it runs");
        }
        (place.extent == Extent::Exact).then_some(place.path)
    }

    /// Reports the name of a recipe that cannot be worked out. The agent can spell that out too.
    fn check_recipe_name(&mut self, name: &str) {
        if !marks::is_known(name) && !self.is_in_script() {
            self.unreadable("the name of its recipe is only known as it runs");
        }
    }

    /// As `check_recipe_name`, for a tool that takes a whole command in the name's place too.
    fn check_recipe_or_command(&mut self, text: &str) {
        let first_word = text.split_whitespace().next().unwrap_or_default();
        if !first_word.starts_with("./") && !first_word.contains('=') {
            self.check_recipe_name(first_word);
        }
    }

    /// Every file that a glob matches, since a loop's variable stands for them all. Any other path
    /// stands for itself.
    fn each_match(&mut self, path: &str) -> Vec<Word> {
        if !path.contains(marks::is_glob) {
            return vec![path.into()];
        }
        let places = self.places(path, Access::Read);
        places.iter().map(|place| Word::from_path(&place.spelled)).collect()
    }

    /// Whether a path names a folder that exists, or that an earlier step makes.
    fn is_folder(&mut self, path: &str) -> bool {
        let Some(path) = self.exact(path) else { return false };
        path.is_dir() || self.prior().folders.iter().any(|made| made.starts_with(&path))
    }

    /// Whether a place holds secrets.
    fn is_secret(&self, place: &Place) -> bool {
        place.is_secret(self.world())
    }

    /// Whether a path reaches a file that has secrets.
    fn names_secret(&mut self, path: &str) -> bool {
        let places = self.places(path, Access::Read);
        places.iter().any(|place| self.is_secret(place))
    }

    /// What earlier steps of the same command wrote to a file, or added to it.
    fn written(&self, path: &Path) -> Option<&str> {
        self.prior().written(path)
    }

    /// What a file will hold when this step runs, if it is text of a readable size.
    fn content(&self, path: &Path) -> Option<String> {
        let text = self.prior().text_of(path, MAX_CONTENT_BYTES).logged()??;
        Some(without_bom(&text).to_owned())
    }

    /// The script at a path that is about to run. `None` if it is missing or a compiled program.
    fn script_at(&mut self, path: &str, stdin: Option<&str>) -> Option<Script> {
        let path = self.exact(path)?;
        if path == Path::new("/dev/stdin") {
            return Some(Script { path, code: stdin?.to_owned() });
        }
        self.remember(Change::Script(path.clone()));
        match self.prior().text_of(&path, MAX_SCRIPT_BYTES) {
            Ok(code) => Some(Script { path, code: code? }),
            Err(error) => {
                self.unreadable(&format!("{} cannot be read: {error}", self.world().show(&path)));
                None
            }
        }
    }

    /// Reports code that comes over the network or out of a decoder, and so cannot be read first.
    fn check_origin_of_code(&mut self, code: &str) {
        if code.is_ascii() {
            return;
        }
        if marks::starts_a_line(DOWNLOADED, code) {
            self.emit(Effect::act(Act::RunDownload, ""));
        } else if marks::starts_a_line(DECODED, code) {
            self.unreadable("it runs text that is decoded as it runs");
        }
    }
}

/// The shorthands that are generic, which a trait object's own methods cannot be.
impl dyn Context + '_ {
    /// Reports an act, with the words that do it.
    pub fn act(&mut self, act: Act, what: impl AsRef<str>) {
        self.emit(Effect::act(act, what.as_ref()));
    }

    /// Reports the same access to each of several paths.
    pub fn files(&mut self, access: Access, paths: impl IntoIterator<Item = impl AsRef<str>>) {
        for path in paths {
            self.file(access, path.as_ref());
        }
    }

    /// Runs `inner` inside a frame, and gives its result.
    pub fn within<T>(&mut self, frame: Frame, inner: impl FnOnce(&mut dyn Context) -> T) -> T {
        let mut inner = Some(inner);
        let mut result = None;
        self.run_in_frame(frame, &mut |context| result = inner.take().map(|inner| inner(context)));
        result.expect("a frame runs its body once")
    }

    /// Runs `inner` as a child process would: nothing that it sets outlasts it.
    pub fn in_child<T>(&mut self, inner: impl FnOnce(&mut dyn Context) -> T) -> T {
        self.within(Frame::Child, inner)
    }
}
