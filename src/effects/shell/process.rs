//! The shell as the programs that it starts see it: its side of [`Context`].

use std::path::{Path, PathBuf};

use super::scope::Scope;
use super::state::Shell;
use crate::base::pattern::any_wildcard;
use crate::effects::analysis::Reach;
use crate::effects::context::{Context, Frame, Invocation, Output};
use crate::effects::elsewhere::{Elsewhere, FOREIGN_HOME};
use crate::effects::marks::{self, BELOW, UNKNOWN, Word};
use crate::effects::prior_steps::{Change, PriorSteps};
use crate::effects::{Access, Act, Content, Effect, Origin, Place, programs};
use crate::world::World;
use crate::world::paths::{self, LastLink};

/// A longer path is taken to be unknown. No system would open it.
const MAX_PATH_BYTES: usize = 4096;
/// What following one path costs, counted as bytes of work.
const PATH_COST: usize = 256;
/// Writing to one of these changes no file.
const STREAMS: &str = "/dev/null /dev/std* /dev/fd/* /dev/tty";

impl Context for Shell<'_> {
    fn world(&self) -> &World {
        self.analysis.world()
    }

    fn emit_with(&mut self, effect: Effect, content: Content) {
        let reach = if self.scope.halted.is_some() { Reach::Never } else { Reach::Possible };
        if self.machine().is_some() && !programs::only_looks(&effect) {
            self.remember(Change::OtherMachine);
        }
        self.analysis.record(effect, content, reach);
    }

    fn prior(&self) -> &PriorSteps {
        self.analysis.prior()
    }

    fn remember(&mut self, change: Change) {
        // After `[ -f .env ] || cp .env.example .env`, a file that is there still has its text.
        let may_be_skipped = |path| self.is_doubtful && self.prior().found.contains(path);
        match &change {
            Change::Copy { path, .. } if may_be_skipped(path) => {}
            Change::Content { path, content } if may_be_skipped(path) => {
                let text = Word::from("\n") + content;
                self.analysis.remember(Change::Addition { path: path.clone(), text });
            }
            _ => self.analysis.remember(change),
        }
    }

    fn places(&mut self, path: &str, access: Access) -> Vec<Place> {
        if path.is_empty() || !self.spend(0, PATH_COST + path.len()) {
            return Vec::new();
        }
        let path = if path.len() > MAX_PATH_BYTES { UNKNOWN } else { path };
        let names_the_link = access.removes() && !path.ends_with('/') && !path.ends_with("/.");
        let last = if names_the_link { LastLink::Keep } else { LastLink::Follow };
        let mut places = Vec::new();
        for absolute in self.absolute(path) {
            if let Some(absolute) = self.on_this_machine(absolute, access) {
                places.extend(self.analysis.resolver().locate(&absolute, last));
            }
        }
        places.dedup();
        places
    }

    fn absolute(&self, path: &str) -> Vec<Word> {
        if path.starts_with('/') || path.starts_with(marks::is_opaque) {
            return vec![path.into()];
        }
        let folders = self.scope.folders.iter();
        folders.map(|folder| format!("{}/{path}", folder.trim_end_matches('/')).into()).collect()
    }

    fn enter(&mut self, folder: &str) {
        let mut folders: Vec<Word> = self.absolute(folder).into_iter().map(normalized).collect();
        folders.dedup();
        self.scope.folders = folders.into();
    }

    fn variable(&mut self, name: &str) -> Word {
        self.values(name).into_iter().next().unwrap_or_default()
    }

    fn assigned(&self, name: &str) -> Option<&str> {
        self.scope.get(name)
    }

    fn exported(&self, name: &str) -> Option<&str> {
        let is_exported =
            self.scope.variables.get(name)?.is_exported || self.world().env.get(name).is_some();
        if is_exported { self.scope.get(name) } else { None }
    }

    fn export(&mut self, name: &str, value: &str) {
        self.scope.set_one(name, value);
        self.scope.mark_exported(name);
    }

    fn run(&mut self, argv: &[&str], stdin: Option<&str>) -> Word {
        self.nested(|shell| programs::run(shell, argv, stdin))
    }

    fn shell(&mut self, code: &str, invocation: Invocation) -> Word {
        self.on_this_line(|shell| shell.child_shell(&marks::unglobbed(code), invocation))
    }

    fn script(&mut self, source: String, code: &str, invocation: Invocation) -> Word {
        self.read_script(source, code, |shell, code| shell.child_shell(code, invocation))
    }

    fn recipe(&mut self, line: Origin, code: &str, invocation: Invocation, output: Output) -> Word {
        match output {
            Output::Shown => self.read_recipe(line, code, invocation),
            Output::Captured => self.loading(|shell| shell.read_recipe(line, code, invocation)).0,
        }
    }

    fn descend_in_recipe(&mut self) -> bool {
        self.analysis.descend_in_recipe()
    }

    fn ascend_in_recipe(&mut self) {
        self.analysis.ascend_in_recipe();
    }

    fn run_in_frame(&mut self, frame: Frame, inner: &mut dyn FnMut(&mut dyn Context)) {
        let outer = self.scope.clone();
        match frame {
            Frame::Child => inner(self),
            Frame::Container(mounts) => self.run_apart(mounts, self.elsewhere.clone(), inner),
            Frame::RunningContainer(name) => {
                let elsewhere = self.elsewhere.clone().unwrap_or(Elsewhere::Container(name));
                self.run_apart(Vec::new(), Some(elsewhere), inner);
            }
            Frame::Remote(name) => {
                self.run_apart(Vec::new(), Some(Elsewhere::Machine(name)), inner)
            }
            Frame::Program { source, code } => {
                self.read_script(source, &code, |shell, _| {
                    inner(shell);
                    Word::default()
                });
            }
            Frame::Runner(source) => {
                self.scope = self.scope.for_child();
                self.within_script(source, |shell| inner(shell));
            }
            Frame::Outsider => {
                let start = self.analysis.bookmark();
                inner(self);
                self.analysis.treat_as_outsiders(start);
            }
            Frame::Workflow(what) => {
                let start = self.analysis.bookmark();
                inner(self);
                self.analysis.keep_only_shipping(start, &what, |act| act);
            }
            Frame::Rerun(what) => {
                let start = self.analysis.bookmark();
                inner(self);
                self.analysis.keep_only_shipping(start, &what, |_| Act::Rerun);
            }
            Frame::Guess(launcher) => {
                let start = self.analysis.bookmark();
                inner(self);
                self.analysis.treat_as_guesses(start, &launcher);
            }
        }
        self.scope = outer;
    }

    fn is_in_script(&self) -> bool {
        self.analysis.is_in_script()
    }

    fn is_in_container(&self) -> bool {
        self.mounts.is_some()
    }

    fn machine(&self) -> Option<&str> {
        match &self.elsewhere {
            Some(Elsewhere::Machine(name)) => Some(name),
            _ => None,
        }
    }

    fn replace_origin(&mut self, origin: Option<Origin>) -> Option<Origin> {
        self.analysis.replace_origin(origin)
    }

    fn is_own_work(&self, path: &Path) -> bool {
        self.analysis.is_own_work(path)
    }

    fn spend(&mut self, steps: usize, bytes: usize) -> bool {
        self.analysis.spend(steps, bytes)
    }
}

