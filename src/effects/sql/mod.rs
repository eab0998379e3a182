//! Whether SQL changes or destroys data, and in which databases.

mod harm;
mod stakes;
mod tokens;
mod writes;

pub use harm::{Harm, harm_of};
pub use stakes::Stakes;
pub use tokens::Dialect;
