//! The checks that the hook hands to the guard.

use crate::features::gates::{GateCheck, Ruling};
use crate::guard::{Assessment, Guard};
use crate::hosts::event::{Actor, ToolCall};
use crate::sessions::PeerWork;

/// Assesses a call of `actor` with every check. The ruling is what features want recorded of it.
pub fn assess(guard: &Guard, actor: &Actor, call: &ToolCall) -> (Assessment, Ruling) {
    let mut peer_work = PeerWork { world: &guard.world, session: &actor.session };
    let mut gates = GateCheck::new(guard, actor);
    let assessment =
        guard.assess_for(Some(&actor.session), call, &mut [&mut peer_work, &mut gates]);
    (assessment, gates.ruling)
}
