//! After a tool has run.

use super::context::Hook;
use crate::guard::scripts;
use crate::hosts::event::{Reply, ToolCall};

/// A Yes in the host's own dialog shows only in that the call has run.
pub fn handle(hook: &Hook, call: &ToolCall) -> Reply {
    scripts::approve_asked(&hook.guard.world, hook.session(), call);
    Reply::Pass
}
