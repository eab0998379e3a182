//! After a tool has run.

use super::context::Hook;
use super::texts::notes;
use super::{consent, fence, folders};
use crate::guard::consent::Approvals;
use crate::guard::scripts;
use crate::hosts;
use crate::hosts::event::{Reply, ToolCall};

/// Writes down what the call has changed.
pub fn handle(hook: &Hook, call: &ToolCall) -> Reply {
    // A Yes in the host's own dialog shows only in that the call has run.
    let world = &hook.guard.world;
    if hook.guard.host.asks && !hosts::is_agent_shell(&world.env) {
        scripts::approve_asked(world, hook.session(), call);
        Approvals::of(world).note_call_has_run(hook.session(), call);
    }
    hook.checkpoints().after_call(call);
    folders::after_call(hook, call);
    notes([fence::collect(hook, call), consent::news(hook)])
}
