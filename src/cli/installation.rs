//! What teams are told about the install, which they do not read themselves.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::hosts::Host;
use crate::install::{self, Site, doctor};
use crate::teams::Installation;
use crate::world::{Environment, Repo, World};

/// This installation is the one that `harness install` has written into the hosts' files.
pub struct HostFiles;

impl Installation for HostFiles {
    fn obstacle(&self, world: &World, host: &'static Host) -> Option<String> {
        doctor::obstacle(world, host)
    }

    fn furnish(&self, env: &Environment, worktree: &Repo) -> Result<()> {
        install::furnish(Site { env, repo: Some(worktree) })
    }

    fn denials(&self, env: &Environment, checkout: &Repo) -> BTreeSet<String> {
        Site { env, repo: Some(checkout) }.denied()
    }

    fn recorded_denials(&self, env: &Environment, checkout: &Repo) -> Result<BTreeSet<String>> {
        let site = Site { env, repo: Some(checkout) };
        Ok(site.installation()?.unwrap_or_default().denied)
    }
}
