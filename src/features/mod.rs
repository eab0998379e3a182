//! Features: work that is held to an approved plan and an independent review.
//!
//! A feature is a journal of facts that only this engine writes. `feature` folds them into what the gates read, and
//! `audit` writes them out under `specs/<feature>/` for people, from where they are never read back by a gate.

mod agents;
pub mod audit;
mod breaker;
mod brief;
mod content;
pub mod contract;
mod copies;
mod decisions;
pub mod discovery;
mod facts;
mod feature;
mod feature_files;
mod folder;
pub mod gates;
mod journal;
mod lifecycle;
mod next_move;
pub mod plan;
mod proposal;
mod readiness;
mod release;
mod staffing;
mod strays;
pub mod verdict;
pub mod versions;

use std::path::PathBuf;

pub use agents::Report;
pub use content::Files;
pub use copies::{counterpart, share_repository};
pub use decisions::{Agenda, Answer};
pub use facts::{
    Agent, Approval, Bump, Cause, Class, Consent, Coordinator, Dispatch, Ending, Fact, Finding,
    Grant, JournalEntry, Opening, Outcome, Reading, Reset, Reviewed, Severity, Snapshot, Stray,
    Task, Trip, Verdict,
};
pub use feature::{Feature, INTEGRATED, Progress, Status};
pub use folder::{Folder, PROJECT_DECISIONS};
pub use lifecycle::{is_name, name_for};
pub use next_move::Job;
pub use proposal::waves;

use crate::config::{Config, Pipeline};
use crate::world::World;

/// The task under which the review of the whole change is recorded.
pub const INTEGRATION: &str = "integration";

/// The features of one repository.
pub struct Features<'a> {
    world: &'a World,
    limits: &'a Pipeline,
    state: PathBuf,
}

impl<'a> Features<'a> {
    /// `None` outside a repository.
    pub fn of(world: &'a World, config: &'a Config) -> Option<Self> {
        world.repo.as_ref().map(|_| Self {
            world,
            limits: &config.pipeline,
            state: world.state_dir(),
        })
    }
}

/// The limits on documents and prompts count four characters as a token. Zero is no limit.
fn tokens_over(text: &str, limit: u32) -> Option<usize> {
    Some(text.chars().count() / 4).filter(|tokens| limit > 0 && *tokens > limit as usize)
}
