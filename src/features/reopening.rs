//! Taking up a committed feature again, after a rebase, a formatter or a reviewer's comment.

use anyhow::{Context, Result, ensure};

use super::folder::MANIFEST;
use super::{Fact, Feature, Features, Folder, Reopening};
use crate::base::text::{first_few, one_line};

impl Features<'_> {
    /// Opens the feature in this checkout, and sends the `tasks` back with `reason` as their
    /// finding. The plan stays approved, and the whole change needs its review again.
    pub fn reopen(&self, feature: Feature, tasks: &[String], reason: &str) -> Result<Feature> {
        let feature = self.note_landing(feature)?;
        let name = &feature.name;
        ensure!(!feature.is_task_list(), "`{name}` is a list of tasks, so run the list again");
        ensure!(feature.cancelled.is_none(), "`{name}` is cancelled");
        ensure!(
            feature.is_closed
                || (feature.release.landed.is_some() && feature.working_branch().is_none()),
            "`{name}` is still open. {}",
            self.next_move(&feature)?
        );
        let root = self.world.root();
        ensure!(
            Folder { root, name }.path(MANIFEST).exists(),
            "this checkout lacks {}; switch to the branch that has `{name}`",
            feature.folder().shown("")
        );
        let mut ids = Vec::new();
        for task in tasks {
            let planned = feature.task(task).with_context(|| {
                let known = first_few(feature.tasks().iter().map(|task| &task.id));
                format!("`{name}` has no task `{}`; it has {known}", one_line(task, 80))
            })?;
            ids.push(planned.id.clone());
        }
        let reopening =
            Reopening { root: root.to_owned(), tasks: ids, reason: one_line(reason, 2000) };
        self.record(name, vec![Fact::Reopened(reopening)])
    }
}
