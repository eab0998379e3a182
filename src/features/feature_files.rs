//! Which changed files a feature answers for, and whether they are still as they were reviewed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::content::{Tree, differing, digest, digests, key_of, path_of};
use super::folder::PROJECT_DECISIONS;
use super::{Agent, Feature, Features, Files, INTEGRATION, Reviewed};
use crate::features::contract::State;

/// These are the files that one feature answers for, beside the other open features.
pub struct FeatureFiles<'f> {
    pub feature: &'f Feature,
    pub open: &'f [Feature],
}

impl FeatureFiles<'_> {
    fn neighbours(&self) -> impl Iterator<Item = &Feature> {
        let is_beside = |other: &&Feature| {
            other.name != self.feature.name && other.opening.root == self.feature.opening.root
        };
        self.open
            .iter()
            .filter(is_beside)
            .filter(|other| !other.is_task_list() && other.release.landed.is_none())
    }

    /// Whether it is a document or a record of an open feature.
    pub fn is_paperwork(&self, path: &Path) -> bool {
        path == Path::new(PROJECT_DECISIONS)
            || self.open.iter().chain([self.feature]).any(|feature| feature.folder().holds(path))
    }

    /// All but the records, and other open features' own files.
    pub fn includes(&self, path: &Path) -> bool {
        !self.is_paperwork(path)
            && (self.feature.run.plans_to_write(path)
                || !self.neighbours().any(|other| other.run.plans_to_write(path)))
    }

    fn is_its_own(&self, path: &Path) -> bool {
        let run = &self.feature.run;
        let has_landed = run.merged.as_ref().is_some_and(|merged| merged.contains(&key_of(path)));
        (run.plans_to_write(path) || has_landed) && !self.feature.is_apart(path)
    }

    /// Whether a footprint holds it, or an open feature's version bump has changed it.
    pub fn is_claimed_by_plan(&self, path: &Path) -> bool {
        self.feature.run.plans_to_write(path)
            || self.neighbours().chain([self.feature]).any(|feature| feature.is_bumped(path))
    }

    /// Whether a commit of this file has nothing to do with the feature. Until there is a plan,
    /// that is known only of other people's files.
    pub fn is_unrelated(&self, path: &Path) -> bool {
        let feature = self.feature;
        let key = key_of(path);
        if feature.is_apart(path) {
            return true;
        }
        if feature.awaits_first_approval() {
            return feature.opening.uncommitted.contains(&key);
        }
        let is_stray = feature.run.strays.iter().any(|(_, file)| *file == key);
        let is_essential = self.essential().any(|file| *file == key);
        !(self.is_its_own(path) || feature.is_bumped(path) || is_stray || is_essential)
    }

    /// Whether an uncommitted file may be someone else's: it was uncommitted before the feature
    /// began, or a team does the work.
    fn is_bystander(&self, path: &Path) -> bool {
        !self.is_its_own(path)
            && (self.feature.run.merged.is_some()
                || self.feature.opening.uncommitted.contains(&key_of(path)))
    }

    /// All that a commit or a pull request from here could bring to others, whoever changed it.
    pub fn changed(&self, tree: &Tree) -> Result<BTreeSet<PathBuf>> {
        let base = self.feature.opening.base.as_deref();
        let head = tree.repo.head();
        let own =
            tree.committed(base, head.as_deref())?.into_iter().filter(|path| self.is_its_own(path));
        let uncommitted = tree
            .uncommitted()
            .filter(|path| self.feature.run.merged.is_none() || self.is_its_own(path));
        let paths = uncommitted.chain(own).chain(tree.unpublished(base)?);
        Ok(paths.filter(|path| self.includes(path)).collect())
    }

    /// What has changed, without the files that are known to be somebody else's.
    pub fn content(&self, tree: &Tree) -> Result<Reviewed> {
        let paths = self.changed(tree)?.into_iter().filter(|path| !self.feature.is_apart(path));
        let files = digests(&tree.repo.root, paths)?;
        let is_optional = |path: PathBuf| {
            self.is_bystander(&path) || !(self.is_its_own(&path) || tree.is_uncommitted(&path))
        };
        let optional = files.keys().filter(|key| is_optional(path_of(key))).cloned().collect();
        Ok(Reviewed { files, optional, head: tree.repo.head(), dependencies: Vec::new() })
    }

    /// Each file with the digests that it may have: as reviewed, and as an open feature's version
    /// bump left it.
    pub fn accepted(&self) -> BTreeMap<&str, Vec<&String>> {
        let bumps = self
            .neighbours()
            .chain([self.feature])
            .flat_map(|feature| &feature.release.bump)
            .flat_map(|bump| &bump.carried);
        let mut accepted: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for (key, digest) in
            self.feature.review.reviewed.iter().flat_map(|reviewed| &reviewed.files).chain(bumps)
        {
            accepted.entry(key).or_default().push(digest);
        }
        accepted
    }

    /// What must be in the commit.
    fn essential(&self) -> impl Iterator<Item = &String> {
        self.feature.review.reviewed.iter().flat_map(|reviewed| {
            reviewed.files.keys().filter(|key| !reviewed.optional.contains(*key))
        })
    }

    /// The files that are not as the review of the whole change saw them. Other people's count only
    /// if they are `recorded` with it.
    pub fn unreviewed(&self, tree: &Tree, recorded: &BTreeSet<PathBuf>) -> Result<Vec<String>> {
        let accepted = self.accepted();
        let uncommitted = tree.uncommitted().filter(|path| !self.is_unrelated(path));
        let paths = uncommitted.chain(recorded.iter().cloned()).filter(|path| self.includes(path));
        let keys: BTreeSet<String> =
            paths.map(|path| key_of(&path)).chain(self.essential().cloned()).collect();
        let mut unreviewed = Vec::new();
        for key in keys {
            let is_as_reviewed = match accepted.get(&*key) {
                Some(wanted) => wanted.contains(&&digest(&tree.repo.root.join(path_of(&key)))?),
                None => false,
            };
            if !is_as_reviewed {
                unreviewed.push(key);
            }
        }
        Ok(unreviewed)
    }

    /// The reviewed and the bumped files that the last commit lacks, whatever was edited since.
    pub fn uncommitted(&self, tree: &Tree) -> Vec<&String> {
        let accepted = self.accepted();
        let bumped = self.feature.release.bump.iter().flat_map(|bump| bump.carried.keys());
        let keys: BTreeSet<&String> = self.essential().chain(bumped).collect();
        keys.into_iter()
            .filter(|key| {
                !tree
                    .digest_in_head(&path_of(key))
                    .is_some_and(|found| accepted[key.as_str()].contains(&&found))
            })
            .collect()
    }

    /// Whether some of the feature's record is not committed.
    pub fn has_loose_record(&self, tree: &Tree) -> bool {
        tree.uncommitted().any(|path| self.feature.folder().is_record(&path))
    }

    /// Whether the reviewed change is committed.
    pub fn is_in_head(&self, tree: &Tree) -> bool {
        self.feature.release.landed.is_some()
            || (self.feature.state() == State::Complete && self.uncommitted(tree).is_empty())
    }
}

