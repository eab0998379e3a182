//! The copy of the user's functions and aliases that a host has each shell read first.
//!
//! A shell that is about to start anew under the wrapper has no use for them, and reading them can
//! take longer than all of harness. So the copy gets a first line that lets such a shell skip it.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::start_up;
use crate::base::files;
use crate::hosts::Host;

const MAX_BYTES: u64 = 16 << 20;

/// Adds that line to the copy that `script` reads. `binary` is what the script has started.
pub(super) fn let_first_shell_skip(host: &Host, binary: &Path, script: &str) -> Result<()> {
    let route = host.shell_route.as_ref();
    let Some((path, rest)) = route.and_then(|route| (route.saved_profile)(script)) else {
        return Ok(());
    };
    // The line of another hook that comes before ours may need the user's functions.
    if !rest.starts_with(&start_up::session_line(host, binary)) {
        return Ok(());
    }
    let line = start_up::skipping_line(host, binary);
    let file = files::open(&path)?;
    let mut beginning = Vec::with_capacity(line.len());
    (&file).take(line.len() as u64).read_to_end(&mut beginning)?;
    if beginning != line.as_bytes() {
        let content = [line.into_bytes(), files::read_bounded(&path, MAX_BYTES)?].concat();
        files::replace(&path, &content, Some(file.metadata()?.permissions()))?;
    }
    Ok(())
}
