//! A release's entry, in the place and the style of those that the changelog already has.

use std::path::{Path, PathBuf};

use crate::base::files::{self, name_of};
use crate::base::markdown::{self, Block};
use crate::base::text::{in_style_of, listed};

const NAMES: &str = "changelog.md changes.md history.md news.md releases.md changelog changes changelog.rst changes.rst history.rst";

pub struct Release<'a> {
    pub version: &'a str,
    pub date: &'a str,
    pub lines: &'a [String],
}

/// The changelog nearest to `folder`, or else where a new one goes.
pub fn find(root: &Path, folder: &Path) -> PathBuf {
    let folders = folder
        .ancestors()
        .take_while(|above| above.starts_with(root))
        .flat_map(|above| [above.to_owned(), above.join("docs")]);
    let is_changelog =
        |path: &PathBuf| listed(NAMES, &name_of(path).to_lowercase()) && path.is_file();
    let found =
        folders.filter_map(|folder| files::entries(&folder).filter(is_changelog).min()).next();
    found.unwrap_or_else(|| folder.join("CHANGELOG.md"))
}

/// The version that a heading names.
fn version_in(block: &Block) -> Option<&str> {
    let words = block
        .heading_level()
        .map(|_| block.text.split(|c: char| c.is_whitespace() || "[]():".contains(c)))?;
    words
        .map(|word| word.trim_start_matches('v'))
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}

pub fn has_release(text: &str) -> bool {
    markdown::blocks(text).iter().any(|block| version_in(block).is_some())
}

/// `replaced` is the version of an entry that an earlier bump of the same feature made.
pub fn with_entry(original: &str, entry: &Release, replaced: Option<&str>) -> String {
    let text = if original.trim().is_empty() {
        "# Changelog\n".to_owned()
    } else {
        markdown::plain(original)
    };
    let (blocks, mut lines) = (markdown::blocks(&text), text.lines().collect::<Vec<_>>());
    let releases: Vec<&Block> = blocks.iter().filter(|block| version_in(block).is_some()).collect();
    if let Some(old) = releases.iter().position(|block| version_in(block) == replaced) {
        let heading = heading_like(Some(lines[releases[old].line - 1]), entry);
        lines[releases[old].line - 1] = &heading;
        return in_style_of(original, &(lines.join("\n") + "\n"));
    }
    if releases.iter().any(|block| version_in(block) == Some(entry.version)) {
        return original.to_owned();
    }
    let latest = releases.first().map(|block| block.line - 1);
    let bullet = if lines
        .iter()
        .find(|line| line.starts_with("- ") || line.starts_with("* "))
        .is_some_and(|line| line.starts_with('*'))
    {
        '*'
    } else {
        '-'
    };
    let bullets: String = entry.lines.iter().map(|line| format!("{bullet} {line}\n")).collect();
    let (before, after) = lines.split_at(latest.unwrap_or(lines.len()));
    let mut heading = heading_like(latest.map(|at| lines[at]), entry);
    if let Some(underline) =
        latest.filter(|_| !heading.starts_with('#')).and_then(|at| lines.get(at + 1)?.get(..1))
    {
        heading = format!("{heading}\n{}", underline.repeat(heading.chars().count()));
    }
    let new = format!("{heading}\n\n{bullets}");
    let parts = [before.join("\n"), new, after.join("\n")];
    let parts: Vec<&str> =
        parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).collect();
    in_style_of(original, &(parts.join("\n\n") + "\n"))
}

fn heading_like(model: Option<&str>, Release { version, date, .. }: &Release) -> String {
    let model = model.unwrap_or("## 0 — 2000-01-01");
    let start = &model[..model.find(|c: char| c.is_ascii_digit()).unwrap_or_default()];
    let dated =
        [" — ", " - ", " ("].into_iter().find(|separator| model.contains(&format!("{separator}2")));
    let end = dated
        .map(|separator| format!("{separator}{date}{}", if separator == " (" { ")" } else { "" }));
    format!(
        "{start}{version}{}{}",
        if start.contains('[') { "]" } else { "" },
        end.unwrap_or_default()
    )
}
