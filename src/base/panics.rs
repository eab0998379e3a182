//! Carrying on after a fault of our own.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and gives `None` if it panics.
///
/// State is in files that survive being cut off at any point, so nothing is left half-changed.
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Runs work that must never stop a call, such as coordination. A panic gives an empty result.
pub fn failing_open<T: Default>(work: impl FnOnce() -> T) -> T {
    contained(work).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_coordination_gives_an_empty_result() {
        assert_eq!(failing_open::<Vec<u8>>(|| panic!("a fault")), Vec::<u8>::new());
        assert_eq!(failing_open(|| vec![1]), [1]);
    }
}
