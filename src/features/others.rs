//! Keeping what others do in a session's checkout out of its feature.
//!
//! Outside the footprints, undo's timeline says whose a change is. Inside them it takes the
//! person's word, since a wrong guess there would let the feature's own code pass unreviewed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::content::{Tree, digest_after, key_of, stored_in};
use super::feature_files::FeatureFiles;
use super::{Fact, Feature, Features};
use crate::base::diagnostics::Logged;
use crate::base::id::{ObjectId, SessionId};
use crate::base::pattern::covers;
use crate::base::text::one_line;
use crate::guard::undo::checkout::Checkout;
use crate::guard::undo::{self};
use crate::world::{Repo, paths};

/// The branches on which finished work gathers.
const MAIN_BRANCHES: [&str; 5] = [
    "refs/remotes/*/HEAD",
    "refs/remotes/*/main",
    "refs/remotes/*/master",
    "refs/heads/main",
    "refs/heads/master",
];

impl Features<'_> {
    /// Records what others have edited and committed. Whatever cannot be found out stays the
    /// feature's.
    pub fn note_others_work(&self, feature: &Feature) {
        if let Some(tree) = Tree::at(&feature.opening.root).logged() {
            self.note_others_work_in(feature, &tree);
        }
    }

    /// The same for a caller that has asked git already. Gives the feature as that leaves it.
    pub(super) fn note_others_work_in(&self, feature: &Feature, tree: &Tree) -> Feature {
        let noted = self.try_to_note_others_work(feature, tree).logged();
        noted.unwrap_or_else(|| feature.clone())
    }

    fn try_to_note_others_work(&self, feature: &Feature, tree: &Tree) -> Result<Feature> {
        let mut feature = feature.clone();
        if let Some(base) = newer_base(&feature).logged().flatten() {
            feature = self.record(&feature.name, vec![Fact::Rebased(base)])?;
        }
        let files = FeatureFiles { feature: &feature, open: &self.open()? };
        let facts = self.sort_by_author(&files, tree)?;
        if facts.is_empty() { Ok(feature) } else { self.record(&feature.name, facts) }
    }

    fn sort_by_author(&self, files: &FeatureFiles, tree: &Tree) -> Result<Vec<Fact>> {
        let feature = files.feature;
        let mut changed = Vec::from_iter(files.changed(tree)?);
        changed.retain(|path| !files.is_claimed_by_plan(path));
        let checkout = Checkout::at(&tree.repo.root, &self.world.env)?;
        let is_ours = |session: &SessionId| feature.is_run_by(session);
        let authors = undo::authorship(&checkout, self.undo, &changed, is_ours, feature.began)?;
        let mut apart = Vec::new();
        let mut back = Vec::new();
        for path in changed {
            let key = key_of(&path);
            if !feature.is_apart(&path) && authors.others.contains(&path) {
                apart.push(key);
            } else if authors.ours.contains(&path)
                && feature.apart.observed.contains(&key)
                && !feature.apart.claimed.contains(&key)
            {
                back.push(key);
            }
        }
        let mut facts = Vec::new();
        if !apart.is_empty() {
            facts.push(Fact::SetApart(apart));
        }
        if !back.is_empty() {
            facts.push(Fact::TakenBack(back));
        }
        Ok(facts)
    }

    /// The changed files that a person means by these paths, folders and globs. By none they mean
    /// all that lie outside the footprints.
    pub(super) fn files_meant(&self, feature: &Feature, named: &[String]) -> Result<Vec<String>> {
        let name = &feature.name;
        let mut changed = self.with_files(feature, |files, tree| files.changed(tree))?;
        changed.retain(|path| !feature.is_bumped(path));
        let mut meant: BTreeSet<&PathBuf> = BTreeSet::new();
        if named.is_empty() {
            meant.extend(changed.iter().filter(|path| !feature.run.plans_to_write(path)));
            ensure!(
                !meant.is_empty(),
                "nothing has changed outside the footprints of `{name}`, so name your files"
            );
        }
        for spelled in named {
            let full = paths::normalized(&self.world.cwd.join(spelled));
            let entry = full.strip_prefix(&feature.opening.root).unwrap_or(Path::new(spelled));
            let is_named = |path: &&PathBuf| *path == entry || covers(&key_of(entry), path);
            let files: Vec<&PathBuf> = changed.iter().filter(is_named).collect();
            ensure!(
                !files.is_empty(),
                "`{}` is no changed file of `{name}`",
                one_line(spelled, 200)
            );
            meant.extend(files);
        }
        Ok(meant.into_iter().map(|path| key_of(path)).collect())
    }
}

/// The commit of a main branch that a pull, a merge or a rebase has put under the feature.
fn newer_base(feature: &Feature) -> Result<Option<ObjectId>> {
    let (Some(repo), Some(base)) = (Repo::at(&feature.opening.root), &feature.opening.base) else {
        return Ok(None);
    };
    if feature.release.landed.is_some() || repo.head().as_ref() == Some(base) {
        return Ok(None);
    }
    let own = repo.branch().map(|branch| format!("refs/heads/{branch}"));
    let listing = repo.git(["for-each-ref", "--format=%(refname)"]).args(MAIN_BRANCHES).line()?;
    let mains: Vec<&str> = listing.lines().filter(|main| Some(*main) != own.as_deref()).collect();
    if mains.is_empty() {
        return Ok(None);
    }
    let Some(fork) = repo.git(["merge-base", "HEAD"]).args(mains).answer_line()? else {
        return Ok(None);
    };
    if repo.is_ancestor(&fork, base) {
        return Ok(None);
    }
    // A base that holds some of the feature would hide that from the review.
    for path in repo.differences(base, &fork)? {
        if feature.folder().is_record(&path) || has_own_version(feature, &repo, &fork, &path)? {
            return Ok(None);
        }
    }
    Ok(Some(ObjectId::new(fork)))
}

/// Whether the commit has the file as one of the feature's implementers left it.
fn has_own_version(feature: &Feature, repo: &Repo, commit: &str, path: &Path) -> Result<bool> {
    let Some(written) = feature.run.written.get(&key_of(path)) else {
        return Ok(false);
    };
    let stored = stored_in(repo, commit, path)?;
    Ok(stored.is_none_or(|bytes| digest_after(&repo.root.join(path), bytes) == *written))
}
