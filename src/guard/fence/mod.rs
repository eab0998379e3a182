//! The fence: the kernel keeps each command of an agent inside the boundary.
//!
//! Before a call, the hook leaves a `ticket` in the session's `booth`. A `start_up` line in the
//! host's shell starts the `wrapper`, which finds the ticket, raises the fence and leaves a
//! receipt. After the call, that receipt is the evidence on which `protection` rests.

mod booth;
mod complaints;
mod daemons;
mod denials;
#[cfg(target_os = "linux")]
mod landlock;
mod protection;
mod saved_profile;
#[cfg(any(not(target_os = "linux"), test))]
mod seatbelt;
mod signing;
pub mod start_up;
mod ticket;
mod widening;
pub mod wrapper;

pub use booth::Booth;
pub use denials::Denials;
pub use protection::{Protection, State, all_sessions, protection};
pub use ticket::{Leave, Ticket};
pub use widening::is_lifted;
