//! After a tool has run.

use super::context::Hook;
use super::texts::notes;
use super::{fence, folders};
use crate::guard::scripts;
use crate::hosts::event::{Reply, ToolCall};

/// Writes down what the call has changed.
pub fn handle(hook: &Hook, call: &ToolCall) -> Reply {
    // A Yes in the host's own dialog shows only in that the call has run.
    scripts::approve_asked(&hook.guard.world, hook.session(), call);
    hook.checkpoints().after_call(call);
    folders::after_call(hook, call);
    notes([fence::collect(hook, call)])
}
