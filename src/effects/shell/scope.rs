//! The state of one shell. Cheap to copy, because every subshell and branch gets its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use shuck_ast::Stmt;

use super::Source;
use crate::effects::marks::{self, UNKNOWN};

const MAX_FOLDERS: usize = 6;
/// The name under which the positional parameters are kept, `$0` first.
pub const ARGUMENTS: &str = "@";

#[derive(Clone, PartialEq)]
pub struct Scope {
    /// Every folder that the shell may be in, the likeliest first: a `cd` can fail, and a branch can be skipped.
    pub folders: Rc<[String]>,
    /// Set once `exit`, `return` or the like has made what follows unreachable.
    pub halted: Option<Halt>,
    pub(super) previous_folders: Vec<Rc<[String]>>,
    pub(super) variables: Rc<BTreeMap<String, Variable>>,
    pub(super) functions: Rc<BTreeMap<String, Function>>,
    pub(super) traps: Rc<Vec<String>>,
    /// The functions that are running.
    pub(super) calls: Rc<Vec<String>>,
    pub(super) exits_on_error: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Halt {
    Shell,
    Function,
    Loop,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Variable {
    pub values: Rc<[String]>,
    pub exported: bool,
}

#[derive(Clone)]
pub(super) struct Function {
    pub source: Source,
    pub body: Rc<Stmt>,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.body, &other.body)
    }
}

impl Scope {
    pub fn new(folder: &Path) -> Self {
        Self {
            folders: Rc::new([folder.to_string_lossy().into_owned()]),
            halted: None,
            previous_folders: Vec::new(),
            variables: Rc::default(),
            functions: Rc::default(),
            traps: Rc::default(),
            calls: Rc::default(),
            exits_on_error: false,
        }
    }

    /// The value that the command itself gave a variable.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|variable| variable.values.first().map_or("", String::as_str))
    }

    pub fn set(&mut self, name: &str, values: impl Into<Rc<[String]>>) -> &mut bool {
        let variable = Rc::make_mut(&mut self.variables).entry(name.to_owned()).or_default();
        variable.values = values.into();
        &mut variable.exported
    }

    pub fn export(&mut self, name: &str, value: &str) {
        *self.set(name, [value.to_owned()]) = true;
    }

    pub(super) fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let variables = Rc::make_mut(&mut self.variables);
        match variable {
            Some(variable) => variables.insert(name.to_owned(), variable),
            None => variables.remove(name),
        };
    }

    /// What a new shell process inherits.
    pub(super) fn for_child(&self) -> Self {
        let exported = self.variables.iter().filter(|(_, variable)| variable.exported);
        let variables = Rc::new(exported.map(|(name, variable)| (name.clone(), variable.clone())).collect());
        Self { folders: self.folders.clone(), variables, ..Self::new(Path::new("")) }
    }

    /// The state after either this path or `other` was taken.
    pub(super) fn merge(&mut self, other: Self) {
        if other.halted.is_some() {
            return;
        }
        if self.halted.is_some() {
            *self = other;
            return;
        }
        if self.folders != other.folders {
            let mut folders = self.folders.to_vec();
            folders.extend(other.folders.iter().filter(|folder| !self.folders.contains(folder)).cloned());
            if folders.len() > MAX_FOLDERS {
                folders.splice(MAX_FOLDERS - 1.., [UNKNOWN.to_owned()]);
            }
            self.folders = folders.into();
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            for (name, theirs) in other.variables.iter() {
                match self.variables.get(name) {
                    Some(ours) if ours.values == theirs.values => {}
                    Some(ours) => {
                        let either = marks::derived(&[ours.values.concat(), theirs.values.concat()].concat());
                        self.set(name, [either]);
                    }
                    None => self.restore(name, Some(theirs.clone())),
                }
            }
        }
        for (name, function) in other.functions.iter() {
            if !self.functions.contains_key(name) {
                Rc::make_mut(&mut self.functions).insert(name.clone(), function.clone());
            }
        }
        if other.traps.len() > self.traps.len() {
            self.traps = other.traps;
        }
    }
}
