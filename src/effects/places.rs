//! From an absolute path, as a command spells it, to the places that it reaches through globs and
//! links.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::budget::Budget;
use super::marks::{self, BELOW, STAR};
use super::prior_steps::PriorSteps;
use super::types::{Extent, Place};
use crate::base::text::listed;
use crate::world::World;
use crate::world::paths::{self, LastLink};

/// The folders directly below `/` without which the system, or its users' work, is lost.
const SYSTEM_FOLDERS: &str =
    "bin boot dev etc home lib lib64 opt root sbin srv usr var Applications Library System Users";

/// A resolver follows paths through the disk as it will be after the prior steps.
pub struct Resolver<'a> {
    world: &'a World,
    prior: &'a PriorSteps,
    budget: &'a mut Budget,
}

impl<'a> Resolver<'a> {
    /// Finds places on the disk as the earlier steps leave it, and charges the work to `budget`.
    pub fn new(world: &'a World, prior: &'a PriorSteps, budget: &'a mut Budget) -> Self {
        Self { world, prior, budget }
    }

    /// The places that a path reaches. It begins with `/`, or with a mark for what is not known.
    pub fn locate(&mut self, absolute: &str, last: LastLink) -> Vec<Place> {
        let mut found = vec![PathBuf::from("/")];
        let mut components = absolute.split('/').filter(|it| !matches!(*it, "" | ".")).peekable();
        while let Some(component) = components.next() {
            let component = with_wildcards(component);
            let is_open_ended = component.contains(marks::is_opaque) || component.contains(BELOW);
            if !is_open_ended && !component.contains(marks::is_glob) {
                for path in &mut found {
                    path.push(&component);
                }
                continue;
            }
            let is_last_star = component.chars().eq([STAR]) && components.peek().is_none();
            if is_last_star && self.is_shared_temporary(&found) {
                // Emptying `/tmp` is as good as removing it.
                break;
            }
            if !is_open_ended && let Some(matches) = self.matching(&found, &component) {
                found = matches;
                continue;
            }
            let may_escape = component.contains(marks::is_opaque)
                || components.any(|rest| rest == ".." || rest.contains(marks::is_opaque));
            let extent = if may_escape { Extent::Unknown } else { Extent::Below };
            return found.iter().map(|folder| self.inexact(folder, absolute, extent)).collect();
        }
        found.iter().map(|spelled| self.exact(spelled, last)).collect()
    }

    fn is_shared_temporary(&self, folders: &[PathBuf]) -> bool {
        folders.iter().any(|folder| self.world.boundary.is_shared_temporary(&paths::real(folder)))
    }

    fn exact(&self, spelled: &Path, last: LastLink) -> Place {
        let Some(path) = self.resolve(spelled, last) else {
            return anywhere(displayable(spelled));
        };
        Place { path, spelled: displayable(&paths::normalized(spelled)), extent: Extent::Exact }
    }

    /// The place of a path that could be followed only as far as `folder`.
    fn inexact(&self, folder: &Path, absolute: &str, extent: Extent) -> Place {
        let spelled = displayable(Path::new(absolute)).components().collect();
        match self.resolve(folder, LastLink::Follow) {
            Some(path) if absolute.starts_with('/') => Place { path, spelled, extent },
            _ => anywhere(spelled),
        }
    }

    fn resolve(&self, path: &Path, last: LastLink) -> Option<PathBuf> {
        let target_of = |link: &Path| {
            self.prior.link_target(link).or_else(|| paths::link_beside(self.world.root(), link))
        };
        let resolved = paths::resolve(path, last, &target_of)?;
        if resolved.to_string_lossy().contains(marks::is_opaque) {
            return None;
        }
        Some(resolved)
    }

    /// The entries of `folders` that match a glob, or `None` if they cannot be listed within the
    /// budget. As in the shell, a glob that matches nothing stands for itself.
    fn matching(&mut self, folders: &[PathBuf], glob: &str) -> Option<Vec<PathBuf>> {
        let as_written = marks::as_pattern(glob);
        let pattern = Pattern::new(&as_written.replace("[^", "[!").replace("**", "*")).ok();
        let mut matches = Vec::new();
        for folder in folders {
            let listed = self.resolve(folder, LastLink::Follow)?;
            let Ok(entries) = listed.read_dir() else { continue };
            for entry in entries.flatten() {
                if !self.budget.take_folder_entry() {
                    return None;
                }
                let name = entry.file_name();
                let text = name.to_string_lossy();
                let is_visible = glob.starts_with('.') || !text.starts_with('.');
                if is_visible && pattern.as_ref().is_some_and(|pattern| pattern.matches(&text)) {
                    matches.push(folder.join(name));
                }
            }
        }
        if matches.is_empty() {
            return Some(folders.iter().map(|folder| folder.join(&*as_written)).collect());
        }
        matches.sort_unstable();
        Some(matches)
    }
}

/// Whether a path such as `"$(tool)"/*` would be all of `/`, of a system folder or of the home
/// folder, if its unknown parts turned out to be empty.
pub fn is_vital_if_empty(path: &str, world: &World) -> bool {
    if !path.contains(marks::is_opaque) {
        return false;
    }
    let emptied = path.replace(marks::is_opaque, "");
    let folder = emptied.trim_end_matches([STAR, '.', '/']);
    if folder.is_empty() {
        // `rm` itself refuses a bare `/`.
        return emptied.starts_with('/') && emptied.contains(STAR);
    }
    let is_system = folder.starts_with('/') && listed(SYSTEM_FOLDERS, folder.trim_matches('/'));
    is_system || Path::new(folder) == world.home
}

/// A place of which not even the first folder is known.
fn anywhere(spelled: PathBuf) -> Place {
    Place { path: PathBuf::new(), spelled, extent: Extent::Unknown }
}

/// `log-$ID` stays in its folder whatever `ID` is, so it is a glob. `**` goes to any depth.
fn with_wildcards(component: &str) -> String {
    if component.chars().eq([STAR, STAR]) {
        return BELOW.to_owned();
    }
    match component.split_once(marks::is_opaque) {
        Some((head, _)) if head.contains(char::is_alphanumeric) => {
            component.replace(marks::is_opaque, &STAR.to_string())
        }
        _ => component.to_owned(),
    }
}

/// The path with `*` for whatever is not known.
fn displayable(path: &Path) -> PathBuf {
    match path.to_str() {
        Some(text) => marks::as_pattern(text).into_owned().into(),
        None => path.to_owned(),
    }
}

/// The path with a leading `~` replaced by the home folder.
pub fn with_home(world: &World, path: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            format!("{}{rest}", world.home.display())
        }
        _ => path.to_owned(),
    }
}
