//! Reading what the host has written to the hook.

use std::io::Read;

use crate::base::diagnostics::Logged;
use crate::hosts::MAX_PAYLOAD_BYTES;

/// A read that fails leaves a cut-off payload, which is refused like any other.
pub fn read() -> Vec<u8> {
    let mut payload = Vec::with_capacity(4096);
    let limit = MAX_PAYLOAD_BYTES as u64 + 1;
    std::io::stdin().lock().take(limit).read_to_end(&mut payload).logged();
    payload
}
