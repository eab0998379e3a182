//! A Taskfile, those that it includes, and the task that a name stands for.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use serde_json::Value;

use super::variables::Scope;
use crate::base::yaml;
use crate::effects::marks;
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::Runner;
use crate::effects::recipes::values::{entries_of, items_of};

/// The names under which Task finds its file.
pub const FILE_NAMES: &str = "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml \
    Taskfile.dist.yml taskfile.dist.yml Taskfile.dist.yaml taskfile.dist.yaml";

/// A Taskfile is one file at its place among the includes.
pub struct Taskfile {
    pub document: Value,
    /// What its tasks start from.
    pub scope: Scope,
    /// The files of the includes that have been needed, by their namespaces.
    included: RefCell<BTreeMap<String, Option<Rc<Taskfile>>>>,
}

/// A found task is one that a name has led to.
pub struct Found {
    pub taskfile: Rc<Taskfile>,
    /// Its key under `tasks`.
    pub key: String,
    /// What the stars in that key stand for.
    pub matches: Vec<String>,
}

impl Taskfile {
    /// Reads a file, whose variables are added to `scope`. Those in `overrides` win over its own.
    pub fn load(
        runner: &mut Runner,
        file: &Rc<RecipeFile>,
        mut scope: Scope,
        overrides: &[(&str, &str)],
    ) -> Option<Rc<Self>> {
        file.note_use(runner.context);
        let mut document = match yaml::parse(&file.text) {
            Ok(document) => document,
            Err(error) => {
                file.unreadable(runner.context, format!("cannot be read as YAML: {error}"));
                return None;
            }
        };
        scope.line = file.line(1);
        scope.set("TASKFILE", file.path.to_string_lossy());
        scope.set("TASKFILE_DIR", file.folder().to_string_lossy());
        for (name, value) in overrides {
            scope.set(name, *value);
            if let Some(Value::Object(vars)) = document.get_mut("vars") {
                vars.remove(*name);
            }
        }
        // Variables may use the environment, and the environment may use variables.
        let mut with_environment = scope.inner(runner);
        with_environment.define_environment(runner, &document);
        scope.vars = with_environment.vars;
        scope.define(runner, &document["vars"]);
        scope.define_environment(runner, &document);
        Some(Rc::new(Self { document, scope, included: RefCell::default() }))
    }

    /// The task that a name, an alias or a pattern stands for, here or in an included file.
    pub fn find(self: &Rc<Self>, runner: &mut Runner, name: &str) -> Option<Found> {
        let found =
            |key: &str, matches| Found { taskfile: Rc::clone(self), key: key.into(), matches };
        let tasks = &self.document["tasks"];
        if tasks.get(name).is_some() {
            return Some(found(name, Vec::new()));
        }
        for (key, task) in entries_of(tasks) {
            runner.context.spend(0, key.len() + name.len());
            if has_alias(task, name) {
                return Some(found(key, Vec::new()));
            }
            if let Some(matches) = star_matches(key, name) {
                return Some(found(key, matches));
            }
        }
        if !runner.descend() {
            return None;
        }
        let found = self.find_included(runner, name);
        runner.ascend();
        found
    }

    fn find_included(&self, runner: &mut Runner, name: &str) -> Option<Found> {
        for (namespace, include) in entries_of(&self.document["includes"]) {
            let aliases = items_of(&include["aliases"]).iter().filter_map(Value::as_str);
            let mut rests = aliases.chain([namespace.as_str()]).filter_map(|prefix| {
                let rest = name.strip_prefix(prefix)?;
                if rest.is_empty() { Some("default") } else { rest.strip_prefix(':') }
            });
            let inner_name = if include["flatten"] == true { Some(name) } else { rests.next() };
            if let Some(inner_name) = inner_name
                && let Some(taskfile) = self.include(runner, namespace, include)
                && let Some(found) = taskfile.find(runner, inner_name)
            {
                return Some(found);
            }
        }
        None
    }

    fn include(&self, runner: &mut Runner, namespace: &str, include: &Value) -> Option<Rc<Self>> {
        if let Some(known) = self.included.borrow().get(namespace) {
            return known.clone();
        }
        let loaded = self.load_included(runner, include);
        self.included.borrow_mut().insert(namespace.to_owned(), loaded.clone());
        loaded
    }

    fn load_included(&self, runner: &mut Runner, include: &Value) -> Option<Rc<Self>> {
        let own = &self.scope.line.file;
        let path = self.scope.render(runner, include.get("taskfile").unwrap_or(include));
        if path.contains("://") || !marks::is_known(&path) {
            own.unreadable(runner.context, "takes that task from a file that cannot be read");
            return None;
        }
        let path = own.beside(&runner.with_home(&path));
        let file = RecipeFile::first_in(runner.context, Path::new(&path), FILE_NAMES)
            .or_else(|| RecipeFile::at(runner.context, &path))?;
        let mut scope = self.scope.inner(runner);
        if let Some(folder) = include.get("dir") {
            scope.setup.folder = Some(own.beside(&scope.render(runner, folder)));
        }
        scope.define(runner, &include["vars"]);
        Self::load(runner, &file, scope, &[])
    }
}

fn has_alias(task: &Value, name: &str) -> bool {
    items_of(&task["aliases"]).iter().any(|alias| alias == name)
}

/// What each `*` of a task's key stands for in a name, if the key has any and matches it.
fn star_matches(key: &str, name: &str) -> Option<Vec<String>> {
    let (prefix, others) = key.split_once('*')?;
    let mut rest = name.strip_prefix(prefix)?;
    let mut matches = Vec::new();
    for part in others.rsplit('*') {
        let (before, matched) = rest.rsplit_once(part)?;
        matches.insert(0, matched.to_owned());
        rest = before;
    }
    matches.insert(0, rest.to_owned());
    matches.pop().filter(String::is_empty).map(|_| matches)
}
