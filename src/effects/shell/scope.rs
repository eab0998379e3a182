//! The state of one shell. Cheap to copy, because every subshell and branch gets its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use shuck_ast::Stmt;

use super::syntax::Source;
use crate::effects::marks::{self, UNKNOWN, Word};

/// With more possible working directories than this, the rest are unknown.
const MAX_FOLDERS: usize = 6;
/// With more possible values than this, a variable or an output is unknown.
pub const MAX_ALTERNATIVES: usize = 8;
/// The name under which the positional parameters are kept, `$0` first.
pub const ARGUMENTS: &str = "@";

/// A scope is the state of a shell on one path through a command, or on several that were merged.
#[derive(Clone, PartialEq)]
pub struct Scope {
    /// Every folder that the shell may be in, the likeliest first: a `cd` can fail, and a branch
    /// can be skipped.
    pub folders: Rc<[Word]>,
    /// Set once `exit`, `return` or the like has made what follows unreachable.
    pub halted: Option<Halt>,
    /// The folders before each `cd`, the latest last.
    pub previous_folders: Vec<Rc<[Word]>>,
    pub variables: Rc<BTreeMap<String, Variable>>,
    pub functions: Rc<BTreeMap<String, Function>>,
    pub traps: Rc<Vec<Word>>,
    /// The functions that are running.
    pub calls: Rc<Vec<String>>,
    /// What the running function's local variables hide.
    pub hidden: Rc<BTreeMap<String, Option<Variable>>>,
    /// Whether `set -e` ends the shell at a command that fails.
    pub exits_on_error: bool,
    /// Whether `set -u` ends the shell at a variable that is not set.
    pub exits_on_unset: bool,
    /// Whether `set -a` exports each variable that is set.
    pub exports_all: bool,
    /// Whether code that could not be read may have set any variable.
    pub has_unseen_variables: bool,
}

/// A halt says what `exit`, `return`, `break` or `continue` leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Halt {
    Shell,
    Function,
    Loop,
    Round,
}

impl Halt {
    /// Every kind, from the widest to the narrowest.
    pub const ALL: [Self; 4] = [Self::Shell, Self::Function, Self::Loop, Self::Round];
}

/// A variable is a list of elements. A plain one has one element, and an unset one has none.
#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    /// Its elements, as far as all paths agree on them.
    pub values: Rc<[Word]>,
    /// What each path left in it, if they differ.
    pub alternatives: Vec<Alternative>,
    pub is_exported: bool,
}

/// An alternative is a variable's elements on one path, or `None` if that path did not set it.
pub type Alternative = Option<Rc<[Word]>>;

impl Variable {
    /// A variable that holds one of `candidates`.
    pub fn one_of(candidates: impl IntoIterator<Item = Alternative>, is_exported: bool) -> Self {
        let mut alternatives = Vec::new();
        for candidate in candidates {
            if !alternatives.contains(&candidate) {
                alternatives.push(candidate);
            }
        }
        let length = alternatives.iter().flatten().map(|values| values.len()).max().unwrap_or(0);
        let values = (0..length).map(|index| agreed_element(&alternatives, index)).collect();
        if !(2..=MAX_ALTERNATIVES).contains(&alternatives.len()) {
            alternatives.clear();
        }
        Self { values, alternatives, is_exported }
    }

    fn candidates(variable: Option<&Self>) -> Vec<Alternative> {
        match variable {
            Some(variable) if !variable.alternatives.is_empty() => variable.alternatives.clone(),
            _ => vec![variable.map(|variable| variable.values.clone())],
        }
    }
}

/// The element at `index` if all alternatives agree on it, or else a value derived from them all.
fn agreed_element(alternatives: &[Alternative], index: usize) -> Word {
    let mut elements = Vec::new();
    for alternative in alternatives {
        let element = alternative.as_ref().and_then(|values| values.get(index));
        elements.push(element.map_or(UNKNOWN, Word::as_str));
    }
    if elements.iter().all(|element| *element == elements[0]) {
        return elements[0].into();
    }
    marks::derived(&elements.concat())
}

/// A function is a body, with the text that it was parsed from.
#[derive(Clone)]
pub struct Function {
    pub source: Source,
    pub body: Rc<Stmt>,
}

impl Function {
    /// Keeps the body with the source that its words point into.
    pub fn new(body: &Stmt, source: &Source) -> Self {
        Self { source: source.clone(), body: Rc::new(body.clone()) }
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.body, &other.body)
    }
}

