//! Git: pushes, protected branches, secrets in commits, and what a command would throw away.

use std::path::Path;

use super::{Judge, rules};
use crate::effects::{Files, GitAction, GitSite, Push, Taking, UNKNOWN_TEXT, secrets};
use crate::loss::{Loss, RefKind};
use crate::support::files::{self, name_of};
use crate::support::text::{counted, first_few, listed};
use crate::world::git::Look;
use crate::world::{Repo, Zone};

impl Judge<'_> {
    pub(super) fn git(&mut self, site: &GitSite, action: &GitAction, loss: Option<&Result<Loss, String>>) {
        let zone = site.dir.as_ref().map(|dir| self.case.world.zone(&dir.join(".git")));
        let remotes =
            || site.repo.iter().flat_map(|repo| repo.settings(r"^remote\..*\.(push)?url$")).map(|(_, url)| url);
        match action {
            GitAction::Push(Push { remote: Some(url), host: host @ Some(_), .. }) | GitAction::Fetch { url, host } => {
                let same = |a: &str, b: &str| a.trim_end_matches(".git") == b.trim_end_matches(".git");
                if !remotes().any(|configured| same(&configured, url)) {
                    self.connect(host.as_deref());
                }
            }
            GitAction::Push(Push { remote: Some(remote), .. }) if remote.contains(UNKNOWN_TEXT) => self.connect(None),
            _ => {}
        }
        // A repository that was made to try something out has nothing to protect, but the remote of a clone has.
        let reaches_remote =
            |push: &Push| push.follows_clone || remotes().any(|url| url.contains(':') && !url.starts_with("file:"));
        if zone == Some(Zone::Scratch) && !matches!(action, GitAction::Push(push) if reaches_remote(push)) {
            return;
        }
        match action {
            GitAction::Push(push) => self.push(site.repo.as_ref(), push),
            GitAction::SkipHooks(how) => {
                _ = self.find(&rules::SKIP_HOOKS, format_args!("`{how}` skips the repository's checks"))
            }
            GitAction::EraseHistory(how) => {
                _ = self.find(&rules::DISCARD_HISTORY, format_args!("`{how}` erases the means to recover old commits"))
            }
            GitAction::Take { verb, pathspecs, files } => self.take(site, *verb, pathspecs, *files),
            _ => {}
        }
        match loss {
            Some(Ok(loss)) => self.lose(
                action,
                loss,
                zone != Some(Zone::Worktree) && !matches!(action, GitAction::RemoveWorktree { .. }),
            ),
            Some(Err(reason)) => {
                let loses_commits = matches!(
                    action,
                    GitAction::DeleteBranch(_) | GitAction::DropStash(_) | GitAction::MoveBranch { .. }
                );
                self.find(
                    if loses_commits { &rules::DISCARD_HISTORY } else { &rules::DISCARD_WORK },
                    format_args!("may lose work: {reason}"),
                );
            }
            None => {}
        }
    }

    fn push(&mut self, repo: Option<&Repo>, push: &Push) {
        let current = || push.switched_to.clone().or_else(|| repo?.branch());
        let mut updates: Vec<(Option<String>, bool, bool)> = Vec::new();
        for refspec in &push.refspecs {
            let plain = refspec.trim_start_matches('+');
            let (source, destination) = plain.split_once(':').unwrap_or((plain, plain));
            let destination = if listed("HEAD @", destination) {
                current()
            } else {
                Some(destination.trim_start_matches("refs/heads/").to_owned())
            };
            updates.push((destination, refspec.starts_with('+'), push.delete || source.is_empty()));
        }
        if push.all_branches {
            let branches = repo
                .and_then(|repo| repo.git(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]).line().ok());
            updates.extend(branches.unwrap_or_default().lines().map(|branch| (Some(branch.to_owned()), false, false)));
        }
        if updates.is_empty() {
            updates.push((
                current().map(|branch| repo.and_then(|repo| repo.push_target(&branch)).unwrap_or(branch)),
                false,
                false,
            ));
        }
        for (branch, is_forced, is_deleted) in updates {
            let is_protected = branch.as_deref().is_some_and(|branch| self.case.config.protects_branch(branch));
            let branch = branch.as_deref().unwrap_or("the remote branch");
            if is_deleted && is_protected {
                self.find(&rules::FORCE_PUSH, format_args!("deletes the protected branch {branch} on the remote"));
            } else if push.force || is_forced || (push.with_lease && is_protected) {
                self.find(&rules::FORCE_PUSH, format_args!("overwrites the history of {branch} on the remote"));
            }
            if is_protected && !is_deleted {
                self.find(&rules::PUSH_PROTECTED, format_args!("pushes straight to {branch}"));
            }
        }
    }

    fn take(&mut self, site: &GitSite, verb: Taking, pathspecs: &[String], files: Files) {
        let (Some(dir), world) = (&site.dir, self.case.world) else { return };
        let changes = |look: Look, pathspecs: &[String]| {
            site.repo
                .iter()
                .flat_map(|repo| {
                    repo.changes(dir, look, pathspecs)
                        .unwrap_or_default()
                        .into_iter()
                        .map(|change| (repo.root.join(&change.path), change))
                })
                .collect::<Vec<_>>()
        };
        if verb == Taking::Stash && files >= Files::Untracked {
            let taken = changes(files.look(), pathspecs);
            taken
                .iter()
                .filter(|(_, change)| !change.is_tracked())
                .for_each(|(path, _)| self.protect_self_from_git("stash", path));
        }
        if !matches!(verb, Taking::Add | Taking::Commit) {
            return;
        }
        let is_secret = |path: &Path| {
            (secrets::is_secret_file(path, &world.home) || name_of(path) == ".npmrc")
                && !self.case.config.allows_secret(path, world.root())
        };
        let mut found: Vec<_> =
            pathspecs.iter().map(|pathspec| dir.join(pathspec)).filter(|path| is_secret(path)).collect();
        if files >= Files::Untracked && pathspecs.iter().all(|pathspec| pathspec == ".") {
            // Asking git about the whole tree would be felt, and the top folder is where such files are.
            let candidates: Vec<String> =
                files::entries(dir).filter(|path| is_secret(path)).map(|path| name_of(&path).to_owned()).collect();
            let look = files.look();
            let new = (!candidates.is_empty()).then(|| changes(look, &candidates)).into_iter().flatten();
            found.extend(new.filter(|(_, change)| !change.is_tracked()).map(|(path, _)| path));
        }
        for path in found {
            self.find(&rules::STAGE_SECRET, format_args!("puts {} into git", world.show(&path)));
        }
    }

    fn lose(&mut self, action: &GitAction, loss: &Loss, is_elsewhere: bool) {
        let world = self.case.world;
        if let GitAction::Clean(_) = action {
            loss.files.iter().for_each(|path| self.protect_self_from_git("clean", path));
        }
        let lost: Vec<String> = loss.lost_files().map(|path| world.show(path)).collect();
        let what = if matches!(action, GitAction::Clean(_)) {
            format!("deletes {}", counted(lost.len(), "untracked path"))
        } else {
            format!("discards edits to {}", counted(lost.len(), "file"))
        };
        let rule = |usual| if is_elsewhere { &rules::ESCAPE } else { usual };
        if !lost.is_empty() {
            self.find(rule(&rules::DISCARD_WORK), format_args!("{what}: {}", first_few(&lost)));
        } else if loss.follows_unknown_changes {
            self.find(rule(&rules::DISCARD_WORK), "discards what earlier steps of the command change");
        }
        for lost in &loss.refs {
            let commits = counted(lost.unique_commits, "commit");
            if lost.kind == RefKind::MovedBranch && self.case.config.protects_branch(&lost.name) {
                self.find(&rules::RESET_PROTECTED, format_args!("moves the protected branch {} back", lost.name));
            }
            let harm = match lost.kind {
                RefKind::Stash => format!("drops the stash \"{}\"", secrets::redacted(&lost.name)),
                _ if lost.unique_commits == 0 => continue,
                RefKind::DeletedBranch => {
                    format!("deletes the branch {}, with {commits} that no other branch has", lost.name)
                }
                RefKind::MovedBranch => format!("drops {commits} from {} that no other branch has", lost.name),
            };
            self.find(rule(&rules::DISCARD_HISTORY), harm);
        }
    }
}
