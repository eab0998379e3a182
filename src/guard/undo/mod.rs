//! Undo: saving what git could not bring back, recording who changed it, and putting it back.
//!
//! All of it is kept in the user's data folder, so it touches no index, ref or stash, is never
//! pushed, and outlasts the checkout.

mod authors;
mod calls;
pub mod change;
pub mod checkout;
mod checkpoints;
mod custody;
pub mod eviction;
mod folder_modes;
mod git_folder;
mod mirror;
mod nesting;
pub mod objects;
mod owners;
mod recorder;
pub mod refs;
mod removals;
pub mod restore;
pub mod scan;
mod stakes;
pub mod stored_path;
mod tickets;
pub mod timeline;
mod worth;

pub use authors::authorship;
pub use calls::Ending;
pub use checkpoints::{Checkpoints, Gap, Gaps};
pub use custody::custodies;
pub use objects::id_of;
pub use owners::{Owner, is_work_of, owner_of};
pub use recorder::catch_up;
pub use removals::{Removal, removals_in_turn};
pub use tickets::{begin_turn, turn_of};
pub use timeline::Timeline;
