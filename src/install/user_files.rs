//! Reading and replacing files that a person owns.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::hosts::hook_file;
use crate::world::paths;

const MAX_FILE_BYTES: u64 = 4 << 20;

/// The file's text, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    files::read_optional(path, MAX_FILE_BYTES)
}

/// Replaces a file through links, and with its permissions kept.
pub fn write(path: &Path, text: &str, new_mode: u32) -> Result<()> {
    files::write_keeping_mode(&paths::real(path), text, new_mode)
}

/// For a file whose faults are reported elsewhere. One that cannot be read counts as empty.
pub(super) fn text_or_empty(path: &Path) -> String {
    read(path).logged().flatten().unwrap_or_default()
}

/// The same for a JSON settings file.
pub(super) fn settings_or_empty(path: &Path) -> Value {
    hook_file::parse_commented_json(&text_or_empty(path)).logged().unwrap_or_default()
}
