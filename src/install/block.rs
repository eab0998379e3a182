//! A delimited block in a text file that is someone else's.

use std::ops::Range;

use anyhow::{Result, bail};
use pulldown_cmark::{Event, Parser, Tag};

use crate::base::text::without_bom;

pub struct Block {
    pub begin: &'static str,
    pub end: &'static str,
    pub body: String,
    pub purpose: &'static str,
    /// In a script the block goes first, because the script may end in `exit`.
    pub is_script: bool,
    /// In Markdown, markers inside a code block are only quoted.
    pub is_markdown: bool,
}

impl Block {
    pub fn markdown(body: &str, purpose: &'static str) -> Self {
        Self {
            begin: "<!-- harness:begin -->",
            end: "<!-- harness:end -->",
            body: body.to_owned(),
            purpose,
            is_script: false,
            is_markdown: true,
        }
    }

    pub fn commented(body: &str, purpose: &'static str) -> Self {
        Self {
            begin: "# harness:begin",
            end: "# harness:end",
            is_markdown: false,
            ..Self::markdown(body, purpose)
        }
    }

    pub fn apply(&self, text: &str) -> Result<String> {
        let newline = newline_of(text);
        let block = self.written_for(text);
        Ok(match self.find(text)? {
            Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
            None if self.is_script => {
                let (shebang, rest) = text
                    .split_once('\n')
                    .unwrap_or((if text.is_empty() { "#!/bin/sh" } else { text }, ""));
                format!("{shebang}\n{block}{rest}")
            }
            None if text.is_empty() => block,
            None => {
                format!("{text}{}{newline}{block}", if text.ends_with('\n') { "" } else { newline })
            }
        })
    }

    pub fn strip(&self, text: &str) -> Result<String> {
        let Some(block) = self.find(text)? else { return Ok(text.to_owned()) };
        let before = &text[..block.start];
        let without_gap = ["\r\n", "\n"]
            .into_iter()
            .find_map(|gap| before.strip_suffix(gap).filter(|rest| rest.ends_with('\n')));
        Ok([without_gap.unwrap_or(before), &text[block.end..]].concat())
    }

    fn written_for(&self, text: &str) -> String {
        format!("{}\n{}{}\n", self.begin, self.body, self.end).replace('\n', newline_of(text))
    }

    fn find(&self, text: &str) -> Result<Option<Range<usize>>> {
        let content = without_bom(text);
        let bom = text.len() - content.len();
        let quoted = if self.is_markdown { code_blocks(content) } else { Vec::new() };
        let mut at = 0;
        let mut start = None;
        for line in content.split_inclusive('\n') {
            let line_start = at;
            at += line.len();
            let is_quoted = quoted.iter().any(|code| code.start < at && line_start < code.end);
            // A fence that was never closed also takes in the block that we put after it.
            if is_quoted
                && line.trim_end() == self.begin
                && content[line_start..] == self.written_for(text)
            {
                return Ok(Some(bom + line_start..text.len()));
            }
            if is_quoted {
                continue;
            }
            if line.trim().eq_ignore_ascii_case(self.begin) {
                start = Some(bom + line_start);
            } else if let Some(start) = start
                && line.trim().eq_ignore_ascii_case(self.end)
            {
                return Ok(Some(start..bom + at));
            }
        }
        match start {
            Some(_) => bail!(
                "it has `{}` without `{}`; add that line or remove the block",
                self.begin,
                self.end
            ),
            None => Ok(None),
        }
    }
}

fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn code_blocks(markdown: &str) -> Vec<Range<usize>> {
    let events = Parser::new(markdown).into_offset_iter();
    events
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .collect()
}
