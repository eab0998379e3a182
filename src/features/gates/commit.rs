//! The gate on commits, merges and pull requests.
//!
//! A feature's own session is held whatever it commits, and another only for the feature's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::context::{Caller, Gates};
use super::pending_commit::{PendingCommit, is_commit};
use super::{Gate, Objection, Prerequisite};
use crate::base::text::first_few;
use crate::effects::{Effect, GitAction, IntegratingCommand, Step};
use crate::features::Feature;
use crate::features::content::{Tree, key_of, path_of};
use crate::features::contract::State;
use crate::features::feature_files::FeatureFiles;

impl<'a> Gates<'a> {
    /// Objects to the first step that would commit what a feature has not had reviewed.
    pub(super) fn commits(&mut self, steps: &[Step]) -> Result<()> {
        let is_refused = !self.ruling.objections.is_empty() && self.features.limits.gates_block;
        if is_refused || matches!(self.caller, Caller::Assigned(..)) {
            return Ok(());
        }
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| is_commit(step)) {
            let Effect::Git(site, action) = &step.effect else { continue };
            let root = match (&site.dir, &site.repo) {
                (None, _) => self.features.world.root(),
                (_, Some(repo)) => &repo.root,
                _ => continue,
            };
            if matches!(action, GitAction::Integrate(command) if command.only_catches_up()) {
                continue;
            }
            if !self.features_in(root).any(|feature| self.may_be_concerned(feature)) {
                continue;
            }
            let commit = PendingCommit::of(&steps[..=index], action, Tree::at(root)?)?;
            for feature in self.concerned_with(&commit, root) {
                if self.features.are_specs_behind(&feature.name) {
                    self.ruling.prerequisites.push(Prerequisite::WriteSpecs(feature.name.clone()));
                }
                let files = FeatureFiles { feature, open: self.open };
                let objection = match self.against(&files, &commit)? {
                    None if records_work_of(feature, &commit) => self.unchecked_commit(feature)?,
                    objection => objection,
                };
                if let Some(objection) = objection
                    && (self.is_own(feature) || !files.is_in_head(&commit.tree))
                {
                    self.object_for(feature, objection);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn features_in(&self, root: &Path) -> impl Iterator<Item = &'a Feature> {
        self.planned_features().filter(move |feature| feature.opening.root == root)
    }

    fn is_own(&self, feature: &Feature) -> bool {
        feature.is_run_by(&self.actor.session)
    }

    /// Decided without git, so that a commit which concerns no feature costs nothing.
    fn may_be_concerned(&self, feature: &Feature) -> bool {
        self.is_own(feature) || (feature.approval().is_some() && feature.release.landed.is_none())
    }

    /// The features whose files it records, or else one of the session's own.
    fn concerned_with(&self, commit: &PendingCommit, root: &Path) -> Vec<&'a Feature> {
        let claims_a_file = |feature: &&Feature| {
            feature.release.landed.is_none() && records_work_of(feature, commit)
        };
        let claimants: Vec<&Feature> = self.features_in(root).filter(claims_a_file).collect();
        if !claimants.is_empty() {
            return claimants;
        }
        // A commit means the feature that is ready, and a pull request the one that has landed.
        let wants_landed = matches!(commit.action, GitAction::OpenPullRequest(_));
        let fits = |feature: &&Feature| {
            feature.state() == State::Complete && feature.release.landed.is_some() == wants_landed
        };
        let own = self.features_in(root).filter(|feature| self.is_own(feature));
        Vec::from_iter(own.max_by_key(fits))
    }

    fn against(&self, files: &FeatureFiles, commit: &PendingCommit) -> Result<Option<Objection>> {
        let feature = files.feature;
        let needs_review = self.features.limits.commit_requires_review;
        if let GitAction::Integrate(integration) = commit.action {
            return Ok(if needs_review { against_merge(files, commit, integration) } else { None });
        }
        let earlier_change = commit.earlier_change(self.features.world.root());
        let is_beside_it = |path: &PathBuf| files.is_paperwork(path) || files.is_unrelated(path);
        let leaves_the_change_out = matches!(commit.action, GitAction::Take { .. })
            && !commit.recorded.is_empty()
            && commit.recorded.iter().all(is_beside_it);
        if leaves_the_change_out && earlier_change.is_none() {
            return Ok(None);
        }
        if needs_review && let Some(objection) = self.unreviewed(files, commit, earlier_change)? {
            return Ok(Some(objection));
        }
        if self.features.are_specs_behind(&feature.name) {
            let name = &feature.name;
            return objection(
                format!("the record of `{name}` under specs/ could not be written"),
                format!("Mend what `harness feature export {name}` reports, and commit again."),
            );
        }
        self.features.release_objection(feature)
    }

    /// Objects if a commit or a pull request would carry what the review did not see.
    fn unreviewed(
        &self,
        files: &FeatureFiles,
        commit: &PendingCommit,
        earlier_change: Option<String>,
    ) -> Result<Option<Objection>> {
        let feature = files.feature;
        let name = &feature.name;
        let tree = &commit.tree;
        if feature.state() != State::Complete {
            let harm = format!("the change of `{name}` has not passed an independent review");
            return objection(harm, self.features.next_move(feature)?);
        }
        if let Some(change) = earlier_change {
            let harm = format!("{change} first, so what would be committed cannot be checked");
            return objection(harm, "Run the commit as a command of its own.");
        }
        let mut recorded = commit.recorded.clone();
        if let GitAction::OpenPullRequest(branch) = commit.action {
            if branch.as_ref().is_some_and(|branch| !is_checked_out(branch, tree)) {
                let harm = format!("the review of `{name}` is of the branch that is checked out");
                return objection(harm, "Open the pull request from that one.");
            }
            let unpublished = tree.unpublished(feature.opening.base.as_deref())?;
            recorded.extend(unpublished.into_iter().filter(|path| !feature.is_apart(path)));
        }

        let documents = feature.changed_documents()?;
        let unseen = files.unreviewed(tree, &recorded)?;
        if documents.is_empty() && unseen.is_empty() {
            return against_index(files, commit);
        }
        let next = if files.is_in_head(tree) {
            format!(
                "The feature is committed, so end it first: harness feature close {name}\n\
                 If this belongs to it, have that reviewed: harness feature reopen {name}"
            )
        } else if !documents.is_empty() {
            self.features.next_move(feature)?
        } else if files.unreviewed(tree, &BTreeSet::new())?.is_empty() {
            format!("Leave that out. {}", self.features.next_move(feature)?)
        } else {
            feature.review_again()
        };
        let changed = first_few([documents, unseen].concat());
        objection(format!("the review of `{name}` did not see {changed} as it is now"), next)
    }
}

fn records_work_of(feature: &Feature, commit: &PendingCommit) -> bool {
    commit.recorded.iter().any(|path| feature.run.plans_to_write(path) && !feature.is_apart(path))
}

fn objection(harm: String, next: impl Into<String>) -> Result<Option<Objection>> {
    Ok(Some(Gate::Commit.objection(harm, next)))
}

/// The branch may have its owner in front, as in `owner:branch`.
fn is_checked_out(branch: &str, tree: &Tree) -> bool {
    branch == "HEAD" || branch.rsplit(':').next() == tree.repo.branch().as_deref()
}

/// The review saw the worktree, so the index must not hold anything else.
fn against_index(files: &FeatureFiles, commit: &PendingCommit) -> Result<Option<Objection>> {
    let staged = commit.staged_otherwise().filter(|path| files.includes(path));
    let staged: Vec<String> = staged.map(|path| key_of(path)).collect();
    if staged.is_empty() {
        return Ok(None);
    }
    let harm = format!("what is staged of {} is not what was reviewed", first_few(staged));
    objection(harm, "Stage those files as they are with `git add`.")
}

/// A merge and its kin are free once the feature is committed, by an earlier step if not before.
fn against_merge(
    files: &FeatureFiles,
    commit: &PendingCommit,
    integration: &IntegratingCommand,
) -> Option<Objection> {
    let feature = files.feature;
    if feature.release.landed.is_some() {
        return None;
    }
    if feature.state() == State::Complete
        && files.uncommitted(&commit.tree).iter().all(|key| commit.recorded.contains(&path_of(key)))
    {
        return None;
    }
    let command = integration.command();
    Some(Gate::Commit.objection(
        format!("`{command}` would record what no reviewer of `{}` has seen", feature.name),
        "Commit the feature first, with `git commit`. A merge with `--squash` makes no commit, \
         and can be reviewed with it.",
    ))
}
