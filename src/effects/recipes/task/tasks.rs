//! Going through the tasks that Task would run.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

use super::files::{Found, Taskfile};
use super::functions::{processor, system};
use super::template::Vars;
use super::variables::Scope;
use crate::effects::marks::{NOT_EMPTY, UNKNOWN};
use crate::effects::recipes::runner::Runner;
use crate::effects::recipes::values::{entries_of, items_of, text_of};

/// How often a task is followed into itself, with other variables each time.
const MAX_RECURSION: usize = 3;

/// The tasks are one run of the program.
pub struct Tasks<'r, 'c> {
    runner: &'r mut Runner<'c>,
    root: Rc<Taskfile>,
    /// Whether only variables and checks are worked out.
    is_dry_run: bool,
    /// Each task that has been started, with the variables of its call.
    started: HashSet<String>,
    /// The tasks that are running, the innermost last.
    open: Vec<String>,
}

impl<'r, 'c> Tasks<'r, 'c> {
    /// A run in which no task has started.
    pub fn new(runner: &'r mut Runner<'c>, root: Rc<Taskfile>, is_dry_run: bool) -> Self {
        Self { runner, root, is_dry_run, started: HashSet::new(), open: Vec::new() }
    }

    /// Runs the task that a name stands for in a Taskfile. A leading colon starts from the root.
    pub fn call(&mut self, from: &Rc<Taskfile>, name: &str, vars: Vars) {
        let root = Rc::clone(&self.root);
        let found = match name.strip_prefix(':') {
            Some(name) => root.find(self.runner, name),
            None => from.find(self.runner, name).or_else(|| root.find(self.runner, name)),
        };
        let Some(found) = found else { return };
        let identity = format!("{:p} {}", Rc::as_ptr(&found.taskfile), found.key);
        let mut key = format!("{identity} {name}");
        for (name, value) in &vars {
            key += &format!(" {name}={value}");
        }
        let times_open = self.open.iter().filter(|open| **open == identity).count();
        if times_open < MAX_RECURSION && self.started.insert(key) && self.runner.descend() {
            self.open.push(identity);
            self.run(&found, name, vars);
            self.open.pop();
            self.runner.ascend();
        }
    }

    fn run(&mut self, found: &Found, name: &str, vars: Vars) {
        let taskfile = &found.taskfile;
        let task = &taskfile.document["tasks"][&found.key];
        if !is_for_this_platform(task) {
            return;
        }
        let mut scope = taskfile.scope.inner(self.runner);
        scope.line = scope.line.file.line_after(&["tasks:", &format!(" {}:", found.key)]);
        scope.set("TASK", name);
        scope.set("ALIAS", name);
        scope.set("MATCH", found.matches.clone());
        scope.vars.extend(vars);
        // Task does not start without these, so none of them is empty.
        for required in items_of(&task["requires"]["vars"]) {
            let name = text_of(required.get("name").unwrap_or(required));
            if !scope.vars.contains_key(&name) && !self.runner.is_in_environment(&name) {
                scope.set(&name, NOT_EMPTY);
            }
        }
        let outer_folder = scope.setup.folder.clone();
        self.enter_folder(&mut scope, task);
        scope.define(self.runner, &task["vars"]);
        scope.setup.folder = outer_folder;
        self.enter_folder(&mut scope, task);
        scope.define_environment(self.runner, task);
        for dependency in items_of(&task["deps"]) {
            for scope in self.rounds(&scope, dependency) {
                self.call_from(taskfile, &scope, dependency);
            }
        }
        for check in ["if", "preconditions", "status"].iter().flat_map(|key| items_of(&task[key])) {
            self.command(&scope, check.get("sh").unwrap_or(check));
        }
        let commands =
            if task.is_object() { task.get("cmds").unwrap_or(&task["cmd"]) } else { task };
        for step in items_of(commands).iter().filter(|step| is_for_this_platform(step)) {
            let step = step.get("defer").unwrap_or(step);
            for scope in self.rounds(&scope, step) {
                self.command(&scope, &step["if"]);
                if step.get("task").is_some() {
                    self.call_from(taskfile, &scope, step);
                } else if !self.is_dry_run {
                    self.command(&scope, step.get("cmd").unwrap_or(step));
                }
            }
        }
    }

    /// Moves to the task's `dir`, which may both use its variables and be used by them.
    fn enter_folder(&mut self, scope: &mut Scope, task: &Value) {
        let folder = scope.render(self.runner, &task["dir"]);
        let folder = scope.setup.within(&self.runner.with_home(&folder));
        let folder = folder.trim_end_matches('/');
        scope.set("TASK_DIR", folder);
        scope.setup.folder = Some(format!("{folder}/"));
    }

    fn call_from(&mut self, taskfile: &Rc<Taskfile>, scope: &Scope, step: &Value) {
        let name = scope.render(self.runner, step.get("task").unwrap_or(step));
        let mut vars = Vars::new();
        for (name, definition) in entries_of(&step["vars"]) {
            vars.insert(name.clone(), Rc::new(scope.evaluate(self.runner, definition)));
        }
        self.call(taskfile, &name, vars);
    }

    fn command(&mut self, scope: &Scope, template: &Value) {
        let Some(text) = template.as_str() else { return };
        self.runner.context.spend(0, scope.line.file.text.len() / 16);
        self.runner.note_secrets_named_in(text);
        let code = scope.render(self.runner, template);
        // Task's own shell ends at the first command that fails.
        self.runner.run(&scope.line.next_with(text), &format!("set -e; {code}"), &scope.setup);
    }

    /// The scope of each round of a step. Without `for`, there is one.
    fn rounds(&mut self, scope: &Scope, step: &Value) -> Vec<Scope> {
        let Some(over) = step.get("for") else { return vec![scope.inner(self.runner)] };
        let list = match over["var"].as_str() {
            Some(name) => scope.vars.get(name).map(|value| Value::clone(value)).unwrap_or_default(),
            None if over.is_array() => scope.evaluate(self.runner, over),
            None => UNKNOWN.into(),
        };
        let items: Vec<Value> = match (list, over["split"].as_str()) {
            (Value::Array(items), _) => items,
            (Value::Object(entries), _) => entries.into_values().collect(),
            (other, Some(separator)) => text_of(&other).split(separator).map(Value::from).collect(),
            (other, None) => text_of(&other).split_whitespace().map(Value::from).collect(),
        };
        let mut rounds = Vec::new();
        for item in items {
            if !self.runner.charge(4096) {
                break;
            }
            let mut round = scope.inner(self.runner);
            round.set("KEY", UNKNOWN);
            round.set(over["as"].as_str().unwrap_or("ITEM"), item);
            rounds.push(round);
        }
        rounds
    }
}

fn is_for_this_platform(owner: &Value) -> bool {
    let is_ours = |platform: &Value| {
        text_of(platform).split('/').all(|part| part == system() || part == processor())
    };
    let platforms = items_of(&owner["platforms"]);
    platforms.is_empty() || platforms.iter().any(is_ours)
}
