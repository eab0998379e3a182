//! Running the targets of Nx, after those that they depend on.

use std::collections::BTreeSet;

use serde_json::Value;

use super::commands::run_commands;
use super::projects::{Project, Source};
use super::target::{Executor, Target};
use crate::base::pattern::wildcard;
use crate::base::text::listed;
use crate::effects::Act;
use crate::effects::programs::Args;
use crate::effects::programs::package_scripts::run_script;
use crate::effects::recipes::runner::{Runner, Variables};
use crate::effects::recipes::values::{items_of, text_of};

/// How the executors end whose job it is to ship, as `@angular/fire:deploy` does.
const SHIPPING: &str = "deploy publish release-publish";

/// The tasks are one run of Nx.
pub struct Tasks<'a, 'r, 'c> {
    pub runner: &'r mut Runner<'c>,
    pub workspace: &'a Source,
    pub projects: &'a [Project],
    pub configuration: Option<&'a str>,
    pub skips_dependencies: bool,
    /// The root of each project whose target has been started, with that and its arguments.
    pub started: BTreeSet<(&'a str, String, Vec<&'a str>)>,
    /// The targets that have been started in every project, with their arguments.
    pub started_everywhere: BTreeSet<(String, Vec<&'a str>)>,
}

impl<'a> Tasks<'a, '_, '_> {
    /// Runs a target, unless it has been started with these arguments or is past a limit.
    pub fn run(&mut self, project: &'a Project, name: &str, arguments: &[&'a str]) {
        let is_new = self.started.insert((&project.root, name.to_owned(), arguments.to_vec()));
        if !is_new || !self.runner.descend() {
            return;
        }
        let target = Target::of(self.workspace, project, name, self.configuration);
        if !self.skips_dependencies {
            for dependency in target.dependencies() {
                self.run_dependency(project, dependency, arguments);
            }
        }
        self.execute(project, name, &target, arguments);
        self.runner.ascend();
    }

    /// Runs one item of `dependsOn`, such as `build`, `^build`, `api:build` or a table.
    fn run_dependency(&mut self, project: &'a Project, item: &Value, arguments: &[&'a str]) {
        let arguments = if item["params"] == "forward" { arguments } else { &[] };
        let written = text_of(item.get("target").unwrap_or(item));
        let mut chosen: Vec<String> = items_of(&item["projects"]).iter().map(text_of).collect();
        let mut name = written.trim_start_matches('^');
        if written.starts_with('^') || item["dependencies"] == true || chosen == ["dependencies"] {
            return self.run_in_others(project, name, arguments);
        }
        if let Some((other, target)) = name.split_once(':')
            && self.projects.iter().any(|project| project.name == other)
        {
            (chosen, name) = (vec![other.to_owned()], target);
        }
        if chosen.is_empty() || chosen == ["self"] {
            return self.run_matching(project, name, arguments);
        }
        for other in self.projects.iter().filter(|other| other.is_among(&chosen)) {
            self.run_matching(other, name, arguments);
        }
    }

    /// Nx learns what a project depends on from its code, so here that may be any other project.
    fn run_in_others(&mut self, project: &Project, name: &str, arguments: &[&'a str]) {
        if self.started_everywhere.insert((name.to_owned(), arguments.to_vec())) {
            for other in self.projects.iter().filter(|other| other.root != project.root) {
                self.run_matching(other, name, arguments);
            }
        }
    }

    /// Runs each of a project's targets whose name fits a pattern.
    pub fn run_matching(&mut self, project: &'a Project, pattern: &str, arguments: &[&'a str]) {
        let mut names: Vec<&str> = project.target_names().collect();
        if !self.runner.charge(names.len() * pattern.len()) {
            return;
        }
        // A plugin may infer a target that no file names, and `nx.json` may add to it.
        let has_plugins = !items_of(&self.workspace.settings["plugins"]).is_empty();
        names.retain(|name| wildcard(pattern, name));
        names.extend(has_plugins.then_some(pattern));
        for name in names {
            self.run(project, name, arguments);
        }
    }

    fn execute(&mut self, project: &Project, name: &str, target: &Target, arguments: &[&str]) {
        match target.executor() {
            Executor::Commands => {
                let variables = self.variables(project, name);
                run_commands(self.runner, project, target, arguments, variables);
            }
            Executor::Script(script) => {
                let variables = self.variables(project, name);
                let output = self.runner.context.in_child(|context| {
                    for (name, value) in &variables {
                        context.export(name, value);
                    }
                    context.enter(&project.folder.to_string_lossy());
                    run_script(context, &script, arguments)
                });
                self.runner.print(&output.unwrap_or_default());
            }
            Executor::Plugin(plugin) => {
                let ships = listed(SHIPPING, plugin.rsplit(':').next().unwrap_or_default());
                if ships && !is_dry_run(arguments) {
                    self.runner.context.act(Act::Deploy, plugin);
                }
            }
        }
    }

    /// What Nx adds to a target's environment, from `.env` files and of its own.
    fn variables(&mut self, project: &Project, target: &str) -> Variables {
        let configuration = self.configuration.unwrap_or_default();
        let both = format!("{target}.{configuration}");
        let mut names = vec![".env".to_owned(), ".env.local".to_owned()];
        for kind in [target, configuration, &both] {
            names.extend([format!(".env.{kind}"), format!(".env.{kind}.local")]);
        }
        let mut variables = Vec::new();
        for folder in [&project.top, &project.folder] {
            for path in names.iter().map(|name| folder.join(name)) {
                if self.runner.exists(&path) {
                    variables.extend(self.runner.load_variables(&path.to_string_lossy()));
                }
            }
        }
        variables.retain(|(name, _)| !self.runner.is_in_environment(name));
        variables.push(("NX_WORKSPACE_ROOT".into(), project.top.to_string_lossy().into_owned()));
        variables.push(("NX_TASK_TARGET_PROJECT".into(), project.name.clone()));
        variables
    }
}

/// Whether some words tell a release or an executor only to say what it would do.
pub fn is_dry_run(words: &[&str]) -> bool {
    let args = Args::exact(words, "");
    ["-d", "--dry-run", "--dryRun"].iter().any(|option| args.is_on(option))
}
