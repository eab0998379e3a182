//! The end of a run: a feature gets its version, and its record is committed.

use anyhow::Result;

use super::{Ending, Lead};
use crate::base::text::first_few;
use crate::features::contract::State;
use crate::features::{Fact, INTEGRATED, PROJECT_DECISIONS};
use crate::world::git::literal;

impl Lead<'_, '_> {
    pub(super) fn close(&mut self, name: &str) -> Result<Ending> {
        let team = self.team;
        let (features, feature) = (&team.features, team.features.get(name)?);
        if feature.is_task_list() && feature.are_tasks_done() {
            self.rebuild()?;
            self.reap_all(&feature)?;
            features.record(&feature.name, vec![Fact::Closed])?;
            return Ok(Ending::Landed);
        }
        if feature.state() != State::Complete
            || !features.agenda(&feature, false)?.text.is_empty()
            || !features.is_reviewed_as_it_is(&feature)?
        {
            return self.waiting(name);
        }
        let mut paths = vec![feature.folder().shown("")];
        if features.needs_bump(&feature) {
            let bump = features.bump(&feature, None, None)?;
            let mixed =
                first_few(bump.files.iter().filter(|file| !bump.carried.contains_key(*file)));
            if !mixed.is_empty() {
                return Ok(Ending::Waiting(format!(
                    "Will you commit the release yourself? The tasks have landed, but {mixed} also had uncommitted changes of yours."
                )));
            }
            paths.extend(bump.files);
        }
        features.snapshot(&features.get(name)?, INTEGRATED)?;
        features.catch_up_specs(&feature.name)?;
        paths.extend(
            team.trunk.root.join(PROJECT_DECISIONS).exists().then(|| PROJECT_DECISIONS.to_owned()),
        );
        let changed = team.trunk.changes(
            &team.trunk.root,
            crate::world::git::Look::Untracked,
            &literal(paths.iter().map(AsRef::as_ref)),
        )?;
        paths.retain(|path| {
            changed.iter().any(|change| {
                change.path.starts_with(path)
                    || std::path::Path::new(path).starts_with(&change.path)
            })
        });
        if !paths.is_empty() {
            // Naming the paths leaves whatever else is staged as it is.
            let named = || paths.iter().map(|path| format!(":(literal){path}"));
            team.trunk.git(["add", "--all", "--"]).args(named()).uninterrupted().output()?;
            team.trunk
                .git([
                    "commit",
                    "--quiet",
                    "--message",
                    &format!("{name}: version and record"),
                    "--",
                ])
                .args(named())
                .output()?;
        }
        self.reap_all(&feature)?;
        features.close(features.get(name)?)?;
        Ok(Ending::Landed)
    }
}
