//! Messages between sessions.

mod claims;
mod delivery;
mod mailbox;
mod message;

pub use claims::{CheckedClaim, verify};
pub use delivery::{Delivery, NOTICE};
pub use message::{Draft, Message, TERMINAL, Urgency, cleaned};
