//! What a call of Nx runs. Its releases are in the table of services.

use std::rc::Rc;

use super::command_line::CommandLine;
use super::request::Request;
use super::tasks::Tasks;
use super::workspace::Workspace;
use crate::base::text::listed;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::Word;
use crate::effects::programs::{Call, workspaces};
use crate::effects::recipes::runner::read_each_way;

/// Commands of Nx itself that run no target, and win over a target of the same name.
const OWN_COMMANDS: &str = "add connect daemon dep-graph format format:check format:write g \
    generate graph import init list login logout mcp migrate release repair report reset show \
    sync sync:check view-logs";

/// `nx`, with the targets that it names and those that they depend on.
pub fn nx(context: &mut dyn Context, call: Call) -> Option<Word> {
    let line = CommandLine::parse(call.words);
    let verb = line.operands.first().copied().unwrap_or_default();
    if line.has("help graph") || listed(OWN_COMMANDS, verb) || call.words == ["--version"] {
        return None;
    }
    match verb {
        "watch" => Some(context.shell(&line.after_dashes.join(" "), Invocation::default())),
        "record" => Some(context.run(line.after_dashes, call.stdin)),
        "exec" => Some(run_in_projects(context, &line)),
        _ => run_targets(context, &line),
    }
}

/// `nx exec -- COMMAND`.
fn run_in_projects(context: &mut dyn Context, line: &CommandLine) -> Word {
    let mut folders = Vec::new();
    if let Some(file) = Workspace::file(context) {
        let workspace = Workspace::read(context, file);
        let chosen = Request::of(line, &workspace).chosen(context, &workspace);
        folders.extend(chosen.iter().map(|project| project.folder.clone()));
    }
    if folders.is_empty() {
        return context.run(line.after_dashes, None);
    }
    workspaces::in_each(context, &folders, &|context| context.run(line.after_dashes, None))
}

fn run_targets(context: &mut dyn Context, line: &CommandLine) -> Option<Word> {
    let file = Workspace::file(context)?;
    let mut names = Vec::new();
    let output = read_each_way(context, &file, &mut |runner| {
        let workspace = Workspace::read(runner.context, Rc::clone(&file));
        let request = Request::of(line, &workspace);
        let chosen = request.chosen(runner.context, &workspace);
        let mut tasks = Tasks::new(runner, &workspace, &request);
        for project in chosen {
            for task in &request.targets {
                tasks.run_requested(project, task);
            }
        }
        names = request.targets;
    });
    for name in names {
        context.check_recipe_name(name);
    }
    Some(output)
}
