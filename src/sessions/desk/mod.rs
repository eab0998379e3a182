//! The desk: every live session on the machine, and what each needs from the person.
//!
//! Hooks keep it up to date at the edges of a turn and when they ask something. Reading it starts
//! no program.

mod attendance;
pub mod away;
mod notifier;
mod overview;
mod pins;
pub mod places;
mod requests;
mod seat;

pub use attendance::{Attendance, Dialog};
pub use notifier::notify;
pub use overview::Desk;
pub use pins::Pin;
pub use requests::open_requests;
pub use seat::{Activity, Question, Seat, Topic};
