//! How the earlier steps of a command change what a later one loses.

use std::path::PathBuf;

use anyhow::Result;

use super::worktree::unsaved;
use super::{Loss, Scene};
use crate::effects::{Effect, Extent, Files, GitAction, GitSite, Taking};

impl Scene<'_> {
    /// What the earlier steps do to this repository with git.
    pub(super) fn earlier_actions(&self) -> impl Iterator<Item = (&GitSite, &GitAction)> {
        self.earlier.iter().filter_map(|step| match &step.effect {
            Effect::Git(site, action) if site.repo.as_ref() == Some(self.repo) => {
                Some((site, action))
            }
            _ => None,
        })
    }

    pub(super) fn takes_first(&self, wanted: Taking) -> bool {
        self.earlier_actions()
            .any(|(_, action)| matches!(action, GitAction::Take { verb, .. } if *verb == wanted))
    }

    pub(super) fn unstages_first(&self) -> bool {
        self.takes_first(Taking::Unstage)
    }

    pub(super) fn adds_first(&self) -> bool {
        self.takes_first(Taking::Add)
    }

    /// Once an untracked file is staged or stashed, it goes with the index or the stash.
    pub(super) fn untracked_taken_first(&self) -> Result<Vec<PathBuf>> {
        let mut taken = Vec::new();
        for (site, action) in self.earlier_actions() {
            if let (
                Some(dir),
                GitAction::Take {
                    verb: Taking::Add | Taking::Stash,
                    pathspecs,
                    files: files @ (Files::Untracked | Files::Ignored),
                },
            ) = (&site.dir, action)
            {
                taken.extend(unsaved(self.repo, dir, files.look(), pathspecs)?);
            }
        }
        Ok(taken)
    }

    /// Counts what the command writes before this step, and what it puts out of harm's way.
    pub(super) fn after_earlier_steps(&self, mut files: Vec<PathBuf>, kind: Files) -> Loss {
        files.sort_unstable();
        files.dedup();
        let mut loss = Loss { files, ..Loss::default() };
        let mut staged = Files::Staged;
        for step in self.earlier {
            match &step.effect {
                Effect::File(access, place)
                    if access.writes() && place.path.starts_with(&self.repo.root) =>
                {
                    match place.extent {
                        Extent::Exact if !loss.written_first.contains(&place.path) => {
                            loss.written_first.push(place.path.clone())
                        }
                        Extent::Exact => {}
                        Extent::Below | Extent::Unknown => loss.follows_unknown_changes = true,
                    }
                }
                Effect::Git(site, GitAction::Dirty) if site.repo.as_ref() == Some(self.repo) => {
                    loss.files.append(&mut loss.at_risk);
                    loss.follows_unknown_changes = true;
                }
                Effect::Git(site, GitAction::Take { verb, pathspecs, files })
                    if site.repo.as_ref() == Some(self.repo) =>
                {
                    let takes_all = pathspecs.is_empty()
                        || (*pathspecs == ["."] && site.dir.as_ref() == Some(&self.repo.root));
                    match verb {
                        Taking::Add if takes_all => staged = staged.max(*files),
                        // That step may fail, so the files are still saved.
                        Taking::Stash | Taking::Commit
                            if takes_all && staged.max(*files) >= kind =>
                        {
                            loss = Loss {
                                at_risk: [loss.files, loss.at_risk].concat(),
                                ..Loss::default()
                            };
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        loss
    }
}
