//! From a path as a command spells it to the places that it reaches: through the working directory, globs and links.

use std::path::{Path, PathBuf};

use glob::Pattern;

use super::analysis::Analysis;
use super::marks::{self, BELOW, STAR, UNKNOWN};
use super::{Access, Extent, Place};
use crate::world::paths::{self, LastLink};

/// How many folder entries one analysis may list for its globs. Past that, a glob stands for its whole folder.
const MAX_FOLDER_ENTRIES: usize = 5_000;
const MAX_PATH_BYTES: usize = 4096;

impl Analysis<'_> {
    pub fn places(&mut self, path: &str, access: Access) -> Vec<Place> {
        if path.is_empty() || !self.spend(0, 256 + path.len()) {
            return Vec::new();
        }
        let path = if path.len() > MAX_PATH_BYTES { UNKNOWN } else { path };
        let names_the_link = access.removes() && !path.ends_with('/') && !path.ends_with("/.");
        let last = if names_the_link { LastLink::Keep } else { LastLink::Follow };
        let mut places = Vec::new();
        for absolute in self.absolute(path) {
            if let Some(absolute) = self.on_this_machine(absolute, access) {
                places.extend(self.locate(&absolute, last));
            }
        }
        places.dedup();
        places
    }

    /// The one file or folder that a path names, if that is certain.
    pub fn exact(&mut self, path: &str) -> Option<PathBuf> {
        let place = self.places(path, Access::Read).into_iter().next()?;
        (place.extent == Extent::Exact).then_some(place.path)
    }

    /// Every file that a glob matches, since a loop's variable stands for them all. Any other path
    /// stands for itself.
    pub fn each_match(&mut self, path: &str) -> Vec<String> {
        if !path.contains(marks::is_glob) {
            return vec![path.to_owned()];
        }
        let places = self.places(path, Access::Read);
        places.into_iter().map(|place| place.spelled.to_string_lossy().into_owned()).collect()
    }

    pub fn is_folder(&mut self, path: &str) -> bool {
        self.exact(path).is_some_and(|path| {
            path.is_dir() || self.earlier.folders.iter().any(|made| made.starts_with(&path))
        })
    }

    /// One spelling for each folder in which the command may be by now.
    pub fn absolute(&self, path: &str) -> Vec<String> {
        if path.starts_with(|c: char| c == '/' || marks::is_opaque(c)) {
            return vec![path.to_owned()];
        }
        self.scope
            .folders
            .iter()
            .map(|folder| format!("{}/{path}", folder.trim_end_matches('/')))
            .collect()
    }

    /// In a container only mounted paths are ours, but a secret that is printed there is printed all the same.
    fn on_this_machine(&self, path: String, access: Access) -> Option<String> {
        let Some(mounts) = &self.container else { return Some(path) };
        let mounted = |(inside, here): &(PathBuf, PathBuf)| {
            Some(here.join(Path::new(&path).strip_prefix(inside).ok()?))
        };
        match mounts.iter().find_map(mounted) {
            Some(here) => Some(here.to_string_lossy().into_owned()),
            None => (access == Access::Read).then_some(path),
        }
    }

    fn locate(&mut self, absolute: &str, last: LastLink) -> Vec<Place> {
        let mut found = vec![PathBuf::from("/")];
        let mut components =
            absolute.split('/').filter(|component| !matches!(*component, "" | ".")).peekable();
        while let Some(component) = components.next() {
            let component = with_wildcards(component);
            let matches = if component.contains(marks::is_opaque) || component.contains(BELOW) {
                None
            } else if !component.contains(marks::is_glob) {
                found.iter_mut().for_each(|path| path.push(&component));
                continue;
            } else if component.chars().eq([STAR])
                && components.peek().is_none()
                && self.is_shared_temporary(&found)
            {
                // Emptying `/tmp` is as good as removing it.
                break;
            } else {
                self.matching(&found, &component)
            };
            let Some(matches) = matches else {
                let escapes = component.contains(marks::is_opaque)
                    || components.any(|rest| rest == ".." || rest.contains(marks::is_opaque));
                let extent = if escapes { Extent::Unknown } else { Extent::Below };
                return found.iter().map(|folder| self.inexact(folder, absolute, extent)).collect();
            };
            found = matches;
        }
        let exact = |spelled: PathBuf| match self.resolve(&spelled, last) {
            Some(path) => Place {
                path,
                spelled: displayable(&paths::normalized(&spelled)),
                extent: Extent::Exact,
            },
            None => Place {
                path: PathBuf::new(),
                spelled: displayable(&spelled),
                extent: Extent::Unknown,
            },
        };
        found.into_iter().map(exact).collect()
    }

    fn is_shared_temporary(&self, folders: &[PathBuf]) -> bool {
        folders.iter().any(|folder| self.world.boundary.is_shared_temporary(&paths::real(folder)))
    }

    fn inexact(&self, folder: &Path, absolute: &str, extent: Extent) -> Place {
        let known = self.resolve(folder, LastLink::Follow).filter(|_| absolute.starts_with('/'));
        let extent = if known.is_some() { extent } else { Extent::Unknown };
        Place {
            path: known.unwrap_or_default(),
            spelled: displayable(Path::new(absolute)).components().collect(),
            extent,
        }
    }

    fn resolve(&self, path: &Path, last: LastLink) -> Option<PathBuf> {
        let planned = |link: &Path| {
            self.earlier.links.iter().rfind(|(made, _)| made == link).map(|(_, to)| to.clone())
        };
        paths::resolve(path, last, &planned)
            .filter(|path| !path.to_string_lossy().contains(marks::is_opaque))
    }

    /// The entries of `folders` that match a glob. As in the shell, one that matches nothing stands for itself.
    fn matching(&mut self, folders: &[PathBuf], glob: &str) -> Option<Vec<PathBuf>> {
        let as_written = marks::as_pattern(glob);
        let pattern = Pattern::new(&as_written.replace("[^", "[!").replace("**", "*")).ok();
        let mut matches = Vec::new();
        for folder in folders {
            let listed = self.resolve(folder, LastLink::Follow)?;
            for entry in listed.read_dir().into_iter().flatten().flatten() {
                self.budget.folder_entries += 1;
                if self.budget.folder_entries > MAX_FOLDER_ENTRIES {
                    return None;
                }
                let name = entry.file_name();
                let text = name.to_string_lossy();
                let visible = glob.starts_with('.') || !text.starts_with('.');
                if visible && pattern.as_ref().is_some_and(|pattern| pattern.matches(&text)) {
                    matches.push(folder.join(name));
                }
            }
        }
        matches.sort_unstable();
        Some(if matches.is_empty() {
            folders.iter().map(|folder| folder.join(&*as_written)).collect()
        } else {
            matches
        })
    }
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

fn displayable(path: &Path) -> PathBuf {
    path.to_str()
        .map_or_else(|| path.to_owned(), |text| marks::as_pattern(text).into_owned().into())
}
