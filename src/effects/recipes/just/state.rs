//! The state of one run of just. Each other file of this module adds one part of its work.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::tree::Justfile;
use crate::effects::recipes::file::{Line, RecipeFile};
use crate::effects::recipes::runner::{Runner, Setup, Variables};

/// The options are what the command line says beside its recipes.
#[derive(Default)]
pub struct Options {
    /// The folder in which just is started.
    pub invocation_folder: String,
    pub working_folder: Option<String>,
    pub overrides: Variables,
    pub dotenv_file: Option<String>,
    pub skips_dotenv: bool,
    pub skips_dependencies: bool,
}

/// A module is a justfile with the values that its recipes share.
pub struct Module {
    pub file: Rc<RecipeFile>,
    pub justfile: Justfile,
    /// The variables that have been worked out.
    pub values: RefCell<HashMap<String, String>>,
    /// How its commands run.
    pub setup: RefCell<Setup>,
}

/// A scope is the place at which an expression is worked out.
pub struct Scope<'m> {
    pub module: &'m Module,
    pub line: Line,
    pub parameters: Variables,
}

/// A just is one run of the program.
pub struct Just<'r, 'c> {
    pub runner: &'r mut Runner<'c>,
    pub options: &'r Options,
    /// The justfile that the command line leads to.
    pub root: Rc<RecipeFile>,
    pub modules: HashMap<PathBuf, Rc<Module>>,
    /// Each recipe that has been started, with its arguments.
    pub started: HashSet<String>,
    /// The names that were asked for, and are neither a recipe nor a module.
    pub missing: Vec<String>,
}
