//! A release's entry, in the place and the style of those that the changelog already has.

use std::path::{Path, PathBuf};

use crate::base::files::{self, name_of};
use crate::base::markdown::{self, Block};
use crate::base::text::{in_style_of, listed};

const NAMES: &str = "changelog.md changes.md history.md news.md releases.md changelog changes \
                     changelog.rst changes.rst history.rst";

/// The style of a changelog's first heading.
const DEFAULT_HEADING: &str = "## 0 — 2000-01-01";

/// What may stand before and after the date in a heading.
const DATE_MARKS: [(&str, &str); 3] = [(" — ", ""), (" - ", ""), (" (", ")")];

/// A release is what one entry of a changelog tells of.
pub struct Release<'a> {
    pub version: &'a str,
    pub date: &'a str,
    /// Each becomes a bullet.
    pub lines: &'a [String],
}

/// The heading of a release that the changelog has.
struct Heading {
    /// Counted from 0.
    line: usize,
    version: String,
}

/// The changelog nearest to `folder`, or else where a new one goes.
pub fn find(root: &Path, folder: &Path) -> PathBuf {
    for above in folder.ancestors().take_while(|above| above.starts_with(root)) {
        for place in [above.to_owned(), above.join("docs")] {
            if let Some(found) = files::entries(&place).filter(|path| is_changelog(path)).min() {
                return found;
            }
        }
    }
    folder.join("CHANGELOG.md")
}

fn is_changelog(path: &Path) -> bool {
    listed(NAMES, &name_of(path).to_lowercase()) && path.is_file()
}

/// Whether a changelog has a heading that names a version.
pub fn has_release(text: &str) -> bool {
    !headings(text).is_empty()
}

/// The changelog with an entry for the release. `replaced` is the version of an entry that an
/// earlier bump of the same feature made, which only gets a new heading.
pub fn with_entry(original: &str, release: &Release, replaced: Option<&str>) -> String {
    let text = if original.trim().is_empty() {
        "# Changelog\n".to_owned()
    } else {
        markdown::plain(original)
    };
    let headings = headings(&text);
    let mut lines: Vec<&str> = text.lines().collect();
    if let Some(old) = headings.iter().find(|heading| Some(&*heading.version) == replaced) {
        let heading = heading_like(lines[old.line], release);
        lines[old.line] = &heading;
        return in_style_of(original, &(lines.join("\n") + "\n"));
    }
    if headings.iter().any(|heading| heading.version == release.version) {
        return original.to_owned();
    }
    let latest = headings.first().map_or(lines.len(), |heading| heading.line);
    let (before, after) = lines.split_at(latest);
    let parts = [before.join("\n"), entry(release, after, bullet_of(&lines)), after.join("\n")];
    let parts: Vec<&str> =
        parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).collect();
    in_style_of(original, &(parts.join("\n\n") + "\n"))
}

fn headings(text: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    for block in markdown::blocks(text) {
        if let Some(version) = version_in(&block) {
            headings.push(Heading { line: block.line - 1, version: version.to_owned() });
        }
    }
    headings
}

/// The version that a heading names.
fn version_in(block: &Block) -> Option<&str> {
    block.heading_level()?;
    block
        .text
        .split(|c: char| c.is_whitespace() || "[]():".contains(c))
        .map(|word| word.trim_start_matches('v'))
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}

fn bullet_of(lines: &[&str]) -> char {
    let first_item = lines.iter().find(|line| line.starts_with("- ") || line.starts_with("* "));
    if first_item.is_some_and(|line| line.starts_with('*')) { '*' } else { '-' }
}

/// The text of a new entry. `older` begins with the heading that it is modelled on.
fn entry(release: &Release, older: &[&str], bullet: char) -> String {
    let heading = heading_like(older.first().unwrap_or(&DEFAULT_HEADING), release);
    let mut text = format!("{heading}\n");
    if !heading.starts_with('#')
        && let Some(underline) = older.get(1).and_then(|line| line.get(..1))
    {
        text += &underline.repeat(heading.chars().count());
        text.push('\n');
    }
    text.push('\n');
    for line in release.lines {
        text += &format!("{bullet} {line}\n");
    }
    text
}

fn heading_like(model: &str, release: &Release) -> String {
    let start = &model[..model.find(|c: char| c.is_ascii_digit()).unwrap_or_default()];
    let mut heading = format!("{start}{}", release.version);
    if start.contains('[') {
        heading.push(']');
    }
    // A date is told by the first digit of its year.
    let marks = DATE_MARKS.iter().find(|(before, _)| model.contains(&format!("{before}2")));
    if let Some((before, after)) = marks {
        heading += &format!("{before}{}{after}", release.date);
    }
    heading
}
