//! Commits, merges and pull requests. A feature's session is held whatever it commits; another only for its files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Gate, Hearing, Objection, Standing};
use crate::contract::State;
use crate::effects::{Access, Effect, Files, GitAction, GitSite, Step, Taking};
use crate::features::Feature;
use crate::features::content::{Share, Tree, key_of};
use crate::support::pattern::covers;
use crate::support::text::{first_few, one_line};
use crate::world::git::{Change, Look};
use crate::world::paths;

pub fn is_commit(step: &Step) -> bool {
    matches!(
        step.effect,
        Effect::Git(
            _,
            GitAction::Take { verb: Taking::Commit, .. } | GitAction::Integrate(_) | GitAction::OpenPullRequest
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

impl Hearing<'_> {
    pub(super) fn commits(&mut self, steps: &[Step]) -> Result<()> {
        if matches!(self.standing, Standing::Assigned(..))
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
                .filter(|feature| feature.opening.root == root && !feature.opening.is_task_list)
                .collect();
            let is_own = |feature: &&Feature| feature.is_run_by(&self.actor.session);
            if here.iter().all(|feature| !is_own(feature) && (feature.approval.is_none() || feature.landed.is_some())) {
                continue;
            }
            let commit = Commit::of(&steps[..=index], action, Tree::at(root)?)?;
            let claims = |feature: &&Feature| {
                feature.landed.is_none() && commit.recorded.iter().any(|path| feature.plans_to_write(path))
            };
            let mut concerned: Vec<&Feature> = here.iter().copied().filter(claims).collect();
            if concerned.is_empty() {
                // Of the session's features, the one that has come furthest is the one that it means.
                let furthest = here.iter().copied().filter(is_own).max_by_key(|feature| {
                    (
                        feature.landed.is_none() == (*action != GitAction::OpenPullRequest),
                        feature.state() == State::Complete,
                    )
                });
                concerned.extend(furthest);
            }
            for feature in concerned {
                let Some(objection) = self.against(feature, &commit)? else { continue };
                if is_own(&feature) || !feature.is_in_head(&commit.tree) {
                    self.object_for(feature, objection);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn against(&self, feature: &Feature, commit: &Commit) -> Result<Option<Objection>> {
        let (name, share) = (&feature.name, Share { feature, open: self.open });
        let object = |harm: String, next: String| Ok(Some(Objection { gate: Gate::Commit, harm, next }));
        let is_in_head = || feature.landed.is_some() || feature.is_in_head(&commit.tree);
        if let GitAction::Integrate(verb) = commit.action {
            let follows_commit = commit.steps[..commit.steps.len() - 1]
                .iter()
                .any(|step| matches!(step.effect, Effect::Git(_, GitAction::Take { verb: Taking::Commit, .. })));
            let is_only_catching_up = feature.approval.is_none() && ["git pull", "git rebase"].contains(&verb.as_str());
            if !self.features.limits.commit_requires_review || follows_commit || is_only_catching_up || is_in_head() {
                return Ok(None);
            }
            let next = "Commit the feature first. Or take the changes without a commit (`--no-commit --no-ff` or `--squash`), and have them reviewed.";
            return object(format!("`{verb}` would record what no reviewer of `{name}` has seen"), next.to_owned());
        }
        let earlier_change = commit.earlier_change(self.features.world.root());
        if !commit.recorded.is_empty()
            && commit.recorded.iter().all(|path| share.is_paperwork(path))
            && earlier_change.is_none()
        {
            return Ok(None);
        }
        if self.features.limits.commit_requires_review {
            if feature.state() != State::Complete {
                return object(
                    format!("the change of `{name}` has not passed an independent review"),
                    self.features.next_move(feature)?,
                );
            }
            let beyond = if earlier_change.is_none() { commit.beyond_the_worktree(&share)? } else { Vec::new() };
            let unreviewed = [feature.changed_documents()?, share.unreviewed(&commit.tree)?, beyond].concat();
            if !unreviewed.is_empty() {
                let next = match () {
                    () if is_in_head() => {
                        format!("The feature is committed, so end it first: harness feature close {name}")
                    }
                    () if !feature.changed_documents()?.is_empty() => self.features.next_move(feature)?,
                    () => feature.review_again(),
                };
                return object(
                    format!(
                        "the review of `{name}` did not see {} as it is now",
                        first_few(unreviewed.iter().collect::<BTreeSet<_>>())
                    ),
                    next,
                );
            }
            let staged = commit.staged_otherwise(&share);
            if !staged.is_empty() {
                return object(
                    format!("what is staged of {} is not what was reviewed", first_few(staged)),
                    "Stage those files as they are with `git add`.".to_owned(),
                );
            }
        }
        match (self.features.release_objection(feature)?, earlier_change) {
            (None, Some(what)) if self.features.limits.commit_requires_review => object(
                format!("{what} first, so what would be committed cannot be checked"),
                "Run the commit as a command of its own.".to_owned(),
            ),
            (objection, _) => Ok(objection),
        }
    }
}

impl<'s> Commit<'s> {
    fn of(steps: &'s [Step], action: &'s GitAction, tree: Tree) -> Result<Self> {
        let root = &tree.repo.root;
        let mut staged: BTreeSet<PathBuf> =
            tree.changes.iter().filter(|change| change.is_staged()).map(|change| change.path.clone()).collect();
        let (mut recorded, mut refreshed, mut written) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for step in steps {
            match &step.effect {
                Effect::File(access, place) if *access != Access::Read => {
                    written.extend(place.path.strip_prefix(root).ok())
                }
                Effect::Git(
                    site,
                    GitAction::Take { verb: verb @ (Taking::Add | Taking::Commit), pathspecs, files },
                ) if site.repo.as_ref().is_none_or(|repo| repo.root == *root) => {
                    let reaches = |change: &&Change| {
                        *files >= if change.is_tracked() { Files::Tracked } else { Files::Untracked }
                    };
                    let changed = tree.changes.iter().filter(reaches).map(|change| &*change.path);
                    let candidates = changed.chain(written.iter().copied().filter(|_| *files != Files::Staged));
                    let mut taken: Vec<PathBuf> =
                        candidates.filter(|path| is_named(path, site, pathspecs, root)).map(Path::to_owned).collect();
                    if *files == Files::Ignored {
                        taken.extend(
                            tree.repo
                                .changes(site.dir.as_deref().unwrap_or(root), Look::Ignored, pathspecs)?
                                .into_iter()
                                .map(|change| change.path),
                        );
                    }
                    refreshed.extend(taken.iter().cloned());
                    staged.extend(taken);
                    if *verb == Taking::Commit {
                        recorded.extend(staged.iter().filter(|path| is_named(path, site, pathspecs, root)).cloned());
                    }
                }
                _ => {}
            }
        }
        Ok(Self { steps, action, recorded, refreshed, tree })
    }

    /// An earlier step that may leave the files other than they are now.
    fn earlier_change(&self, root: &Path) -> Option<String> {
        let last_commit = self
            .steps
            .iter()
            .rposition(|step| matches!(step.effect, Effect::Git(_, GitAction::Take { verb: Taking::Commit, .. })))?;
        self.steps[..last_commit].iter().find_map(|step| match &step.effect {
            Effect::Run(argv) if step.hides_writes() => {
                Some(format!("`{}` runs", one_line(&argv[..argv.len().min(2)].join(" "), 60)))
            }
            Effect::File(access, place)
                if *access != Access::Read && (place.path.starts_with(root) || place.path == Path::new("")) =>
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
                | GitAction::Integrate(_),
            ) => Some("git changes the worktree".to_owned()),
            _ => None,
        })
    }

    /// What a review of the worktree cannot have seen: ignored files, and for a pull request the commits since.
    fn beyond_the_worktree(&self, share: &Share) -> Result<Vec<String>> {
        let mut paths: Vec<PathBuf> = self.recorded.iter().cloned().collect();
        if let Some(reviewed) = share.feature.reviewed.as_ref().filter(|_| *self.action == GitAction::OpenPullRequest) {
            // What is on a remote already came from there, by a pull or a rebase.
            let log = self.tree.repo.git([
                "log",
                "-z",
                "--name-only",
                "--no-renames",
                "--format=",
                "HEAD",
                "--not",
                "--remotes=*/HEAD",
                "--remotes=*/main",
                "--remotes=*/master",
            ]);
            paths.extend(log.args(&reviewed.head).args(["--"]).paths().unwrap_or_default());
        }
        let accepted = share.feature.accepted();
        Ok(paths
            .iter()
            .filter(|path| share.includes(path))
            .map(|path| key_of(path))
            .filter(|key| !accepted.contains_key(&**key))
            .collect())
    }

    /// Files that would be recorded from the index, where they differ from the worktree.
    fn staged_otherwise(&self, share: &Share) -> Vec<String> {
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
        let entry =
            full.strip_prefix(root).ok()?.to_str().filter(|entry| !entry.is_empty() && !pathspec.starts_with(':'))?;
        Some(covers(entry, path))
    };
    pathspecs.is_empty() || pathspecs.iter().any(|pathspec| names(pathspec).unwrap_or(true))
}
