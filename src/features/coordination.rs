//! Keeping a session's feature moving: its dead agents, and the moves that are its own.

use anyhow::Result;

use super::contract::{Role, State};
use super::{Feature, Features};

impl Features<'_> {
    /// Ends the agents of a session whose host has started anew, and gives what they worked on.
    /// That counts against no task.
    pub fn end_lost_agents(&self, feature: &Feature, session: &str) -> Result<Vec<String>> {
        let mut subjects = Vec::new();
        for agent in &feature.run.running {
            if agent.session.as_deref() == Some(session) {
                let detail = "its session was interrupted; what it had written is still there";
                self.interrupt(feature, agent, 0, detail)?;
                subjects.push(agent.subject().to_owned());
            }
        }
        Ok(subjects)
    }

    /// The next move, if it waits for no person, agent or team, but for the coordinator alone.
    pub fn coordinators_move(&self, feature: &Feature) -> Result<Option<String>> {
        let run = &feature.run;
        let is_with_others = !run.running.is_empty()
            || !run.waiting.is_empty()
            || run.merged.is_some()
            || feature.branch.is_some();
        // Whether there is to be a pull request, and when, is the person's to say.
        if is_with_others
            || feature.hold().is_some()
            || feature.review.is_solo
            || feature.release.landed.is_some()
        {
            return Ok(None);
        }
        let is_own = if feature.awaits_first_approval() {
            let drafter = self.next_drafter(feature)?;
            let is_past_interview = feature.stage() != State::Intake;
            (is_past_interview && drafter.is_some_and(|role| role != Role::RequirementsAnalyst))
                || self.granted_plan(feature)?.is_some()
        } else {
            !feature.needs_approval()?
                && self.agenda(feature, false)?.is_empty()
                && self.landing(feature)?.is_none()
        };
        if is_own { self.next_move(feature).map(Some) } else { Ok(None) }
    }
}
