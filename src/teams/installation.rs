//! What a team needs to know of how the guard is installed.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::hosts::Host;
use crate::world::{Environment, Repo, World};

/// An installation answers for the hosts' settings, which a team never reads itself.
pub trait Installation {
    /// Why the guard would not fire if `host` were started in this world, with the remedy.
    fn obstacle(&self, world: &World, host: &'static Host) -> Option<String>;

    /// Gives a new worktree the skills, roles and entries that git does not bring along.
    fn furnish(&self, env: &Environment, worktree: &Repo) -> Result<()>;

    /// Every `permissions.deny` entry that is in force in a checkout.
    fn denials(&self, env: &Environment, checkout: &Repo) -> BTreeSet<String>;

    /// The entries that were in force when the guard was installed.
    fn recorded_denials(&self, env: &Environment, checkout: &Repo) -> Result<BTreeSet<String>>;
}
