//! The real hosts against a scripted model. `.ci/run` installs them and runs these.
//!
//! Every command here is harmless: the worst that one could do is remove a canary in its own
//! sandbox.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod agent;
mod boundary;
mod consent;
mod desk;
mod feature;
mod fence;
mod further_hosts;
mod guard;
mod install;
mod mask;
mod mcp;
mod model;
mod night;
mod screen;
mod sessions;
mod team;
mod undo;
mod watch;

#[test]
fn predicted_arguments_are_the_ones_that_zsh_passes() {
    support::walk::compare_with("zsh");
}
