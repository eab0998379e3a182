//! How often a checkout is walked whose walk is slow enough to be felt.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::entry::now;

/// A walk that takes longer than this is not done for every call.
const SLOW: Duration = Duration::from_millis(100);
/// A slow walk of fewer files than this only shows that the machine was busy.
const MIN_FILES: usize = 5_000;
/// A slow walk is done again after this many times its own length.
const INTERVAL: u32 = 50;

/// This is the last full walk of a large checkout. Times count from 1970.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SlowWalk {
    ended: Duration,
    took: Duration,
    /// When a scan last did without the walk.
    pub put_off: Option<Duration>,
}

impl SlowWalk {
    /// The walk that has just ended, if it was slow.
    pub fn of(took: Duration, files: usize) -> Option<Self> {
        (took > SLOW && files >= MIN_FILES).then(|| Self { ended: now(), took, put_off: None })
    }

    /// Whether a routine scan may still do without another.
    pub fn is_recent(&self) -> bool {
        now().abs_diff(self.ended) < self.took * INTERVAL
    }
}
