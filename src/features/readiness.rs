//! Whether a job may start now, for the dispatch gate and for a team's lead alike.

use anyhow::Result;

use super::folder::DISCOVERY;
use super::{Class, Fact, Feature, Features, Job, Status};
use crate::base::text::first_few;
use crate::features::contract::Role;

impl Feature {
    /// The documents that are no longer as they were approved.
    pub fn changed_documents(&self) -> Result<Vec<String>> {
        let Some(approval) = self.approval() else {
            return Ok(Vec::new());
        };
        Ok(super::content::differing(&approval.documents, &self.folder().hashes()?))
    }
}

impl Features<'_> {
    /// The first dispatch that needs a complete discovery records that it is.
    pub fn discovered(&self, feature: &Feature, role: Role) -> Option<Fact> {
        (feature.planning.as_ref().is_some_and(|planning| !planning.is_discovered)
            && role != Role::RequirementsAnalyst)
            .then(|| Fact::Discovered(feature.folder().hash(DISCOVERY).unwrap_or_default()))
    }

    /// Why this job may not start now, whoever would run it.
    pub fn obstacle(&self, feature: &Feature, job: &Job) -> Result<Option<String>> {
        let (name, Job { role, task }) = (&feature.name, job);
        let harm = match (role, task) {
            _ if !feature.run.trips.is_empty() => {
                format!("the breaker of `{name}` has tripped: {}", first_few(&feature.run.trips))
            }
            _ if feature.review.degraded.is_some() => {
                format!("`{name}` is degraded, and the person has not agreed")
            }
            (Role::Coordinator, _) => "the coordinator is the session itself".to_owned(),
            (_, None) if role.implements() || role.inspects() => {
                format!("dispatches the {role} without a task")
            }
            (Role::RequirementsAnalyst, _) => return Ok(feature.out_of_turn(job)),
            (_, None) if self.discovery(feature).1.is_empty() => {
                return Ok(feature.out_of_turn(job));
            }
            (_, None) => format!("the discovery of `{name}` is not complete"),
            _ if feature.awaits_first_approval() => {
                format!("no person has approved the plan of `{name}`")
            }
            (_, Some(_)) => match feature.changed_documents()? {
                changed if changed.is_empty() => {
                    return Ok(feature
                        .out_of_turn(job)
                        .or_else(|| self.has_no_retry_left(feature, job)));
                }
                changed => format!(
                    "the approval of `{name}` no longer holds: {} changed",
                    first_few(changed)
                ),
            },
        };
        Ok(Some(harm))
    }

    fn has_no_retry_left(&self, feature: &Feature, job: &Job) -> Option<String> {
        let task = job.task.as_ref().filter(|_| job.role.implements())?;
        let (progress, allowed) = (feature.progress(task), self.limits.retries.mechanical);
        (progress.status == Status::Done && progress.failures.get(&Class::Mechanical).copied().unwrap_or(0) >= allowed)
            .then(|| format!("`{task}` is done and has no retry left, so more work on it needs a changed plan"))
    }
}
