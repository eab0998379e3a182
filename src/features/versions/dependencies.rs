//! How much a change of dependencies may break.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use semver::{Comparator, Op, Prerelease, Version};
use serde::{Deserialize, Serialize};

use super::level::Level;
use crate::base::text::one_line;

/// This maps each `<manifest>:<package>` to the versions that the manifest asks for.
pub type Declared = BTreeMap<String, String>;

/// What follows the name of a package whose version is forced on all that ask for it.
pub(super) const OVERRIDE: &str = " (override)";

/// A change is what happened to one dependency.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// `<manifest>:<package>`.
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub kind: ChangeKind,
    pub severity: Severity,
}

/// This says whether a dependency came, went or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Bumped,
    /// The manifest itself, which could hide anything.
    Unreadable,
}

/// The severity says how much a change may break. It is unknown for a requirement such as `latest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Unknown,
    #[serde(untagged)]
    Known(Level),
}

impl Change {
    /// Stands for whatever changed in a manifest that cannot be read.
    pub fn unreadable(manifest: &str, error: &anyhow::Error) -> Self {
        Self {
            name: manifest.to_owned(),
            from: None,
            to: Some(one_line(&format!("cannot be read: {error:#}"), 200)),
            kind: ChangeKind::Unreadable,
            severity: Severity::Known(Level::Major),
        }
    }

    /// Whether it needs a person to accept it, because it is major or cannot be told not to be.
    pub fn is_major(&self) -> bool {
        match self.severity {
            Severity::Known(level) => level == Level::Major,
            // What admitted every version has only become narrower.
            Severity::Unknown => self.from.as_deref() != Some("*") || self.has_own_source(),
        }
    }

    /// Whether it now comes from an address, a path or another package.
    fn has_own_source(&self) -> bool {
        self.to.as_deref().is_some_and(|to| !names_in(to).is_empty())
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = one_line(self.from.as_deref().unwrap_or_default(), 200);
        let to = one_line(self.to.as_deref().unwrap_or_default(), 200);
        let what = match self.kind {
            ChangeKind::Added => format!("added at {to}"),
            ChangeKind::Removed => "removed".to_owned(),
            ChangeKind::Bumped => format!("{from} → {to}"),
            ChangeKind::Unreadable => to,
        };
        write!(f, "{} {what} (", one_line(&self.name, 200))?;
        self.severity.serialize(&mut *f)?;
        f.write_str(")")
    }
}

/// What differs between two sets of dependencies, in the order of their names.
pub fn changes(before: &Declared, after: &Declared) -> Vec<Change> {
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        let from = before.get(name).cloned();
        let to = after.get(name).cloned();
        if from == to {
            continue;
        }
        let (kind, level) = match (&from, &to) {
            (Some(from), Some(to)) => (ChangeKind::Bumped, distance(from, to)),
            (Some(_), None) => (ChangeKind::Removed, Some(Level::Major)),
            (None, Some(to)) => (ChangeKind::Added, level_of_addition(name, to, before)),
            (None, None) => continue,
        };
        let severity = level.map_or(Severity::Unknown, Severity::Known);
        changes.push(Change { name: name.clone(), from, to, kind, severity });
    }
    changes
}

/// A new override moves a package that was already in use, from a version that is known only if
/// the manifest declared it.
fn level_of_addition(name: &str, to: &str, before: &Declared) -> Option<Level> {
    match name.strip_suffix(OVERRIDE) {
        Some(overridden) => distance(before.get(overridden)?, to),
        None => Some(Level::Minor),
    }
}

/// The wider of the gaps between two requirements' lowest versions and between their highest.
fn distance(from: &str, to: &str) -> Option<Level> {
    // The versions of another package, such as a fork, say nothing about this one's.
    if names_in(from) != names_in(to) {
        return None;
    }
    // Adding or dropping a cap moves no version, so caps count only where both have one.
    let counts_caps = from.contains('<') && to.contains('<');
    let from = versions_in(from, counts_caps);
    let to = versions_in(to, counts_caps);
    let between_lowest = gap(from.iter().min()?, to.iter().min()?);
    let between_highest = gap(from.iter().max()?, to.iter().max()?);
    Some(between_lowest.max(between_highest))
}

/// Cargo's rule, which npm shares: the first part that is not zero is the major one.
fn gap(one: &Version, other: &Version) -> Level {
    let low = one.min(other);
    let compatible = Comparator {
        op: Op::Caret,
        major: low.major,
        minor: Some(low.minor),
        patch: Some(low.patch),
        pre: Prerelease::EMPTY,
    };
    if !compatible.matches(one.max(other)) {
        Level::Major
    } else if one.minor != other.minor {
        Level::Minor
    } else {
        Level::Patch
    }
}

/// The versions in a requirement of any ecosystem: `^1.2`, `>=1,<3`, `v0.9.1`, `npm:other@2`.
fn versions_in(requirement: &str, counts_caps: bool) -> Vec<Version> {
    requirement
        .split([',', ' '])
        .filter(|bound| counts_caps || !bound.starts_with('<'))
        .flat_map(|bound| bound.split(is_separator))
        .filter_map(loose_version)
        .collect()
}

/// The words of a requirement that are no version: a tag, an address or another package's name.
fn names_in(requirement: &str) -> BTreeSet<&str> {
    requirement
        .split(is_separator)
        .filter(|word| word.contains(char::is_alphabetic) && loose_version(word).is_none())
        .collect()
}

fn is_separator(character: char) -> bool {
    ", |^~<>=!@#:".contains(character)
}

/// A part that is missing or is a wildcard counts as 0.
fn loose_version(word: &str) -> Option<Version> {
    let numbers = word.trim_start_matches('v').split(['-', '+']).next()?;
    let mut parts = numbers.split('.');
    let major = parts.next()?.parse().ok()?;
    let minor = parts.next().and_then(leading_number).unwrap_or(0);
    let patch = parts.next().and_then(leading_number).unwrap_or(0);
    Some(Version::new(major, minor, patch))
}

fn leading_number(part: &str) -> Option<u64> {
    part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_part_that_is_not_zero_is_major() {
        let major = Some(Level::Major);
        let minor = Some(Level::Minor);
        let patch = Some(Level::Patch);
        let cases = [
            ("1", "2", major),
            ("0.8", "0.9", major),
            ("0.0.3", "0.0.4", major),
            ("^2.1.0", "^1.9.0", major),
            (">=1.0,<2", ">=1.0,<3", major),
            ("^17", "^17 || ^18", major),
            (">=1.0", ">=1.0,<2", patch),
            ("~1.2.3", "~1.3.0", minor),
            ("==2.31.0", "==2.31.1rc1", patch),
            ("v0.9.1", "v0.9.2", patch),
            ("1.2", "latest", None),
            ("^1.2", "npm:fork@1.2.1", None),
            ("npm:fork@1.2.0", "npm:fork@1.3.0", minor),
        ];
        for (from, to, level) in cases {
            assert_eq!(distance(from, to), level, "{from} to {to}");
        }
    }
}
