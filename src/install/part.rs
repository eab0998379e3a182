//! How each kind of file takes our part, and gives it back.

use anyhow::Result;

use super::block::{Block, Syntax};
use super::entries::Entries;
use super::hook_files;
use super::shell_variables::Variables;
use super::trust::Trust;
use crate::base::text::without_bom;

/// A part is what an install adds to one file.
pub enum Part {
    Hooks(Entries),
    Trust(Trust),
    Variables(Variables),
    Block(Block),
    /// The text of a file that is ours alone.
    Whole(String),
    /// The same in our own folder, where no change of anyone else's is kept.
    Own(String),
    /// Two parts in one file.
    Both(Box<[Part; 2]>),
}

impl Part {
    /// `text` with this part in it.
    pub fn apply(&self, text: &str) -> Result<String> {
        match self {
            Self::Hooks(entries) => hook_files::with_entries(entries, text),
            Self::Trust(trust) => trust.apply(text),
            Self::Variables(variables) => variables.apply(text),
            Self::Block(block) => block.apply(text),
            Self::Own(ours) => Ok(ours.clone()),
            Self::Both(parts) => parts[1].apply(&parts[0].apply(text)?),
            Self::Whole(ours) if text.is_empty() => Ok(ours.clone()),
            // A file of that name that the user wrote or changed stays theirs.
            Self::Whole(_) => Ok(text.to_owned()),
        }
    }

    /// `text` without this part.
    pub fn strip(&self, text: &str) -> Result<String> {
        match self {
            Self::Hooks(entries) => hook_files::without_entries(entries, text),
            Self::Trust(trust) => trust.strip(text),
            Self::Variables(variables) => variables.strip(text),
            Self::Block(block) => block.strip(text),
            Self::Own(_) => Ok(String::new()),
            Self::Both(parts) => parts[0].strip(&parts[1].strip(text)?),
            // Blank, and unlike the text even where ours is empty.
            Self::Whole(ours) if text == ours => Ok("\n".to_owned()),
            Self::Whole(_) => Ok(text.to_owned()),
        }
    }

    /// Whether nothing of anybody's is left in a text that a part was taken out of.
    pub fn is_blank(text: &str) -> bool {
        let compact = without_bom(text).replace(char::is_whitespace, "");
        matches!(compact.as_str(), "" | "{}" | "{\"version\":1}" | "#!/bin/sh")
    }

    /// The permissions of a file that is made for this part.
    pub fn mode(&self) -> u32 {
        match self {
            Self::Trust(_) | Self::Variables(_) | Self::Own(_) | Self::Both(_) => 0o600,
            Self::Block(Block { syntax: Syntax::Script, .. }) => 0o755,
            _ => 0o644,
        }
    }
}
