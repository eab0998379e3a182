//! The processes that a team starts: workers, checks and the commands of `team.setup`.

use std::path::Path;

use anyhow::Result;

use super::ledger::TeamEvent;
use super::team::Team;
use crate::features::checks::{RunEvent, Runner};
use crate::guard::kept::Keepers;

impl Team<'_> {
    /// Starts processes that cannot outlive the lead.
    pub(super) fn keepers(&self) -> Keepers<'_> {
        Keepers { guard: self.guard, folder: self.state.clone() }
    }

    /// Runs the project's own commands in a worktree.
    pub(super) fn runner<'r>(
        &'r self,
        checkout: &'r Path,
        listener: &'r mut dyn FnMut(RunEvent) -> Result<()>,
    ) -> Runner<'r> {
        Runner { keepers: self.keepers(), checkout, listener }
    }

    /// Writes in the ledger how such a command gets on, and lets other work be done while it runs.
    pub(super) fn follow(
        &self,
        subject: &str,
        event: &RunEvent,
        meanwhile: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let subject = subject.to_owned();
        self.ledger.log(match event {
            RunEvent::Waiting => return meanwhile(),
            RunEvent::Began(command) => {
                TeamEvent::Running { subject, command: (*command).to_owned() }
            }
            RunEvent::Ended(ended) => {
                let success = ended.exit_code == 0;
                let outcome =
                    if success { ended.summary() } else { ended.account(&self.guard.world) };
                TeamEvent::Ran { subject, success, seconds: ended.seconds, outcome }
            }
        });
        Ok(())
    }
}
