//! The state of one shell. Cheap to copy, because every subshell and branch gets its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use shuck_ast::Stmt;

use super::Source;
use crate::effects::marks::UNKNOWN;

const MAX_FOLDERS: usize = 6;
/// With more possible values than this, a variable or an output is unknown.
pub(super) const MAX_ALTERNATIVES: usize = 8;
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
    /// What the running function's local variables hide.
    pub(super) hidden: Rc<BTreeMap<String, Option<Variable>>>,
    pub(super) exits_on_error: bool,
    /// Whether `set -u` ends the shell at a variable that is not set.
    pub(super) exits_on_unset: bool,
    /// Whether code that could not be read may have set any variable.
    pub(super) has_unseen_variables: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Halt {
    Shell,
    Function,
    Loop,
    Round,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Variable {
    /// Its elements, as far as all paths agree on them.
    pub values: Rc<[String]>,
    /// What each path left in it, if they differ.
    pub alternatives: Vec<Alternative>,
    pub exported: bool,
}

/// A variable's elements on one path, or `None` if that path did not set it.
pub(super) type Alternative = Option<Rc<[String]>>;

impl Variable {
    /// A variable that holds one of `candidates`.
    pub fn one_of(candidates: impl IntoIterator<Item = Alternative>, exported: bool) -> Self {
        let mut alternatives = Vec::new();
        for candidate in candidates {
            if !alternatives.contains(&candidate) {
                alternatives.push(candidate);
            }
        }
        let length = alternatives.iter().flatten().map(|values| values.len()).max().unwrap_or(0);
        let agreed = |index: usize| {
            let elements: Vec<&str> = alternatives
                .iter()
                .map(|values| {
                    values
                        .as_ref()
                        .and_then(|values| values.get(index))
                        .map_or(UNKNOWN, String::as_str)
                })
                .collect();
            let is_same = elements.iter().all(|element| *element == elements[0]);
            if is_same { elements[0].to_owned() } else { super::derived(&elements.concat()) }
        };
        let values = (0..length).map(agreed).collect();
        if !(2..=MAX_ALTERNATIVES).contains(&alternatives.len()) {
            alternatives.clear();
        }
        Self { values, alternatives, exported }
    }

    fn candidates(variable: Option<&Self>) -> Vec<Alternative> {
        match variable {
            Some(variable) if !variable.alternatives.is_empty() => variable.alternatives.clone(),
            _ => vec![variable.map(|variable| variable.values.clone())],
        }
    }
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
            hidden: Rc::default(),
            exits_on_error: false,
            exits_on_unset: false,
            has_unseen_variables: false,
        }
    }

    /// The value that the command itself gave a variable, even if only on one path.
    pub fn get(&self, name: &str) -> Option<&str> {
        let variable = self.variables.get(name)?;
        let values = match variable.alternatives.as_slice() {
            [Some(only), None] | [None, Some(only)] => only,
            _ => &variable.values,
        };
        Some(values.first().map_or("", String::as_str))
    }

    pub fn set(&mut self, name: &str, values: impl Into<Rc<[String]>>) -> &mut bool {
        let variable = Rc::make_mut(&mut self.variables).entry(name.to_owned()).or_default();
        variable.values = values.into();
        variable.alternatives.clear();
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
        let variables =
            Rc::new(exported.map(|(name, variable)| (name.clone(), variable.clone())).collect());
        Self {
            folders: self.folders.clone(),
            variables,
            has_unseen_variables: self.has_unseen_variables,
            ..Self::new(Path::new(""))
        }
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
            folders.extend(
                other.folders.iter().filter(|folder| !self.folders.contains(folder)).cloned(),
            );
            if folders.len() > MAX_FOLDERS {
                folders.splice(MAX_FOLDERS - 1.., [UNKNOWN.to_owned()]);
            }
            self.folders = folders.into();
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            self.merge_variables(&other.variables);
        }
        self.has_unseen_variables |= other.has_unseen_variables;
        if other.hidden.len() > self.hidden.len() {
            self.hidden = other.hidden;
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

    fn merge_variables(&mut self, theirs: &BTreeMap<String, Variable>) {
        let ours = self.variables.clone();
        for name in ours.keys().chain(theirs.keys().filter(|name| !ours.contains_key(*name))) {
            let both = [ours.get(name), theirs.get(name)];
            if both[0] != both[1] {
                let exported = both.iter().flatten().any(|variable| variable.exported);
                let either =
                    Variable::one_of(both.into_iter().flat_map(Variable::candidates), exported);
                self.restore(name, Some(either));
            }
        }
    }
}
