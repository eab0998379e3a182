//! `harness undo` from a shell that the host has sandboxed.

use super::context::Hook;
use crate::guard::undo::restore;
use crate::hosts::event::{EventKind, Hold, Reply};
use crate::world::spool::Spool;

/// Carries out what the session has asked for, and gives the answer. That is due after the call.
/// Where the host does not report a call's end, it is done before the next one or as the turn ends.
pub fn carry_out(hook: &Hook) -> Option<String> {
    let is_due = matches!(
        hook.event.kind,
        EventKind::PostTool(_) | EventKind::PreTool(_) | EventKind::Stop { .. }
    );
    if !is_due || !Spool::is_in_use() {
        return None;
    }
    restore::answer_waiting(hook.session(), &hook.guard.world, hook.guard.config.undo)
}

/// Adds the answer to the reply, if the model reads that.
pub fn tell(answer: Option<String>, reply: Reply) -> Reply {
    let Some(answer) = answer else { return reply };
    match reply {
        Reply::Pass => Reply::Note(answer),
        Reply::Note(note) => Reply::Note(format!("{answer}\n{note}")),
        Reply::Block(reason) => Reply::Block(format!("{reason}\n{answer}")),
        Reply::Announce { note, notice } => {
            Reply::Announce { note: format!("{answer}\n{note}"), notice }
        }
        Reply::Hold(hold) => {
            Reply::Hold(Hold { reason: format!("{}\n{answer}", hold.reason), ..hold })
        }
        Reply::Ask { .. } | Reply::Fault(_) | Reply::Replace { .. } => reply,
    }
}
