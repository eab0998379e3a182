//! What the text that a call shows, writes or commits has to do with secrets.

mod committed;
mod gather;
mod scanner;
mod search;
mod shown;
mod types;
mod written;

pub(super) use gather::gather;
pub use types::SecretFacts;
