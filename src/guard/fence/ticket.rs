//! A ticket: what the hook tells the wrapper about one call.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::widening::Widening;
use crate::base::record::Record;
use crate::base::text::listed;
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
    /// Whether `writable` and `spare_temporary` are left to the session's standing ticket.
    #[serde(default)]
    pub(super) follows_standing: bool,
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
        let mut ticket = Self::blank(world, config);
        if config.wants_fence {
            let mut writable = world.boundary.writable();
            ticket.spare_temporary = world.boundary.spare_temporary(&writable);
            if let Some(path) = ticket.spare_temporary.clone() {
                writable.push(Writable { path, rights: Rights::All });
            }
            // A path that is not text cannot be stored, and stays outside the fence.
            writable.retain(|entry| entry.path.to_str().is_some());
            ticket.widening = Widening::of(world, &writable, steps, leave == Leave::Person);
            ticket.writable = writable;
        }
        ticket
    }

    /// The ticket for a command that the engine runs in one checkout. It is granted nothing for
    /// what it names, since no judge has passed that.
    pub fn for_checkout(world: &World, config: &Config, checkout: &Path, command: &str) -> Self {
        let mut there = World::at(world.env.clone(), checkout.to_owned());
        for folder in world.boundary.granted() {
            there.boundary.grant(folder);
        }
        there.boundary.make_base_folders();
        there.boundary.make_tool_folders(|program| listed(command, program));
        Self::new(&there, config, &[], Leave::Judge)
    }

    /// The ticket for a call that only reads. Listing the boundary would take longer than judging
    /// the call, and an older list serves it as well.
    pub fn for_reading(world: &World, config: &Config, steps: &[Step]) -> Self {
        let widening = Widening::of(world, &[], steps, false);
        Self { follows_standing: true, widening, ..Self::blank(world, config) }
    }

    fn blank(world: &World, config: &Config) -> Self {
        Self {
            root: world.root().to_owned(),
            writable: Vec::new(),
            follows_standing: false,
            spare_temporary: None,
            widening: Widening::default(),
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
