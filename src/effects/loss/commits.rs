//! Commits that deleting or moving a branch, or dropping a stash, would leave unreachable.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::worktree::unsaved;
use super::{Loss, LostRef, RefKind, Scene};
use crate::effects::{Effect, GitAction, Taking, UNKNOWN_TEXT};
use crate::world::git::Look;

impl Scene<'_> {
    pub(super) fn delete_branch(&self, name: &str) -> Result<Loss> {
        ensure!(!name.contains(UNKNOWN_TEXT), "the branch that it deletes cannot be worked out");
        self.lose_ref(&format!("refs/heads/{name}"), name)
    }

    pub(super) fn lose_ref(&self, reference: &str, name: &str) -> Result<Loss> {
        let Some(commit) = self.repo.lookup(reference)? else { return Ok(Loss::default()) };
        let unique_commits = self.unique_commits(&commit, name, None)?;
        Ok(Loss {
            refs: vec![LostRef {
                kind: RefKind::DeletedBranch,
                name: name.to_owned(),
                commit: commit.into(),
                unique_commits,
            }],
            ..Loss::default()
        })
    }

    pub(super) fn move_branch(&self, branch: Option<&str>, to: &str) -> Result<Loss> {
        let name = match branch {
            Some(branch) => Some(branch.to_owned()),
            None => self.repo.current_branch()?,
        };
        let reference =
            name.as_ref().map_or_else(|| "HEAD".to_owned(), |name| format!("refs/heads/{name}"));
        let mut loss = Loss::default();
        // The commit that an earlier step makes is dropped again, and with it what it took.
        if branch.is_none() && self.takes_first(Taking::Commit) {
            loss.files = self.all_taken_first()?;
        }
        let Some(commit) = self.repo.lookup(&reference)? else { return Ok(loss) };
        let name = name.unwrap_or_else(|| "HEAD".to_owned());
        let target = self.commit(to)?;
        let mut only_advances = false;
        if let Some(target) = &target {
            if branch.is_none() {
                loss.files.extend(self.overwritten_by(target, &[])?);
            }
            only_advances =
                self.repo.git(["merge-base", "--is-ancestor", &commit, target]).answer()?.is_some();
        }
        if !only_advances {
            let unique_commits = self.unique_commits(&commit, &name, target.as_deref())?;
            loss.refs.push(LostRef {
                kind: RefKind::MovedBranch,
                name,
                commit: commit.into(),
                unique_commits,
            });
        }
        Ok(loss)
    }

    /// Branches that the same command deletes keep nothing alive.
    fn unique_commits(&self, commit: &str, branch: &str, kept: Option<&str>) -> Result<usize> {
        let deleted = self.all.iter().filter_map(|step| match &step.effect {
            Effect::Git(_, GitAction::DeleteBranch(name)) => Some(name.as_str()),
            _ => None,
        });
        let exclusions = deleted.chain([branch]).map(|name| format!("--exclude={name}"));
        let count = self
            .repo
            .git(["rev-list", "--count", commit, "--not"])
            .args(kept)
            .args(exclusions)
            .args(["--branches", "--remotes", "--tags"]);
        Ok(count.line()?.parse()?)
    }

    /// `None` drops them all.
    pub(super) fn drop_stash(&self, which: Option<&str>) -> Result<Loss> {
        let listing = self.repo.git(["stash", "list", "--format=%H %gs"]).line()?;
        let stash = |line: &str| {
            let (commit, message) = line.split_once(' ')?;
            Some(LostRef {
                kind: RefKind::Stash,
                name: message.to_owned(),
                commit: commit.to_owned(),
                unique_commits: 1,
            })
        };
        let position = which.and_then(|which| {
            which.trim_start_matches("stash@{").trim_end_matches('}').parse::<usize>().ok()
        });
        let mut loss =
            Loss { refs: listing.lines().filter_map(stash).collect(), ..Loss::default() };
        // Earlier pushes and drops shift the positions, so then any of them may be the one.
        let is_shifted = self.takes_first(Taking::Stash)
            || self.earlier_actions().any(|(_, action)| matches!(action, GitAction::DropStash(_)));
        if let Some(position) = position.filter(|_| !is_shifted) {
            loss.refs = loss.refs.into_iter().nth(position).into_iter().collect();
        }
        if self.takes_first(Taking::Stash) {
            loss.files = self.all_taken_first()?;
        }
        Ok(loss)
    }

    /// All that a commit or stash made earlier in the command may hold.
    fn all_taken_first(&self) -> Result<Vec<PathBuf>> {
        let mut files = [
            unsaved(self.repo, &self.repo.root, Look::Tracked, &["."])?,
            self.untracked_taken_first()?,
        ]
        .concat();
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }
}
