//! The mask: it keeps secret values out of what a command shows to its host.

mod channel;
pub mod relay;
mod signals;
mod terminal;

pub use channel::Watcher;

pub use crate::base::masking::{Masker, holds_placeholder};
