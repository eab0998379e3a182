//! The files that keep the guard running, and whether a step gets at one.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::base::case::is_same_or_below;
use crate::base::files::{folder_of, name_of};
use crate::base::pattern::glob_matches;
use crate::config::FILE_NAME;
use crate::effects::{Access, Extent, Place};
use crate::hosts::{self, Host};
use crate::world::{Environment, World, Zone, paths};

/// A guarded file is a file or folder that no agent may change.
#[derive(Clone)]
pub struct GuardedFile {
    pub path: PathBuf,
    pub purpose: Purpose,
}

/// A purpose says why a file is guarded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    HostSettings,
    Configuration,
    State,
    Binary,
}

/// The list of guarded files is made when the first step that changes a file needs it.
pub(super) struct GuardedFiles<'w> {
    world: &'w World,
    list: OnceCell<Vec<GuardedFile>>,
}

impl<'w> GuardedFiles<'w> {
    /// The list is only made when it is first asked for.
    pub(super) fn of(world: &'w World) -> Self {
        Self { world, list: OnceCell::new() }
    }

    /// The guarded file that a change would reach. One that exists is named before one that may.
    pub(super) fn reached_by(&self, access: Access, place: &Place) -> Option<GuardedFile> {
        let list = self.list.get_or_init(|| guarded_files(self.world));
        let reached = list.iter().filter(|guarded| self.reaches(access, place, guarded));
        let Some(guarded) = reached.min_by_key(|guarded| !paths::exists(&guarded.path)) else {
            return self.added_settings(access, place);
        };
        let path =
            if is_same_or_below(&place.path, &guarded.path) { &place.path } else { &guarded.path };
        Some(GuardedFile { path: path.clone(), purpose: guarded.purpose })
    }

    fn reaches(&self, access: Access, place: &Place, guarded: &GuardedFile) -> bool {
        if is_same_or_below(&place.path, &guarded.path)
            || is_same_or_below(&place.spelled, &guarded.path)
        {
            return true;
        }
        match place.extent {
            Extent::Exact => {
                is_same_or_below(&guarded.path, &place.path)
                    && self.takes_with_folder(access, &place.path, guarded)
            }
            Extent::Below => {
                let is_selected = match name_of(&place.spelled) {
                    "*" => is_host_folder(&place.path) && access != Access::Append,
                    pattern => glob_matches(pattern, name_of(&guarded.path)),
                };
                is_selected && guarded.path.starts_with(&place.path) && paths::exists(&guarded.path)
            }
            Extent::Unknown => {
                let ending = guarded.path.iter().rev().take(2);
                guarded.purpose == Purpose::HostSettings
                    && place.spelled.iter().rev().take(2).eq(ending)
                    && place.path == Path::new("")
                    && access.removes()
            }
        }
    }

    /// Whether an effect on a folder above a guarded file gets at that file.
    fn takes_with_folder(&self, access: Access, folder: &Path, guarded: &GuardedFile) -> bool {
        if is_host_folder(folder) {
            let fails_on_folder = access == Access::Delete && paths::is_folder(folder);
            return access != Access::Append && !fails_on_folder;
        }
        // Removing `.git`, or the whole project, is a question of its own.
        let is_history = folder.ends_with(".git") || folder == self.world.root();
        if guarded.purpose == Purpose::State && is_history {
            return false;
        }
        matches!(access, Access::DeleteTree | Access::Move) && paths::exists(&guarded.path)
    }

    /// Settings that a host finds by their name: a profile, or those of a subfolder.
    fn added_settings(&self, access: Access, place: &Place) -> Option<GuardedFile> {
        if !access.writes() {
            return None;
        }
        // The next session there would take its exceptions from it.
        let granted = self.world.boundary.granted();
        if place.path.ends_with(FILE_NAME) && granted.iter().any(|it| it == folder_of(&place.path))
        {
            return Some(GuardedFile { path: place.path.clone(), purpose: Purpose::Configuration });
        }
        for path in [&place.path, &place.spelled] {
            for host in hosts::ALL {
                if host.is_user_file(host.profiles, path, &self.world.env)
                    || (is_subfolder_settings(host, path)
                        && self.world.boundary.zone(path) != Zone::Scratch)
                {
                    return Some(GuardedFile {
                        path: path.clone(),
                        purpose: Purpose::HostSettings,
                    });
                }
            }
        }
        None
    }
}

