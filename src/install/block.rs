//! A delimited block in a text file that is someone else's.

use std::ops::Range;

use anyhow::{Result, bail};

use crate::support::text::without_bom;

pub struct Block {
    pub begin: &'static str,
    pub end: &'static str,
    pub body: String,
    pub purpose: &'static str,
    /// In a script the block goes first, because the script may end in `exit`.
    pub is_script: bool,
}

impl Block {
    pub fn markdown(body: &str, purpose: &'static str) -> Self {
        Self {
            begin: "<!-- harness:begin -->",
            end: "<!-- harness:end -->",
            body: body.to_owned(),
            purpose,
            is_script: false,
        }
    }

    pub fn commented(body: &str, purpose: &'static str) -> Self {
        Self { begin: "# harness:begin", end: "# harness:end", ..Self::markdown(body, purpose) }
    }

    pub fn apply(&self, text: &str) -> Result<String> {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let block = format!("{}\n{}{}\n", self.begin, self.body, self.end).replace('\n', newline);
        Ok(match self.find(text)? {
            Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
            None if self.is_script => {
                let (shebang, rest) =
                    text.split_once('\n').unwrap_or((if text.is_empty() { "#!/bin/sh" } else { text }, ""));
                format!("{shebang}\n{block}{rest}")
            }
            None if text.is_empty() => block,
            None => format!("{text}{}{newline}{block}", if text.ends_with('\n') { "" } else { newline }),
        })
    }

    pub fn strip(&self, text: &str) -> Result<String> {
        let Some(block) = self.find(text)? else { return Ok(text.to_owned()) };
        let before = &text[..block.start];
        let without_gap =
            ["\r\n", "\n"].into_iter().find_map(|gap| before.strip_suffix(gap).filter(|rest| rest.ends_with('\n')));
        Ok([without_gap.unwrap_or(before), &text[block.end..]].concat())
    }

    fn find(&self, text: &str) -> Result<Option<Range<usize>>> {
        let mut at = text.len() - without_bom(text).len();
        let mut start = None;
        for line in without_bom(text).split_inclusive('\n') {
            if line.trim().eq_ignore_ascii_case(self.begin) {
                start = Some(at);
            }
            at += line.len();
            if let Some(start) = start.filter(|_| line.trim().eq_ignore_ascii_case(self.end)) {
                return Ok(Some(start..at));
            }
        }
        match start {
            Some(_) => bail!("it has `{}` without `{}`; add that line or remove the block", self.begin, self.end),
            None => Ok(None),
        }
    }
}