impl Feature {
    /// Whether a changed file is somebody else's.
    pub fn is_apart(&self, path: &Path) -> bool {
        let key = key_of(path);
        let is_others = self.apart.observed.contains(&key) && !self.run.plans_to_write(path);
        (is_others || self.apart.claimed.contains(&key)) && !self.is_bumped(path)
    }

    /// The files that are not as this inspector last passed them. `None` if it has yet to pass the
    /// whole change.
    pub(super) fn changed_since_pass(&self, inspector: &Agent, now: &Files) -> Option<Vec<String>> {
        if inspector.task.as_deref() != Some(INTEGRATION) {
            return None;
        }
        let mut changed = differing(self.review.last_passed.get(&inspector.role)?, now);
        changed.retain(|key| now.contains_key(key) || self.run.plans_to_write(&path_of(key)));
        Some(changed)
    }

    /// Whether raising its version has changed the file.
    pub(super) fn is_bumped(&self, path: &Path) -> bool {
        self.release.bump.iter().flat_map(|bump| &bump.files).any(|key| path_of(key) == path)
    }
}

impl Features<'_> {
    /// Looks at the feature's checkout beside the other open features.
    pub(super) fn with_files<T>(
        &self,
        feature: &Feature,
        look: impl FnOnce(&FeatureFiles, &Tree) -> Result<T>,
    ) -> Result<T> {
        look(&FeatureFiles { feature, open: &self.open()? }, &Tree::at(&feature.opening.root)?)
    }

    /// The whole change as it is now, with what it does to the dependencies.
    pub(super) fn whole_change(&self, feature: &Feature) -> Result<Reviewed> {
        self.whole_change_in(feature, &Tree::at(&feature.opening.root)?)
    }

    /// The same for a caller that has asked git already.
    pub(super) fn whole_change_in(&self, feature: &Feature, tree: &Tree) -> Result<Reviewed> {
        let content = FeatureFiles { feature, open: &self.open()? }.content(tree)?;
        let dependencies = self.dependency_changes(feature, &tree.repo, &content.files);
        Ok(Reviewed { dependencies, ..content })
    }

    /// Whether the whole change has passed its review, and not changed since.
    pub fn is_reviewed_as_it_is(&self, feature: &Feature) -> Result<bool> {
        Ok(feature.stage() == State::Complete
            && self
                .with_files(feature, |share, tree| share.unreviewed(tree, &BTreeSet::new()))?
                .is_empty())
    }
}
