//! Poe the Poet, whose tasks may declare parameters.

mod parameters;
mod tasks;

pub use tasks::poe;
