//! Which of the guard's requests still need the person.

use super::attendance::Attendance;
use crate::base::id::SessionId;
use crate::guard::consent::{Approvals, Ending, Request};
use crate::world::World;

/// The requests that wait in the repository of `world`, oldest first. Those that no longer need an
/// answer are ended on the way.
pub fn open_requests(world: &World) -> Vec<Request> {
    let approvals = Approvals::of(world);
    approvals.end_waiting(|request| {
        if Attendance::of(world, &SessionId::new(&request.session)).was_killed() {
            Some(Ending::Abandoned)
        } else if approvals.is_covered(request) {
            Some(Ending::Covered)
        } else {
            None
        }
    })
}
