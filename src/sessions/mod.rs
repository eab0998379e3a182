//! Parallel sessions in one repository: who is there, who edits what, and messages between them.
//!
//! All of it is plain files and all of it fails open: an error here never stops a tool call.

mod attention;
mod branch;
mod check;
mod clashes;
pub mod desk;
pub mod inbox;
mod leases;
mod names;
mod notices;
mod pause;
mod presence;
mod requests;
mod state;
mod touched;
mod uncommitted;
mod upheavals;
mod waking;

pub use check::PeerWork;
pub use leases::{Claim, Conflict, Editor, Lease};
pub use names::{is_valid_id, short_id};
pub use presence::{Card, Session};
pub use requests::Request;
pub use state::Sessions;
pub use touched::Touched;
pub use waking::Wake;