impl Scope {
    /// The state of a shell that has just started in `folder`.
    pub fn new(folder: &Path) -> Self {
        Self {
            folders: Rc::new([Word::from_path(folder)]),
            halted: None,
            previous_folders: Vec::new(),
            variables: Rc::default(),
            functions: Rc::default(),
            traps: Rc::default(),
            calls: Rc::default(),
            hidden: Rc::default(),
            exits_on_error: false,
            exits_on_unset: false,
            exports_all: false,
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
        Some(values.first().map_or("", Word::as_str))
    }

    /// A variable's elements, if the command set it.
    pub fn elements(&self, name: &str) -> Option<&[Word]> {
        Some(&self.variables.get(name)?.values)
    }

    /// The arguments from `$1` on, or one unknown word if they are not known.
    pub fn positional(&self) -> Vec<Word> {
        match self.elements(ARGUMENTS) {
            Some(arguments) => arguments.iter().skip(1).cloned().collect(),
            None => vec![Word::unknown()],
        }
    }

    /// Gives a variable these elements on every path.
    pub fn set(&mut self, name: &str, values: impl Into<Rc<[Word]>>) {
        let variable = Rc::make_mut(&mut self.variables).entry(name.to_owned()).or_default();
        variable.values = values.into();
        variable.alternatives.clear();
        variable.is_exported |= self.exports_all && name != ARGUMENTS;
    }

    /// Gives a variable one value on every path.
    pub fn set_one(&mut self, name: &str, value: &str) {
        self.set(name, [Word::from(value)]);
    }

    /// Sets `$0` and the arguments after it.
    pub fn set_arguments(&mut self, script: &str, arguments: &[&str]) {
        let mut all = vec![Word::from(script)];
        all.extend(arguments.iter().copied().map(Word::from));
        self.set(ARGUMENTS, all);
    }

    /// Sets the arguments from `$1` on, and keeps `$0`.
    pub fn set_positional(&mut self, arguments: &[&str]) {
        let script = Word::from(self.get(ARGUMENTS).unwrap_or(UNKNOWN));
        self.set_arguments(&script, arguments);
    }

    /// Has child processes inherit a variable, if it is set.
    pub fn mark_exported(&mut self, name: &str) {
        if let Some(variable) = Rc::make_mut(&mut self.variables).get_mut(name) {
            variable.is_exported = true;
        }
    }

    /// Has the variable's present value come back when the running function ends. Says whether it
    /// was not local before.
    pub fn make_local(&mut self, name: &str) -> bool {
        let is_new = !self.calls.is_empty() && !self.hidden.contains_key(name);
        if is_new {
            let outer = self.saved(name);
            Rc::make_mut(&mut self.hidden).insert(name.to_owned(), outer);
        }
        is_new
    }

    /// A copy of a variable, for `restore`.
    pub fn saved(&self, name: &str) -> Option<Variable> {
        self.variables.get(name).cloned()
    }

    /// Puts a variable in place whole, or removes it.
    pub fn restore(&mut self, name: &str, variable: Option<Variable>) {
        let variables = Rc::make_mut(&mut self.variables);
        match variable {
            Some(variable) => variables.insert(name.to_owned(), variable),
            None => variables.remove(name),
        };
    }

    /// What a new shell process inherits.
    pub fn for_child(&self) -> Self {
        let exported = self.variables.iter().filter(|(_, variable)| variable.is_exported);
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
    pub fn merge(&mut self, other: Self) {
        if other.halted.is_some() {
            return;
        }
        if self.halted.is_some() {
            *self = other;
            return;
        }
        if self.folders != other.folders {
            self.merge_folders(&other.folders);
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

    fn merge_folders(&mut self, theirs: &[Word]) {
        let mut folders = self.folders.to_vec();
        folders.extend(theirs.iter().filter(|folder| !self.folders.contains(folder)).cloned());
        if folders.len() > MAX_FOLDERS {
            folders.truncate(MAX_FOLDERS - 1);
            folders.push(Word::unknown());
        }
        self.folders = folders.into();
    }

    fn merge_variables(&mut self, theirs: &BTreeMap<String, Variable>) {
        let ours = self.variables.clone();
        for name in ours.keys().chain(theirs.keys().filter(|name| !ours.contains_key(*name))) {
            let both = [ours.get(name), theirs.get(name)];
            if both[0] != both[1] {
                let is_exported = both.iter().flatten().any(|variable| variable.is_exported);
                let either =
                    Variable::one_of(both.into_iter().flat_map(Variable::candidates), is_exported);
                self.restore(name, Some(either));
            }
        }
    }
}
