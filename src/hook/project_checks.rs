//! `harness hook checks`: the process in which a session's feature has its checks run.

use std::io::Write;

use anyhow::{Context, Result, ensure};

use crate::base::diagnostics::Logged;
use crate::features::Features;
use crate::features::checks::session::FEATURE_VARIABLE;
use crate::guard::Guard;
use crate::hosts::{Host, is_agent_shell};
use crate::world::{Environment, World};

/// Runs the checks that are due, prints how they get on, and gives the exit status.
#[inline(never)] // A tool call would pay for its stack.
pub fn run(host: &'static Host) -> u8 {
    let Err(error) = run_checks(host) else {
        return 0;
    };
    writeln!(std::io::stdout(), "The checks could not be run: {error:#}").logged();
    1
}

fn run_checks(host: &'static Host) -> Result<()> {
    let env = Environment::capture();
    // An agent would choose the environment, and so the result.
    ensure!(!is_agent_shell(&env), "only a hook starts them");
    // A host may end all that is left of a hook's session.
    nix::unistd::setsid().logged();
    let guard = Guard::new(host, World::at(env, std::env::current_dir()?));
    let name = guard.world.env.get(FEATURE_VARIABLE).context("only a hook starts them")?;
    let features = Features::of(&guard).context("there is no repository")?;
    features.run_checks(&guard, name, &mut std::io::stdout())
}
