//! Which targets of which projects a call of Nx asks for.

use std::collections::BTreeSet;
use std::path::Path;

use super::command_line::CommandLine;
use super::projects::{Project, Source, projects_below};
use super::tasks::{Tasks, is_dry_run};
use crate::base::text::listed;
use crate::effects::Act;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{self, Word};
use crate::effects::programs::Call;
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::read_each_way;

/// Commands of Nx itself that run no target, and win over a target of the same name.
const OWN_COMMANDS: &str = "add connect daemon dep-graph format format:check format:write g \
    generate graph import init list login logout mcp migrate repair report reset show sync \
    sync:check view-logs";
/// The steps of a release that can be asked for alone. `publish` is in the table of services.
const STEPS_OF_RELEASE: &str = "version v changelog c publish plan plan:check";

/// `nx`, with the targets that it names and those that they depend on.
pub fn nx(context: &mut dyn Context, call: Call) -> Option<Word> {
    let line = CommandLine::parse(call.words);
    if line.has("h help version graph explain") {
        return None;
    }
    let verb = line.operands.first().copied().unwrap_or_default();
    match verb {
        "release" => {
            let is_step = line.operands.get(1).is_some_and(|it| listed(STEPS_OF_RELEASE, it));
            if !is_step
                && !is_dry_run(call.words)
                && !line.other_options.contains(&"--skip-publish")
            {
                context.act(Act::Deploy, "nx release");
            }
            None
        }
        "exec" | "watch" | "record" => {
            Some(context.shell(&line.after_dashes.join(" "), Invocation::default()))
        }
        _ if listed(OWN_COMMANDS, verb) => None,
        _ => run_targets(context, &line),
    }
}

fn run_targets(context: &mut dyn Context, line: &CommandLine) -> Option<Word> {
    let workspace = Source::of(RecipeFile::nearest(context, ".", "nx.json")?);
    let here = context.exact(".")?;
    for name in Request::of(line, &[]).targets {
        context.check_recipe_name(name);
    }
    Some(read_each_way(context, &workspace.file, &mut |runner| {
        let projects = projects_below(runner.context, workspace.file.folder());
        let request = Request::of(line, &projects);
        let mut tasks = Tasks {
            runner,
            workspace: &workspace,
            projects: &projects,
            configuration: None,
            skips_dependencies: line.has("excludetaskdependencies"),
            started: BTreeSet::new(),
            started_everywhere: BTreeSet::new(),
        };
        for project in request.chosen(&projects, &here) {
            for target in &request.targets {
                let (target, configuration) = without_configuration(project, target);
                tasks.configuration = configuration.or(request.configuration);
                tasks.run_matching(project, target, &request.arguments);
            }
        }
    }))
}

/// A request is what a call asks for.
struct Request<'a> {
    /// Patterns of projects. With none, the working directory decides.
    projects: Vec<&'a str>,
    excluded: Vec<&'a str>,
    targets: Vec<&'a str>,
    configuration: Option<&'a str>,
    arguments: Vec<&'a str>,
}

impl<'a> Request<'a> {
    fn of(line: &CommandLine<'a>, known: &[Project]) -> Self {
        let mut projects = line.values("p project projects");
        let mut targets = line.values("t target targets");
        let is_project = |name: &str| known.iter().any(|project| project.is_among(&[name]));
        let mut add_task = |task: &'a str| match task.split_once(':') {
            Some((project, target)) if is_project(project) => {
                projects.push(project);
                targets.push(target);
            }
            _ => targets.push(in_full(task)),
        };
        let rest = match line.operands.as_slice() {
            ["run-many" | "affected", rest @ ..] => {
                projects.extend(projects.is_empty().then_some("*"));
                rest
            }
            ["run", task, rest @ ..] => {
                add_task(task);
                rest
            }
            ["run"] | [] => &[],
            [task] => {
                add_task(task);
                &[]
            }
            [target, project, rest @ ..] => {
                targets.push(in_full(target));
                projects.push(project);
                rest
            }
        };
        let production = line.has("prod").then_some("production");
        Self {
            projects,
            excluded: line.values("exclude"),
            targets,
            configuration: line.values("c configuration").pop().or(production),
            arguments: [&line.other_options, rest, line.after_dashes].concat(),
        }
    }

    /// Outside of any project, Nx takes a default one, which may be any of them.
    fn chosen<'p>(&self, projects: &'p [Project], here: &Path) -> Vec<&'p Project> {
        let mut chosen: Vec<&Project> = projects.iter().collect();
        if !self.projects.is_empty() {
            chosen.retain(|project| project.is_among(&self.projects));
        } else if let Some(nearest) = projects.iter().rfind(|it| here.starts_with(&it.folder)) {
            chosen = vec![nearest];
        }
        let is_certain = self.excluded.iter().all(|pattern| marks::is_known(pattern));
        chosen.retain(|project| !(is_certain && project.is_among(&self.excluded)));
        chosen
    }
}

/// Splits `build:production` into a target and a configuration, unless all of it names a target.
fn without_configuration<'a>(project: &Project, task: &'a str) -> (&'a str, Option<&'a str>) {
    match task.rsplit_once(':') {
        Some((target, configuration))
            if !task.contains('*') && !project.target_names().any(|name| name == task) =>
        {
            (target, Some(configuration))
        }
        _ => (task, None),
    }
}

/// The name of a target that may be given by its first letter.
fn in_full(name: &str) -> &str {
    let is_meant = |full: &&str| name.len() == 1 && full.starts_with(name);
    ["build", "e2e", "lint", "serve", "test"].into_iter().find(is_meant).unwrap_or(name)
}