impl Shell<'_> {
    /// Runs `inner` with none of this shell's variables, and of its files only those in `mounts`.
    fn run_apart(
        &mut self,
        mounts: Vec<(PathBuf, PathBuf)>,
        elsewhere: Option<Elsewhere>,
        inner: &mut dyn FnMut(&mut dyn Context),
    ) {
        let outer_mounts = self.mounts.replace(mounts);
        let outer_elsewhere = std::mem::replace(&mut self.elsewhere, elsewhere);
        self.scope = Scope::new(Path::new(FOREIGN_HOME));
        self.export("HOME", FOREIGN_HOME);
        let start = self.analysis.bookmark();
        inner(self);
        self.analysis.treat_as_apart(start);
        self.mounts = outer_mounts;
        self.elsewhere = outer_elsewhere;
    }

    /// In a container only mounted paths are ours, but a secret that is printed there is printed
    /// all the same. A change to a file that lasts elsewhere is reported on the way.
    fn on_this_machine(&mut self, path: Word, access: Access) -> Option<Word> {
        let Some(mounts) = &self.mounts else { return Some(path) };
        let mounted = mounts.iter().find_map(|(inside, outside)| {
            let rest = Path::new(&*path).strip_prefix(inside).ok()?;
            Some(Word::from_path(&outside.join(rest)))
        });
        if access == Access::Read {
            return mounted.or(Some(path));
        }
        let Some(elsewhere) = &self.elsewhere else { return mounted };
        let path = mounted.unwrap_or(path);
        if let Some(loss) = elsewhere.loss(access, &path) {
            self.emit(loss);
        } else if self.machine().is_some() && !any_wildcard(STREAMS, &path) {
            self.remember(Change::OtherMachine);
        }
        None
    }
}

/// The folder without `.` and `..`, unless a mark in it may stand for several folders.
fn normalized(folder: Word) -> Word {
    if folder.contains(marks::is_opaque) || folder.contains(BELOW) {
        return folder;
    }
    Word::from_path(&paths::normalized(Path::new(&*folder)))
}
