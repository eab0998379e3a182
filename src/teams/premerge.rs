//! The gate before a task lands. Every step runs, and all failures are reported.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::Team;
use super::integrate::Candidate;
use crate::base::files::name_of;
use crate::base::pattern::covers;
use crate::hosts::event::{Action, ToolCall};
use crate::install::Site;
use crate::policy::Verdict;
use crate::world::Repo;
use crate::world::git::literal;

impl Team<'_> {
    pub(super) fn premerge(&self, candidate: &Candidate) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        for path in &candidate.files {
            match self.against_policy(path) {
                Some(failure) => failures.push(failure),
                None => failures.extend(self.against_ownership(candidate, path)?),
            }
        }
        failures.extend(self.against_history(candidate));
        failures.truncate(20);
        failures.extend(
            self.removed_denials(candidate)?
                .into_iter()
                .map(|entry| format!("`{entry}` is missing from permissions.deny")),
        );
        if let Some(checks) =
            self.guard.config.pipeline.team_checks.as_ref().filter(|checks| !checks.is_empty())
        {
            failures.extend(self.run_checks(candidate, checks)?);
        }
        Ok(failures)
    }

    /// Nobody is there to be asked, so a question fails it too.
    pub(super) fn against_policy(&self, path: &Path) -> Option<String> {
        let edit = Action::Edit(self.trunk.root.join(path).to_string_lossy().into_owned());
        let assessment = self.guard.assess(&ToolCall::new("Edit", edit), &mut []);
        let finding = assessment
            .decisive()
            .into_iter()
            .next()
            .filter(|finding| finding.verdict >= Verdict::Ask)?;
        Some(format!("{}: it {}", finding.rule, finding.harm))
    }

    /// A secret that a later commit removes would land all the same.
    fn against_history(&self, candidate: &Candidate) -> Vec<String> {
        let (touched, lasting) =
            (BTreeSet::from_iter(&candidate.touched), BTreeSet::from_iter(&candidate.files));
        let failures = touched.difference(&lasting).filter_map(|path| self.against_policy(path));
        failures
            .map(|failure| format!("{failure}, in an earlier commit that must be squashed away"))
            .collect()
    }

    fn against_ownership(&self, candidate: &Candidate, path: &Path) -> Result<Option<String>> {
        if name_of(path) == "VERSION" {
            return Ok(Some(format!(
                "it changes {}, which is bumped only on trunk",
                path.display()
            )));
        }
        if !self.shared_files().iter().any(|entry| covers(entry, path)) {
            return Ok(None);
        }
        // Adding to a file whose last line has no end changes no line.
        let diff = self.trunk.git([
            "diff",
            "--numstat",
            "--ignore-space-at-eol",
            &candidate.head,
            &candidate.tip,
            "--",
        ]);
        let counts = diff.args(literal([path].into_iter())).line()?;
        let removes_lines = counts.split('\t').nth(1).is_some_and(|removed| removed != "0");
        Ok(removes_lines.then(|| {
            format!("it changes lines of {}, to which tasks may only add", path.display())
        }))
    }

    /// Those recorded at the install that trunk has lost, and those of trunk that the task would take away.
    fn removed_denials(&self, candidate: &Candidate) -> Result<Vec<String>> {
        let site = Site { env: &self.guard.world.env, repo: Some(self.trunk) };
        let present = Site::denied(site);
        let mut removed: Vec<String> =
            site.installation()?.unwrap_or_default().denied.difference(&present).cloned().collect();
        if candidate
            .files
            .iter()
            .any(|path| crate::hosts::ALL.iter().any(|host| host.keeps_denials_in(path)))
        {
            self.stage(&candidate.tip)?;
            removed.extend(
                present
                    .difference(&Site::denied(Site {
                        repo: Repo::at(&self.staging()).as_ref(),
                        ..site
                    }))
                    .cloned(),
            );
        }
        Ok(removed)
    }
}
