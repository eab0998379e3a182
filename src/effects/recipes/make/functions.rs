//! Make's functions that choose what to expand, or that look beyond their arguments.

use std::path::Path;

use super::state::{Make, Source};
use super::syntax::arguments;
use super::words;
use crate::effects::Access;
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::recipes::runner::{Setup, is_filled};
use crate::effects::types::Extent;
use crate::world::paths;

impl Make<'_, '_> {
    /// The value of `$(name text)`. `None` if there is no function of that name.
    pub fn function(&mut self, name: &str, text: &str) -> Option<String> {
        if let Some(arity) = words::arity(name) {
            let values = self.expand_each(&arguments(text, arity));
            let values = marks::strs(&values);
            let may_go_on = self.runner.charge(words::work(name, &values));
            return Some(if may_go_on { words::apply(name, &values) } else { UNKNOWN.to_owned() });
        }
        Some(match name {
            "if" => self.choose(&arguments(text, 3)),
            "or" | "and" => self.connect(&arguments(text, usize::MAX), name == "or"),
            "foreach" => self.for_each_word(&arguments(text, 3)),
            "call" => self.call(&arguments(text, usize::MAX)),
            "file" => self.file(&arguments(text, 2)),
            "shell" | "eval" | "value" | "origin" | "flavor" | "wildcard" | "abspath"
            | "realpath" | "info" | "warning" | "error" | "let" | "intcmp" | "guile" => {
                let argument = self.expand(text);
                self.function_of_one(name, &argument)
            }
            _ => return None,
        })
    }

    fn function_of_one(&mut self, name: &str, argument: &str) -> String {
        match name {
            "shell" => self.shell(argument),
            "eval" => {
                self.read_text(argument);
                String::new()
            }
            "value" => self.lookup(argument).map(|it| it.text.to_string()).unwrap_or_default(),
            "origin" => origin(self.lookup(argument).map(|it| it.source)).to_owned(),
            "flavor" => match self.lookup(argument) {
                Some(variable) if variable.is_recursive => "recursive".to_owned(),
                Some(_) => "simple".to_owned(),
                None => "undefined".to_owned(),
            },
            "wildcard" => self.wildcard(argument),
            "abspath" | "realpath" => words::each(argument, &|word| {
                if word.starts_with(marks::is_opaque) {
                    return word.to_owned();
                }
                paths::normalized(&self.options.folder.join(word)).to_string_lossy().into_owned()
            }),
            // An error would end make. Reading on only finds more, and needs no certainty.
            "info" | "warning" | "error" => {
                self.runner.print(&format!("{argument}\n"));
                String::new()
            }
            _ => UNKNOWN.to_owned(),
        }
    }

    fn expand_each(&mut self, texts: &[&str]) -> Vec<String> {
        texts.iter().map(|text| self.expand(text)).collect()
    }

    /// `$(if condition,then,else)`.
    fn choose(&mut self, arguments: &[&str]) -> String {
        let condition = self.expand(arguments[0].trim());
        let holds = self.runner.decide(is_filled(&condition), arguments[0]);
        self.expand(arguments.get(if holds { 1 } else { 2 }).unwrap_or(&""))
    }

    /// `$(or …)`, which ends at the first value that is filled, or `$(and …)`, at the first that is
    /// not.
    fn connect(&mut self, arguments: &[&str], ends_if_filled: bool) -> String {
        let mut value = String::new();
        for argument in arguments {
            value = self.expand(argument.trim());
            let is_filled = self.runner.decide(is_filled(&value), argument);
            if is_filled == ends_if_filled {
                return if is_filled { value } else { String::new() };
            }
        }
        value
    }

    /// `$(foreach name,list,text)`.
    fn for_each_word(&mut self, arguments: &[&str]) -> String {
        let [name, list, text] = arguments else { return String::new() };
        let name = self.expand(name);
        let mut results = Vec::new();
        let mut length = 0;
        for word in self.expand(list).split_whitespace() {
            let hidden = self.hidden.len();
            self.bind(name.trim(), word);
            let result = self.expand(text);
            self.unbind(hidden);
            length += result.len();
            if !self.runner.charge(0) || !self.runner.allows(length) {
                return UNKNOWN.to_owned();
            }
            results.push(result);
        }
        results.join(" ")
    }

    /// `$(call name,arguments…)`.
    fn call(&mut self, arguments: &[&str]) -> String {
        let values = self.expand_each(arguments);
        let name = values[0].trim();
        let Some(variable) = self.lookup(name) else { return self.undefined(name) };
        // A function that calls itself on a value that is not known would never come to its end.
        let is_open = self.expanding.iter().any(|open| open == name);
        if is_open && !values.iter().all(|value| marks::is_known(value)) {
            return UNKNOWN.to_owned();
        }
        let hidden = self.hidden.len();
        // The arguments of a call around this one must not show through.
        for position in 0.. {
            let parameter = position.to_string();
            match values.get(position) {
                Some(value) => self.bind(&parameter, value),
                None if self.variables.contains_key(&parameter) => self.bind(&parameter, ""),
                None => break,
            }
        }
        self.expanding.push(name.to_owned());
        let text = &variable.text;
        let result = if variable.is_recursive { self.expand(text) } else { text.to_string() };
        self.expanding.pop();
        self.unbind(hidden);
        result
    }

    /// `$(file >name,text)` and its kin, as the commands that do the same.
    fn file(&mut self, arguments: &[&str]) -> String {
        let values = self.expand_each(arguments);
        let path = values[0].trim_start_matches(['<', '>']);
        let redirection = &values[0][..values[0].len() - path.len()];
        let program = if redirection == "<" { "cat" } else { "echo \"$1\"" };
        let code = format!("{program} {redirection} {}", shell_words::quote(path.trim()));
        self.runner.capture(&self.line, &code, &Setup { arguments: values, ..Setup::default() })
    }

    /// The paths that some patterns match.
    pub fn wildcard(&mut self, patterns: &str) -> String {
        let mut found = Vec::new();
        for pattern in patterns.split_whitespace() {
            if !marks::is_known(pattern) {
                found.push(UNKNOWN.to_owned());
                continue;
            }
            let pattern = self.runner.with_home(pattern);
            if !pattern.contains(['*', '?', '[']) {
                if self.runner.charge(0) && self.runner.exists(&self.options.folder.join(&pattern))
                {
                    found.push(pattern);
                }
                continue;
            }
            let first = found.len();
            for place in self.runner.context.places(&marks::globbed(&pattern), Access::Read) {
                if place.extent != Extent::Exact {
                    found.push(pattern.clone());
                } else if self.runner.exists(&place.path) {
                    found.push(self.spelled_like(&pattern, &place.spelled));
                }
            }
            found[first..].sort();
        }
        found.join(" ")
    }

    /// A match, which is relative if its pattern is.
    fn spelled_like(&self, pattern: &str, path: &Path) -> String {
        match path.strip_prefix(&self.options.folder) {
            Ok(relative) if !pattern.starts_with('/') => relative.to_string_lossy().into_owned(),
            _ => path.to_string_lossy().into_owned(),
        }
    }
}

fn origin(source: Option<Source>) -> &'static str {
    match source {
        None => "undefined",
        Some(Source::Default) => "default",
        Some(Source::Environment) => "environment",
        Some(Source::File) => "file",
        Some(Source::CommandLine) => "command line",
        Some(Source::Override) => "override",
        Some(Source::Automatic) => "automatic",
    }
}
