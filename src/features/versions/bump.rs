//! Where a project keeps its own version, and the edits that raise it. All else in those files stays as it was.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;
use toml_edit::DocumentMut;

use super::edits::{Edits, Raise, set, text_at};
use super::manifests::python_name;
use super::{Level, MAX_BYTES, cargo, npm};
use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::{one_line, without_bom};
use crate::world::Repo;

/// Each file that can hold the version, with the keys at which it may stand. The first that has one decides.
const HOMES: [(&str, &[&[&str]]); 4] = [
    ("VERSION", &[]),
    ("Cargo.toml", &[&["package", "version"], &["workspace", "package", "version"]]),
    ("pyproject.toml", &[&["project", "version"], &["tool", "poetry", "version"]]),
    ("package.json", &[&["version"]]),
];

const OTHER_HOMES: &str = "pyproject.toml setup.py setup.cfg pom.xml build.gradle* *.gemspec *.csproj mix.exs pubspec.yaml Chart.yaml";

/// The files of one folder that state its version.
pub struct VersionFiles {
    pub folder: PathBuf,
    files: Vec<Home>,
    /// Set where releases are known by their tags alone.
    tagged: Option<String>,
    /// Whether the version may be in a file that is none of these.
    is_kept_elsewhere: bool,
}

struct Home {
    path: PathBuf,
    text: String,
    keys: &'static [&'static str],
    version: String,
}

pub fn next_version(current: &str, level: Level) -> Result<String> {
    // Python writes `1.2` and `1.2.0rc1` where others write `1.2.0` and `1.2.0-rc1`.
    let (numbers, suffix) = current
        .split_at(current.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(current.len()));
    let numbers = numbers.trim_end_matches('.');
    let padded =
        format!("{numbers}{}", ".0".repeat(2usize.saturating_sub(numbers.matches('.').count())));
    let Version { major, minor, patch, .. } = padded
        .parse()
        .with_context(|| format!("the version `{}` is not semantic", one_line(current, 80)))?;
    // A pre-release already stands for the release that it leads to.
    let is_pre_release =
        !suffix.is_empty() && !suffix.starts_with('+') && !suffix.starts_with("post");
    let step = |lower_parts: u64| u64::from(!is_pre_release || lower_parts > 0);
    Ok(match level {
        Level::Major => Version::new(major + step(minor + patch), 0, 0),
        Level::Minor => Version::new(major, minor + step(patch), 0),
        Level::Patch => Version::new(major, minor, patch + step(0)),
    }
    .to_string())
}

impl VersionFiles {
    /// The nearest at or above `folder`.
    pub fn find(repo: &Repo, folder: &Path) -> Result<Self> {
        for folder in folder.ancestors().take_while(|above| above.starts_with(&repo.root)) {
            let read = |(name, keys): (&str, _)| {
                Home::read(folder.join(name), keys)
                    .with_context(|| format!("cannot read {}", folder.join(name).display()))
            };
            let files: Vec<Home> = HOMES
                .into_iter()
                .filter_map(|home| read(home).transpose())
                .collect::<Result<_>>()?;
            if !files.is_empty() {
                return Ok(Self {
                    folder: folder.to_owned(),
                    files,
                    tagged: None,
                    is_kept_elsewhere: false,
                });
            }
        }
        let tag = repo
            .git(["describe", "--tags", "--abbrev=0", "--match=v[0-9]*.*", "--match=[0-9]*.*"])
            .line()
            .ok();
        let changelog =
            files::read_text(&super::changelog::find(&repo.root, &repo.root), MAX_BYTES)
                .unwrap_or_default();
        let states_version = |path: &PathBuf| {
            HOMES.iter().any(|(name, keys)| {
                path.ends_with(name)
                    && Home::read(repo.root.join(path), keys).is_ok_and(|home| home.is_some())
            })
        };
        let is_kept_elsewhere = super::changelog::has_release(&changelog)
            || files::entries(&repo.root).any(|path| any_wildcard(OTHER_HOMES, name_of(&path)))
            || repo
                .files(&["*package.json", "*Cargo.toml", "*pyproject.toml"])?
                .iter()
                .any(states_version);
        Ok(Self {
            folder: repo.root.clone(),
            files: Vec::new(),
            tagged: tag.map(|tag| tag.trim_start_matches('v').to_owned()),
            is_kept_elsewhere,
        })
    }

    /// `None` if it cannot be told. A project with no sign of a version has yet to have its first.
    pub fn current(&self) -> Option<&str> {
        let stated = self.files.first().map(|home| &home.version).or(self.tagged.as_ref());
        stated.map(String::as_str).or((!self.is_kept_elsewhere).then_some("0.0.0"))
    }

    /// Each file's new text, with lock files and the packages that ask for this one.
    /// A file whose version is not among `from` keeps its own.
    pub fn edits(&self, repo: &Repo, from: &[&str], to: &str) -> Result<Vec<(PathBuf, String)>> {
        if self.files.is_empty() && self.tagged.is_none() && !self.is_kept_elsewhere {
            return Ok(vec![(self.folder.join("VERSION"), format!("{to}\n"))]);
        }
        let mut edits = Edits::of(repo);
        for home in self.files.iter().filter(|home| from.contains(&home.version.as_str())) {
            home.raise(&mut edits, to)?;
        }
        Ok(edits.into_files())
    }
}

impl Home {
    fn read(path: PathBuf, places: &'static [&'static [&'static str]]) -> Result<Option<Self>> {
        if !path.is_file() {
            return Ok(None);
        }
        let text = files::read_text(&path, MAX_BYTES)?;
        let plain = without_bom(&text);
        let found = match name_of(&path) {
            "VERSION" => Some((&[][..], plain.trim().trim_start_matches('v').to_owned()))
                .filter(|(_, version)| !version.is_empty()),
            "package.json" => serde_json::from_str::<serde_json::Value>(plain)?["version"]
                .as_str()
                .map(|version| (places[0], version.to_owned())),
            _ => {
                let document: DocumentMut = plain.parse()?;
                places.iter().find_map(|keys| Some((*keys, text_at(&document, keys)?.to_owned())))
            }
        };
        Ok(found.map(|(keys, version)| Self { path, text, keys, version }))
    }

    /// Its own file comes last, so that a run which is cut short still finds the old version there.
    fn raise(&self, edits: &mut Edits, to: &str) -> Result<()> {
        let raise = Raise { manifest: &self.path, from: &self.version, to };
        match name_of(&self.path) {
            "VERSION" => {
                return edits.change(&self.path, |text| Ok(text.replacen(&self.version, to, 1)));
            }
            "package.json" => return npm::raise(edits, &raise),
            "Cargo.toml" => cargo::follow(edits, &raise, self.keys[0] == "workspace")?,
            _ => {
                let document: DocumentMut = without_bom(&self.text).parse()?;
                let name = text_at(&document, &["project", "name"]).map(python_name);
                if let Some(lock) = edits.nearest(&self.path, "uv.lock") {
                    edits.change_toml(&lock, |lock| raise.in_toml_lock(lock, name.as_slice()))?;
                }
            }
        }
        edits.change_toml(&self.path, |document| {
            set(self.keys.iter().fold(document.as_item_mut(), |item, key| &mut item[key]), to);
        })
    }
}
