//! The line that tells the person of unsaved work which a turn has removed.

use super::context::Hook;
use crate::base::text::first_few;
use crate::guard::undo::{Removal, removals_in_turn};
use crate::world::marks;

/// With more calls than this, the line points to the list.
const MAX_COMMANDS: usize = 3;

/// Says what went and how to get it back, once for each call.
pub fn notice(hook: &Hook) -> Option<String> {
    let world = &hook.guard.world;
    let mut removals = removals_in_turn(world, hook.session());
    removals.retain(|removal| {
        marks::is_first_time(&world.state_dir(), &format!("removal {}", removal.id))
    });
    if removals.is_empty() {
        return None;
    }
    let paths = removals.iter().flat_map(|removal| &removal.paths);
    Some(format!(
        "harness: this turn removed unsaved work that was not the agent's own: {}. {}",
        first_few(paths.map(|path| world.show(path))),
        way_back(&removals)
    ))
}

fn way_back(removals: &[Removal]) -> String {
    if removals.len() > MAX_COMMANDS {
        return "`harness undo --list` shows how to get it back.".to_owned();
    }
    let commands: Vec<String> =
        removals.iter().map(|removal| format!("`harness undo {}`", removal.id)).collect();
    format!("To get it back, run {}.", commands.join(", then "))
}
