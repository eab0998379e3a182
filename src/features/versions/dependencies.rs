//! How much a change of dependencies may break.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use semver::{Comparator, Op};
use serde::{Deserialize, Serialize};

use super::Level;
use crate::base::text::one_line;

/// `<manifest>:<package>`, and the version that it asks for.
pub type Declared = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub kind: ChangeKind,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Bumped,
    /// The manifest itself, which could hide anything.
    Unreadable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Unknown,
    #[serde(untagged)]
    Known(Level),
}

impl Change {
    pub fn unreadable(manifest: &str, error: &anyhow::Error) -> Self {
        let (name, to) =
            (manifest.to_owned(), Some(one_line(&format!("cannot be read: {error:#}"), 200)));
        Self {
            name,
            from: None,
            to,
            kind: ChangeKind::Unreadable,
            severity: Severity::Known(Level::Major),
        }
    }

    pub fn is_major(&self) -> bool {
        self.severity == Severity::Known(Level::Major)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [from, to] = [&self.from, &self.to]
            .map(|version| one_line(version.as_deref().unwrap_or_default(), 200));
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

pub fn changes(before: &Declared, after: &Declared) -> Vec<Change> {
    let change = |name: &String| {
        let (from, to) = (before.get(name).cloned(), after.get(name).cloned());
        let (kind, level) = match (&from, &to) {
            _ if from == to => return None,
            (Some(from), Some(to)) => (ChangeKind::Bumped, distance(from, to)),
            (Some(_), None) => (ChangeKind::Removed, Some(Level::Major)),
            (None, _) => (ChangeKind::Added, Some(Level::Minor)),
        };
        Some(Change {
            name: name.clone(),
            from,
            to,
            kind,
            severity: level.map_or(Severity::Unknown, Severity::Known),
        })
    };
    before
        .keys()
        .chain(after.keys())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(change)
        .collect()
}

/// The wider of the gaps between two requirements' lowest versions and between their highest.
fn distance(from: &str, to: &str) -> Option<Level> {
    // Adding or dropping a cap moves no version, so caps count only where both have one.
    let both_are_capped = from.contains('<') && to.contains('<');
    let [from, to] = [from, to].map(|requirement| {
        let uncapped = requirement
            .split([',', ' '])
            .filter(|bound| both_are_capped || !bound.starts_with('<'));
        uncapped.flat_map(bounds).collect::<Vec<_>>()
    });
    Some(
        gap(*from.iter().min()?, *to.iter().min()?)
            .max(gap(*from.iter().max()?, *to.iter().max()?)),
    )
}

/// Cargo's rule, which npm shares: the first part that is not zero is the major one.
fn gap(a: [u64; 3], b: [u64; 3]) -> Level {
    let ([major, minor, patch], high) = (a.min(b), a.max(b));
    let compatible = Comparator {
        op: Op::Caret,
        major,
        minor: Some(minor),
        patch: Some(patch),
        pre: semver::Prerelease::EMPTY,
    };
    match compatible.matches(&semver::Version::new(high[0], high[1], high[2])) {
        false => Level::Major,
        true if a[1] != b[1] => Level::Minor,
        true => Level::Patch,
    }
}

/// The versions in a requirement of any ecosystem: `^1.2`, `>=1,<3`, `v0.9.1`, `npm:other@2`.
fn bounds(requirement: &str) -> Vec<[u64; 3]> {
    let version = |word: &str| {
        let numbers = word.trim_start_matches('v').split(['-', '+']).next()?;
        let mut parts = numbers.split('.');
        let major = parts.next()?.parse().ok()?;
        let mut next = || {
            parts
                .next()
                .and_then(|part| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
        };
        Some([major, next().unwrap_or(0), next().unwrap_or(0)])
    };
    requirement.split(|c| " ,|^~<>=!@#:".contains(c)).filter_map(version).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_part_that_is_not_zero_is_major() {
        let (major, minor, patch) = (Some(Level::Major), Some(Level::Minor), Some(Level::Patch));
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
        ];
        for (from, to, level) in cases {
            assert_eq!(distance(from, to), level, "{from} to {to}");
        }
    }
}
