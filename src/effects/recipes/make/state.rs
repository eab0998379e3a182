//! The state of one make. Each other file of this module adds one part of its work.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use super::rules::Rules;
use crate::effects::recipes::file::Line;
use crate::effects::recipes::runner::Runner;

/// The options are what the command line says beside its goals and variables.
#[derive(Clone)]
pub struct Options {
    pub folder: PathBuf,
    pub include_folders: Vec<String>,
    pub is_dry_run: bool,
    /// Whether files that are up to date are made too.
    pub makes_all: bool,
    pub environment_wins: bool,
}

/// A source is where a variable's value comes from. A later one in this list wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Default,
    Environment,
    File,
    CommandLine,
    Override,
    Automatic,
}

/// A variable is a value, or a text that is expanded at each use.
#[derive(Clone)]
pub struct Variable {
    pub text: Rc<String>,
    pub is_recursive: bool,
    pub source: Source,
}

/// Progress says how far a target has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// It is up to date, or its prerequisites are still being made.
    Untouched,
    Remade,
}

/// A make is one run of the program, from reading its files to making its goals.
pub struct Make<'r, 'c> {
    pub runner: &'r mut Runner<'c>,
    pub options: Options,
    /// The line that is being read or run.
    pub line: Line,
    pub variables: HashMap<String, Variable>,
    /// What each temporary variable hides, the innermost last.
    pub hidden: Vec<(String, Option<Variable>)>,
    /// The recursive variables that are being expanded.
    pub expanding: Vec<String>,
    /// The names that `export` or `unexport` has decided on.
    pub exports: BTreeMap<String, bool>,
    pub exports_all: bool,
    pub rules: Rules,
    /// The files that were included, or would have been. Make remakes them first.
    pub included: Vec<String>,
    /// Whether some text could not be read, so that it may hold any variable or rule.
    pub has_unread_text: bool,
    pub progress: HashMap<String, Progress>,
}

impl<'r, 'c> Make<'r, 'c> {
    /// A make that has read nothing yet.
    pub fn new(runner: &'r mut Runner<'c>, options: Options, line: Line) -> Self {
        Self {
            runner,
            options,
            line,
            variables: HashMap::new(),
            hidden: Vec::new(),
            expanding: Vec::new(),
            exports: BTreeMap::new(),
            exports_all: false,
            rules: Rules::default(),
            included: Vec::new(),
            has_unread_text: false,
            progress: HashMap::new(),
        }
    }

    /// Goes one level deeper, within the limits.
    pub fn nested<T: Default>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        if !self.runner.descend() {
            return T::default();
        }
        let result = inner(self);
        self.runner.ascend();
        result
    }
}
