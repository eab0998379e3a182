//! Pointing an agent to the project's code graph.

use super::context::Hook;
use crate::effects::Step;
use crate::hosts::event::{Action, ToolCall};
use crate::world::{World, paths};

const NUDGE: &str = "harness: this project has a code graph. \
    `graphify query \"QUESTION\"` often answers with less to read than a wide search.";

/// One note in a session, at its first search of the whole project, and only where a code graph
/// could answer instead.
pub fn toward_code_graph(hook: &Hook, call: &ToolCall, steps: &[Step]) -> Option<String> {
    let world = &hook.guard.world;
    let pipeline = &hook.guard.config.pipeline;
    let is_due = searches_whole_project(call, steps, world)
        && pipeline.nudges
        && hook.worker().is_none()
        && pipeline.has_code_graph(world)
        && hook.is_first_time("nudge");
    is_due.then(|| NUDGE.to_owned())
}

fn searches_whole_project(call: &ToolCall, steps: &[Step], world: &World) -> bool {
    let is_root = |path: &str| paths::normalized(&world.cwd.join(path)) == world.root();
    match &call.action {
        Action::Search(search) => {
            is_root(&search.path) && search.globs.iter().all(|glob| glob.contains('*'))
        }
        Action::List(path) => is_root(path),
        Action::Shell(_) => steps.iter().any(|step| step.searches(world.root())),
        _ => false,
    }
}
