//! Approvals. A refusal leaves a request, and only a person turns that into a grant: for the one
//! call, or for its subjects as long as the session or the project lasts.

mod approval;
mod approving;
mod attempt;
mod dialog;
mod endings;
mod request;
mod store;
mod wishes;

pub use approval::{Approval, Term};
pub use approving::Speaker;
pub use attempt::{Attempt, describe};
pub use endings::Ending;
pub use request::{Request, Wish};
pub use store::Approvals;
