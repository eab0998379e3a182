//! What a call is about to destroy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::files::name_of;
use crate::effects::loss::{Losses, LostRef, is_in_rebuildable, valuables_in};
use crate::effects::{Access, Effect, Extent, GitAction, Place, Step};
use crate::world::{Repo, World, Zone, paths};

/// All that goes in one checkout.
pub struct Targets {
    /// The project in whose store they are saved.
    pub project: World,
    pub root: PathBuf,
    pub repo: Option<Repo>,
    /// Destroyed by a file command. Git has yet to be asked about them.
    pub files: BTreeSet<Target>,
    /// Destroyed by a git command, and known to be unsaved.
    pub unsaved: BTreeSet<PathBuf>,
    pub refs: Vec<LostRef>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub path: PathBuf,
    /// For what `find` or the like selects below the path: the name to match.
    pub name: Option<String>,
    pub is_removed: bool,
    /// The content may well survive, as in a move, so failing to save it is no reason to ask.
    pub is_optional: bool,
}

impl Targets {
    /// What `steps` destroy, in each project that the session spans.
    pub fn of(steps: &[Step], losses: &Losses, world: &World) -> Vec<Self> {
        let is_harmless = |step: &Step| {
            !matches!(step.effect, Effect::File(..) | Effect::Git(..))
                || matches!(step.effect, Effect::File(Access::Read, _))
        };
        if steps.iter().all(is_harmless) {
            return Vec::new();
        }
        let mut all = Self::in_project(steps, losses, world);
        for root in other_projects(steps, world) {
            all.extend(Self::in_project(steps, losses, &World::at(world.env.clone(), root)));
        }
        all
    }

    fn empty(world: &World) -> Self {
        Self {
            project: world.clone(),
            root: world.root().to_owned(),
            repo: world.repo.clone(),
            files: BTreeSet::new(),
            unsaved: BTreeSet::new(),
            refs: Vec::new(),
        }
    }

    /// The project's own checkout, and each worktree that the call removes.
    fn in_project(steps: &[Step], losses: &Losses, world: &World) -> Vec<Self> {
        let mut own = Self::empty(world);
        let mut all = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            match (&step.effect, losses.of_step(index)) {
                (Effect::File(access, place), _)
                    if (access.removes() || matches!(access, Access::Overwrite | Access::Seed))
                        && is_ours(world, &place.path) =>
                {
                    let deletes_later = || {
                        steps[index..].iter().any(|later| {
                            matches!(
                                later.effect,
                                Effect::File(Access::Delete | Access::DeleteTree, _)
                            )
                        })
                    };
                    own.add_file(*access, place, *access == Access::Move && !deletes_later());
                }
                (Effect::Git(_, GitAction::RemoveWorktree { path, .. }), Some(Ok(loss))) => {
                    all.push(Self {
                        root: path.clone(),
                        repo: Repo::at(path),
                        unsaved: loss.to_save().cloned().collect(),
                        refs: loss
                            .refs
                            .iter()
                            .filter(|lost| lost.unique_commits > 0)
                            .cloned()
                            .collect(),
                        ..Self::empty(world)
                    });
                }
                (Effect::Git(site, _), Some(Ok(loss))) => {
                    own.unsaved.extend(loss.to_save().filter(|path| is_ours(world, path)).cloned());
                    let is_same_history = site.repo.as_ref().map(|repo| &repo.common_dir)
                        == world.repo.as_ref().map(|repo| &repo.common_dir);
                    let is_new = |lost: &&LostRef| {
                        is_same_history && lost.unique_commits > 0 && !own.refs.contains(lost)
                    };
                    own.refs.extend(loss.refs.iter().filter(is_new).cloned().collect::<Vec<_>>());
                }
                _ => {}
            }
        }
        all.push(own);
        all.retain(|targets| targets.paths().next().is_some() || !targets.refs.is_empty());
        all
    }

    fn add_file(&mut self, access: Access, place: &Place, survives: bool) {
        let (path, is_exact) = (&place.path, place.extent == Extent::Exact);
        let is_folder = paths::is_folder(path);
        if (is_exact && is_folder && access == Access::Delete)
            || is_in_rebuildable(None, &self.root, path)
        {
            return;
        }
        // A file that is named may be the one in a build folder that no build made.
        if is_folder && is_in_rebuildable(self.repo.as_ref(), &self.root, path) {
            return self.unsaved.extend(valuables_in(path).filter(|_| is_exact));
        }
        let name = (!is_exact).then(|| name_of(&place.spelled).to_owned());
        let is_optional =
            survives || (access.writes() && is_folder) || place.extent == Extent::Unknown;
        self.files.insert(Target {
            path: path.clone(),
            name,
            is_removed: access.removes(),
            is_optional,
        });
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|target| &target.path).chain(&self.unsaved).map(PathBuf::as_path)
    }
}

fn is_ours(world: &World, path: &Path) -> bool {
    path.starts_with(world.root())
        && paths::exists(path)
        && world.boundary.zone(path) == Zone::Worktree
}

/// The tops of the projects, other than the present one, in which the call may destroy the
/// session's own files.
fn other_projects(steps: &[Step], world: &World) -> BTreeSet<PathBuf> {
    let destroyed = steps.iter().filter_map(|step| match &step.effect {
        Effect::File(access, place) if *access != Access::Read => Some(place.path.clone()),
        Effect::Git(site, _) => Some(site.dir.as_ref()?.join(".git")),
        _ => None,
    });
    let elsewhere = destroyed.filter(|path| {
        !path.starts_with(world.root()) && world.boundary.zone(path) == Zone::Worktree
    });
    elsewhere
        .map(|path| {
            path.parent()
                .and_then(Repo::holding)
                .map_or_else(|| world.start.clone(), |repo| repo.root)
        })
        .collect()
}
