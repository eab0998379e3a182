//! The processes above and below this one.

mod description;
#[cfg(not(target_os = "macos"))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;

use std::collections::VecDeque;
use std::os::unix::process::parent_id;

use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use self::description::Description;
#[cfg(not(target_os = "macos"))]
use self::linux::{all_ids, arguments, describe, namespace};
#[cfg(target_os = "macos")]
use self::macos::{all_ids, arguments, describe, namespace};

/// More than any real chain of processes has. It ends a loop that reused ids could make.
const MAX_GENERATIONS: usize = 4096;

/// What a Node.js process is called, whichever program it runs.
const NODE_NAMES: [&str; 3] = ["node", "MainThread", "node-MainThread"];

/// A process, in a form that can be stored and recognised later.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    id: u32,
    /// Ids are used again, so this tells two processes of one id apart.
    started: String,
    /// An id means nothing in another container or sandbox.
    namespace: String,
}

impl Process {
    fn from_description(found: Description) -> Self {
        Self { id: found.id, started: found.started, namespace: namespace() }
    }

    /// The host that runs this hook. The installed command ends in `exec`, so that is the parent.
    pub fn host(is_host_name: fn(&str) -> bool) -> Option<Self> {
        let parent = describe(parent_id())?;
        let is_named = is_host_name(&parent.name);
        let is_node = NODE_NAMES.contains(&parent.name.as_str());
        let parent = Self::from_description(parent);
        let runs_host = || {
            let words = parent.arguments();
            let programs = words.iter().filter(|word| !word.starts_with('-'));
            programs.take(2).any(|program| is_host_name(program))
        };
        (is_named || (is_node && runs_host())).then_some(parent)
    }

    /// The processes above this one, the parent first.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        std::iter::successors(describe(parent_id()), |child| describe(child.parent))
            .take(MAX_GENERATIONS)
            .map(Self::from_description)
    }

    /// The ids of all processes below this one.
    pub fn descendants() -> Vec<Pid> {
        let mut unplaced: Vec<Description> = all_ids().into_iter().filter_map(describe).collect();
        let mut parents = VecDeque::from([std::process::id()]);
        let mut descendants = Vec::new();
        while let Some(parent) = parents.pop_front() {
            for child in unplaced.extract_if(.., |process| process.parent == parent) {
                descendants.push(Pid::from_raw(child.id.cast_signed()));
                parents.push_back(child.id);
            }
        }
        descendants
    }

    /// The system's number for it.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The words with which it was started. None if they cannot be read.
    pub fn arguments(&self) -> Vec<String> {
        let words = arguments(self.id).unwrap_or_default();
        words.iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect()
    }

    /// Whether the process has certainly ended.
    pub fn is_gone(&self) -> bool {
        kill(Pid::from_raw(self.id.cast_signed()), None) == Err(Errno::ESRCH)
            && self.namespace == namespace()
    }

    /// A name for a file that belongs to this process alone.
    pub fn file_name(&self) -> String {
        format!("{}-{}", self.id, self.started)
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn the_parent_is_above_and_a_child_below_until_it_ends() {
        assert_eq!(Process::ancestors().next().unwrap().id, parent_id());

        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let process = Process::from_description(describe(child.id()).unwrap());
        assert!(Process::descendants().contains(&Pid::from_raw(child.id().cast_signed())));
        assert!(!process.is_gone());
        child.wait().unwrap();
        assert!(process.is_gone());
    }
}
