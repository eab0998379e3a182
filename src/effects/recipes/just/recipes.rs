//! Going through the recipes that just would run.

use std::path::Path;
use std::rc::Rc;

use super::cursor::interpolated;
use super::state::{Just, Module, Scope};
use super::tree::{Dependency, Recipe};
use crate::effects::Goal;
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::prior_steps::Change;
use crate::effects::recipes::runner::Setup;

/// A found recipe comes with the module in which it runs.
struct Found {
    module: Rc<Module>,
    recipe: Rc<Recipe>,
}

impl Just<'_, '_> {
    /// Runs the recipes that the words name, each with its arguments, or else the default one. Says
    /// whether the first was found.
    pub fn run_all(&mut self, root: &Rc<Module>, mut words: &[&str]) -> bool {
        let mut is_first = true;
        while is_first || !words.is_empty() {
            let name = words.first().copied();
            let Some(Found { module, recipe }) = self.find(root, &mut words) else {
                return !is_first;
            };
            if let Some(name) = name {
                self.note_goal(name, &recipe, words.len());
            }
            // Arguments that are options may be any in number, and are not matched to parameters.
            let has_options =
                recipe.attribute("arg").is_some() && words.iter().any(|word| word.starts_with('-'));
            let takes_all = has_options || recipe.parameters.iter().any(|it| it.is_variadic);
            let count = if takes_all { words.len() } else { recipe.parameters.len() };
            let (given, rest) = words.split_at(count.min(words.len()));
            let unknown = vec![UNKNOWN; recipe.parameters.len()];
            self.run(&module, &recipe, if has_options { &unknown } else { given });
            words = rest;
            is_first = false;
        }
        true
    }

    fn note_goal(&mut self, name: &str, recipe: &Recipe, arguments: usize) {
        let mut left_out = recipe.parameters.iter().skip(arguments);
        let is_runnable = left_out.all(|it| it.default.is_some() || it.may_be_empty);
        let goal = Goal { name: name.to_owned(), is_runnable, is_shadowed: false };
        self.runner.context.remember(Change::Goal(goal));
    }

    /// Takes the words that name a recipe, through the modules that it lies in.
    fn find(&mut self, start: &Rc<Module>, words: &mut &[&str]) -> Option<Found> {
        let mut module = Rc::clone(start);
        while let Some((word, rest)) = words.split_first() {
            *words = rest;
            let path = module.justfile.aliases.get(*word).map_or(*word, String::as_str).to_owned();
            for name in path.split("::").filter(|name| !name.is_empty()) {
                if let Some(recipe) = module.justfile.recipe(name) {
                    return Some(Found { module, recipe });
                }
                let Some(inner) = self.submodule(&module, name) else {
                    self.report_unread(&module);
                    self.missing.push(name.to_owned());
                    return None;
                };
                module = inner;
            }
        }
        let recipes = &module.justfile.recipes;
        let marked = recipes.iter().find(|recipe| recipe.attribute("default").is_some());
        let first = recipes.iter().find(|recipe| recipe.line.file.path == module.file.path);
        let recipe = Rc::clone(marked.or(first)?);
        Some(Found { module, recipe })
    }

    /// A recipe that is not found may be in a part of the file that was not understood.
    fn report_unread(&mut self, module: &Module) {
        if let Some(line) = &module.justfile.unread {
            let reason = format!("is not understood at line {}", line.number);
            line.file.unreadable(self.runner.context, reason);
        }
    }

    fn run(&mut self, module: &Rc<Module>, recipe: &Recipe, arguments: &[&str]) {
        let key = format!("{} {} {}", module.file.name, recipe.name, arguments.join("\0"));
        if !self.started.insert(key) || !self.runner.descend() {
            return;
        }
        let mut scope = Scope { module, line: recipe.line.clone(), parameters: Vec::new() };
        let mut positional = vec![recipe.name.clone()];
        for (position, parameter) in recipe.parameters.iter().enumerate() {
            let end = if parameter.is_variadic { arguments.len() } else { position + 1 };
            let given = arguments.get(position..end).unwrap_or_default();
            let values: Vec<String> = match &parameter.default {
                Some(default) if given.is_empty() => vec![self.evaluate(&scope, default)],
                None if given.is_empty() && !parameter.is_variadic => vec![UNKNOWN.to_owned()],
                _ => given.iter().map(|word| marks::unglobbed(word).into_owned()).collect(),
            };
            scope.parameters.push((parameter.name.clone(), values.join(" ")));
            positional.extend(values);
        }
        for dependency in recipe.dependencies.iter().filter(|it| !it.runs_after) {
            self.run_dependency(module, &scope, dependency);
        }
        let setup = self.setup(&scope, recipe, positional);
        self.run_body(&mut scope, recipe, setup);
        for dependency in recipe.dependencies.iter().filter(|it| it.runs_after) {
            self.run_dependency(module, &scope, dependency);
        }
        self.runner.ascend();
    }

