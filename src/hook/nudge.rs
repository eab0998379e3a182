//! Pointing an agent to the project's code graph.

use super::Hook;
use crate::effects::Step;
use crate::hosts::event::{Action, ToolCall};
use crate::world::marks;
use crate::world::paths;

const NUDGE: &str = "harness: this project has a code graph. \
    `graphify query \"QUESTION\"` often answers with less to read than a wide search.";

impl Hook {
    /// One note in a session, at its first search of the whole project, and only where a code graph could answer instead.
    pub(super) fn nudge(&self, call: &ToolCall, steps: &[Step]) -> Option<String> {
        let world = &self.guard.world;
        let is_root = |path: &str| paths::normalized(&world.cwd.join(path)) == world.root();
        let is_wide = match &call.action {
            Action::Search(search) => {
                is_root(&search.path) && search.globs.iter().all(|glob| glob.contains('*'))
            }
            Action::List(path) => is_root(path),
            Action::Shell(_) => steps.iter().any(|step| step.searches(world.root())),
            _ => false,
        };
        let pipeline = &self.guard.config.pipeline;
        let is_due =
            is_wide && pipeline.nudges && self.worker().is_none() && pipeline.has_code_graph(world);
        (is_due && marks::is_first_time(&world.state_dir(), &format!("nudge {}", self.session())))
            .then(|| NUDGE.to_owned())
    }
}
