//! Which of a command's files hold another live session's uncommitted edits in this checkout.

use std::path::{Path, PathBuf};

use super::state::Sessions;
use super::uncommitted::{changes, files_of, with_contents};
use crate::base::files::name_of;
use crate::base::id::SessionId;
use crate::base::pattern::glob_matches;
use crate::effects::loss::{Losses, is_in_rebuildable};
use crate::effects::{Discard, Effect, Extent, Files, GitAction, Place, Step, Taking};
use crate::world::git::{EVERYTHING, Look, literal};

/// Each git step costs a `git status`, so only the first few of a command are looked at.
const MAX_STEPS: usize = 16;

/// One step that would take or destroy a peer's work.
pub struct Clash {
    /// What the step does to the files, as a verb.
    pub does: &'static str,
    /// Each file, and the session that edited it.
    pub theirs: Vec<(PathBuf, SessionId)>,
    /// The same command for the caller's own files only, if there is one.
    pub instead: Option<String>,
}

/// The changed files that one step acts on.
struct Affected {
    does: &'static str,
    files: Vec<PathBuf>,
    /// A command that does the same to just the files named after it.
    narrower_command: Option<&'static str>,
}

impl Affected {
    fn new(does: &'static str, narrower_command: &'static str, files: Vec<PathBuf>) -> Self {
        Self { does, files: with_contents(files), narrower_command: Some(narrower_command) }
    }
}

