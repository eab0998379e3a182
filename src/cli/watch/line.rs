//! Lines of the screen. All text passes through here, so none can steer the terminal.

use anstyle::{AnsiColor, Style};
use console::{measure_text_width, truncate_str};

use crate::base::text::is_deceptive;

/// For ordinary text.
pub const PLAIN: Style = Style::new();
/// For titles and commands.
pub const STRONG: Style = Style::new().bold();
/// For details.
pub const FAINT: Style = Style::new().dimmed();
/// For what is well.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// For what is wrong.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
/// For what needs the person.
pub const URGENT: Style = AnsiColor::Yellow.on_default().bold();
/// For keys and marks.
pub const ACCENT: Style = AnsiColor::Cyan.on_default().bold();

/// A line is one row of the screen, as pieces of harmless text with their styles.
#[derive(Clone, Default, PartialEq)]
pub struct Line {
    spans: Vec<(Style, String)>,
}

impl Line {
    /// A line in one style.
    pub fn of(style: Style, text: &str) -> Self {
        Self::default().then(style, text)
    }

    /// The line with more text at its end.
    pub fn then(mut self, style: Style, text: &str) -> Self {
        self.spans.push((style, harmless(text)));
        self
    }

    /// The line with a cell of a table at its end, which is padded or cut to `width`.
    pub fn then_cell(self, style: Style, text: &str, width: usize) -> Self {
        let text = cut(&harmless(text), width);
        let padding = " ".repeat(width.saturating_sub(measure_text_width(&text)));
        self.then(style, &text).then(PLAIN, &padding)
    }

    /// The columns that it takes.
    pub fn width(&self) -> usize {
        self.spans.iter().map(|(_, text)| measure_text_width(text)).sum()
    }

    /// What a terminal that is `width` columns wide is sent.
    pub fn render(&self, width: usize, has_colour: bool) -> String {
        let mut rendered = String::new();
        let mut room = width;
        for (style, text) in &self.spans {
            let text = cut(text, room);
            room = room.saturating_sub(measure_text_width(&text));
            let style = if has_colour { *style } else { style.fg_color(None) };
            rendered += &format!("{style}{text}{style:#}");
        }
        rendered
    }
}

/// Text as lines of at most `width` columns. Every character is kept, spaces too.
pub fn wrapped(style: Style, text: &str, width: usize) -> Vec<Line> {
    text.lines().flat_map(|line| rows_of(line, width)).map(|row| Line::of(style, &row)).collect()
}

/// Like `wrapped`, but behind a margin, so that the text cannot pass for a part of the view. The
/// margin shows where a line of the text only goes on.
pub fn quoted(text: &str, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for line in text.lines() {
        for (index, row) in rows_of(line, width.saturating_sub(2)).iter().enumerate() {
            let margin = if index == 0 { "│ " } else { "┆ " };
            lines.push(Line::of(URGENT, margin).then(STRONG, row));
        }
    }
    lines
}

fn rows_of(line: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    let mut row = String::new();
    let mut used = 0;
    for word in harmless(line).split_inclusive(' ') {
        let needed: usize = word.chars().map(most_columns).sum();
        let mut wants_new_row = needed <= width && used + needed > width;
        for c in word.chars() {
            if used > 0 && (wants_new_row || used + most_columns(c) > width) {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            wants_new_row = false;
            row.push(c);
            used += most_columns(c);
        }
    }
    rows.push(row);
    rows
}

/// Terminals disagree on marks that join or widen their neighbours. Counting each as a column
/// keeps the end of a row on the screen in all of them.
fn most_columns(c: char) -> usize {
    measure_text_width(c.encode_utf8(&mut [0; 4])).max(1)
}

fn harmless(text: &str) -> String {
    text.replace(is_deceptive, " ")
}

fn cut(text: &str, width: usize) -> String {
    match width {
        0 => String::new(),
        _ if measure_text_width(text) <= width => text.to_owned(),
        _ => truncate_str(text, width, "…").into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_drops_nothing_and_overruns_no_row() {
        let text = "rm -rf  ~/日本語/❤\u{fe0f}❤\u{fe0f}   a-very-long-word-without-a-space x ";
        for width in 2..30 {
            let rows = rows_of(text, width);
            assert_eq!(rows.concat(), text);
            assert!(rows.iter().all(|row| measure_text_width(row) <= width), "{rows:?}");
        }
        assert_eq!(rows_of("one two three", 9), ["one two ", "three"]);
    }

    #[test]
    fn a_line_is_cut_to_the_screen_and_carries_no_escape_of_its_text() {
        let line = Line::of(PLAIN, "a\u{1b}[2Jb").then(PLAIN, "日本語").then(PLAIN, "more");
        assert_eq!(line.render(9, true), "a [2Jb日…");
    }
}
