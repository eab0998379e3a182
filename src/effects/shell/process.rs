//! The shell as the programs that it starts see it: its side of [`Context`].

use std::path::Path;

use super::scope::Scope;
use super::state::Shell;
use crate::effects::analysis::Reach;
use crate::effects::context::{Context, Frame, Invocation};
use crate::effects::marks::{self, BELOW, UNKNOWN, Word};
use crate::effects::prior_steps::{Change, PriorSteps};
use crate::effects::{Access, Content, Effect, Place, programs};
use crate::world::World;
use crate::world::paths::{self, LastLink};

/// A longer path is taken to be unknown. No system would open it.
const MAX_PATH_BYTES: usize = 4096;
/// What following one path costs, counted as bytes of work.
const PATH_COST: usize = 256;
/// Stands for the working directory and the home folder of any container.
const CONTAINER_HOME: &str = "/container";

impl Context for Shell<'_> {
    fn world(&self) -> &World {
        self.analysis.world()
    }

    fn emit_with(&mut self, effect: Effect, content: Content) {
        let reach = if self.scope.halted.is_some() {
            Reach::Never
        } else if self.is_doubtful {
            Reach::Doubtful
        } else {
            Reach::Certain
        };
        self.analysis.record(effect, content, reach);
    }

    fn prior(&self) -> &PriorSteps {
        self.analysis.prior()
    }

    fn remember(&mut self, change: Change) {
        self.analysis.remember(change);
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

    fn run_in_frame(&mut self, frame: Frame, inner: &mut dyn FnMut(&mut dyn Context)) {
        let outer = self.scope.clone();
        match frame {
            Frame::Child => inner(self),
            Frame::Container(mounts) => {
                let outer_mounts = self.mounts.replace(mounts);
                self.scope = Scope::new(Path::new(CONTAINER_HOME));
                self.export("HOME", CONTAINER_HOME);
                inner(self);
                self.mounts = outer_mounts;
            }
            Frame::Script(source) => self.within_script(source, |shell| inner(shell)),
            Frame::Outsider => {
                let start = self.analysis.bookmark();
                inner(self);
                self.analysis.treat_as_outsiders(start);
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

    fn next_line(&mut self) {
        self.analysis.next_line();
    }

    fn spend(&mut self, steps: usize, bytes: usize) -> bool {
        self.analysis.spend(steps, bytes)
    }
}

impl Shell<'_> {
    /// In a container only mounted paths are ours, but a secret that is printed there is printed
    /// all the same.
    fn on_this_machine(&self, path: Word, access: Access) -> Option<Word> {
        let Some(mounts) = &self.mounts else { return Some(path) };
        for (inside, here) in mounts {
            if let Ok(rest) = Path::new(&*path).strip_prefix(inside) {
                return Some(Word::from_path(&here.join(rest)));
            }
        }
        (access == Access::Read).then_some(path)
    }
}

/// The folder without `.` and `..`, unless a mark in it may stand for several folders.
fn normalized(folder: Word) -> Word {
    if folder.contains(marks::is_opaque) || folder.contains(BELOW) {
        return folder;
    }
    Word::from_path(&paths::normalized(Path::new(&*folder)))
}
