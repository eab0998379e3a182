//! A ticket: what the hook tells the wrapper about one call.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::widening::Widening;
use crate::base::record::Record;
use crate::config::Config;
use crate::effects::Step;
use crate::world::{Rights, World, Writable};

/// A ticket says what one call may write.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    /// The top of the project.
    pub root: PathBuf,
    /// What every call of the session may write.
    pub writable: Vec<Writable>,
    /// Stands in for a temporary folder that could not be granted whole.
    pub(super) spare_temporary: Option<PathBuf>,
    pub(super) widening: Widening,
    pub(super) wants_fence: bool,
    pub(super) wants_mask: bool,
    /// The subagent that made the call.
    pub(super) agent: Option<String>,
    /// The wrapper leaves its receipt at the first of these that it can write.
    pub(super) receipts: Vec<PathBuf>,
}

/// A leave says on whose word a call runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leave {
    Judge,
    /// The person has approved it, or it runs only if they say yes to the host.
    Person,
}

impl Record for Ticket {}

impl Ticket {
    /// The ticket for a call with these steps.
    pub fn new(world: &World, config: &Config, steps: &[Step], leave: Leave) -> Self {
        let mut writable = Vec::new();
        let mut spare_temporary = None;
        let mut widening = Widening::default();
        if config.wants_fence {
            writable = world.boundary.writable();
            spare_temporary = world.boundary.spare_temporary(&writable);
            if let Some(path) = spare_temporary.clone() {
                writable.push(Writable { path, rights: Rights::All });
            }
            // A path that is not text cannot be stored, and stays outside the fence.
            writable.retain(|entry| entry.path.to_str().is_some());
            widening = Widening::of(world, &writable, steps, leave == Leave::Person);
        }
        Self {
            root: world.root().to_owned(),
            writable,
            spare_temporary,
            widening,
            wants_fence: config.wants_fence,
            wants_mask: config.wants_mask,
            agent: None,
            receipts: Vec::new(),
        }
    }

    /// The same without what was granted to its call alone.
    pub(super) fn narrowed(self) -> Self {
        Self { widening: Widening::default(), ..self }
    }
}
