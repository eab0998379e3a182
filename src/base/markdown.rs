//! A Markdown document as a flat list of blocks, each with its line. Comments are left out.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::text::without_bom;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    /// The first text of a list item, and how many lists lie around it.
    Item(usize),
    Paragraph,
    /// With the first word after the fence, in lower case.
    Code(String),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Kind,
    pub line: usize,
    /// Without markup.
    pub text: String,
    /// The text without what stands in backticks.
    pub prose: String,
    pub links: Vec<String>,
    pub code_spans: Vec<String>,
}

impl Block {
    pub fn heading_level(&self) -> Option<usize> {
        if let Kind::Heading(level) = self.kind { Some(level) } else { None }
    }

    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code(_))
    }
}

/// The text with plain line ends and no byte-order mark.
pub fn plain(text: &str) -> String {
    without_bom(text).replace("\r\n", "\n").replace('\r', "\n")
}

pub fn blocks(text: &str) -> Vec<Block> {
    // Text that is pasted from a page has spaces that only look like spaces.
    let text = plain(text).replace('\u{a0}', " ");
    let mut blocks: Vec<Block> = Vec::new();
    let (mut depth, mut counted_to, mut line) = (0, 0, 1);
    for (event, range) in Parser::new(&text).into_offset_iter() {
        let opens_item = blocks
            .last()
            .is_some_and(|last| matches!(last.kind, Kind::Item(_)) && last.text.is_empty());
        let kind = match &event {
            Event::Start(Tag::Heading { level, .. }) => Some(Kind::Heading(*level as usize)),
            Event::Start(Tag::Item) => Some(Kind::Item(depth)),
            Event::Start(Tag::Paragraph) if !opens_item => Some(Kind::Paragraph),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                Some(Kind::Code(info.split_whitespace().next().unwrap_or_default().to_lowercase()))
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => {
                Some(Kind::Code(String::new()))
            }
            _ => None,
        };
        if let Some(kind) = kind {
            line += memchr::memchr_iter(
                b'\n',
                &text.as_bytes()[counted_to..range.start.max(counted_to)],
            )
            .count();
            counted_to = range.start.max(counted_to);
            let (text, prose, links, code_spans) = Default::default();
            blocks.push(Block { kind, line, text, prose, links, code_spans });
        }
        match (event, blocks.last_mut()) {
            (Event::Start(Tag::List(_)), _) => depth += 1,
            (Event::End(TagEnd::List(_)), _) => depth -= 1,
            (Event::Start(Tag::Link { dest_url, .. }), Some(block)) => {
                block.links.push(dest_url.into_string())
            }
            (Event::Text(part), Some(block)) if block.is_code() => block.text += &part,
            (Event::Text(part), Some(block)) => {
                [&mut block.text, &mut block.prose].into_iter().for_each(|to| *to += &part)
            }
            (Event::SoftBreak | Event::HardBreak, Some(block)) => {
                [&mut block.text, &mut block.prose].into_iter().for_each(|to| to.push('\n'));
            }
            (Event::Code(span), Some(block)) => {
                block.text += &span;
                block.prose.push('`');
                block.code_spans.push(span.into_string());
            }
            _ => {}
        }
    }
    blocks
}

/// Each heading, with all below it up to the next heading of its level or a higher one.
pub fn sections(blocks: &[Block]) -> impl Iterator<Item = (&Block, &[Block])> {
    blocks.iter().enumerate().filter_map(|(index, heading)| {
        let (level, rest) = (heading.heading_level()?, &blocks[index + 1..]);
        let end =
            rest.iter().position(|block| block.heading_level().is_some_and(|next| next <= level));
        Some((heading, &rest[..end.unwrap_or(rest.len())]))
    })
}

/// The file that a link names, or `None` for an address or a place in the same page.
pub fn linked_file(link: &str) -> Option<String> {
    let file =
        link.split(['#', '?']).next().filter(|file| !file.is_empty() && !file.contains(':'))?;
    Some(percent_encoding::percent_decode_str(file).decode_utf8_lossy().into_owned())
}

/// Whether a text says no more than that there is nothing to say.
pub fn says_none(text: &str) -> bool {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_alphanumeric() && c != '/')
        .filter(|word| !word.is_empty())
        .collect();
    let denies = match words[..] {
        ["none", "of", ..] => false,
        ["none" | "n/a", ..] => true,
        ["no", what, ..] | [_, "are" | "found", "no", what, ..] => {
            what.starts_with("conflict") || what.starts_with("contradiction")
        }
        _ => false,
    };
    denies
        && !words
            .iter()
            .any(|word| ["but", "except", "however", "apart", "besides", "although"].contains(word))
}
