//! `harness away` and `harness back`.

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use crate::base::text::counted;
use crate::base::time;
use crate::guard::consent::{Approvals, Speaker};
use crate::hosts;
use crate::sessions::desk::{Desk, away};
use crate::world::World;

const ONLY_A_PERSON: &str = "only the person can say whether they are away";

/// Has questions refuse and wait in the list from now on.
pub fn leave(Context { guard, ui }: &mut Context) -> Result<()> {
    ensure_no_agent(&guard.world)?;
    away::leave(&guard.world.env)?;
    ui.done(
        "You are away. Questions are refused and wait in `harness status --all`, and agents carry \
         on with other work. Enter `harness back` when you return.",
    )
}

/// Lets hosts ask again, and says how much has piled up.
pub fn come_back(Context { guard, ui }: &mut Context) -> Result<()> {
    ensure_no_agent(&guard.world)?;
    away::come_back(&guard.world.env)?;
    let desk = Desk::load(&guard.world.env);
    match desk.seats.iter().map(|seat| seat.questions().len()).sum() {
        0 => ui.done("You are back. Nothing waits for you."),
        count => ui.done(format_args!(
            "You are back. `harness status --all` has {} for you.",
            counted(count, "question")
        )),
    }
}

/// The sentence that tells a person who has forgotten it that they count as away.
pub fn reminder(since: u64) -> String {
    let duration = time::brief(time::age(since));
    format!(
        "You have been away for {duration}, so questions are refused. `harness back` ends that."
    )
}

/// It needs no terminal, so that a screen lock can run it.
fn ensure_no_agent(world: &World) -> Result<()> {
    ensure!(!hosts::is_agent_shell(&world.env), ONLY_A_PERSON);
    Approvals::of(world).ensure_person(Speaker::Terminal).context(ONLY_A_PERSON)
}
