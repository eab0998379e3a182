//! What the tools with scripts in a manifest share.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::Value;

use crate::base::diagnostics::Logged;
use crate::base::files::name_of;
use crate::base::yaml;
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::{Runner, Setup, read_each_way};
use crate::effects::recipes::values::{entries_of, items_of, parse_json, text_of};

/// A manifest is one tool's part of a project's file.
pub struct Manifest {
    pub file: Rc<RecipeFile>,
    /// All of the file for one that is the tool's own, and otherwise its table under `tool`.
    pub settings: Value,
}

impl Manifest {
    /// The nearest file from `start` upwards that has one of the space-separated names and holds
    /// settings of the tool.
    pub fn find(context: &mut dyn Context, start: &str, names: &str, tool: &str) -> Option<Self> {
        for folder in context.exact(start)?.ancestors() {
            for name in names.split_ascii_whitespace() {
                let file = RecipeFile::first_in(context, folder, name);
                let file = file.filter(|file| file.check_content(context));
                if let Some(manifest) = file.and_then(|file| Self::of(file, tool)) {
                    return Some(manifest);
                }
            }
        }
        None
    }

    /// The tool's settings in a file. A file that cannot be parsed has none for the tool either.
    pub fn of(file: Rc<RecipeFile>, tool: &str) -> Option<Self> {
        let name = name_of(&file.path);
        let is_shared = name == "pyproject.toml";
        if is_shared && !file.text.contains(tool) {
            return None;
        }
        let document: Value = match name.rsplit('.').next() {
            Some("toml") => toml::from_str(&file.text).logged()?,
            Some("json" | "jsonc") => parse_json(&file.text)?,
            _ => yaml::parse(&file.text).logged()?,
        };
        let own = document["tool"].get(tool);
        let settings = if is_shared { own? } else { own.unwrap_or(&document) }.clone();
        Some(Self { file, settings })
    }

    /// All of a file in JSON. Its settings are null if it cannot be parsed.
    pub fn of_json(context: &mut dyn Context, file: Rc<RecipeFile>) -> Self {
        file.check_content(context);
        Self { settings: parse_json(&file.text).unwrap_or_default(), file }
    }

    /// Calls `run` to go through the scripts that a command starts, and gives what they print.
    pub fn run(&self, context: &mut dyn Context, run: &dyn Fn(&mut Scripts)) -> Word {
        read_each_way(context, &self.file, &mut |runner| {
            run(&mut Scripts { runner, manifest: self, started: BTreeSet::new() });
        })
    }
}

/// The scripts are one run of a tool through its manifest.
pub struct Scripts<'r, 'c> {
    pub runner: &'r mut Runner<'c>,
    pub manifest: &'r Manifest,
    /// Each script that has been started, with its arguments.
    started: BTreeSet<String>,
}

impl Scripts<'_, '_> {
    /// Calls `run` unless this script has been started with these arguments, or is past a limit.
    pub fn once(&mut self, name: &str, arguments: &[&str], run: &mut dyn FnMut(&mut Self)) {
        let key = format!("{name} {}", arguments.join("\0"));
        if self.runner.charge(key.len()) && self.started.insert(key) && self.runner.descend() {
            run(self);
            self.runner.ascend();
        }
    }

    /// How a command runs that says nothing else: in the manifest's folder.
    pub fn setup(&self) -> Setup {
        Setup { folder: Some(self.manifest.file.beside("")), ..Setup::default() }
    }

    /// Adds the folder, the files of variables and the variables that a table gives.
    pub fn configure(&mut self, setup: &mut Setup, table: &Value) {
        let manifest = self.manifest;
        if let Some(folder) = table["cwd"].as_str().or(table["working_dir"].as_str()) {
            let folder = self.runner.with_variables(folder, &setup.exports);
            setup.folder = Some(manifest.file.beside(&folder));
        }
        for file in ["envfile", "env_file", "env-file"].iter().flat_map(|key| items_of(&table[key]))
        {
            let path = manifest.file.beside(&text_of(file.get("override").unwrap_or(file)));
            setup.exports.extend(self.runner.load_variables(&path));
        }
        for (name, value) in entries_of(&table["env"]).chain(entries_of(&table["env-vars"])) {
            if value.is_object() && self.runner.is_in_environment(name) {
                continue;
            }
            let value = text_of(value.get("default").unwrap_or(value));
            let value = self.runner.with_variables(&value, &setup.exports);
            setup.exports.push((name.clone(), value));
        }
    }

    /// Judges one command of the script with this name.
    pub fn command(&mut self, name: &str, code: &str, setup: &Setup) {
        let file = &self.manifest.file;
        self.runner.context.spend(0, file.text.len() / 16);
        self.runner.run(&file.line_of_key(name), code, setup);
    }

    /// Judges a call of a Python function, which is written as `module:function`.
    pub fn function(&mut self, name: &str, reference: &str, setup: &Setup) {
        let code = match reference.split_once(':') {
            Some((module, call)) if call.ends_with(')') => {
                format!("import {module}\n{module}.{call}")
            }
            Some((module, function)) => format!("import {module}\n{module}.{function}()"),
            None => return self.command(name, &format!("python -m {reference}"), setup),
        };
        self.command(name, &code, &Setup { interpreter: "python".to_owned(), ..setup.clone() });
    }
}

/// The events of the first of a tool's own commands that has a wanted name. Each row has
/// space-separated names, and space-separated events.
pub fn events_of(
    commands: &[(&str, &'static str)],
    is_wanted: impl Fn(&str) -> bool,
) -> Option<Vec<&'static str>> {
    let (_, events) = commands.iter().find(|(names, _)| names.split(' ').any(&is_wanted))?;
    Some(events.split_ascii_whitespace().collect())
}

/// A command with some arguments after it.
pub fn with_arguments(code: &str, arguments: &[&str]) -> String {
    format!("{} {}", code.trim_end(), shell_words::join(arguments))
}

/// The words of a command that names a script.
pub fn words_of(command: &str) -> Vec<String> {
    shell_words::split(command).logged().unwrap_or_default()
}

/// A text with the value that `field` gives for each `{name}` or `{name:default}`. What it does not
/// know stays as it is.
pub fn with_fields(text: &str, field: &mut dyn FnMut(&str, &str) -> Option<String>) -> String {
    const MAX_FIELDS: usize = 64;
    let mut filled = String::new();
    let mut rest = text;
    for _ in 0..MAX_FIELDS {
        let Some((before, after)) = rest.split_once('{') else { break };
        let Some((inside, after_field)) = after.split_once('}') else { break };
        let (name, default) = inside.split_once(':').unwrap_or((inside, ""));
        filled += before;
        match field(name, default) {
            Some(value) if !before.ends_with('$') => {
                filled += if inside.contains('{') { marks::UNKNOWN } else { &value };
                rest = if inside.contains('{') {
                    after_field.trim_start_matches('}')
                } else {
                    after_field
                };
            }
            _ => {
                filled.push('{');
                rest = after;
            }
        }
    }
    filled + rest
}
