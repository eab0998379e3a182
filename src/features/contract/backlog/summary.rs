//! Adding the summary of a feature's receipts to its task.

use super::field::task_title;
use crate::base::markdown::{self, Block};
use crate::base::text::in_style_of;

/// A summary is one field of a task, which says how a closed feature was approved and reviewed.
pub struct Summary<'a> {
    pub feature: &'a str,
    /// The feature's description, which may name its task.
    pub description: &'a str,
    /// One for each receipt.
    pub lines: Vec<String>,
}

/// Whether a backlog holds the summary of some feature.
pub fn has_summary(backlog: &str) -> bool {
    backlog.lines().any(|line| line.starts_with(FIELD))
}

const FIELD: &str = "- Receipt Summary:";

impl Summary<'_> {
    /// The backlog with this summary in place of any earlier one, if it has a task for the feature.
    pub fn added_to(&self, backlog: &str) -> Option<String> {
        let plain = markdown::plain(backlog);
        let mut lines: Vec<&str> = plain.lines().collect();
        let first = format!("{FIELD} [{0}](../../specs/{0}/manifest.json)", self.feature);
        let place = match lines.iter().position(|line| *line == first) {
            Some(start) => {
                let below = lines[start + 1..].iter().take_while(|line| line.starts_with("  "));
                start..start + 1 + below.count()
            }
            None => {
                let end = self.end_of_task(&markdown::blocks(&plain), &lines)?;
                end..end
            }
        };
        let mut field = first;
        for line in &self.lines {
            field += &format!("\n  - {line}");
        }
        lines.splice(place, [field.as_str()]);
        Some(in_style_of(backlog, &(lines.join("\n") + "\n")))
    }

    /// The number of the last line of the task's own text.
    fn end_of_task(&self, blocks: &[Block], lines: &[&str]) -> Option<usize> {
        let mut sections = blocks.chunk_by(|_, next| next.heading_level().is_none());
        sections.find(|section| self.is_about(section))?;
        let end = sections.next().map_or(lines.len(), |next| next[0].line - 1);
        Some(lines[..end].iter().rposition(|line| !line.trim().is_empty())? + 1)
    }

    /// Whether the task's id is the feature's name, or stands in its description.
    fn is_about(&self, section: &[Block]) -> bool {
        let title = task_title(&section[0]).unwrap_or_default();
        let Some(id) = words(title).next() else { return false };
        let is_it = |word: &str| word.eq_ignore_ascii_case(id);
        // A title without an id begins with an ordinary word.
        let is_numbered = id.contains('-') && id.contains(|c: char| c.is_ascii_digit());
        let is_set_apart = title.split(':').next().is_some_and(|start| start.trim() == id);
        (is_it(self.feature) && (is_numbered || is_set_apart))
            || is_it(&format!("FEAT-{}", self.feature))
            || (is_numbered && words(self.description).any(is_it))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(description: &str, line: &str, backlog: &str) -> Option<String> {
        Summary { feature: "shop", description, lines: vec![line.to_owned()] }.added_to(backlog)
    }

    #[test]
    fn it_ends_its_own_task_and_replaces_an_earlier_summary() {
        let backlog = "\u{feff}## [ ] TASK-1: A\r\n\r\n- Work Type: code\r\n\r\n## [ ] TASK-12\r\n";
        let once = added("Carts (task-1)", "old", backlog).unwrap();
        let twice = added("Carts (task-1)", "new", &once).unwrap();
        let field = "- Receipt Summary: [shop](../../specs/shop/manifest.json)\r\n  - new\r\n";
        assert_eq!(twice, backlog.replace("code\r\n", &format!("code\r\n{field}")));
    }

    #[test]
    fn a_task_that_only_mentions_the_feature_is_not_its_own() {
        for title in ["shop: Carts", "FEAT-SHOP Carts", "Shop"] {
            assert!(added("", "x", &format!("## [x] {title}")).is_some(), "{title}");
        }
        for title in ["TASK-2: The shop", "Shop window is slow", "Add a cart"] {
            assert_eq!(added("Add TASK-21", "x", &format!("## [ ] {title}")), None, "{title}");
        }
    }
}
