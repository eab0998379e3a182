//! A feature's release: the new version, the milestones, and what the version gate still wants.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::content::{Tree, digest, digest_after, key_of, path_of};
use super::feature_files::FeatureFiles;
use super::folder::write_in;
use super::gates::{Gate, Objection};
use super::{Bump, Fact, Feature, Features, Files, INTEGRATED, Snapshot, is_name};
use crate::base::diagnostics::Logged;
use crate::base::text::{first_few, one_line};
use crate::base::{files, time};
use crate::features::contract::State;
use crate::features::versions::{self, Level, VersionFiles, changelog};

impl Features<'_> {
    /// Whether the settings and the approved plan call for a new version.
    pub fn needs_bump(&self, feature: &Feature) -> bool {
        self.limits.versions
            && self.limits.requires_bump
            && feature.approval().is_some_and(|approval| approval.impact.is_some())
    }

    fn lacks_bump(&self, feature: &Feature) -> bool {
        let is_listed = |bump: &Bump| {
            let changelog = feature.opening.root.join(path_of(&bump.changelog));
            // Reading a long changelog as Markdown would cost more than the rest of the gate.
            files::read_text(&changelog, versions::MAX_BYTES)
                .is_ok_and(|text| text.contains(&bump.version))
        };
        self.needs_bump(feature) && !feature.release.bump.as_ref().is_some_and(is_listed)
    }

    /// Raises the version of a change that has passed its review, and takes the last snapshot.
    /// If the bump fails, the next move names the command, which then says why.
    pub(super) fn prepare_release(&self, feature: Feature) -> Result<Feature> {
        if feature.is_task_list() || feature.state() != State::Complete || !self.limits.versions {
            return Ok(feature);
        }
        if self.lacks_bump(&feature) {
            self.bump(&feature, None, None).logged();
        }
        self.snapshot(&self.get(&feature.name)?, INTEGRATED)
    }

    /// What the version gate still wants of a reviewed change.
    pub fn release_objection(&self, feature: &Feature) -> Result<Option<Objection>> {
        let limits = self.limits;
        let name = &feature.name;
        let object = |harm: String, next: String| Ok(Some(Gate::Version.objection(harm, next)));
        if !limits.versions || !limits.commit_requires_version {
            return Ok(None);
        }
        let major = feature
            .review
            .reviewed
            .as_ref()
            .map(|reviewed| feature.release.unacknowledged(&reviewed.dependencies))
            .unwrap_or_default();
        if limits.requires_dependency_ack && !major.is_empty() {
            let next = format!(
                "Show the person these changes, and end your turn. \
                 They enter: harness approve {name}"
            );
            return object(format!("no person has accepted {}", first_few(major)), next);
        }
        if self.lacks_bump(feature) {
            return object(
                format!("`{name}` has no new version in the changelog"),
                format!("Run, as a command of its own: harness version bump {name}"),
            );
        }
        if limits.requires_history && !feature.release.has_final_snapshot {
            let next = format!(
                "Run, as a command of its own: harness version snapshot {name} {INTEGRATED}"
            );
            return object(
                format!("`{name}` has not recorded the milestone `{INTEGRATED}` since its review"),
                next,
            );
        }
        Ok(None)
    }

    /// Raises the version from what it was before this feature, however often it is called.
    pub fn bump(&self, feature: &Feature, level: Option<Level>, to: Option<&str>) -> Result<Bump> {
        feature.ensure_open()?;
        ensure!(feature.approval().is_some(), "`{}` has no approved plan yet", feature.name);
        let tree = Tree::at(&feature.opening.root)?;
        let root = &tree.repo.root;
        let homes = VersionFiles::find(&tree.repo, &root.join(common_folder(feature)))?;
        let log = crate::world::paths::real(&changelog::find(root, &homes.folder));
        let Choice { version, level, previous, replaced } =
            choose_version(feature, homes.current(), level, to)?;
        let mut edits =
            homes.edits(&tree.repo, &[previous, replaced.unwrap_or(previous)], &version)?;
        edits.push((log.clone(), self.changelog_with(feature, &tree, &log, &version, replaced)?));
        let carried = self.carried(feature, &tree, &edits)?;
        let files =
            edits.iter().filter_map(|(path, _)| path.strip_prefix(root).ok()).map(key_of).collect();
        let bump = Bump {
            files,
            previous: previous.to_owned(),
            changelog: key_of(log.strip_prefix(root)?),
            version,
            level,
            carried,
        };
        // The record comes first, or a run that is cut short would make the next count from here.
        if feature.release.bump.as_ref() != Some(&bump) {
            self.record(&feature.name, vec![Fact::Bumped(bump.clone())])?;
        }
        for (path, text) in &edits {
            write_in(root, path, text)?;
        }
        Ok(bump)
    }

    fn changelog_with(
        &self,
        feature: &Feature,
        tree: &Tree,
        log: &Path,
        version: &str,
        replaced: Option<&str>,
    ) -> Result<String> {
        let before = files::read_optional(log, versions::MAX_BYTES)?;
        let about = if feature.opening.description.is_empty() {
            String::new()
        } else {
            format!(": {}", one_line(&feature.opening.description, 200))
        };
        let lines: Vec<String> = [format!("{}{about}", feature.name)]
            .into_iter()
            .chain(
                self.whole_change_in(feature, tree)?.dependencies.iter().map(ToString::to_string),
            )
            .collect();
        let entry = changelog::Release { version, date: &time::date(time::now()), lines: &lines };
        Ok(changelog::with_entry(
            &before.unwrap_or_default(),
            &entry,
            replaced.filter(|old| *old != version),
        ))
    }

    /// The edited files that were as reviewed, with their digests after the edit.
    fn carried(
        &self,
        feature: &Feature,
        tree: &Tree,
        edits: &[(PathBuf, String)],
    ) -> Result<Files> {
        let open = self.open()?;
        let mut carried = Files::new();
        let share = FeatureFiles { feature, open: &open };
        let accepted = share.accepted();
        for (path, text) in edits {
            let relative = path.strip_prefix(&tree.repo.root)?;
            let is_as_reviewed = match accepted.get(&*key_of(relative)) {
                Some(digests) => {
                    digests.contains(&&digest(path)?) || !tree.is_uncommitted(relative)
                }
                None => !tree.is_uncommitted(relative),
            };
            if is_as_reviewed {
                carried.insert(key_of(relative), digest_after(path, text));
            }
        }
        Ok(carried)
    }

    /// Records the documents' hashes under a milestone's name.
    pub fn snapshot(&self, feature: &Feature, milestone: &str) -> Result<Feature> {
        ensure!(
            is_name(milestone),
            "a milestone's name has lower-case letters, digits and single hyphens"
        );
        feature.ensure_open()?;
        if milestone == INTEGRATED {
            ensure!(
                feature.stage() == State::Complete,
                "the whole change has not passed its review. {}",
                self.next_move(feature)?
            );
            if feature.release.has_final_snapshot {
                return Ok(feature.clone());
            }
        }
        self.record(
            &feature.name,
            vec![Fact::Snapshot(Snapshot {
                milestone: milestone.to_owned(),
                artifacts: feature.folder().hashes()?,
            })],
        )
    }
}

