//! The layout that all screens share: a title, a list, a text about the chosen row, and the keys.

use super::line::{ACCENT, FAINT, Line, PLAIN, STRONG};
use super::reading::Reading;
use super::terminal::Size;

const SMALLEST: Size = Size { rows: 12, columns: 30 };

/// A frame is all that one screen has to say, before it is fitted to the terminal.
#[derive(Default)]
pub struct Frame {
    pub title: Line,
    /// The titles of the list's columns.
    pub header: Option<Line>,
    pub list: Vec<Line>,
    /// The row of the list that is marked.
    pub chosen: Option<usize>,
    /// What the text is about.
    pub heading: String,
    pub text: Vec<Line>,
    /// What the last key did, or what is being typed.
    pub notice: Vec<Line>,
    /// Each key that works here, with its meaning.
    pub keys: Vec<(&'static str, &'static str)>,
}

/// The mark in front of a row of the list. It is a sign, so that it shows without colour too.
pub fn mark(is_chosen: bool) -> Line {
    Line::of(ACCENT, if is_chosen { "> " } else { "  " })
}

impl Frame {
    /// One line for each row of the terminal. `reading` learns what is shown of the text.
    pub fn lay_out(self, size: Size, reading: &mut Reading) -> Vec<Line> {
        if size.rows < SMALLEST.rows || size.columns < SMALLEST.columns {
            *reading = Reading::default();
            let mut lines = vec![Line::of(PLAIN, "Too small; q quits.")];
            lines.resize(size.rows, Line::default());
            return lines;
        }
        let mut foot = self.notice;
        foot.resize(foot.len().clamp(1, size.rows / 4), Line::default());
        foot.extend(key_lines(&self.keys, size.columns));

        let mut lines = vec![self.title];
        lines.extend(self.header);
        let room = size.rows.saturating_sub(lines.len() + 1 + foot.len());
        let list_room = (room / 2).max(room.saturating_sub(self.text.len() + 1));
        let first = (self.chosen.unwrap_or(0) + 1).saturating_sub(list_room);
        let count = self.list.len();
        let listed = count.min(list_room);
        lines.extend(self.list.into_iter().skip(first).take(list_room));
        let mut text_room = room - listed;
        if listed < count {
            lines[0] = lines[0].clone().then(FAINT, &format!("  ({listed} of {count} rows)"));
        } else if count > 0 && text_room > self.text.len() {
            lines.push(Line::default());
            text_room -= 1;
        }

        let text = reading.show(self.text, text_room).to_vec();
        lines.push(rule(&self.heading, reading.position(), size.columns));
        lines.extend(text);
        lines.resize(size.rows.saturating_sub(foot.len()), Line::default());
        lines.extend(foot);
        lines
    }
}

fn rule(heading: &str, position: Option<String>, width: usize) -> Line {
    let mut line = Line::of(FAINT, "── ").then(STRONG, heading);
    if let Some(position) = position {
        line = line.then(ACCENT, &format!("  {position}, Space for more"));
    }
    let rest = width.saturating_sub(line.width() + 1);
    line.then(FAINT, &format!(" {}", "─".repeat(rest)))
}

fn key_lines(keys: &[(&str, &str)], width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut line = Line::default();
    for (key, meaning) in keys {
        let gap = if line.width() == 0 { "" } else { "  " };
        let with_key = |line: Line| line.then(ACCENT, key).then(FAINT, &format!(" {meaning}"));
        let longer = with_key(line.clone().then(PLAIN, gap));
        if longer.width() > width {
            lines.push(line);
            line = with_key(Line::default());
        } else {
            line = longer;
        }
    }
    lines.push(line);
    lines
}
