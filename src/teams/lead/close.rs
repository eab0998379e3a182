//! The end of a run: a feature gets its version, and its record is committed.

use std::path::Path;

use anyhow::Result;

use super::outcome::RunOutcome;
use super::state::Lead;
use crate::base::id::FeatureName;
use crate::base::text::first_few;
use crate::features::contract::State;
use crate::features::{Fact, Feature, INTEGRATED, PROJECT_DECISIONS};
use crate::world::git::{Look, literal};

impl Lead<'_, '_> {
    /// Closes a run that has nothing left to do, or says what it waits for.
    pub(super) fn close(&mut self, name: &FeatureName) -> Result<RunOutcome> {
        let features = &self.team.features;
        let feature = features.get(name)?;
        if feature.is_task_list() && feature.are_tasks_done() {
            self.rebuild()?;
            self.reap_all(&feature)?;
            features.record(name, vec![Fact::Closed])?;
            return Ok(RunOutcome::Landed);
        }
        let is_releasable = feature.state() == State::Complete
            && features.agenda(&feature, false)?.is_empty()
            && features.is_reviewed_as_it_is(&feature)?;
        if is_releasable { self.release(&feature) } else { self.waiting(name) }
    }

    fn release(&self, feature: &Feature) -> Result<RunOutcome> {
        let features = &self.team.features;
        let name = &feature.name;
        let mut paths = vec![feature.folder().shown("")];
        if features.needs_bump(feature) {
            let bump = features.bump(feature, None, None)?;
            let mixed =
                first_few(bump.files.iter().filter(|file| !bump.carried.contains_key(*file)));
            if !mixed.is_empty() {
                return Ok(RunOutcome::Waiting(format!(
                    "Will you commit the release yourself? \
                     The tasks have landed, but {mixed} also had uncommitted changes of yours."
                )));
            }
            paths.extend(bump.files);
        }
        features.snapshot(&features.get(name)?, INTEGRATED)?;
        features.catch_up_specs(name)?;
        if self.team.trunk.root.join(PROJECT_DECISIONS).exists() {
            paths.push(PROJECT_DECISIONS.to_owned());
        }
        self.commit_on_trunk(&paths, &format!("{name}: version and record"))?;
        self.reap_all(feature)?;
        features.close(features.get(name)?)?;
        Ok(RunOutcome::Landed)
    }

    /// Commits those of `paths` that have changed. Whatever else is staged stays as it is.
    fn commit_on_trunk(&self, paths: &[String], message: &str) -> Result<()> {
        let trunk = self.team.trunk;
        let paths = paths.iter().map(Path::new);
        let changes = trunk.changes(&trunk.root, Look::Untracked, &literal(paths.clone()))?;
        let mut pathspecs = Vec::new();
        for path in paths {
            // Either may be a folder that holds the other.
            let overlaps = |other: &Path| other.starts_with(path) || path.starts_with(other);
            if changes.iter().any(|change| overlaps(&change.path)) {
                pathspecs.push(format!(":(literal){}", path.display()));
            }
        }
        if !pathspecs.is_empty() {
            trunk.git(["add", "--all", "--"]).args(&pathspecs).uninterrupted().output()?;
            trunk
                .git(["commit", "--quiet", "--message", message, "--"])
                .args(pathspecs)
                .output()?;
        }
        Ok(())
    }
}
