//! Who started this process.

use std::os::unix::process::parent_id;
use std::process::Command;

use crate::support::pattern::any_wildcard;

const MAX_GENERATIONS: usize = 64;

/// Where an approval comes from.
#[derive(Clone, Copy)]
pub enum Speaker<'a> {
    /// A message in a session's chat, reported by the hook that its host started.
    Chat {
        session: &'a str,
    },
    Terminal,
}

impl Speaker<'_> {
    /// Whether the approval comes from below the host that asked for it, and not from that host itself.
    pub(super) fn was_started_by(self, host: u32) -> bool {
        let ancestors = std::iter::successors(Some(parent_id()), |process| {
            describe(*process).map(|(parent, _)| parent).filter(|parent| *parent > 1)
        });
        ancestors
            .take(MAX_GENERATIONS)
            .skip(usize::from(matches!(self, Self::Chat { .. })))
            .any(|ancestor| ancestor == host)
    }
}

/// The installed hook command ends in `exec`, so a hook's parent is its host.
pub(super) fn host_process() -> Option<u32> {
    let (_, name) = describe(parent_id())?;
    // Claude Code's own installer names the program after its version.
    any_wildcard("*claude* *codex* *cursor* *.*.*", &name.to_ascii_lowercase()).then(parent_id)
}

/// A process's parent and name.
fn describe(process: u32) -> Option<(u32, String)> {
    if cfg!(target_os = "linux") {
        let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
        return Some((fields.split_whitespace().nth(1)?.parse().ok()?, name.to_owned()));
    }
    let output = Command::new("ps").args(["-o", "ppid=,comm=", "-p", &process.to_string()]).output().ok()?;
    let (parent, name) = str::from_utf8(&output.stdout).ok()?.trim().split_once(' ')?;
    Some((parent.parse().ok()?, name.to_owned()))
}
