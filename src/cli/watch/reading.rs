//! What the person has had before their eyes. A key answers that and nothing else.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::line::Line;

/// A key that comes sooner after a text was shown was pressed for what stood there before.
const GLANCE: Duration = Duration::from_millis(700);

/// A reading is a text that can be scrolled, with how much of it has been shown and since when.
#[derive(Default)]
pub struct Reading {
    lines: Vec<Line>,
    /// The lines that are on the screen.
    window: Range<usize>,
    /// All lines before this one have been on the screen.
    shown: usize,
    /// When the last of them appeared.
    since: Option<Instant>,
}

impl Reading {
    /// The part of `lines` for a screen with `room` rows. Another text begins a new reading.
    pub fn show(&mut self, lines: Vec<Line>, room: usize) -> &[Line] {
        if lines != self.lines {
            *self = Self { lines, ..Self::default() };
        }
        let start = self.window.start.min(self.lines.len().saturating_sub(room));
        self.window = start..self.lines.len().min(start + room);
        if self.window.start <= self.shown && self.window.end > self.shown {
            self.shown = self.window.end;
            self.since = Some(Instant::now());
        }
        &self.lines[self.window.clone()]
    }

    /// Moves by this many lines, downwards if it is positive.
    pub fn scroll(&mut self, lines: isize) {
        self.window.start = self.window.start.saturating_add_signed(lines);
    }

    /// The number of lines on the screen.
    pub fn page(&self) -> isize {
        self.window.len().cast_signed()
    }

    /// Which lines are on the screen, unless all are.
    pub fn position(&self) -> Option<String> {
        let Range { start, end } = self.window;
        let all = self.lines.len();
        (self.window.len() < all).then(|| format!("lines {}-{end} of {all}", start + 1))
    }

    /// Fails unless each line has been on the screen.
    pub fn ensure_whole(&self) -> Result<()> {
        ensure!(
            self.shown == self.lines.len(),
            "you have not seen all of this request yet; Space shows more"
        );
        Ok(())
    }

    /// Fails if the text has only just appeared. The wait then begins again, so that a key which
    /// is held down never gets through.
    pub fn ensure_steady(&mut self) -> Result<()> {
        let since = self.since.replace(Instant::now());
        ensure!(
            since.is_some_and(|since| since.elapsed() >= GLANCE),
            "this has only just appeared; read it, and press the key again"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::watch::line::{PLAIN, wrapped};

    fn text(lines: &str) -> Vec<Line> {
        wrapped(PLAIN, lines, 80)
    }

    #[test]
    fn lines_that_were_jumped_over_are_not_seen() {
        let mut reading = Reading::default();
        reading.show(text("1\n2\n3\n4\n5"), 2);
        reading.scroll(3);
        reading.show(text("1\n2\n3\n4\n5"), 2);
        assert!(reading.ensure_whole().is_err());
        for lines in [-1, 1] {
            reading.scroll(lines);
            reading.show(text("1\n2\n3\n4\n5"), 2);
        }
        assert!(reading.ensure_whole().is_ok());
    }

    #[test]
    fn a_changed_text_and_a_repeated_key_begin_the_wait_again() {
        let mut reading = Reading::default();
        reading.show(text("ls"), 2);
        reading.since = Instant::now().checked_sub(GLANCE);
        reading.show(text("ls"), 2);
        assert!(reading.ensure_steady().is_ok());
        assert!(reading.ensure_steady().is_err());

        reading.since = Instant::now().checked_sub(GLANCE);
        reading.show(text("rm"), 2);
        assert!(reading.ensure_steady().is_err());
    }
}
