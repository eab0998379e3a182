//! The processes above and below this one.

use std::os::unix::process::parent_id;
use std::process::Command;

use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::base::pattern::any_wildcard;

/// More than any real chain of processes has. It ends a loop that reused ids could make.
const MAX_GENERATIONS: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    id: u32,
    /// Ids are used again, so this tells two processes of one id apart.
    started: String,
    /// An id means nothing in another container or sandbox.
    namespace: String,
}

struct Description {
    process: Process,
    parent: u32,
    name: String,
}

impl Process {
    /// The installed hook command ends in `exec`, so a hook's parent is its host.
    pub fn host() -> Option<Self> {
        describe(parent_id()).filter(|found| is_host_name(&found.name)).map(|found| found.process)
    }

    /// The parent first.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        std::iter::successors(describe(parent_id()), |child| describe(child.parent))
            .take(MAX_GENERATIONS)
            .map(|found| found.process)
    }

    /// The ids of all processes below this one.
    pub fn descendants() -> Vec<Pid> {
        let all: Vec<(u32, u32)> = if cfg!(target_os = "linux") {
            let ids = files::entries("/proc".as_ref())
                .filter_map(|entry| files::name_of(&entry).parse().ok());
            ids.filter_map(|id| Some((id, describe(id)?.parent))).collect()
        } else {
            let listing = Command::new("ps")
                .args(["-A", "-o", "pid=,ppid=,ucomm="])
                .output()
                .map(|output| output.stdout)
                .unwrap_or_default();
            let pair = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [id, parent, name, ..] if name != "ps" => id.parse().ok().zip(parent.parse().ok()),
                _ => None,
            };
            String::from_utf8_lossy(&listing).lines().filter_map(pair).collect()
        };
        let (mut found, mut visited) = (vec![std::process::id()], 0);
        while let Some(&above) = found.get(visited) {
            found.extend(all.iter().filter(|(_, parent)| *parent == above).map(|(id, _)| *id));
            visited += 1;
        }
        found[1..].iter().map(|id| Pid::from_raw(id.cast_signed())).collect()
    }

    /// True only where that is certain.
    pub fn is_gone(&self) -> bool {
        kill(Pid::from_raw(self.id.cast_signed()), None) == Err(Errno::ESRCH)
            && self.namespace == namespace()
    }

    pub fn file_name(&self) -> String {
        format!("{}-{}", self.id, self.started)
    }
}

fn is_host_name(name: &str) -> bool {
    // Claude Code's own installer names the program after its version.
    semver::Version::parse(name).is_ok()
        || any_wildcard("*claude* *codex* *cursor*", &name.to_ascii_lowercase())
}

fn namespace() -> String {
    std::fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into_owned()
}

fn describe(id: u32) -> Option<Description> {
    let found = |parent: &str, started: String, name: &str| {
        Some(Description {
            process: Process { id, started, namespace: namespace() },
            parent: parent.parse().ok()?,
            name: name.to_owned(),
        })
    };
    if cfg!(target_os = "linux") {
        // The kernel cuts a long name off, even in the middle of a character.
        let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<&str> = fields.split_whitespace().collect();
        return found(fields.get(1)?, fields.get(19)?.to_string(), name);
    }
    let output = Command::new("ps")
        .args(["-o", "ppid=,lstart=,ucomm=", "-p", &id.to_string()])
        .env("LC_ALL", "C")
        .output()
        .ok()?;
    let line = String::from_utf8_lossy(&output.stdout);
    let fields: Vec<&str> = line.split_whitespace().collect();
    found(fields.first()?, fields.get(1..6)?.concat(), fields.get(6)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_known_by_its_name_or_by_any_version() {
        for name in ["claude", "Cursor", "codex-x86_64-un", "2.1.358", "3.0.0", "10.2.0-beta.1"] {
            assert!(is_host_name(name), "{name}");
        }
        for name in ["bash", "python3.12.1", "2.backup.sh", "7z"] {
            assert!(!is_host_name(name), "{name}");
        }
    }
}
