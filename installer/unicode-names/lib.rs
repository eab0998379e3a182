//! The Python parser looks up escapes such as `"\N{BULLET}"` in a table that would be a tenth of
//! the binary. The guard can do without the answer, so `Cargo.toml` puts this in the table's place.

/// The character with this name, which is always the guard's mark for unknown text.
pub fn character(_name: &str) -> Option<char> {
    Some('\u{fdd0}')
}
