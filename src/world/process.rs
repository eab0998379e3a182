//! The processes above this one.

use std::os::unix::process::parent_id;
use std::process::Command;

use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use crate::support::pattern::any_wildcard;

const MAX_GENERATIONS: usize = 64;

/// The process of a host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostProcess {
    id: u32,
    /// An id means nothing in another container or sandbox.
    namespace: String,
}

impl HostProcess {
    /// The installed hook command ends in `exec`, so a hook's parent is its host.
    pub fn current() -> Option<Self> {
        let (_, name) = describe(parent_id())?;
        // Claude Code's own installer names the program after its version.
        any_wildcard("*claude* *codex* *cursor* 2.*.*", &name.to_ascii_lowercase())
            .then(|| Self { id: parent_id(), namespace: namespace() })
    }

    /// True only where that is certain.
    pub fn is_gone(&self) -> bool {
        kill(Pid::from_raw(self.id.cast_signed()), None) == Err(Errno::ESRCH) && self.namespace == namespace()
    }

    /// How far above this process it is: 0 for the parent.
    pub fn generation(&self) -> Option<usize> {
        let parent_of = |process: &u32| describe(*process).map(|(parent, _)| parent).filter(|parent| *parent > 1);
        let found = std::iter::successors(Some(parent_id()), parent_of)
            .take(MAX_GENERATIONS)
            .position(|ancestor| ancestor == self.id);
        found.filter(|_| self.namespace == namespace())
    }
}

fn namespace() -> String {
    std::fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into_owned()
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
