//! A Markdown document as a flat list of blocks, each with its line. Comments are left out.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::text::{listed, without_bom};

/// The kind of a block says what part it plays in the document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    /// The first text of a list item, and how many lists lie around it.
    Item(usize),
    Paragraph,
    /// With the first word after the fence, in lower case.
    Code(String),
}

/// A block is one heading, list item, paragraph or piece of code.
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
    fn new(kind: Kind, line: usize) -> Self {
        Self {
            kind,
            line,
            text: String::new(),
            prose: String::new(),
            links: Vec::new(),
            code_spans: Vec::new(),
        }
    }

    fn add(&mut self, event: Event) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => self.links.push(dest_url.into_string()),
            Event::Text(part) if self.is_code() => self.text += &part,
            Event::Text(part) => self.add_prose(&part),
            Event::SoftBreak | Event::HardBreak => self.add_prose("\n"),
            Event::Code(span) => {
                self.text += &span;
                self.prose.push('`');
                self.code_spans.push(span.into_string());
            }
            _ => {}
        }
    }

    fn add_prose(&mut self, part: &str) {
        self.text += part;
        self.prose += part;
    }

    /// 1 for `#`, 2 for `##` and so on. `None` for any other block.
    pub fn heading_level(&self) -> Option<usize> {
        if let Kind::Heading(level) = self.kind { Some(level) } else { None }
    }

    /// Whether it is fenced or indented code.
    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code(_))
    }
}

/// The text with plain line ends and no byte-order mark.
pub fn plain(text: &str) -> String {
    without_bom(text).replace("\r\n", "\n").replace('\r', "\n")
}

/// The blocks of a document, in order.
pub fn blocks(text: &str) -> Vec<Block> {
    // Text that is pasted from a page has spaces that only look like spaces.
    let text = plain(text).replace('\u{a0}', " ");
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let mut blocks: Vec<Block> = Vec::new();
    let mut list_depth = 0;
    for (event, range) in Parser::new(&text).into_offset_iter() {
        match event {
            Event::Start(Tag::List(_)) => list_depth += 1,
            Event::End(TagEnd::List(_)) => list_depth -= 1,
            _ => {}
        }
        if let Some(kind) = kind_opened_by(&event, list_depth, blocks.last()) {
            let line = 1 + line_ends.partition_point(|end| *end < range.start);
            blocks.push(Block::new(kind, line));
        } else if let Some(block) = blocks.last_mut() {
            block.add(event);
        }
    }
    blocks
}

/// The kind of block that begins with this event, if one does.
fn kind_opened_by(event: &Event, list_depth: usize, last: Option<&Block>) -> Option<Kind> {
    let Event::Start(tag) = event else { return None };
    let is_first_in_item =
        last.is_some_and(|last| matches!(last.kind, Kind::Item(_)) && last.text.is_empty());
    match tag {
        Tag::Heading { level, .. } => Some(Kind::Heading(*level as usize)),
        Tag::Item => Some(Kind::Item(list_depth)),
        Tag::Paragraph if !is_first_in_item => Some(Kind::Paragraph),
        Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
            Some(Kind::Code(info.split_whitespace().next().unwrap_or_default().to_lowercase()))
        }
        Tag::CodeBlock(CodeBlockKind::Indented) => Some(Kind::Code(String::new())),
        _ => None,
    }
}

/// Each heading, with all below it up to the next heading of its level or a higher one.
pub fn sections(blocks: &[Block]) -> impl Iterator<Item = (&Block, &[Block])> {
    blocks.iter().enumerate().filter_map(|(index, heading)| {
        let level = heading.heading_level()?;
        let rest = &blocks[index + 1..];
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
    let has_exception =
        words.iter().any(|word| listed("but except however apart besides although", word));
    denies && !has_exception
}
