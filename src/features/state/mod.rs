//! A feature as its facts leave it.
//!
//! Nothing here reads a setting, the disk or the clock, so a journal always replays alike.

mod apart;
mod checks;
mod feature;
mod footprints;
mod planning;
mod progress;
mod release;
mod review;
mod run;
#[cfg(test)]
mod tests;

pub use apart::Apart;
pub use checks::{Checks, NOT_RUN};
pub use feature::Feature;
pub use planning::Planning;
pub use progress::{Progress, Status};
pub use release::{INTEGRATED, Release};
pub use review::Review;
pub use run::{INTEGRATION, Run};
