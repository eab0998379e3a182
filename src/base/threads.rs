//! Waiting for two things at once.

pub fn side_by_side<A: Send, B>(
    beside: impl FnOnce() -> A + Send,
    here: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let (beside, here) = (scope.spawn(beside), here());
        (beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), here)
    })
}
