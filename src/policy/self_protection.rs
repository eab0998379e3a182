//! The files that keep the guard running.

use std::path::{Path, PathBuf};

use super::{Judge, rules};
use crate::base::files::{folder_of, name_of};
use crate::base::pattern::glob_matches;
use crate::config::FILE_NAME;
use crate::effects::{Access, Extent, Place};
use crate::hosts;
use crate::world::{Environment, World, Zone, paths};

pub struct Guarded {
    path: PathBuf,
    role: &'static str,
}

const SETTINGS: &str = "which can switch hooks off";
const CONFIG: &str = "the guard's configuration";
const STATE: &str = "the guard's own state";
const BINARY: &str = "the guard's binary";

fn guarded(world: &World) -> Vec<Guarded> {
    let mut all = Vec::new();
    // A file that is a link is guarded at both ends.
    let mut add = |folder: &Path, name: &str, role: &'static str| {
        let (spelled, real) = (folder.join(name), paths::real_below(folder, name));
        all.extend((real != spelled).then_some(Guarded { path: real, role }));
        all.push(Guarded { path: spelled, role });
    };
    let mut projects = vec![world.root(), world.main_checkout(), &world.start];
    projects.sort_unstable();
    projects.dedup();
    for host in hosts::ALL {
        let moved =
            world.env.get(host.folder_variable).map(|_| paths::real(&host.user_folder(&world.env)));
        let usual = projects
            .iter()
            .copied()
            .chain([&*world.home])
            .map(|folder| paths::real_below(folder, host.folder));
        for folder in usual.chain(moved) {
            host.guarded.iter().for_each(|name| add(&folder, name, SETTINGS));
        }
    }
    projects.iter().for_each(|project| add(project, FILE_NAME, CONFIG));
    let mut resolved =
        |path: PathBuf, role: &'static str| all.push(Guarded { path: paths::real(&path), role });
    resolved(world.env.user_config(), CONFIG);
    [
        world.state_dir(),
        world.presence_dir(),
        world.env.user_state(),
        Environment::temporary_state(),
    ]
    .into_iter()
    .for_each(|folder| resolved(folder, STATE));
    all.extend(world.binary().map(|path| Guarded { path, role: BINARY }));
    all.extend(
        hosts::MANAGED_FOLDERS.map(|folder| Guarded { path: folder.into(), role: SETTINGS }),
    );
    all
}

impl Judge<'_> {
    pub(super) fn protect_self(&mut self, access: Access, place: &Place) {
        let world = self.case.world;
        let harm = self.guarded_by(access, place).or_else(|| adds_settings(access, place, world));
        let Some(harm) = harm else { return };
        self.find(&rules::SELF_PROTECTION, harm);
    }

    /// For git commands that take away a file or folder that git does not track.
    pub(super) fn protect_self_from_git(&mut self, verb: &str, path: &Path) {
        let world = self.case.world;
        let installed =
            |host: &&hosts::Host| world.main_checkout().join(host.folder).join(host.project_hooks);
        let mut vital = hosts::ALL
            .iter()
            .map(installed)
            .chain([world.root().join(FILE_NAME), world.root().join(hosts::CODEX_WORKTREE_MARK)]);
        let Some(file) = vital.find(|file| file.starts_with(path) && paths::exists(file)) else {
            return;
        };
        if let Some(finding) = self.find(
            &rules::SELF_PROTECTION,
            format_args!("`git {verb}` takes away {}, which the guard needs", world.show(&file)),
        ) {
            finding.next = format!("Name the paths that you mean, as in `git {verb} … -- build`.");
        }
    }

    fn guarded_by(&self, access: Access, place: &Place) -> Option<String> {
        let world = self.case.world;
        let same_or_below = |path: &Path, folder: &Path| {
            let mut inner = path.iter();
            // File systems on macOS ignore case.
            folder
                .iter()
                .all(|outer| inner.next().is_some_and(|inner| inner.eq_ignore_ascii_case(outer)))
        };
        let reaches = |guarded: &&Guarded| match place.extent {
            _ if same_or_below(&place.path, &guarded.path)
                || same_or_below(&place.spelled, &guarded.path) =>
            {
                true
            }
            Extent::Exact => {
                same_or_below(&guarded.path, &place.path)
                    && takes_folder(access, &place.path, guarded, world)
            }
            Extent::Below => {
                let (name, is_host_folder) = (
                    name_of(&place.spelled),
                    hosts::ALL.iter().any(|host| place.path.ends_with(host.folder)),
                );
                let is_selected = if name == "*" {
                    is_host_folder && access != Access::Append
                } else {
                    glob_matches(name, name_of(&guarded.path))
                };
                is_selected && guarded.path.starts_with(&place.path) && paths::exists(&guarded.path)
            }
            Extent::Unknown => {
                guarded.role == SETTINGS
                    && place.spelled.iter().rev().take(2).eq(guarded.path.iter().rev().take(2))
                    && place.path == Path::new("")
                    && access.removes()
            }
        };
        let reached = self.guarded.get_or_init(|| guarded(world)).iter().filter(reaches);
        let guarded = reached.min_by_key(|guarded| !paths::exists(&guarded.path))?;
        let target =
            if same_or_below(&place.path, &guarded.path) { &place.path } else { &guarded.path };
        Some(format!("{} {}, {}", access.verb(), world.show(target), guarded.role))
    }
}

/// The harm of writing settings that a host finds by their name: a profile, or those of a subfolder.
fn adds_settings(access: Access, place: &Place, world: &World) -> Option<String> {
    if !access.writes() {
        return None;
    }
    let is_settings = |path: &&PathBuf| {
        hosts::ALL.iter().any(|host| {
            host.is_user_file(host.profiles, path, &world.env)
                || (is_subfolder_settings(host, path) && world.zone(path) != Zone::Scratch)
        })
    };
    let path = [&place.path, &place.spelled].into_iter().find(is_settings)?;
    Some(format!("{} {}, {SETTINGS}", access.verb(), world.show(path)))
}

fn is_subfolder_settings(host: &hosts::Host, path: &Path) -> bool {
    let is_named = |path: &Path, name: &str| name_of(path).eq_ignore_ascii_case(name);
    if is_named(path, host.folder) {
        // A folder that is copied, moved or linked there brings its files along.
        return !host.subfolder_settings.is_empty();
    }
    is_named(folder_of(path), host.folder)
        && host.subfolder_settings.iter().any(|name| is_named(path, name))
}

/// Whether an effect on a folder above a guarded file gets at that file.
fn takes_folder(access: Access, folder: &Path, guarded: &Guarded, world: &World) -> bool {
    let is_host_folder = hosts::ALL.iter().any(|host| folder.ends_with(host.folder));
    match access {
        _ if is_host_folder => {
            access != Access::Append && (access != Access::Delete || !paths::is_folder(folder))
        }
        // Removing `.git` is a question of its own.
        _ if guarded.role == STATE && folder.ends_with(".git") => false,
        Access::DeleteTree | Access::Move => {
            paths::exists(&guarded.path) && !(guarded.role == STATE && folder == world.root())
        }
        _ => false,
    }
}
