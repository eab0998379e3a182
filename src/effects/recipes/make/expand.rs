//! Expanding the references in a text.

use super::state::Make;
use super::syntax::{closing, split_outside};
use super::words::substituted;
use crate::effects::marks::UNKNOWN;
use crate::effects::recipes::runner::Setup;

impl Make<'_, '_> {
    /// The text with the value of each reference in its place.
    pub fn expand(&mut self, text: &str) -> String {
        if !text.contains('$') {
            return text.to_owned();
        }
        self.runner.charge(text.len() / 8);
        self.nested(|make| make.expand_references(text)).unwrap_or_else(|| UNKNOWN.to_owned())
    }

    /// `None` past a limit, or for a reference that is not closed.
    fn expand_references(&mut self, text: &str) -> Option<String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, reference)) = rest.split_once('$') {
            expanded += before;
            let (value, length) = match reference.chars().next() {
                None => (String::new(), 0),
                Some('$') => ("$".to_owned(), 1),
                Some('(' | '{') => {
                    let end = closing(reference)?;
                    (self.reference(&reference[1..end]), end + 1)
                }
                Some(name) => (self.value(&name.to_string()), name.len_utf8()),
            };
            if !self.runner.charge(value.len()) || !self.runner.allows(expanded.len()) {
                return None;
            }
            expanded += &value;
            rest = &reference[length..];
        }
        Some(expanded + rest)
    }

    /// The value of what stands between the brackets of `$(…)`.
    fn reference(&mut self, inner: &str) -> String {
        if let Some((name, arguments)) = inner.split_once([' ', '\t'])
            && let Some(value) = self.function(name, arguments.trim_start())
        {
            return value;
        }
        let substitution = split_outside(inner, b':')
            .and_then(|(name, change)| Some((name, split_outside(change, b'=')?)));
        let Some((name, (from, to))) = substitution else {
            let name = self.expand(inner);
            return self.value_or_part(&name);
        };
        let name = self.expand(name);
        let value = self.value_or_part(&name);
        let mut from = self.expand(from);
        let mut to = self.expand(to);
        if !from.contains('%') {
            from.insert(0, '%');
            to.insert(0, '%');
        }
        if !self.runner.allows(value.split_whitespace().count() * to.len()) {
            return UNKNOWN.to_owned();
        }
        substituted(&from, &to, &value)
    }

    /// A variable's value, or the folders or files in an automatic one, as in `$(@D)`.
    fn value_or_part(&mut self, name: &str) -> String {
        let [variable @ (b'@' | b'<' | b'^' | b'*' | b'?' | b'+'), part @ (b'D' | b'F')] =
            *name.as_bytes()
        else {
            return self.value(name);
        };
        let value = self.value(&char::from(variable).to_string());
        let parts = value.split_whitespace().map(|word| {
            let (folder, file) = word.rsplit_once('/').unwrap_or((".", word));
            if part == b'D' { folder } else { file }
        });
        parts.collect::<Vec<_>>().join(" ")
    }

    /// Judges the command of `$(shell …)`, and gives its output as far as that is known.
    pub fn shell(&mut self, code: &str) -> String {
        self.runner.capture(&self.line, code, &Setup::default()).replace('\n', " ")
    }
}
