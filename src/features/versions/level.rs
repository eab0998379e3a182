//! The three sizes of a step between versions.

use std::fmt;

use anyhow::{Context, Result};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::base::text::one_line;

/// A level names the part of a version that changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Patch,
    #[default]
    Minor,
    Major,
}

impl std::str::FromStr for Level {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(word.to_lowercase().into())
            .map_err(|_| "write major, minor or patch")
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The release that follows `current` at this level.
pub fn next_version(current: &str, level: Level) -> Result<String> {
    // Python writes `1.2` and `1.2.0rc1` where others write `1.2.0` and `1.2.0-rc1`.
    let suffix = current.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let mut numbers = current[..current.len() - suffix.len()].trim_end_matches('.').to_owned();
    while numbers.matches('.').count() < 2 {
        numbers.push_str(".0");
    }
    let Version { major, minor, patch, .. } = numbers
        .parse()
        .with_context(|| format!("the version `{}` is not semantic", one_line(current, 80)))?;
    let is_pre_release =
        !suffix.is_empty() && !suffix.starts_with('+') && !suffix.starts_with("post");
    let own_level = match (minor, patch) {
        (0, 0) => Level::Major,
        (_, 0) => Level::Minor,
        _ => Level::Patch,
    };
    let next = match level {
        // A pre-release already stands for the release that it leads to.
        _ if is_pre_release && level <= own_level => Version::new(major, minor, patch),
        Level::Major => Version::new(major.saturating_add(1), 0, 0),
        Level::Minor => Version::new(major, minor.saturating_add(1), 0),
        Level::Patch => Version::new(major, minor, patch.saturating_add(1)),
    };
    Ok(next.to_string())
}
