//! What a call puts at stake in each checkout of the boundary.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::diagnostics::Logged;
use crate::base::files::name_of;
use crate::base::pattern::glob_matches;
use crate::effects::loss::{Loss, Losses, LostRef, is_in_rebuildable};
use crate::effects::{Access, Effect, Extent, GitAction, GitSite, MayChange, Place, Step};
use crate::world::git::{Look, literal};
use crate::world::{Repo, World, Zone, paths};

/// A stake is what one call may do to one checkout. Its paths are absolute.
#[derive(Default)]
pub(super) struct Stake {
    /// The files and folders that the call names.
    pub declared: BTreeSet<PathBuf>,
    /// Whether it may change other files too.
    pub reaches_anything: bool,
    /// Whether it removes a path that cannot be worked out, which may be any of them.
    pub removes_unknown: bool,
    /// Whether git may write files over ignored ones, which cannot be named before it has fetched.
    receives_files: bool,
    /// What it is known to remove or replace.
    pub destroyed: Vec<Destroyed>,
    /// The branches and stashes that it drops, with commits that nothing else holds.
    pub refs: Vec<LostRef>,
}

/// This is a file or folder that a call is known to remove or replace.
pub(super) struct Destroyed {
    pub path: PathBuf,
    /// For what `find` or the like selects below the path: the name to match.
    name: Option<String>,
}

/// These are the stakes of one call, by the top of each checkout.
struct Stakes<'a> {
    world: &'a World,
    by_root: BTreeMap<PathBuf, Stake>,
    /// The checkout of each path that has been looked up. Most come up twice.
    roots: HashMap<PathBuf, Option<PathBuf>>,
}

/// The stakes of a call with these steps, by the top of each checkout.
pub(super) fn of(
    world: &World,
    may_change: &MayChange,
    steps: &[Step],
    losses: &Losses,
) -> BTreeMap<PathBuf, Stake> {
    let mut stakes = Stakes { world, by_root: BTreeMap::new(), roots: HashMap::new() };
    match may_change {
        MayChange::Nothing => return stakes.by_root,
        MayChange::Paths(paths) => {
            for path in paths {
                stakes.declare(path);
            }
        }
        MayChange::Anything => {
            for folder in world.boundary.worktrees().iter().chain([&world.cwd]) {
                stakes.holding(folder);
            }
        }
    }
    let last_deletion = steps.iter().rposition(|step| {
        matches!(step.effect, Effect::File(Access::Delete | Access::DeleteTree, _))
    });
    for (index, step) in steps.iter().enumerate() {
        match (&step.effect, losses.of_step(index)) {
            (Effect::File(Access::Read, _), _) => {}
            (Effect::File(access, place), _) => {
                stakes.add_file(*access, place, last_deletion > Some(index))
            }
            (Effect::DestroyRows { file, .. }, _) => {
                if let Some(stake) = stakes.holding(file) {
                    stake.add_lost_file(file);
                }
            }
            (Effect::Git(_, GitAction::RemoveWorktree { path, .. }), Some(Ok(loss))) => {
                stakes.add_removed_worktree(path, loss);
            }
            (Effect::Git(site, action), loss) => {
                stakes.add_git(site, action, loss.and_then(|loss| loss.as_ref().ok()));
            }
            _ => {}
        }
    }
    for stake in stakes.by_root.values_mut() {
        stake.reaches_anything = *may_change == MayChange::Anything;
    }
    stakes.by_root.retain(|_, stake| stake.reaches_anything || !stake.declared.is_empty());
    stakes.by_root
}