impl Sessions<'_> {
    /// The steps of a call that would take or destroy what a live peer has edited here.
    pub fn clashes(&self, session: &SessionId, steps: &[Step], losses: &Losses) -> Vec<Clash> {
        let suspects: Vec<(usize, &Step)> =
            steps.iter().enumerate().filter(|(_, step)| self.may_clash(step)).collect();
        if suspects.is_empty() || !self.may_have_peer_here(session) {
            return Vec::new();
        }
        let mut affected = Vec::new();
        affected.extend(self.affected_by_removals(suspects.iter().map(|(_, step)| *step)));
        for (index, step) in suspects.into_iter().take(MAX_STEPS) {
            if let Effect::Git(site, action) = &step.effect
                && let Some(dir) = &site.dir
            {
                let lost = match losses.of_step(index) {
                    Some(Ok(loss)) => loss.files.clone(),
                    _ => Vec::new(),
                };
                affected.extend(self.affected_by_git(session, dir, action, lost));
            } else if let Effect::Format(folder) = &step.effect {
                let changed = changes(self.repo, folder, Look::Untracked, &["."]);
                let files = files_of(self.repo, changed);
                affected.push(Affected { does: "formats", files, narrower_command: None });
            }
        }
        affected.into_iter().filter_map(|affected| self.clash(session, affected)).collect()
    }

    fn may_clash(&self, step: &Step) -> bool {
        match &step.effect {
            Effect::File(access, place) => {
                access.removes() && place.path.starts_with(&self.repo.root)
            }
            Effect::Format(folder) => folder.starts_with(&self.repo.root),
            Effect::Git(
                site,
                GitAction::Take { .. }
                | GitAction::Discard(_)
                | GitAction::Clean(_)
                | GitAction::Switch { .. },
            ) => site.repo.as_ref() == Some(self.repo),
            _ => false,
        }
    }

    /// A peer whose card names no checkout may be in any.
    fn may_have_peer_here(&self, session: &SessionId) -> bool {
        self.each_live().any(|peer| {
            peer.id != *session
                && peer.card.worktree.is_none_or(|worktree| self.repo.root == Path::new(&worktree))
        })
    }

    fn affected_by_removals<'s>(&self, steps: impl Iterator<Item = &'s Step>) -> Option<Affected> {
        let mut places = Vec::new();
        for step in steps {
            if let Effect::File(_, place) = &step.effect
                && !is_in_rebuildable(None, &self.repo.root, &place.path)
            {
                places.push(place);
            }
        }
        if places.is_empty() {
            return None;
        }
        let pathspecs = literal(places.iter().map(|place| place.path.as_path()));
        let changed = changes(self.repo, &self.repo.root, Look::Ignored, &pathspecs);
        let mut files = files_of(self.repo, changed);
        files.retain(|file| places.iter().any(|place| removes(place, file)));
        Some(Affected::new("removes", "rm --", files))
    }

    /// `lost` are the files whose changes the step would destroy.
    fn affected_by_git(
        &self,
        session: &SessionId,
        dir: &Path,
        action: &GitAction,
        lost: Vec<PathBuf>,
    ) -> Option<Affected> {
        Some(match action {
            GitAction::Discard(Discard { staged_too: true, .. }) => {
                Affected::new("discards", "git restore --staged --worktree --", lost)
            }
            GitAction::Discard(_) => Affected::new("discards", "git restore --", lost),
            GitAction::Clean(_) => Affected::new("deletes", "git clean -f --", lost),
            GitAction::Switch { to, .. } if self.is_other_branch(to) => {
                let files =
                    files_of(self.repo, changes(self.repo, dir, Look::Untracked, EVERYTHING));
                Affected { does: "switches the branch under", files, narrower_command: None }
            }
            GitAction::Take { verb, pathspecs, files } => {
                let mut taken = self.taken_files(dir, pathspecs, *files);
                if *verb != Taking::Stash {
                    // Whoever names a file that both have edited has already chosen to share it.
                    taken.retain(|file| {
                        let is_named = pathspecs.iter().any(|named| dir.join(named) == *file);
                        !(is_named && self.editors_here(file).contains(session))
                    });
                }
                affected_by_taking(verb, taken)
            }
            _ => return None,
        })
    }

    fn taken_files(&self, dir: &Path, pathspecs: &[String], files: Files) -> Vec<PathBuf> {
        changes(self.repo, dir, files.look(), pathspecs)
            .into_iter()
            .filter(|change| files > Files::Staged || change.is_staged())
            .map(|change| self.repo.root.join(change.path))
            .collect()
    }

    /// The sessions that have edited a file in this checkout.
    fn editors_here(&self, file: &Path) -> Vec<SessionId> {
        let Some(lease) = self.relative(file).and_then(|path| self.lease(path)) else {
            return Vec::new();
        };
        lease
            .editors()
            .filter(|editor| editor.worktree == self.repo.root)
            .map(|editor| editor.session_id.clone())
            .collect()
    }

    fn clash(&self, session: &SessionId, affected: Affected) -> Option<Clash> {
        let mut theirs = Vec::new();
        let mut own = Vec::new();
        for file in affected.files {
            let editors = self.editors_here(&file);
            let peer = editors.iter().find(|editor| *editor != session && self.is_live(editor));
            if let Some(peer) = peer {
                theirs.push((file, peer.clone()));
            } else if editors.contains(session) {
                let from_here = file.strip_prefix(&self.world.cwd).unwrap_or(&file);
                own.push(from_here.to_string_lossy().into_owned());
            }
        }
        if theirs.is_empty() {
            return None;
        }
        let instead = match affected.narrower_command {
            Some(command) if !own.is_empty() => {
                Some(format!("{command} {}", shell_words::join(own)))
            }
            _ => None,
        };
        Some(Clash { does: affected.does, theirs, instead })
    }
}

fn affected_by_taking(verb: &Taking, files: Vec<PathBuf>) -> Affected {
    match verb {
        Taking::Add => Affected::new("stages", "git add --", files),
        Taking::Commit => Affected::new("commits", "git commit -m MESSAGE --", files),
        Taking::Stash => Affected::new("stashes", "git stash push --include-untracked --", files),
        Taking::Unstage => Affected::new("unstages", "git restore --staged --", files),
    }
}

/// Whether removing `place` removes `file`.
fn removes(place: &Place, file: &Path) -> bool {
    file.starts_with(&place.path)
        && (place.extent == Extent::Exact || glob_matches(name_of(&place.spelled), name_of(file)))
}
