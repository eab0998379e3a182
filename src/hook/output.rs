//! Writing a reply to the host.

use std::io::Write;

use crate::base::diagnostics::Logged;
use crate::hosts::event::Reply;
use crate::hosts::{self, EventName, Host};

/// This says how a reply went out.
pub struct Sent {
    /// The exit status, which carries a refusal even if the host has stopped listening.
    pub status: u8,
    pub was_heard: bool,
}

/// Writes `reply` in the form that `host` obeys.
pub fn write(host: &Host, name: EventName, reply: &Reply) -> Sent {
    let output = hosts::encode(host, name, reply);
    std::io::stderr().write_all(output.stderr.as_bytes()).logged();
    let was_heard = std::io::stdout().write_all(output.stdout.as_bytes()).logged().is_some();
    match reply {
        // A question or a hold that does not arrive would be a pass.
        Reply::Ask { .. } | Reply::Hold(_) if !was_heard => {
            write(host, name, &Reply::Block(reply.as_refusal().unwrap_or_default()))
        }
        _ => Sent { status: output.status, was_heard },
    }
}