    fn run_dependency(&mut self, module: &Rc<Module>, scope: &Scope, dependency: &Dependency) {
        if self.options.skips_dependencies || !self.runner.charge(module.justfile.recipes.len()) {
            return;
        }
        let arguments = self.evaluate_each(scope, &dependency.arguments);
        if let Some(found) = self.find(module, &mut &[dependency.path.as_str()][..]) {
            self.run(&found.module, &found.recipe, &marks::strs(&arguments));
        }
    }

    fn setup(&mut self, scope: &Scope, recipe: &Recipe, positional: Vec<String>) -> Setup {
        let justfile = &scope.module.justfile;
        let has = |name: &str| justfile.is_on(name) || recipe.attribute(name).is_some();
        let mut setup = scope.module.setup.borrow().clone();
        for (parameter, value) in recipe.parameters.iter().zip(&scope.parameters) {
            if parameter.is_exported || justfile.is_on("export") {
                setup.exports.push(value.clone());
            }
        }
        for (name, arguments) in &recipe.attributes {
            match (name.as_str(), arguments.as_slice()) {
                ("env", [name, value]) => {
                    setup.exports.push((self.evaluate(scope, name), self.evaluate(scope, value)));
                }
                ("working-directory", [inner]) => {
                    let folder = setup.folder.unwrap_or_default();
                    let inner = Path::new(&folder).join(self.evaluate(scope, inner));
                    setup.folder = Some(inner.to_string_lossy().into_owned());
                }
                _ => {}
            }
        }
        if has("no-cd") {
            setup.folder = Some(self.options.invocation_folder.clone());
        }
        if has("positional-arguments") {
            setup.arguments = positional;
        }
        setup
    }

    fn run_body(&mut self, scope: &mut Scope, recipe: &Recipe, mut setup: Setup) {
        let Some((first_number, first)) = recipe.body.first() else { return };
        let interpreter = match (first.strip_prefix("#!"), recipe.attribute("script")) {
            (Some(shebang), _) => Some(self.render(scope, shebang)),
            (None, Some([])) => Some(self.setting(scope, "script-interpreter").unwrap_or_default()),
            (None, Some(words)) => Some(self.evaluate_each(scope, words).join(" ")),
            (None, None) => None,
        };
        if let Some(interpreter) = interpreter {
            let lines: Vec<&str> = recipe.body.iter().map(|(_, line)| line.as_str()).collect();
            scope.line.number = *first_number;
            setup.interpreter = interpreter;
            let code = self.render(scope, &lines.join("\n"));
            return self.runner.run(&scope.line, &code, &setup);
        }
        // With `-u`, as by default, the shell ends at a variable that is not set.
        let is_option = |word: &str| word.starts_with('-') && word.contains('u');
        let prelude = if setup.interpreter.split(' ').any(is_option) { "set -u; " } else { "" };
        for (number, command) in commands(&recipe.body) {
            scope.line.number = number;
            let code = self.render(scope, command.trim_start_matches(['@', '-', '?']));
            self.runner.run(&scope.line, &format!("{prelude}{code}"), &setup);
        }
    }

    /// A text with the value of each `{{…}}` in its place.
    fn render(&mut self, scope: &Scope, text: &str) -> String {
        self.runner.note_secrets_named_in(text);
        let Some(expression) = interpolated(text, 0) else {
            let reason = format!("is not understood at line {}", scope.line.number);
            scope.line.file.unreadable(self.runner.context, reason);
            return String::new();
        };
        self.evaluate(scope, &expression)
    }
}

/// The commands of a body. One goes on after a backslash, and inside `{{…}}`.
fn commands(body: &[(usize, String)]) -> Vec<(usize, String)> {
    let mut commands: Vec<(usize, String)> = Vec::new();
    let mut is_open = false;
    for (number, line) in body {
        match commands.last_mut() {
            Some((_, last)) if last.ends_with('\\') => {
                last.pop();
                *last += line.trim_start();
            }
            Some((_, last)) if is_open => *last += line,
            _ if line.trim().is_empty() || line.starts_with('#') => continue,
            _ => commands.push((*number, line.clone())),
        }
        let line = line.replace("{{{{", "");
        if line.contains("{{") || line.contains("}}") {
            is_open = line.rfind("{{") > line.rfind("}}");
        }
    }
    commands
}
