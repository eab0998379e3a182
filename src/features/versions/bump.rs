//! Where a project keeps its own version, and the edits that raise it.
//!
//! All else in those files stays as it was.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::DocumentMut;

use super::edits::{Edits, Raise, set_at, text_at};
use super::manifests::{MAX_BYTES, python_name};
use super::{cargo, changelog, npm};
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::without_bom;
use crate::world::Repo;

/// Files that may hold a version which cannot be read or raised here.
const OTHER_FILES: &str = "pyproject.toml setup.py setup.cfg pom.xml build.gradle* *.gemspec \
                           *.csproj mix.exs pubspec.yaml Chart.yaml";

const CARGO_WORKSPACE_VERSION: &[&str] = &["workspace", "package", "version"];

/// These are the files of one folder that state its version.
pub struct VersionFiles {
    pub folder: PathBuf,
    source: Source,
}

/// How the version is known.
enum Source {
    /// The first of these files decides.
    Files(Vec<VersionFile>),
    /// Releases are known by their tags alone, and this is the latest.
    Tag(String),
    /// There are signs of a version, in a file that is not understood.
    Elsewhere,
    /// The project has yet to have its first.
    Nowhere,
}

#[derive(Clone, Copy)]
enum Format {
    Plain,
    Cargo,
    Python,
    Npm,
}

struct VersionFile {
    path: PathBuf,
    format: Format,
    text: String,
    /// The keys that lead to the version in a TOML file.
    keys: &'static [&'static str],
    version: String,
}

impl VersionFiles {
    /// The nearest at or above `folder`.
    pub fn find(repo: &Repo, folder: &Path) -> Result<Self> {
        for folder in folder.ancestors().take_while(|above| above.starts_with(&repo.root)) {
            let mut files = Vec::new();
            for format in Format::ALL {
                let path = folder.join(format.file_name());
                let file = VersionFile::read(&path, format)
                    .with_context(|| format!("cannot read {}", path.display()))?;
                files.extend(file);
            }
            if !files.is_empty() {
                return Ok(Self { folder: folder.to_owned(), source: Source::Files(files) });
            }
        }
        let source = match latest_tag(repo) {
            Some(version) => Source::Tag(version),
            None if has_sign_of_version(repo)? => Source::Elsewhere,
            None => Source::Nowhere,
        };
        Ok(Self { folder: repo.root.clone(), source })
    }

    /// The project's version, or `None` if it cannot be told.
    pub fn current(&self) -> Option<&str> {
        match &self.source {
            Source::Files(files) => Some(&files.first()?.version),
            Source::Tag(version) => Some(version),
            Source::Elsewhere => None,
            Source::Nowhere => Some("0.0.0"),
        }
    }

    /// Each file's new text, with lock files and the packages that ask for this one.
    /// A file whose version is not among `from` keeps its own.
    pub fn edits(&self, repo: &Repo, from: &[&str], to: &str) -> Result<Vec<(PathBuf, String)>> {
        match &self.source {
            Source::Files(files) => {
                let mut edits = Edits::of(repo);
                for file in files.iter().filter(|file| from.contains(&file.version.as_str())) {
                    file.raise(&mut edits, to)?;
                }
                Ok(edits.into_files())
            }
            Source::Tag(_) | Source::Elsewhere => Ok(Vec::new()),
            Source::Nowhere => {
                Ok(vec![(self.folder.join(Format::Plain.file_name()), format!("{to}\n"))])
            }
        }
    }
}

/// Git fails where there is no such tag.
fn latest_tag(repo: &Repo) -> Option<String> {
    let describe = ["describe", "--tags", "--abbrev=0", "--match=v[0-9]*.*", "--match=[0-9]*.*"];
    let tag = repo.git(describe).line().ok()?;
    Some(tag.trim_start_matches('v').to_owned())
}

fn has_sign_of_version(repo: &Repo) -> Result<bool> {
    let changelog = files::read_optional(&changelog::find(&repo.root, &repo.root), MAX_BYTES);
    if changelog.logged().flatten().is_some_and(|text| changelog::has_release(&text)) {
        return Ok(true);
    }
    if files::entries(&repo.root).any(|path| any_wildcard(OTHER_FILES, name_of(&path))) {
        return Ok(true);
    }
    for path in repo.files(&["*package.json", "*Cargo.toml", "*pyproject.toml"])? {
        let format = Format::ALL.into_iter().find(|format| path.ends_with(format.file_name()));
        if let Some(format) = format
            && VersionFile::read(&repo.root.join(path), format).logged().flatten().is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Format {
    /// In the order in which they decide.
    const ALL: [Self; 4] = [Self::Plain, Self::Cargo, Self::Python, Self::Npm];

    fn file_name(self) -> &'static str {
        match self {
            Self::Plain => "VERSION",
            Self::Cargo => "Cargo.toml",
            Self::Python => "pyproject.toml",
            Self::Npm => "package.json",
        }
    }

    /// Where the version may stand in a TOML file.
    fn toml_keys(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Cargo => &[&["package", "version"], CARGO_WORKSPACE_VERSION],
            Self::Python => &[&["project", "version"], &["tool", "poetry", "version"]],
            Self::Plain | Self::Npm => &[],
        }
    }
}

impl VersionFile {
    /// Gives `None` if the file is missing or states no version.
    fn read(path: &Path, format: Format) -> Result<Option<Self>> {
        if !path.is_file() {
            return Ok(None);
        }
        let text = without_bom(&files::read_text(path, MAX_BYTES)?).to_owned();
        let mut keys: &[&str] = &[];
        let version = match format {
            Format::Plain => match text.trim().trim_start_matches('v') {
                "" => None,
                version => Some(version.to_owned()),
            },
            Format::Npm => {
                let package: serde_json::Value = serde_json::from_str(&text)?;
                package["version"].as_str().map(str::to_owned)
            }
            Format::Cargo | Format::Python => {
                let document: DocumentMut = text.parse()?;
                let is_there = |keys: &&[&str]| text_at(&document, keys).is_some();
                keys = format.toml_keys().iter().copied().find(is_there).unwrap_or_default();
                text_at(&document, keys).map(str::to_owned)
            }
        };
        Ok(version.map(|version| Self { path: path.to_owned(), format, text, keys, version }))
    }

    /// Its own file comes last, so that a run which is cut short still finds the old version there.
    fn raise(&self, edits: &mut Edits, to: &str) -> Result<()> {
        let raise = Raise { manifest: &self.path, from: &self.version, to };
        match self.format {
            Format::Plain => {
                edits.change(&self.path, |text| Ok(text.replacen(&self.version, to, 1)))
            }
            Format::Npm => npm::raise(edits, &raise),
            Format::Cargo => {
                cargo::follow(edits, &raise, self.keys == CARGO_WORKSPACE_VERSION)?;
                edits.change_toml(&self.path, |document| set_at(document, self.keys, to))
            }
            Format::Python => {
                self.follow_in_uv_lock(edits, &raise)?;
                edits.change_toml(&self.path, |document| set_at(document, self.keys, to))
            }
        }
    }

    fn follow_in_uv_lock(&self, edits: &mut Edits, raise: &Raise) -> Result<()> {
        let Some(lock) = edits.nearest(&self.path, "uv.lock") else { return Ok(()) };
        let document: DocumentMut = self.text.parse()?;
        let name = text_at(&document, &["project", "name"]).map(python_name);
        edits.change_toml(&lock, |lock| raise.in_toml_lock(lock, name.as_slice()))
    }
}
