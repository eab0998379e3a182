//! Which of a command's files hold another live session's uncommitted edits in this checkout.

use std::path::{Path, PathBuf};

use super::Sessions;
use crate::base::files::{self, name_of};
use crate::base::pattern::glob_matches;
use crate::effects::loss::{Losses, is_in_rebuildable, is_rebuildable};
use crate::effects::{Discard, Effect, Extent, Files, GitAction, GitSite, Step, Taking};
use crate::world::git::{Change, EVERYTHING, Look, literal};
use crate::world::paths;

/// How many files of untracked folders are looked at.
const MAX_LISTED: usize = 5_000;

/// One step that would take or destroy a peer's work.
pub struct Clash {
    /// What the step does to the files, as a verb.
    pub does: &'static str,
    /// Each file, and the session that edited it.
    pub theirs: Vec<(PathBuf, String)>,
    /// The same command for the caller's own files only, if there is one.
    pub instead: Option<String>,
}

/// The changed files that a step reaches, and how to reach fewer.
struct Reach {
    does: &'static str,
    files: Vec<PathBuf>,
    narrowed: &'static str,
}

impl Sessions<'_> {
    pub fn clashes(&self, session: &str, steps: &[Step], losses: &Losses) -> Vec<Clash> {
        let may_clash = |step: &Step| match &step.effect {
            Effect::File(access, place) => {
                access.removes() && place.path.starts_with(&self.repo.root)
            }
            Effect::Git(site, action) => {
                site.repo.as_ref() == Some(self.repo)
                    && matches!(
                        action,
                        GitAction::Take { .. }
                            | GitAction::Discard(_)
                            | GitAction::Clean(_)
                            | GitAction::Switch { .. }
                    )
            }
            _ => false,
        };
        let is_here = |worktree: &Option<String>| {
            worktree.as_ref().is_none_or(|worktree| self.repo.root == Path::new(worktree))
        };
        if !steps.iter().any(may_clash)
            || !self.each_live().any(|peer| peer.id != session && is_here(&peer.card.worktree))
        {
            return Vec::new();
        }
        let mut reaches = vec![self.removal(steps.iter().filter(|step| may_clash(step)))];
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| may_clash(step)).take(16) {
            let Effect::Git(site, action) = &step.effect else { continue };
            let lost = losses
                .of_step(index)
                .and_then(|loss| loss.as_ref().ok())
                .map(|loss| loss.files.clone());
            reaches.extend(self.git(site, action, lost.unwrap_or_default(), session));
        }
        reaches.into_iter().filter_map(|reach| self.clash(session, reach)).collect()
    }

    fn removal<'s>(&self, steps: impl Iterator<Item = &'s Step>) -> Reach {
        let places: Vec<_> = steps
            .filter_map(
                |step| if let Effect::File(_, place) = &step.effect { Some(place) } else { None },
            )
            .filter(|place| !is_in_rebuildable(None, &self.repo.root, &place.path))
            .collect();
        let is_removed = |file: &PathBuf| {
            places.iter().any(|place| {
                file.starts_with(&place.path)
                    && (place.extent == Extent::Exact
                        || glob_matches(name_of(&place.spelled), name_of(file)))
            })
        };
        let changes = (!places.is_empty()).then(|| {
            self.changed(
                &self.repo.root,
                Look::Ignored,
                &literal(places.iter().map(|place| &*place.path)),
                |_| true,
            )
        });
        Reach {
            does: "removes",
            files: with_contents(changes.unwrap_or_default())
                .into_iter()
                .filter(is_removed)
                .collect(),
            narrowed: "rm --",
        }
    }

    fn git(
        &self,
        site: &GitSite,
        action: &GitAction,
        lost: Vec<PathBuf>,
        session: &str,
    ) -> Option<Reach> {
        let dir = site.dir.as_ref()?;
        let (does, narrowed, files) = match action {
            GitAction::Discard(Discard { staged_too: true, .. }) => {
                ("discards", "git restore --staged --worktree --", lost)
            }
            GitAction::Discard(_) => ("discards", "git restore --", lost),
            GitAction::Clean(_) => ("deletes", "git clean -f --", lost),
            GitAction::Switch { to, .. }
                if self.repo.branch().as_ref() != Some(to) && to != "HEAD" =>
            {
                (
                    "switches the branch under",
                    "",
                    self.changed(dir, Look::Untracked, EVERYTHING, |_| true),
                )
            }
            GitAction::Take { verb, pathspecs, files } => {
                let mut changed = self.changed(dir, files.look(), pathspecs, |change| {
                    *files > Files::Staged || change.is_staged()
                });
                // Whoever names a file that both have edited has already chosen to share it.
                let is_shared = |file: &PathBuf| {
                    pathspecs.iter().any(|named| dir.join(named) == *file)
                        && self.editors_here(file).iter().any(|editor| editor == session)
                };
                changed.retain(|file| *verb == Taking::Stash || !is_shared(file));
                match verb {
                    Taking::Add => ("stages", "git add --", changed),
                    Taking::Commit => ("commits", "git commit -m MESSAGE --", changed),
                    Taking::Stash => ("stashes", "git stash push --include-untracked --", changed),
                    Taking::Unstage => ("unstages", "git restore --staged --", changed),
                }
            }
            _ => return None,
        };
        Some(Reach { does, narrowed, files: with_contents(files) })
    }

    pub(super) fn changed(
        &self,
        dir: &Path,
        look: Look,
        pathspecs: &[impl AsRef<std::ffi::OsStr>],
        counts: impl Fn(&Change) -> bool,
    ) -> Vec<PathBuf> {
        self.repo
            .changes(dir, look, pathspecs)
            .unwrap_or_default()
            .into_iter()
            .filter(counts)
            .map(|change| self.repo.root.join(change.path))
            .collect()
    }

    fn editors_here(&self, file: &Path) -> Vec<String> {
        let lease = self.relative(file).and_then(|path| self.lease(path));
        lease
            .iter()
            .flat_map(|lease| lease.editors())
            .filter(|editor| editor.worktree == self.repo.root)
            .map(|editor| editor.session_id.clone())
            .collect()
    }

    fn clash(&self, session: &str, reach: Reach) -> Option<Clash> {
        let (mut theirs, mut own) = (Vec::new(), Vec::new());
        for file in reach.files {
            let editors = self.editors_here(&file);
            match editors.iter().find(|editor| *editor != session && self.is_live(editor)) {
                Some(peer) => theirs.push((file, peer.clone())),
                None if editors.iter().any(|editor| editor == session) => own.push(
                    file.strip_prefix(&self.world.cwd)
                        .unwrap_or(&file)
                        .to_string_lossy()
                        .into_owned(),
                ),
                None => {}
            }
        }
        let instead = (!own.is_empty() && !reach.narrowed.is_empty())
            .then(|| format!("{} {}", reach.narrowed, shell_words::join(own)));
        (!theirs.is_empty()).then_some(Clash { does: reach.does, theirs, instead })
    }
}

/// Git names an untracked folder and not the files in it.
pub(super) fn with_contents(mut pending: Vec<PathBuf>) -> Vec<PathBuf> {
    let (mut found, mut room) = (Vec::new(), MAX_LISTED);
    while let Some(path) = pending.pop() {
        if !paths::is_folder(&path) {
            found.push(path);
        } else if !path.ends_with(".git") && !is_rebuildable(None, &path) {
            pending.extend(files::entries(&path).take(room).inspect(|_| room -= 1));
        }
    }
    found.sort_unstable();
    found
}
