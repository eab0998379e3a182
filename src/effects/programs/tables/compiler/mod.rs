//! Turns the TOML tables into Rust. `build.rs` and the tests include this; the library does not.

pub mod check;
pub mod generate;
pub mod schema;
mod shadows;
