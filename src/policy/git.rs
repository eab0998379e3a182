//! Git: pushes, protected branches, secrets in commits, and what a command would throw away.

use std::path::PathBuf;

use super::rules::Rule;
use super::{Judge, rules};
use crate::base::text::{counted, first_few};
use crate::effects::loss::{Known, Loss, PushPlan, RefKind, StepFacts, Update};
use crate::effects::{Act, GitAction, Push, UNKNOWN_TEXT, secrets};
use crate::world::Zone;

impl Judge<'_> {
    pub(super) fn git(
        &mut self,
        action: &GitAction,
        facts: &StepFacts,
        loss: Option<&Known<Loss>>,
    ) {
        match action {
            // The floor fails closed, so a URL has to be known as a remote's.
            _ if facts.is_configured_url == Some(Ok(true)) => {}
            GitAction::Push(Push { host: host @ Some(_), .. }) | GitAction::Fetch { host, .. } => {
                self.connect(host.as_deref());
            }
            GitAction::Push(Push { remote: Some(remote), .. }) if remote.contains(UNKNOWN_TEXT) => {
                self.connect(None)
            }
            _ => {}
        }
        // A repository that was made to try something out has nothing to protect, but the remote of a clone has.
        let is_scratch = facts.zone == Some(Zone::Scratch);
        match (action, &facts.push) {
            (GitAction::Push(push), Some(Ok(plan))) if !is_scratch || plan.may_leave_machine => {
                self.push(push, plan)
            }
            (_, Some(Err(reason))) => {
                self.find(
                    &rules::UNPROVEN,
                    format_args!("pushes to branches that cannot be worked out: {reason}"),
                );
            }
            _ => {}
        }
        if is_scratch {
            return;
        }
        match action {
            GitAction::SkipHooks(how) => {
                _ = self
                    .find(&rules::SKIP_HOOKS, format_args!("`{how}` skips the repository's checks"))
            }
            GitAction::EraseHistory(how) => {
                _ = self.find(
                    &rules::DISCARD_HISTORY,
                    format_args!("`{how}` erases the means to recover old commits"),
                )
            }
            _ => {}
        }
        self.take(facts);
        match loss {
            Some(Ok(loss)) => self.lose(
                action,
                loss,
                facts.zone != Some(Zone::Worktree)
                    && !matches!(action, GitAction::RemoveWorktree { .. }),
            ),
            Some(Err(reason)) => {
                let loses_commits = matches!(
                    action,
                    GitAction::DeleteBranch(_)
                        | GitAction::DropStash(_)
                        | GitAction::MoveBranch { .. }
                );
                self.find(
                    if loses_commits { &rules::DISCARD_HISTORY } else { &rules::DISCARD_WORK },
                    format_args!("may lose work: {reason}"),
                );
            }
            None => {}
        }
    }

    fn push(&mut self, push: &Push, plan: &PushPlan) {
        if plan.sends_tags {
            self.act(Act::Release, "git push of a tag");
        }
        for Update { branch, is_forced, is_deleted } in &plan.updates {
            let is_protected =
                branch.as_deref().is_some_and(|branch| self.case.config.protects_branch(branch));
            let branch = branch.as_deref().unwrap_or("the remote branch");
            if *is_deleted && is_protected {
                self.find(
                    &rules::FORCE_PUSH,
                    format_args!("deletes the protected branch {branch} on the remote"),
                );
            } else if *is_forced || (push.with_lease && is_protected) {
                self.find(
                    &rules::FORCE_PUSH,
                    format_args!("overwrites the history of {branch} on the remote"),
                );
            }
            if is_protected && !is_deleted {
                self.find(&rules::PUSH_PROTECTED, format_args!("pushes straight to {branch}"));
            }
        }
    }

    fn take(&mut self, facts: &StepFacts) {
        let world = self.case.world;
        for path in
            self.paths_or_ask(&facts.stashed_untracked, &rules::UNPROVEN, "stashes unknown files")
        {
            self.protect_self_from_git("stash", path);
        }
        for path in self.paths_or_ask(
            &facts.staged_secrets,
            &rules::STAGE_SECRET,
            "may put a secret file into git",
        ) {
            if !self.case.config.allows_secret(path, world.root()) {
                self.find(&rules::STAGE_SECRET, format_args!("puts {} into git", world.show(path)));
            }
        }
    }

    /// The paths if they are known. If not, that is a finding.
    fn paths_or_ask<'f>(
        &mut self,
        paths: &'f Known<Vec<PathBuf>>,
        rule: &Rule,
        harm: &str,
    ) -> &'f [PathBuf] {
        paths.as_deref().unwrap_or_else(|reason| {
            self.find(rule, format_args!("{harm}: {reason}"));
            &[]
        })
    }

    fn lose(&mut self, action: &GitAction, loss: &Loss, is_elsewhere: bool) {
        let world = self.case.world;
        if let GitAction::Clean(_) = action {
            loss.files.iter().for_each(|path| self.protect_self_from_git("clean", path));
        }
        let lost: Vec<String> = loss.lost_files().map(|path| world.show(path)).collect();
        let what = if matches!(action, GitAction::Clean(_)) {
            format!("deletes {}", counted(lost.len(), "untracked path"))
        } else if matches!(action, GitAction::Receive(_) | GitAction::Narrow { .. }) {
            format!("destroys {}", counted(lost.len(), "ignored path"))
        } else {
            format!("discards edits to {}", counted(lost.len(), "file"))
        };
        let rule = |usual| if is_elsewhere { &rules::ESCAPE } else { usual };
        if !lost.is_empty() {
            self.find(rule(&rules::DISCARD_WORK), format_args!("{what}: {}", first_few(&lost)));
        } else if loss.follows_unknown_changes {
            self.find(
                rule(&rules::DISCARD_WORK),
                "discards what earlier steps of the command change",
            );
        }
        for lost in &loss.refs {
            let commits = counted(lost.unique_commits, "commit");
            if lost.kind == RefKind::MovedBranch && self.case.config.protects_branch(&lost.name) {
                self.find(
                    &rules::RESET_PROTECTED,
                    format_args!("moves the protected branch {} back", lost.name),
                );
            }
            let harm = match lost.kind {
                RefKind::Stash => format!("drops the stash \"{}\"", secrets::redacted(&lost.name)),
                _ if lost.unique_commits == 0 => continue,
                RefKind::DeletedBranch => {
                    format!(
                        "deletes the branch {}, with {commits} that no other branch has",
                        lost.name
                    )
                }
                RefKind::MovedBranch => {
                    format!("drops {commits} from {} that no other branch has", lost.name)
                }
            };
            self.find(rule(&rules::DISCARD_HISTORY), harm);
        }
    }
}
