//! The gate before a task lands. Every step runs, and all failures are reported.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::staging::Candidate;
use super::team::Team;
use crate::base::files::name_of;
use crate::base::pattern::covers;
use crate::hosts;
use crate::hosts::event::{Action, ToolCall};
use crate::policy::Verdict;
use crate::world::git::literal;

const MAX_FAILING_FILES: usize = 20;

impl Team<'_> {
    /// Every reason why the candidate may not land, other than the project's checks.
    pub(super) fn premerge(&self, candidate: &Candidate) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        for path in &candidate.files {
            match self.against_policy(path) {
                Some(failure) => failures.push(failure),
                None => failures.extend(self.against_ownership(candidate, path)?),
            }
        }
        failures.extend(self.against_history(candidate));
        failures.truncate(MAX_FAILING_FILES);
        for entry in self.removed_denials(candidate)? {
            failures.push(format!("`{entry}` is missing from permissions.deny"));
        }
        Ok(failures)
    }

    /// Why the guard would not let this file be edited. With nobody to ask, a question counts too.
    pub(super) fn against_policy(&self, path: &Path) -> Option<String> {
        let edit = Action::Edit(self.trunk.root.join(path).to_string_lossy().into_owned());
        let assessment = self.guard.assess(&ToolCall::new("Edit", edit), &mut []);
        let finding = assessment.decisive().into_iter().next()?;
        if finding.verdict < Verdict::Ask {
            return None;
        }
        Some(format!("{}: it {}", finding.rule, finding.harm))
    }

    /// A secret that a later commit removes would land all the same.
    fn against_history(&self, candidate: &Candidate) -> Vec<String> {
        let touched = BTreeSet::from_iter(&candidate.touched);
        let lasting = BTreeSet::from_iter(&candidate.files);
        touched
            .difference(&lasting)
            .filter_map(|path| self.against_policy(path))
            .map(|failure| format!("{failure}, in an earlier commit that must be squashed away"))
            .collect()
    }

    /// The version is trunk's alone, and a shared file is nobody's alone.
    fn against_ownership(&self, candidate: &Candidate, path: &Path) -> Result<Option<String>> {
        let shown = path.display();
        if name_of(path) == "VERSION" {
            return Ok(Some(format!("it changes {shown}, which is bumped only on trunk")));
        }
        let is_shared = self.shared_files().iter().any(|pattern| covers(pattern, path));
        if is_shared && self.removes_lines(candidate, path)? {
            return Ok(Some(format!("it changes lines of {shown}, to which tasks may only add")));
        }
        Ok(None)
    }

    fn removes_lines(&self, candidate: &Candidate, path: &Path) -> Result<bool> {
        // Adding to a file whose last line has no end changes no line.
        let diff = self.trunk.git(["diff", "--numstat", "--ignore-space-at-eol"]);
        let counts = diff
            .args([&candidate.head, &candidate.tip])
            .args(["--"])
            .args(literal([path].into_iter()))
            .line()?;
        Ok(counts.split('\t').nth(1).is_some_and(|removed| removed != "0"))
    }

    /// Those recorded at the install that trunk has lost, and those that the task would take away.
    fn removed_denials(&self, candidate: &Candidate) -> Result<Vec<String>> {
        let env = &self.guard.world.env;
        let recorded = self.installation.recorded_denials(env, self.trunk)?;
        let present = self.installation.denials(env, self.trunk);
        let mut removed: Vec<String> = recorded.difference(&present).cloned().collect();
        if candidate.files.iter().any(|path| holds_denials(path)) {
            self.stage(&candidate.tip)?;
            let remaining = self.installation.denials(env, &self.staging_checkout()?);
            removed.extend(present.difference(&remaining).cloned());
        }
        Ok(removed)
    }
}

fn holds_denials(path: &Path) -> bool {
    hosts::ALL.iter().any(|host| host.keeps_denials_in(path))
}
