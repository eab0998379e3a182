//! A feature of one task is reviewed once: the task's review counts for the whole change.

use anyhow::Result;

use super::{Agent, Ending, Fact, Feature, Features, INTEGRATION, Outcome, Reviewed};
use crate::base::id::TaskId;

impl Features<'_> {
    /// Records the only task's pass for the whole change, if that holds nothing else.
    pub fn carry_review_over(&self, feature: Feature) -> Result<Feature> {
        self.carry_review_over_to(feature, &|feature| self.whole_change(feature))
    }

    /// The same for a caller that has its own way to the whole change.
    pub(super) fn carry_review_over_to(
        &self,
        feature: Feature,
        whole_change: &dyn Fn(&Feature) -> Result<Reviewed>,
    ) -> Result<Feature> {
        let Some(Ending { agent, outcome: Outcome::Reviewed(verdict, seen), .. }) =
            feature.review.of_only_task.as_deref()
        else {
            return Ok(feature);
        };
        if feature.is_task_list() || !feature.are_tasks_done() || feature.hold().is_some() {
            return Ok(feature);
        }
        let mut whole = whole_change(&feature)?;
        whole.files.retain(|key, _| !whole.optional.contains(key));
        if whole.files != seen.files {
            return Ok(feature);
        }
        let agent = Agent { task: Some(TaskId::new(INTEGRATION)), worktree: None, ..agent.clone() };
        let whole = Reviewed { optional: Default::default(), ..whole };
        let outcome = Outcome::Reviewed(verdict.clone(), whole);
        let ending = Ending { agent: agent.clone(), tokens: 0, outcome };
        self.record(&feature.name, vec![Fact::Started(agent), Fact::Ended(Box::new(ending))])
    }
}
