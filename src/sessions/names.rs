//! How sessions and paths are named in file names and on screen.

use std::path::Path;

use crate::base::case;
use crate::base::files::name_of;
use crate::base::text::{one_line, sha256_hex};

const MAX_ID_BYTES: usize = 128;
/// Codex's ids begin with the time, so fewer characters would often be the same for two sessions.
const SHORT_ID_CHARS: usize = 13;

/// Whether an id may be a file's name.
pub fn is_valid_id(id: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len())
        && !id.starts_with('.')
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// The start of a session's id, safe to print.
pub fn short_id(id: &str) -> String {
    let start: String = id.chars().take(SHORT_ID_CHARS).collect();
    one_line(&start, MAX_ID_BYTES)
}

/// The file name under which leases and touch marks know a repository-relative path.
pub(super) struct PathKey(String);

impl PathKey {
    /// The key of a path from the repository's top. On macOS, letter case does not count.
    pub fn of(relative: &str) -> Self {
        if cfg!(target_os = "macos") {
            Self(sha256_hex(case::folded(relative)))
        } else {
            Self(sha256_hex(relative))
        }
    }

    /// The key that a touch mark is named after.
    pub fn of_mark(mark: &Path) -> Self {
        Self(name_of(mark).to_owned())
    }

    /// The key as hexadecimal digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
