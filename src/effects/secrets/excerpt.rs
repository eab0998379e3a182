//! Whether a secret is left in a text after it has passed through some filters.

use std::ops::Range;

use regex_lite::Regex;

use super::parts::Part;
use crate::effects::content::{Filter, Selection, Substitution};

/// Stands for any line of a list of variables that cannot be looked at.
const STAND_IN: &str = "Q_Z=0a!Z \u{fdd1}";

/// An excerpt is some lines of a text, each byte of which is known to be secret or not.
pub struct Excerpt {
    lines: Vec<Line>,
    /// The file's name, as a search prints it.
    label: String,
    /// Whether these are just the lines that are printed, and not more than those.
    is_exact: bool,
    is_stand_in: bool,
}

#[derive(Clone, Default)]
struct Line {
    text: String,
    /// For each byte of the text.
    is_secret: Vec<bool>,
}

impl Excerpt {
    /// A whole text, with the secrets at the given bytes.
    pub fn new(label: &str, text: &str, secrets: &[Part]) -> Self {
        let mut whole = Line { text: text.to_owned(), is_secret: vec![false; text.len()] };
        for secret in secrets {
            whole.is_secret[secret.range.clone()].fill(true);
        }
        let mut lines = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            lines.push(whole.part(start..start + line.trim_end_matches('\n').len()));
            start += line.len();
        }
        Self { lines, label: label.to_owned(), is_exact: true, is_stand_in: false }
    }

    /// A list of variables of which nothing is known: every value is secret, and any search finds
    /// one.
    pub fn of_unknown_variables() -> Self {
        let value = Part { range: "Q_Z=".len()..STAND_IN.len(), name: String::new() };
        Self { is_exact: false, is_stand_in: true, ..Self::new("", STAND_IN, &[value]) }
    }

    /// Whether any secret byte is left after `filters`.
    pub fn shows_secret(mut self, filters: &[Filter]) -> bool {
        if filters.contains(&Filter::Nothing) {
            return false;
        }
        for filter in filters {
            if !self.holds_secret() || self.apply(filter).is_none() {
                break;
            }
        }
        self.holds_secret()
    }

    fn holds_secret(&self) -> bool {
        self.lines.iter().any(|line| line.is_secret.contains(&true))
    }

    /// `None` if the filter cannot be followed, and so no later one can.
    fn apply(&mut self, filter: &Filter) -> Option<()> {
        match filter {
            Filter::Select(selection) => self.select(selection)?,
            Filter::Substitute(substitution) => {
                let regex = Regex::new(&substitution.pattern).ok()?;
                for line in &mut self.lines {
                    *line = line.substituted(&regex, substitution);
                }
            }
            Filter::Fields { delimiter, fields } => {
                for line in &mut self.lines {
                    *line = line.fields(*delimiter, fields);
                }
            }
            Filter::Head(count) if self.is_exact => self.lines.truncate(*count),
            Filter::Tail(count) if self.is_exact => {
                self.lines.drain(..self.lines.len().saturating_sub(*count));
            }
            Filter::Head(_) | Filter::Tail(_) | Filter::SomeLines => {}
            Filter::Opaque | Filter::Nothing => return None,
        }
        // Lines of other files may have come before these, or after them.
        if matches!(filter, Filter::Head(_) | Filter::Tail(_) | Filter::SomeLines) {
            self.is_exact = false;
        }
        Some(())
    }

    fn select(&mut self, selection: &Selection) -> Option<()> {
        let regex = selection.pattern.as_deref().and_then(|pattern| Regex::new(pattern).ok());
        let has_context = selection.before > 0 || selection.after > 0;
        let can_tell = !self.is_stand_in && (self.is_exact || !has_context);
        let mut is_kept = vec![true; self.lines.len()];
        match &regex {
            Some(regex) if can_tell => is_kept = self.lines_found(regex, selection),
            _ => self.is_exact = false,
        }
        let mut printed = Vec::new();
        for (index, line) in self.lines.iter().enumerate().filter(|(index, _)| is_kept[*index]) {
            let mut prefix = Line::default();
            if selection.shows_path {
                prefix.push_text(&format!("{}:", self.label));
            }
            if selection.shows_number {
                prefix.push_text(&format!("{}:", index + 1));
            }
            let parts = match &regex {
                Some(regex) if selection.is_only_matching && regex.is_match(&line.text) => {
                    regex.find_iter(&line.text).map(|found| line.part(found.range())).collect()
                }
                _ => vec![line.clone()],
            };
            for part in parts {
                let mut whole = prefix.clone();
                whole.push(&part);
                printed.push(whole);
            }
        }
        self.lines = printed;
        // Lines of context are labelled in another way, and parts are not the lines that they stand
        // in.
        let is_followed = !has_context && (regex.is_some() || !selection.is_only_matching);
        is_followed.then_some(())
    }

    /// For each line, whether it matches or lies in the context of one that does.
    fn lines_found(&self, regex: &Regex, selection: &Selection) -> Vec<bool> {
        let mut is_found = vec![false; self.lines.len()];
        for (index, line) in self.lines.iter().enumerate() {
            if regex.is_match(&line.text) != selection.is_inverted {
                let last = index.saturating_add(selection.after).min(self.lines.len() - 1);
                is_found[index.saturating_sub(selection.before)..=last].fill(true);
            }
        }
        is_found
    }
}

impl Line {
    fn part(&self, range: Range<usize>) -> Self {
        Self {
            text: self.text[range.clone()].to_owned(),
            is_secret: self.is_secret[range].to_vec(),
        }
    }

    fn push(&mut self, other: &Self) {
        self.text += &other.text;
        self.is_secret.extend(&other.is_secret);
    }

    fn push_text(&mut self, harmless: &str) {
        self.text += harmless;
        self.is_secret.resize(self.text.len(), false);
    }

    /// As `cut` does, this leaves a line without the delimiter whole.
    fn fields(&self, delimiter: char, wanted: &[usize]) -> Self {
        if !self.text.contains(delimiter) {
            return self.clone();
        }
        let mut kept = Self::default();
        let mut start = 0;
        let mut separator = String::new();
        for (index, field) in self.text.split(delimiter).enumerate() {
            if wanted.contains(&(index + 1)) {
                kept.push_text(&separator);
                kept.push(&self.part(start..start + field.len()));
                separator = delimiter.to_string();
            }
            start += field.len() + delimiter.len_utf8();
        }
        kept
    }

    fn substituted(&self, regex: &Regex, substitution: &Substitution) -> Self {
        let mut result = Self::default();
        let mut copied = 0;
        let limit = if substitution.is_global { usize::MAX } else { 1 };
        for captures in regex.captures_iter(&self.text).take(limit) {
            let group = |number: u32| captures.get(number as usize).map_or(0..0, |it| it.range());
            result.push(&self.part(copied..group(0).start));
            let mut characters = substitution.replacement.chars();
            while let Some(character) = characters.next() {
                let is_escaped = character == '\\';
                let character =
                    if is_escaped { characters.next().unwrap_or('\\') } else { character };
                match character.to_digit(10) {
                    Some(number) if is_escaped => result.push(&self.part(group(number))),
                    _ if character == '&' && !is_escaped => result.push(&self.part(group(0))),
                    _ => result.push_text(&character.to_string()),
                }
            }
            copied = group(0).end;
        }
        result.push(&self.part(copied..self.text.len()));
        result
    }
}
