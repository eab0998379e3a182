//! How a backlog is written: a heading with a checkbox for each task, and bullets below it.

use anyhow::{Result, bail};

use crate::base::markdown::{Block, Kind};
use crate::base::text::one_line;

const CHECKBOXES: [&str; 3] = ["[ ]", "[x]", "[X]"];

/// A field is a `- Name: value` bullet with all that stands under it, or a whole task.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'static str,
    /// Never empty: the first is the bullet or the heading itself.
    pub blocks: &'a [Block],
}

impl<'a> Field<'a> {
    /// The task of this id. A title may mention another task, so the heading that names the id
    /// earliest wins.
    pub fn task(backlog: &'a [Block], id: &str) -> Result<Self> {
        let mut candidates = Vec::new();
        for blocks in backlog.chunk_by(|_, next| task_title(next).is_none()) {
            if let Some(position) = task_title(&blocks[0]).and_then(|title| position_of(id, title))
            {
                candidates.push((position, Self { name: "the task", blocks }));
            }
        }
        candidates.sort_by_key(|(position, _)| *position);
        let id = one_line(id, 80);
        match candidates[..] {
            [] => bail!("there is no task {id} in the backlog"),
            [(position, first), (next_position, second), ..] if position == next_position => {
                bail!("{id} stands twice, on lines {} and {}", first.line(), second.line())
            }
            [(_, task), ..] => Ok(task),
        }
    }

    /// The line of the backlog on which it begins.
    pub fn line(self) -> usize {
        self.blocks[0].line
    }

    /// The field of this name directly below it.
    pub fn child(self, name: &'static str) -> Option<Self> {
        let bullet = match self.blocks[0].kind {
            Kind::Item(depth) => Kind::Item(depth + 1),
            _ => Kind::Item(1),
        };
        let blocks = self.blocks[1..]
            .chunk_by(|_, next| next.kind != bullet && next.heading_level().is_none())
            .find(|field| field[0].kind == bullet && has_name(&field[0], name))?;
        Some(Self { name, blocks })
    }

    /// The lines of its value that are not blank.
    pub fn lines(self) -> impl Iterator<Item = &'a str> {
        let after_name = self.blocks[0].text.split_once(':').map(|(_, value)| value);
        let below = self.blocks[1..].iter().map(|block| block.text.as_str());
        let texts = after_name.into_iter().chain(below);
        texts.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty())
    }

    /// The letters and digits with which its value begins.
    pub fn first_word(self) -> &'a str {
        let line = self.lines().next().unwrap_or_default();
        line.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
    }

    /// The target of each link in its value.
    pub fn links(self) -> impl Iterator<Item = &'a String> {
        self.blocks.iter().flat_map(|block| &block.links)
    }
}

/// What follows the checkbox, if the block is the heading of a task.
pub fn task_title(block: &Block) -> Option<&str> {
    if block.heading_level()? == 1 {
        return None;
    }
    CHECKBOXES.iter().find_map(|checkbox| block.text.strip_prefix(checkbox))
}

/// Which word of a title is the id.
fn position_of(id: &str, title: &str) -> Option<usize> {
    title.split_whitespace().position(|word| {
        let before_colon = word.split_once(':').map_or(word, |(before, _)| before);
        before_colon.eq_ignore_ascii_case(id)
    })
}

fn has_name(bullet: &Block, name: &str) -> bool {
    bullet.text.split_once(':').is_some_and(|(key, _)| key.trim().eq_ignore_ascii_case(name))
}