impl Stakes<'_> {
    /// The stake in the checkout that holds `path`, if that lies inside the boundary.
    fn holding(&mut self, path: &Path) -> Option<&mut Stake> {
        let known = self.roots.entry(path.to_owned());
        let root = known.or_insert_with(|| root_holding(self.world, path)).clone()?;
        Some(self.by_root.entry(root).or_default())
    }

    fn declare(&mut self, path: &Path) {
        if let Some(stake) = self.holding(path) {
            stake.declared.insert(path.to_owned());
        }
    }

    /// What is moved may be lost too, if a deletion follows.
    fn add_file(&mut self, access: Access, place: &Place, deletion_follows: bool) {
        if place.extent == Extent::Unknown {
            for stake in self.by_root.values_mut() {
                stake.removes_unknown |= matches!(access, Access::Delete | Access::DeleteTree);
            }
            return;
        }
        let Some(stake) = self.holding(&place.path) else { return };
        let is_exact = place.extent == Extent::Exact;
        if is_exact {
            stake.declared.insert(place.path.clone());
        }
        let is_destroyed = match access {
            Access::DeleteTree => true,
            Access::Delete => !is_exact || !paths::is_folder(&place.path),
            Access::Overwrite | Access::Seed => !paths::is_folder(&place.path),
            Access::Move => deletion_follows,
            _ => false,
        };
        if is_destroyed {
            let name = if is_exact { None } else { Some(name_of(&place.spelled).to_owned()) };
            stake.destroyed.push(Destroyed { path: place.path.clone(), name });
        }
    }

    fn add_git(&mut self, site: &GitSite, action: &GitAction, loss: Option<&Loss>) {
        let Some(repo) = &site.repo else { return };
        let world = self.world;
        let is_same_history =
            world.repo.as_ref().is_some_and(|own| own.common_dir == repo.common_dir);
        let root = root_holding(world, &repo.root);
        if let Some(root) = root.or_else(|| is_same_history.then(|| world.root().to_owned())) {
            let stake = self.by_root.entry(root).or_default();
            stake.add_refs(loss.map_or(&[], |loss| &loss.refs));
            stake.receives_files |=
                matches!(action, GitAction::Receive(_) | GitAction::Switch { .. });
        }
        for path in loss.iter().flat_map(|loss| loss.to_save()) {
            if let Some(stake) = self.holding(path) {
                stake.add_lost_file(path);
            }
        }
    }

    /// A worktree that the call removes is saved wherever it lies.
    fn add_removed_worktree(&mut self, root: &Path, loss: &Loss) {
        if Repo::at(root).is_none() {
            return;
        }
        let stake = self.by_root.entry(root.to_owned()).or_default();
        stake.declared.insert(root.to_owned());
        stake.add_refs(&loss.refs);
        for path in loss.to_save() {
            stake.add_lost_file(path);
        }
    }
}

impl Stake {
    fn add_lost_file(&mut self, path: &Path) {
        self.declared.insert(path.to_owned());
        self.destroyed.push(Destroyed { path: path.to_owned(), name: None });
    }

    fn add_refs(&mut self, refs: &[LostRef]) {
        for lost in refs {
            if lost.unique_commits > 0 && !self.refs.contains(lost) {
                self.refs.push(lost.clone());
            }
        }
    }

    /// Whether the call may well destroy files that it does not name, so that even a very large
    /// checkout must be walked first.
    pub fn needs_walk(&self) -> bool {
        self.reaches_anything && (self.receives_files || self.removes_unknown)
    }

    /// Whether the call is known to destroy some of the file or folder at `path`.
    pub fn destroys(&self, path: &Path) -> bool {
        self.destroyed.iter().any(|destroyed| destroyed.takes(path))
    }

    /// What it destroys that git could not bring back, for when no scan can tell.
    pub fn unsaved_work(&self, root: &Path) -> Vec<PathBuf> {
        let repo = Repo::at(root);
        let mut unsaved: Vec<PathBuf> =
            self.destroyed.iter().map(|destroyed| destroyed.path.clone()).collect();
        unsaved.retain(|path| paths::exists(path));
        if let Some(repo) = &repo
            && !unsaved.is_empty()
            && let Some(changed) = changed_among(repo, &unsaved).logged()
        {
            unsaved = changed.into_iter().filter(|path| self.destroys(path)).collect();
        }
        unsaved.retain(|path| !is_in_rebuildable(repo.as_ref(), root, path));
        unsaved
    }
}

impl Destroyed {
    fn takes(&self, path: &Path) -> bool {
        let Ok(below) = path.strip_prefix(&self.path) else {
            return self.path.starts_with(path);
        };
        self.name.as_ref().is_none_or(|pattern| {
            below.iter().any(|name| glob_matches(pattern, &name.to_string_lossy()))
        })
    }
}

fn changed_among(repo: &Repo, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let pathspecs = literal(paths.iter().map(PathBuf::as_path));
    let changes = repo.changes(&repo.root, Look::EachUntrackedAndIgnored, &pathspecs)?;
    Ok(changes.iter().map(|change| repo.root.join(&change.path)).collect())
}

/// The top of the checkout that holds `path`, if that lies inside the boundary. What is nested in a
/// repository belongs to it.
pub(super) fn root_holding(world: &World, path: &Path) -> Option<PathBuf> {
    if world.boundary.zone(path) != Zone::Worktree {
        return None;
    }
    let worktree = world.boundary.worktree_holding(path)?;
    let own = Repo::holding(worktree).filter(|repo| !world.home.starts_with(&repo.root));
    let below = path.ancestors().take_while(|folder| folder != worktree);
    let repo = own.or_else(|| below.filter_map(Repo::at).last());
    Some(repo.map_or_else(|| worktree.clone(), |repo| repo.root))
}
