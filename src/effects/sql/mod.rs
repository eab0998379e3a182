//! Whether SQL destroys data.

mod harm;
mod tokens;

pub use harm::{Harm, harm_of};
pub use tokens::Dialect;
