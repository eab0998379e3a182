//! Running the targets of Nx, after those that they depend on.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::commands::run_commands;
use super::options::Options;
use super::project::Project;
use super::request::Request;
use super::target::{Executor, PUBLISHING, Target};
use super::workspace::Workspace;
use crate::base::pattern::wildcard;
use crate::base::text::listed;
use crate::effects::Act;
use crate::effects::programs::package_scripts::run_script;
use crate::effects::recipes::runner::{Runner, Variables};
use crate::effects::recipes::values::{items_of, text_of};

/// How the executors end whose job it is to ship, as `@angular/fire:deploy` does.
const SHIPPING: &str = "deploy publish release-publish";

/// The tasks are one run of Nx.
pub struct Tasks<'a, 'r, 'c> {
    runner: &'r mut Runner<'c>,
    workspace: &'a Workspace,
    request: &'a Request<'a>,
    configuration: Option<&'a str>,
    /// The root of each project whose target has been started, with that and its arguments.
    started: BTreeSet<(&'a str, String, Vec<&'a str>)>,
    /// The targets, with their arguments, that have been started in every project but this one.
    started_in_others: BTreeMap<(String, Vec<&'a str>), &'a Project>,
}

impl<'a, 'r, 'c> Tasks<'a, 'r, 'c> {
    pub fn new(runner: &'r mut Runner<'c>, workspace: &'a Workspace, request: &'a Request) -> Self {
        let (started, started_in_others) = Default::default();
        Self { runner, workspace, request, configuration: None, started, started_in_others }
    }

    /// Runs a target that the call names. In `build:production`, the end is a configuration unless
    /// all of it names a target.
    pub fn run_requested(&mut self, project: &'a Project, task: &'a str) {
        let is_target = task.contains('*') || project.target_names().any(|name| name == task);
        let parts = task.rsplit_once(':').filter(|_| !is_target);
        self.configuration = parts.map(|(_, chosen)| chosen).or(self.request.configuration);
        self.run_matching(project, parts.map_or(task, |(name, _)| name), &self.request.arguments);
    }

    /// Runs a target, unless it has been started with these arguments or is past a limit.
    fn run(&mut self, project: &'a Project, name: &str, arguments: &[&'a str]) {
        let is_new = self.started.insert((&project.root, name.to_owned(), arguments.to_vec()));
        if !is_new || !self.runner.descend() {
            return;
        }
        let target = Target::of(self.workspace, project, name, self.configuration);
        if !self.request.skips_dependencies {
            for dependency in target.dependencies() {
                self.run_dependency(project, dependency, arguments);
            }
        }
        self.execute(project, &target, arguments);
        self.runner.ascend();
    }

    /// Runs one item of `dependsOn`, such as `build`, `^build`, `api:build` or a table.
    fn run_dependency(&mut self, project: &'a Project, item: &Value, arguments: &[&'a str]) {
        if !self.runner.charge(self.workspace.projects.len()) {
            return;
        }
        let arguments = if item["params"] == "forward" { arguments } else { &[] };
        let written = text_of(item.get("target").unwrap_or(item));
        let mut chosen: Vec<String> = items_of(&item["projects"]).iter().map(text_of).collect();
        let mut name = written.trim_start_matches('^');
        if written.starts_with('^') || item["dependencies"] == true || chosen == ["dependencies"] {
            return self.run_in_others(project, name, arguments);
        }
        if let Some((other, target)) = name.split_once(':')
            && self.workspace.projects.iter().any(|project| project.name == other)
        {
            (chosen, name) = (vec![other.to_owned()], target);
        }
        if chosen.is_empty() || chosen == ["self"] {
            return self.run_matching(project, name, arguments);
        }
        for other in self.workspace.projects.iter().filter(|other| other.is_among(&chosen)) {
            self.run_matching(other, name, arguments);
        }
    }

    /// Nx learns what a project depends on from its code, so here that may be any other project.
    fn run_in_others(&mut self, project: &'a Project, name: &str, arguments: &[&'a str]) {
        let key = (name.to_owned(), arguments.to_vec());
        let left = match self.started_in_others.get(&key) {
            Some(left_out) => std::slice::from_ref(*left_out),
            None => &self.workspace.projects,
        };
        self.started_in_others.entry(key).or_insert(project);
        for other in left.iter().filter(|other| other.root != project.root) {
            self.run_matching(other, name, arguments);
        }
    }

    /// Runs each of a project's targets whose name fits a pattern.
    fn run_matching(&mut self, project: &'a Project, pattern: &str, arguments: &[&'a str]) {
        let mut names: Vec<&str> = project.target_names().collect();
        if !self.runner.charge(names.len() * pattern.len()) {
            return;
        }
        names.retain(|name| wildcard(pattern, name));
        // A plugin may infer a target that no file names, and `nx.json` may add to it.
        if self.workspace.has_plugins() || pattern == PUBLISHING {
            names.push(pattern);
        }
        for name in names {
            self.run(project, name, arguments);
        }
    }

    fn execute(&mut self, project: &Project, target: &Target, arguments: &[&str]) {
        match target.executor() {
            Executor::Commands => {
                let variables = self.variables(project, target);
                run_commands(self.runner, project, target, arguments, variables);
            }
            Executor::Script(script) => {
                let variables = self.variables(project, target);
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
                if ships && !Options::of(target, arguments).ask_for_dry_run() {
                    let context = &mut self.runner.context;
                    let outer = context.replace_origin(target.line().map(|line| line.origin()));
                    context.act(Act::Deploy, plugin);
                    context.replace_origin(outer);
                }
            }
        }
    }

    /// What Nx adds to a target's environment, from `.env` files and of its own.
    fn variables(&mut self, project: &Project, target: &Target) -> Variables {
        let configuration = target.configuration();
        let both = format!("{}.{configuration}", target.name);
        let mut names = vec![".env".to_owned(), ".local.env".to_owned(), ".env.local".to_owned()];
        for kind in [target.name, configuration, &both] {
            names.extend([
                format!(".{kind}.env"),
                format!(".env.{kind}"),
                format!(".env.{kind}.local"),
            ]);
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
        variables.push(("NX_TASK_TARGET_TARGET".into(), target.name.to_owned()));
        variables
    }
}
