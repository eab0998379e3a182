//! Files on another machine or in a running container, which neither the fence nor undo covers.

use std::path::Path;

use super::marks;
use super::types::{Access, Act, Effect};
use crate::base::pattern::any_wildcard;
use crate::world::paths;

/// Stands for the working directory and the home folder of any container or other machine.
pub const FOREIGN_HOME: &str = "/container";

/// Folders that exist for things that may be thrown away.
const SCRATCH: &str = "/tmp/* /var/tmp/* /dev/shm/* /run/* /var/run/* /var/cache/* \
    /var/lib/apt/lists*";
/// Names, at any depth, of what programs make again by themselves.
const REMADE: &str = "node_modules __pycache__ .cache .pytest_cache *.pyc *.pid *.sock *.tmp \
    *.new *.part";
/// On a server these may be what is live, but in a container here they are a build's output.
const BUILT: &str = "build dist target .next .nuxt .turbo .vite .venv cache tmp coverage";

/// `Elsewhere` is a place that is not this machine, and whose files outlast the command.
#[derive(Clone)]
pub enum Elsewhere {
    Machine(String),
    /// A container that runs on this machine.
    Container(String),
}

impl Elsewhere {
    /// The effect of an access to an absolute path there, if it destroys something of worth.
    pub fn loss(&self, access: Access, path: &str) -> Option<Effect> {
        if !matches!(access, Access::Delete | Access::DeleteTree) || self.is_disposable(path) {
            return None;
        }
        let path =
            path.strip_prefix(FOREIGN_HOME).map_or(path.to_owned(), |rest| format!("~{rest}"));
        let what = match self {
            Self::Machine(name) => format!("deletes {path} on {name}"),
            Self::Container(name) => format!("deletes {path} in the container {name}"),
        };
        Some(Effect::act(Act::DestroyElsewhere, &what))
    }

    fn is_disposable(&self, path: &str) -> bool {
        let path = paths::normalized(Path::new(&*marks::unglobbed(path)));
        let path = path.to_string_lossy();
        let is_remade = |name| {
            any_wildcard(REMADE, name)
                || (matches!(self, Self::Container(_)) && any_wildcard(BUILT, name))
        };
        any_wildcard(SCRATCH, &path) || path.split('/').any(is_remade)
    }
}
