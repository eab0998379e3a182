//! Holding a dispatch or a commit until the engine has seen the checks pass.

use anyhow::Result;

use super::context::Gates;
use super::{Gate, Objection, Prerequisite};
use crate::features::{Feature, INTEGRATION, Job, Occasion};

impl Gates<'_> {
    /// Objects to a job that is in turn, but for the checks that come before it.
    pub(super) fn unchecked_job(
        &mut self,
        feature: &Feature,
        job: &Job,
    ) -> Result<Option<Objection>> {
        let commands = self.features.check_commands(feature);
        let due = if job.task.as_deref() == Some(INTEGRATION) {
            // The files may have changed since the last run.
            self.features.due_in_session(feature)?
        } else {
            feature.checks_before(job, commands)
        };
        let subject = match due {
            None => return Ok(None),
            Some(Occasion::Base) => "the untouched base".to_owned(),
            Some(Occasion::Whole) => "the whole change".to_owned(),
            Some(_) => format!("`{}`", job.task.as_deref().unwrap_or_default()),
        };
        Ok(Some(self.await_checks(Gate::Dispatch, feature, &subject)))
    }

    /// Objects to the commit of a change on which the checks have not passed.
    pub(super) fn unchecked_commit(&mut self, feature: &Feature) -> Result<Option<Objection>> {
        if !self.features.limits.commit_requires_review
            || !feature.are_tasks_done()
            || feature.release.landed.is_some()
            || self.features.is_result_checked(feature)?
        {
            return Ok(None);
        }
        Ok(Some(self.await_checks(Gate::Commit, feature, "the whole change")))
    }

    fn await_checks(&mut self, gate: Gate, feature: &Feature, subject: &str) -> Objection {
        self.ruling.prerequisites.push(Prerequisite::RunChecks(feature.name.clone()));
        let harm = format!("the checks of `{}` have not passed on {subject}", feature.name);
        gate.objection(harm, self.features.move_for_checks(feature))
    }
}
