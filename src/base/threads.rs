//! Waiting for two things at once.

/// Runs `beside` on a thread of its own while `here` runs on this one, and gives both results.
pub fn side_by_side<A: Send, B>(
    beside: impl FnOnce() -> A + Send,
    here: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = scope.spawn(beside);
        let own_result = here();
        match thread.join() {
            Ok(result) => (result, own_result),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
