//! Which of the guard's requests still need the person.

use super::attendance::{Attendance, Visit};
use crate::base::id::SessionId;
use crate::guard::consent::{Approvals, Ending, Request};
use crate::hosts::own_status::Screen;
use crate::world::World;

/// The requests that wait in the repository of `world`, oldest first. Those that no longer need an
/// answer are ended on the way.
pub fn open_requests(world: &World) -> Vec<Request> {
    let approvals = Approvals::of(world);
    let mut open = approvals.end_waiting(|request| {
        if visit_of(request, world).is_some_and(|visit| visit.was_killed()) {
            Some(Ending::Abandoned)
        } else if screen_after_dialog(request, world) == Some(Screen::Idle) {
            Some(Ending::Declined)
        } else if approvals.is_covered(request) {
            Some(Ending::Covered)
        } else {
            None
        }
    });
    // The dialog has been answered. The end of the call or of the turn will show how.
    open.retain(|request| screen_after_dialog(request, world) != Some(Screen::Busy));
    open
}

fn visit_of(request: &Request, world: &World) -> Option<Visit> {
    Attendance::of(world, &SessionId::new(&request.session)).visit()
}

/// What the host has come to show since it was given this request for its dialog.
fn screen_after_dialog(request: &Request, world: &World) -> Option<Screen> {
    if !request.is_in_dialog {
        return None;
    }
    let status = visit_of(request, world)?.own_status()?;
    (status.since >= request.time).then_some(status.screen)
}
