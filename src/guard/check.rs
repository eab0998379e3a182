//! How the layers above the guard have their say on a call.

use crate::hosts::event::ToolCall;
use crate::policy::{Case, Findings};

/// A check judges a call by state that policy does not have, such as other sessions' edits or a
/// feature's journal. The hook hands its checks to the guard, which knows none of them.
pub trait Check {
    /// Adds what this check has against the call. It changes nothing on disk.
    fn judge(&mut self, call: &ToolCall, case: Case, findings: &mut Findings);
}
