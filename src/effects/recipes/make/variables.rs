//! Setting and looking up variables.

use std::rc::Rc;

use super::state::{Make, Source, Variable};
use super::syntax::{Assignment, Operator};
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::recipes::runner::Variables;

/// The variables that make has before it reads anything.
const DEFAULTS: [(&str, &str); 11] = [
    ("MAKE", "make"),
    ("MAKE_COMMAND", "make"),
    ("MAKE_VERSION", marks::NAME),
    ("SHELL", "/bin/sh"),
    ("RM", "rm -f"),
    ("CC", "cc"),
    ("CXX", "g++"),
    ("CPP", "cc -E"),
    ("AR", "ar"),
    ("AS", "as"),
    ("LD", "ld"),
];

impl Make<'_, '_> {
    /// Sets the variables that make itself provides.
    pub fn set_defaults(&mut self, goals: &[&str]) {
        for (name, value) in DEFAULTS {
            if name == "SHELL" || !self.runner.is_in_environment(name) {
                self.set(name, value, Source::Default);
            }
        }
        let folder = self.options.folder.to_string_lossy().into_owned();
        self.set("CURDIR", &folder, Source::File);
        self.set("MAKECMDGOALS", &goals.join(" "), Source::Default);
        let level = self.runner.environment("MAKELEVEL").parse::<u8>().unwrap_or(0);
        self.set("MAKELEVEL", &level.to_string(), Source::Environment);
        self.runner.export("MAKELEVEL", &level.saturating_add(1).to_string());
    }

    /// Gives a variable a value that needs no more expansion.
    pub fn set(&mut self, name: &str, value: &str, source: Source) {
        let variable = Variable { text: Rc::new(value.to_owned()), is_recursive: false, source };
        self.variables.insert(name.to_owned(), variable);
    }

    /// Sets a variable until `unbind` is called with the number of those hidden before it.
    pub fn bind(&mut self, name: &str, value: &str) {
        self.hide(name);
        self.set(name, value, Source::Automatic);
    }

    /// Keeps a variable's present value for `unbind` to bring back.
    pub fn hide(&mut self, name: &str) {
        self.hidden.push((name.to_owned(), self.variables.get(name).cloned()));
    }

    /// Brings back all hidden values but the first `count`.
    pub fn unbind(&mut self, count: usize) {
        for (name, variable) in self.hidden.split_off(count).into_iter().rev() {
            match variable {
                Some(variable) => self.variables.insert(name, variable),
                None => self.variables.remove(&name),
            };
        }
    }

    /// A variable of the Makefile or else of the environment.
    pub fn lookup(&mut self, name: &str) -> Option<Variable> {
        if let Some(variable) = self.variables.get(name) {
            return Some(variable.clone());
        }
        if !self.runner.is_in_environment(name) {
            return None;
        }
        let text = Rc::new(self.runner.environment(name));
        Some(Variable { text, is_recursive: false, source: Source::Environment })
    }

    /// The value of a variable, expanded.
    pub fn value(&mut self, name: &str) -> String {
        let Some(variable) = self.lookup(name) else { return self.undefined(name) };
        if !variable.is_recursive {
            return variable.text.to_string();
        }
        // Make ends with an error where a variable refers to itself.
        if self.expanding.iter().any(|open| open == name) {
            return UNKNOWN.to_owned();
        }
        self.expanding.push(name.to_owned());
        let value = self.expand(&variable.text);
        self.expanding.pop();
        value
    }

    /// What a variable expands to that nothing has been seen to set.
    pub fn undefined(&mut self, name: &str) -> String {
        if !marks::is_known(name) {
            return UNKNOWN.to_owned();
        }
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_plain {
            String::new()
        } else if self.has_unread_text {
            UNKNOWN.to_owned()
        } else {
            self.runner.environment(name)
        }
    }

    /// Carries out an assignment, unless a stronger source has set the variable. Gives its name.
    pub fn assign(&mut self, assignment: &Assignment, source: Source) -> String {
        let name = self.expand(&assignment.name).trim().to_owned();
        let old = self.lookup(&name);
        let old_source = old.as_ref().map(|old| old.source);
        let is_from_environment = old_source == Some(Source::Environment);
        if is_from_environment || source == Source::CommandLine {
            self.exports.entry(name.clone()).or_insert(true);
        }
        let environment_wins =
            is_from_environment && self.options.environment_wins && source == Source::File;
        let is_kept = assignment.operator == Operator::IfUnset && old.is_some();
        if old_source > Some(source) || environment_wins || is_kept {
            return name;
        }
        let text = &assignment.text;
        let (text, is_recursive) = match (assignment.operator, old) {
            (Operator::Simple, _) => (self.expand(text), false),
            (Operator::Shell, _) => {
                let code = self.expand(text);
                (self.shell(&code), false)
            }
            (Operator::Append, Some(old)) => {
                let added = if old.is_recursive { text.clone() } else { self.expand(text) };
                // With no other owner, a long list grows in place.
                self.variables.remove(&name);
                let mut whole = Rc::unwrap_or_clone(old.text);
                if !whole.is_empty() && !added.is_empty() {
                    whole.push(' ');
                }
                (whole + &added, old.is_recursive)
            }
            _ => (text.clone(), true),
        };
        self.variables.insert(name.clone(), Variable { text: Rc::new(text), is_recursive, source });
        name
    }

    /// Whether a variable reaches the commands of recipes.
    pub fn is_exported(&self, name: &str) -> bool {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_own = self.variables.get(name).is_some_and(|it| it.source >= Source::File);
        let is_wanted = self.exports.get(name).copied().unwrap_or(self.exports_all && is_own);
        is_wanted && is_plain && !matches!(name, "SHELL" | "MAKEFLAGS" | "MAKELEVEL")
    }

    /// The values of those among some variables that are exported.
    pub fn exported(&mut self, mut names: Vec<String>) -> Variables {
        names.retain(|name| self.is_exported(name));
        names.sort();
        names.dedup();
        let mut exported = Vec::new();
        for name in names {
            let value = self.value(&name);
            self.runner.charge(value.len());
            exported.push((name, value));
        }
        exported
    }
}