/// A choice is the version that a bump gives, and what it counts from.
struct Choice<'a> {
    version: String,
    level: Level,
    /// The version from before the feature.
    previous: &'a str,
    /// What an earlier bump of this feature made of it.
    replaced: Option<&'a str>,
}

/// `stated` is what the project's files say now.
fn choose_version<'a>(
    feature: &'a Feature,
    stated: Option<&'a str>,
    level: Option<Level>,
    to: Option<&str>,
) -> Result<Choice<'a>> {
    let current = stated.or(feature.release.bump.as_ref().map(|bump| bump.version.as_str()));
    let earlier = feature
        .release
        .bump
        .as_ref()
        .filter(|bump| [&*bump.version, &*bump.previous].map(Some).contains(&current));
    let previous = earlier.map(|bump| &*bump.previous).or(current);
    let replaced = earlier.map(|bump| &*bump.version);
    let unchanged = if level.is_none() { earlier } else { None };
    let level = level
        .or(earlier.map(|bump| bump.level))
        .or(feature.approval().and_then(|approval| approval.impact))
        .unwrap_or_default();
    let way_out =
        || format!("name the new version: harness version bump {} --to VERSION", feature.name);
    let version = match (to.or(unchanged.map(|bump| &*bump.version)), previous) {
        (Some(version), _) => version.to_owned(),
        (None, Some(previous)) => versions::next_version(previous, level).with_context(way_out)?,
        (None, None) => bail!(
            "this project keeps its version where harness cannot raise it. \
             Have a task raise it, and {}",
            way_out()
        ),
    };
    ensure!(
        version.starts_with(|c: char| c.is_ascii_digit())
            && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+!".contains(c)),
        "that is not a version"
    );
    Ok(Choice { version, level, previous: previous.unwrap_or("unknown"), replaced })
}

/// The deepest folder that holds every footprint. Among several packages, that picks the package.
fn common_folder(feature: &Feature) -> PathBuf {
    let paths = feature.tasks().iter().flat_map(|task| &task.footprint).map(PathBuf::from);
    paths
        .reduce(|a, b| a.iter().zip(&b).take_while(|(a, b)| a == b).map(|(part, _)| part).collect())
        .unwrap_or_default()
}
