//! The guard: it assesses a call, keeps what a person has approved, and saves what would be lost.
//!
//! It knows nothing of sessions or features. They take part through `Check`.

mod allow_line;
mod approve_line;
mod assess;
mod assessment;
mod check;
pub mod consent;
pub mod fence;
pub mod grants;
pub mod kept;
pub mod log;
pub mod mask;
pub mod replay;
pub mod scripts;
pub mod undo;

pub use allow_line::AllowLine;
pub use approve_line::ApproveLine;
pub use assess::Guard;
pub use assessment::Assessment;
pub use check::Check;

/// `harness doctor` calls the installed hook under this session, which must leave no trace.
pub const SELF_TEST_SESSION: &str = "harness-doctor";
