//! Commits that deleting or moving a branch, or dropping a stash, would leave unreachable.

use anyhow::{Result, ensure};

use super::{Loss, LostRef, RefKind, Scene};
use crate::effects::{Effect, GitAction, Taking, UNKNOWN_TEXT};
use crate::world::git::path_from;
use crate::world::paths;

impl Scene<'_> {
    pub(super) fn delete_branch(&self, name: &str) -> Result<Loss> {
        ensure!(!name.contains(UNKNOWN_TEXT), "the branch that it deletes cannot be worked out");
        let Some(commit) = self.repo.resolve(&format!("refs/heads/{name}")) else { return Ok(Loss::default()) };
        let unique_commits = self.unique_commits(&commit, name, None)?;
        Ok(Loss {
            refs: vec![LostRef { kind: RefKind::DeletedBranch, name: name.to_owned(), commit, unique_commits }],
            ..Loss::default()
        })
    }

    pub(super) fn move_branch(&self, branch: Option<&str>, to: &str) -> Result<Loss> {
        let name = branch.map(str::to_owned).or_else(|| self.repo.branch());
        let reference = name.as_ref().map_or_else(|| "HEAD".to_owned(), |name| format!("refs/heads/{name}"));
        let Some(commit) = self.repo.resolve(&reference) else { return Ok(Loss::default()) };
        let name = name.unwrap_or_else(|| "HEAD".to_owned());
        let target = self.repo.resolve(&format!("{to}^{{commit}}"));
        let mut loss = Loss::default();
        if let Some(target) = target.as_ref().filter(|_| branch.is_none()) {
            // A file that only the target has replaces an untracked one of that name.
            let added = self
                .repo
                .git(["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", &commit, target])
                .records()?;
            loss.files = added
                .iter()
                .map(|record| self.repo.root.join(path_from(record)))
                .filter(|path| paths::exists(path))
                .collect();
        }
        let only_advances = target
            .as_ref()
            .is_some_and(|target| self.repo.git(["merge-base", "--is-ancestor", &commit, target]).output().is_ok());
        if !only_advances {
            let unique_commits = self.unique_commits(&commit, &name, target.as_deref())?;
            loss.refs.push(LostRef { kind: RefKind::MovedBranch, name, commit, unique_commits });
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
        let count = self.repo.git(["rev-list", "--count", commit, "--not"]).args(kept).args(exclusions).args([
            "--branches",
            "--remotes",
            "--tags",
        ]);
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
        let position =
            which.and_then(|which| which.trim_start_matches("stash@{").trim_end_matches('}').parse::<usize>().ok());
        let mut loss = Loss { refs: listing.lines().filter_map(stash).collect(), ..Loss::default() };
        // Earlier pushes and drops shift the positions, so then any of them may be the one.
        let shifts = |action: &GitAction| {
            matches!(action, GitAction::DropStash(_) | GitAction::Take { verb: Taking::Stash, .. })
        };
        if let Some(position) = position.filter(|_| !self.earlier_actions().any(shifts)) {
            loss.refs = loss.refs.into_iter().nth(position).into_iter().collect();
        }
        if self.earlier_actions().any(|action| matches!(action, GitAction::Take { verb: Taking::Stash, .. })) {
            loss.files = self.discard(&[], true)?.files;
        }
        Ok(loss)
    }
}
