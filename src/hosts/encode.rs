//! From a reply to what a host obeys.

use std::path::Path;

use super::event::{EventName, Reply};
use super::host::Host;
use super::protocol::ShellCall;

/// The status of a failed hook. Status 2 would erase a prompt or keep a turn from ever ending.
const FAILED: u8 = 1;

/// The hook prints this, and ends with this status.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Output {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

/// Puts the reply to an event in the terms of `host`.
pub fn encode(host: &Host, event: EventName, reply: &Reply) -> Output {
    let (status, stderr) = match reply {
        Reply::Ask { .. } if !host.asks => {
            let reason = reply.as_refusal().unwrap_or_default();
            return encode(host, EventName::PreTool, &Reply::Block(reason));
        }
        Reply::Hold(hold) => {
            let Some(attention) = &host.attention else {
                return encode(host, EventName::PreTool, &Reply::Block(hold.reason.clone()));
            };
            let stdout = format!("{}\n", (attention.write_hold)(hold));
            return Output { stdout, ..Output::default() };
        }
        Reply::Block(reason) if event == EventName::PreTool => {
            (host.refusal_status(), format!("{reason}\n"))
        }
        Reply::Fault(reason) => (FAILED, format!("{reason}\n")),
        _ => (0, String::new()),
    };
    let notice = match reply {
        Reply::Announce { notice, .. } => host.protocol.notice_line.map(|line| line(notice)),
        _ => None,
    };
    let lines = notice.into_iter().chain((host.protocol.write)(event, reply));
    Output { status, stdout: lines.map(|json| format!("{json}\n")).collect(), stderr }
}

/// What `host` would send before running a shell command.
pub fn shell_payload(host: &Host, session: &str, cwd: &Path, command: &str) -> String {
    let call = ShellCall { session, cwd: &cwd.to_string_lossy(), command };
    (host.protocol.shell_payload)(&call).to_string()
}
