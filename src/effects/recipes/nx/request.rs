//! Which targets of which projects a call of Nx asks for.

use super::command_line::CommandLine;
use super::project::Project;
use super::workspace::Workspace;
use crate::effects::context::Context;
use crate::effects::marks;

/// The targets that may be given by their first letter.
const ABBREVIATED: [&str; 5] = ["build", "e2e", "lint", "serve", "test"];

/// A request is what a call asks for.
pub struct Request<'a> {
    /// Patterns of projects. With none, the working directory decides.
    projects: Vec<&'a str>,
    excluded: Vec<&'a str>,
    /// Each may end in a configuration, as `build:production` does.
    pub targets: Vec<&'a str>,
    pub configuration: Option<&'a str>,
    pub arguments: Vec<&'a str>,
    pub skips_dependencies: bool,
}

impl<'a> Request<'a> {
    pub fn of(line: &CommandLine<'a>, workspace: &Workspace) -> Self {
        let production = line.has("prod").then_some("production");
        let mut request = Self {
            projects: line.values("p project projects"),
            excluded: Vec::new(),
            targets: line.values("t target targets"),
            configuration: line.values("c configuration").pop().or(production),
            arguments: line.other_options.clone(),
            skips_dependencies: line.has("excludetaskdependencies"),
        };
        match line.operands.as_slice() {
            [verb, rest @ ..] if *verb == "run-many" || verb.starts_with("affected") => {
                request.targets.extend(verb.strip_prefix("affected:"));
                if request.projects.is_empty() {
                    request.projects.push("*");
                }
                request.excluded = line.values("exclude");
                request.arguments.extend(rest);
            }
            [] | ["run"] | ["exec", ..] => {}
            ["run", task, rest @ ..] => {
                request.add_task(task, workspace);
                request.arguments.extend(rest);
            }
            [task] => request.add_task(task, workspace),
            [target, project, rest @ ..] => {
                request.targets.push(in_full(target));
                request.projects.push(project);
                request.arguments.extend(rest);
            }
        }
        request.arguments.extend(line.after_dashes);
        request
    }

    /// Adds `PROJECT:TARGET`, or a target alone, whose name may have colons too.
    fn add_task(&mut self, task: &'a str, workspace: &Workspace) {
        let is_project = |name: &str| workspace.projects.iter().any(|it| it.is_among(&[name]));
        match task.split_once(':') {
            Some((project, target)) if is_project(project) => {
                self.projects.push(project);
                self.targets.push(target);
            }
            _ => self.targets.push(in_full(task)),
        }
    }

    pub fn chosen<'w>(
        &self,
        context: &mut dyn Context,
        workspace: &'w Workspace,
    ) -> Vec<&'w Project> {
        if self.projects.is_empty() {
            return default_projects(context, workspace);
        }
        let is_certain = self.excluded.iter().all(|pattern| marks::is_known(pattern));
        let is_chosen = |project: &&Project| {
            project.is_among(&self.projects) && !(is_certain && project.is_among(&self.excluded))
        };
        workspace.projects.iter().filter(is_chosen).collect()
    }
}

/// The projects that a call may mean if it names none. Outside of any project, several settings
/// may name one, so each of them counts.
fn default_projects<'w>(context: &mut dyn Context, workspace: &'w Workspace) -> Vec<&'w Project> {
    let all = workspace.projects.iter();
    let here = context.exact(".").unwrap_or_default();
    let Some(nearest) = all.clone().rfind(|project| here.starts_with(&project.folder)) else {
        return all.collect();
    };
    let named = context.exported("NX_DEFAULT_PROJECT");
    all.filter(|project| project.root == nearest.root || named == Some(&project.name)).collect()
}

fn in_full(target: &str) -> &str {
    let is_meant = |full: &&str| target.len() == 1 && full.starts_with(target);
    ABBREVIATED.into_iter().find(is_meant).unwrap_or(target)
}