/// The files that git does not track and the guard needs, as far as they exist.
pub(super) fn installed_files(world: &World) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for host in hosts::ALL {
        files.push(world.main_checkout().join(host.folder).join(host.project_hooks));
        if !host.setup.has_local_hook_file && world.root() != world.main_checkout() {
            files.push(world.root().join(host.folder).join(host.project_hooks));
        }
        files.extend(host.worktree_mark.map(|mark| world.root().join(mark)));
    }
    files.push(world.root().join(FILE_NAME));
    files.retain(|file| paths::exists(file));
    files
}

/// Every file and folder that no agent may change.
pub fn guarded_files(world: &World) -> Vec<GuardedFile> {
    let mut projects = vec![world.root(), world.main_checkout(), &world.start];
    projects.sort_unstable();
    projects.dedup();
    let mut list = Vec::new();
    for host in hosts::ALL {
        for project in &projects {
            add_settings(&mut list, project, host.folder, host);
        }
        add_settings(&mut list, &world.home, host.home_folder, host);
        if world.env.get(host.folder_variable).is_some() {
            let moved = paths::real(&host.user_folder(&world.env));
            add_settings(&mut list, &moved, "", host);
        }
    }
    for project in projects {
        add_both_ends(&mut list, project, FILE_NAME, Purpose::Configuration);
    }
    let mut add = |path: PathBuf, purpose: Purpose| list.push(GuardedFile { path, purpose });
    add(paths::real(&world.env.user_config()), Purpose::Configuration);
    let state = [
        world.state_dir(),
        world.presence_dir(),
        world.env.user_state(),
        Environment::temporary_state(),
    ];
    for folder in state {
        add(paths::real(&folder), Purpose::State);
    }
    for host in hosts::ALL {
        for name in host.shell_route.iter().flat_map(|route| route.start_up_folders) {
            add(paths::real(&host.user_folder(&world.env).join(name)), Purpose::State);
        }
    }
    if let Some(binary) = world.binary() {
        add(binary, Purpose::Binary);
    }
    for folder in hosts::ALL.iter().flat_map(|host| host.managed_folders) {
        add(folder.into(), Purpose::HostSettings);
    }
    list
}

/// Adds a host's settings in `folder`, which lies in the real folder `above`.
fn add_settings(list: &mut Vec<GuardedFile>, above: &Path, folder: &str, host: &Host) {
    let purpose = Purpose::HostSettings;
    let spelled = above.join(folder);
    // Most hosts' folders are absent, and then there are no links to look for.
    if fs_err::symlink_metadata(&spelled).is_err() {
        list.extend(
            host.guarded.iter().map(|name| GuardedFile { path: spelled.join(name), purpose }),
        );
        return;
    }
    let real = paths::real_below(above, folder);
    for name in host.guarded {
        add_both_ends(list, &real, name, purpose);
    }
}

/// A file that is a link is guarded at both ends.
fn add_both_ends(list: &mut Vec<GuardedFile>, folder: &Path, name: &str, purpose: Purpose) {
    let spelled = folder.join(name);
    let real = paths::real_below(folder, name);
    if real != spelled {
        list.push(GuardedFile { path: real, purpose });
    }
    list.push(GuardedFile { path: spelled, purpose });
}

fn is_host_folder(path: &Path) -> bool {
    hosts::ALL.iter().any(|host| path.ends_with(host.folder) || path.ends_with(host.home_folder))
}

fn is_subfolder_settings(host: &Host, path: &Path) -> bool {
    let is_named = |path: &Path, name: &str| name_of(path).eq_ignore_ascii_case(name);
    if is_named(path, host.folder) {
        // A folder that is copied, moved or linked there brings its files along.
        return !host.subfolder_settings.is_empty();
    }
    is_named(folder_of(path), host.folder)
        && host.subfolder_settings.iter().any(|name| is_named(path, name))
}
