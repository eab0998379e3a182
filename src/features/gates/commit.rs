//! Commits, merges and pull requests. A feature's session is held whatever it commits; another only for its files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Caller, Gate, Gates, Objection};
use crate::base::pattern::covers;
use crate::base::text::{first_few, one_line};
use crate::effects::{Access, Effect, Files, GitAction, GitSite, Step, Taking};
use crate::features::Feature;
use crate::features::content::{Tree, key_of, path_of};
use crate::features::contract::State;
use crate::features::feature_files::FeatureFiles;
use crate::world::git::{Change, Look};
use crate::world::paths;

pub fn is_commit(step: &Step) -> bool {
    matches!(
        step.effect,
        Effect::Git(
            _,
            GitAction::Take { verb: Taking::Commit, .. }
                | GitAction::Integrate(_)
                | GitAction::OpenPullRequest(_)
        )
    )
}

/// One command, up to and including the step that commits.
struct Commit<'s> {
    steps: &'s [Step],
    action: &'s GitAction,
    tree: Tree,
    /// The paths that it would record, and those of them that it takes from the worktree.
    recorded: BTreeSet<PathBuf>,
    refreshed: BTreeSet<PathBuf>,
}

impl Gates<'_> {
    pub(super) fn commits(&mut self, steps: &[Step]) -> Result<()> {
        if matches!(self.caller, Caller::Assigned(..))
            || !self.ruling.objections.is_empty() && self.features.limits.gates_block
        {
            return Ok(());
        }
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| is_commit(step)) {
            let Effect::Git(site, action) = &step.effect else { continue };
            let root = match (&site.dir, &site.repo) {
                (None, _) => self.features.world.root(),
                (_, Some(repo)) => &repo.root,
                _ => continue,
            };
            let here: Vec<&Feature> = self
                .open
                .iter()
                .filter(|feature| feature.opening.root == root && !feature.is_task_list())
                .collect();
            let is_own = |feature: &&Feature| feature.is_run_by(&self.actor.session);
            if here.iter().all(|feature| {
                !is_own(feature)
                    && (feature.awaits_first_approval() || feature.release.landed.is_some())
            }) {
                continue;
            }
            let commit = Commit::of(&steps[..=index], action, Tree::at(root)?)?;
            let claims = |feature: &&Feature| {
                feature.release.landed.is_none()
                    && commit.recorded.iter().any(|path| feature.run.plans_to_write(path))
            };
            let mut concerned: Vec<&Feature> = here.iter().copied().filter(claims).collect();
            if concerned.is_empty() {
                // Of the session's features, a commit means the one that is ready, and a pull request the one that has landed.
                let wants_landed = matches!(action, GitAction::OpenPullRequest(_));
                let fits = |feature: &&Feature| {
                    feature.state() == State::Complete
                        && feature.release.landed.is_some() == wants_landed
                };
                concerned.extend(here.iter().copied().filter(is_own).max_by_key(fits));
            }
            for feature in concerned {
                let share = FeatureFiles { feature, open: self.open };
                let Some(objection) = self.against(&share, &commit)? else { continue };
                if is_own(&feature) || !share.is_in_head(&commit.tree) {
                    self.object_for(feature, objection);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn against(&self, share: &FeatureFiles, commit: &Commit) -> Result<Option<Objection>> {
        let earlier_change = commit.earlier_change(self.features.world.root());
        let is_paperwork = !commit.recorded.is_empty()
            && commit.recorded.iter().all(|path| share.is_paperwork(path));
        let unreviewed = match commit.action {
            GitAction::Take { .. } if is_paperwork && earlier_change.is_none() => return Ok(None),
            _ if !self.features.limits.commit_requires_review => None,
            GitAction::Integrate(command) => commit.brings_in_unreviewed(share, command),
            _ => self.unreviewed(share, commit, earlier_change)?,
        };
        match unreviewed {
            Some((harm, next)) => Ok(Some(Objection { gate: Gate::Commit, harm, next })),
            None if matches!(commit.action, GitAction::Integrate(_)) => Ok(None),
            None => self.features.release_objection(share.feature),
        }
    }

    /// The harm and the next move, if a commit or a pull request would carry what the review did not see.
    fn unreviewed(
        &self,
        share: &FeatureFiles,
        commit: &Commit,
        earlier_change: Option<String>,
    ) -> Result<Option<(String, String)>> {
        let (feature, name, tree) = (share.feature, &share.feature.name, &commit.tree);
        if feature.state() != State::Complete {
            return Ok(Some((
                format!("the change of `{name}` has not passed an independent review"),
                self.features.next_move(feature)?,
            )));
        }
        if let Some(what) = earlier_change {
            return Ok(Some((
                format!("{what} first, so what would be committed cannot be checked"),
                "Run the commit as a command of its own.".to_owned(),
            )));
        }
        let mut recorded = commit.recorded.clone();
        if let GitAction::OpenPullRequest(branch) = commit.action {
            if branch.as_ref().is_some_and(|branch| {
                branch.rsplit(':').next() != tree.repo.branch().as_deref() && branch != "HEAD"
            }) {
                return Ok(Some((
                    format!("the review of `{name}` is of the branch that is checked out"),
                    "Open the pull request from that one.".to_owned(),
                )));
            }
            recorded.extend(tree.unpublished(feature.opening.base.as_deref())?);
        }
        let (documents, files) = (feature.changed_documents()?, share.unreviewed(tree, &recorded)?);
        let next = match () {
            () if documents.is_empty() && files.is_empty() => {
                let staged = first_few(commit.staged_otherwise(share));
                let harm = format!("what is staged of {staged} is not what was reviewed");
                return Ok((!staged.is_empty())
                    .then(|| (harm, "Stage those files as they are with `git add`.".to_owned())));
            }
            () if share.is_in_head(tree) => {
                format!("The feature is committed, so end it first: harness feature close {name}")
            }
            () if !documents.is_empty() => self.features.next_move(feature)?,
            () if share.unreviewed(tree, &BTreeSet::new())?.is_empty() => {
                format!("Leave that out. {}", self.features.next_move(feature)?)
            }
            () => feature.review_again(),
        };
        Ok(Some((
            format!(
                "the review of `{name}` did not see {} as it is now",
                first_few([documents, files].concat())
            ),
            next,
        )))
    }
}

impl<'s> Commit<'s> {
    fn of(steps: &'s [Step], action: &'s GitAction, tree: Tree) -> Result<Self> {
        let root = &tree.repo.root;
        let mut staged: BTreeSet<PathBuf> = tree
            .changes
            .iter()
            .filter(|change| change.is_staged())
            .map(|change| change.path.clone())
            .collect();
        let (mut recorded, mut refreshed, mut written) =
            (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for step in steps {
            match &step.effect {
                Effect::File(access, place) if *access != Access::Read => {
                    written.extend(place.path.strip_prefix(root).ok())
                }
                Effect::Git(
                    site,
                    GitAction::Take {
                        verb: verb @ (Taking::Add | Taking::Commit),
                        pathspecs,
                        files,
                    },
                ) if site.repo.as_ref().is_none_or(|repo| repo.root == *root) => {
                    let reaches = |change: &&Change| {
                        *files
                            >= if change.is_tracked() { Files::Tracked } else { Files::Untracked }
                    };
                    let changed = tree.changes.iter().filter(reaches).map(|change| &*change.path);
                    let candidates =
                        changed.chain(written.iter().copied().filter(|_| *files != Files::Staged));
                    let mut taken: Vec<PathBuf> = candidates
                        .filter(|path| is_named(path, site, pathspecs, root))
                        .map(Path::to_owned)
                        .collect();
                    if *files == Files::Ignored {
                        taken.extend(
                            tree.repo
                                .changes(
                                    site.dir.as_deref().unwrap_or(root),
                                    Look::Ignored,
                                    pathspecs,
                                )?
                                .into_iter()
                                .map(|change| change.path),
                        );
                    }
                    refreshed.extend(taken.iter().cloned());
                    staged.extend(taken);
                    if *verb == Taking::Commit {
                        recorded.extend(
                            staged
                                .iter()
                                .filter(|path| is_named(path, site, pathspecs, root))
                                .cloned(),
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(Self { steps, action, recorded, refreshed, tree })
    }

    /// An earlier step that may leave the files other than they are now.
    fn earlier_change(&self, root: &Path) -> Option<String> {
        let last_commit = self.steps.iter().rposition(|step| {
            matches!(step.effect, Effect::Git(_, GitAction::Take { verb: Taking::Commit, .. }))
        })?;
        self.steps[..last_commit].iter().find_map(|step| match &step.effect {
            Effect::Run(argv) if step.hides_writes() => {
                Some(format!("`{}` runs", one_line(&argv[..argv.len().min(2)].join(" "), 60)))
            }
            Effect::File(access, place)
                if *access != Access::Read
                    && (place.path.starts_with(root) || place.path == Path::new("")) =>
            {
                Some(format!(
                    "the command {} {}",
                    access.verb(),
                    place.spelled.strip_prefix(root).unwrap_or(&place.spelled).display()
                ))
            }
            Effect::Git(
                _,
                GitAction::Take { verb: Taking::Stash, .. }
                | GitAction::Discard(_)
                | GitAction::Clean(_)
                | GitAction::Switch { .. }
                | GitAction::Dirty
                | GitAction::Restage
                | GitAction::Integrate(_),
            ) => Some("git changes the worktree or the index".to_owned()),
            _ => None,
        })
    }

    /// For a merge and its kin, which are free once the feature is committed, by an earlier step if not before.
    fn brings_in_unreviewed(
        &self,
        share: &FeatureFiles,
        command: &str,
    ) -> Option<(String, String)> {
        let feature = share.feature;
        let is_committed = || {
            share.uncommitted(&self.tree).iter().all(|key| self.recorded.contains(&path_of(key)))
        };
        let is_only_catching_up =
            feature.awaits_first_approval() && ["git pull", "git rebase"].contains(&command);
        let is_free = is_only_catching_up
            || feature.release.landed.is_some()
            || (feature.state() == State::Complete && is_committed());
        let next = "Commit the feature first, with `git commit`. A merge with `--squash` makes no commit, and can be reviewed with it.";
        (!is_free).then(|| {
            (
                format!("`{command}` would record what no reviewer of `{}` has seen", feature.name),
                next.to_owned(),
            )
        })
    }

    /// Files that would be recorded from the index, where they differ from the worktree.
    fn staged_otherwise(&self, share: &FeatureFiles) -> Vec<String> {
        let differs = |change: &&Change| !change.is_tracked() || change.is_unstaged();
        let from_index = self
            .tree
            .changes
            .iter()
            .filter(differs)
            .map(|change| &change.path)
            .filter(|path| self.recorded.contains(*path) && !self.refreshed.contains(*path));
        from_index.filter(|path| share.includes(path)).map(|path| key_of(path)).collect()
    }
}

/// Git's own pathspecs match as footprints do. One with magic is taken to name everything.
fn is_named(path: &Path, site: &GitSite, pathspecs: &[String], root: &Path) -> bool {
    let names = |pathspec: &String| {
        let full = paths::normalized(&site.dir.as_ref()?.join(pathspec));
        let entry = full
            .strip_prefix(root)
            .ok()?
            .to_str()
            .filter(|entry| !entry.is_empty() && !pathspec.starts_with(':'))?;
        Some(covers(entry, path))
    };
    pathspecs.is_empty() || pathspecs.iter().any(|pathspec| names(pathspec).unwrap_or(true))
}
