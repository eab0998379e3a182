//! Telling the project's backlog that a feature is closed.

use anyhow::{Context, Result};

use super::contract::backlog::{BACKLOG, Summary};
use super::folder::{INDEX, write_in};
use super::{Feature, Folder, audit, plan};
use crate::base::files;

impl Feature {
    /// Adds the summary of its receipts to its task in the person's backlog, and says whether there
    /// is such a task. Until its finished record has reached their checkout, it adds nothing.
    pub fn summarise_in_backlog(&self) -> Result<bool> {
        let folder = Folder { root: self.persons_checkout(), name: &self.name };
        let path = folder.root.join(BACKLOG);
        if !path.is_file() || !folder.path(INDEX).is_file() {
            return Ok(false);
        }
        let backlog = String::from_utf8(files::read_bounded(&path, plan::MAX_BYTES)?)
            .with_context(|| format!("{BACKLOG} is not UTF-8"))?;
        let summary = Summary {
            feature: &self.name,
            description: &self.opening.description,
            lines: audit::receipts_in_words(&folder)?,
        };
        let Some(text) = summary.added_to(&backlog) else { return Ok(false) };
        write_in(folder.root, &path, &text)?;
        Ok(true)
    }
}
