//! The settings of tox in `tox.ini` or `setup.cfg`, or in that form inside `pyproject.toml`.

use std::collections::BTreeMap;

use super::names::{may_meet, names_in};
use super::settings::{MAX_REFERENCES, Settings};
use crate::effects::marks::UNKNOWN;

/// Headers such as `[testenv:docs-{build,upload}]` are expanded until there are this many names.
const MAX_SECTIONS: usize = 4096;
const MAX_BASES: usize = 8;

/// An INI text is a file, or a part of one.
pub struct Ini {
    text: String,
    /// The number that the text's first line has in its file.
    first_line: usize,
    /// For each section, how many lines come before its first key.
    sections: BTreeMap<String, usize>,
}

impl Ini {
    /// A text that begins at line `first_line` of its file.
    pub fn new(text: String, first_line: usize) -> Self {
        let mut sections = BTreeMap::new();
        for (index, line) in text.lines().enumerate() {
            let Some((header, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']'))
            else {
                continue;
            };
            let expanded = if sections.len() < MAX_SECTIONS { names_in(header) } else { None };
            for name in expanded.unwrap_or_else(|| vec![header.to_owned()]) {
                sections.entry(name).or_insert(index + 1);
            }
        }
        Self { text, first_line, sections }
    }

    /// A text whose lines may all be indented alike.
    pub fn indented(text: &str, first_line: usize) -> Self {
        let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let indent = &first[..first.len() - first.trim_start().len()];
        let lines = text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line));
        Self::new(lines.collect::<Vec<_>>().join("\n"), first_line)
    }

    /// The lines of a key of an environment, or else of one that it is based on.
    fn inherited(&self, environment: &str, key: &str) -> Vec<(usize, &str)> {
        let mut sections = vec![format!("testenv:{environment}")];
        let bases = self.value(&sections[0], "base");
        for base in bases.iter().flat_map(|(_, line)| line.split(',')).take(MAX_BASES) {
            sections.extend([format!("testenv:{}", base.trim()), base.trim().to_owned()]);
        }
        sections.push("testenv".to_owned());
        let mut values = sections.iter().map(|section| self.value(section, key));
        values.find(|lines| !lines.is_empty()).unwrap_or_default()
    }

    /// The lines, with what each reference such as `{[testenv]commands}` names in its place.
    fn with_references(&self, lines: Vec<(usize, &str)>) -> Vec<(usize, String)> {
        let mut references = MAX_REFERENCES;
        let mut filled = Vec::new();
        for (number, line) in lines {
            let mut text = line.to_owned();
            while references > 0
                && let Some((before, rest)) = text.split_once("{[")
                && let Some((reference, after)) = rest.split_once('}')
            {
                references -= 1;
                text = format!("{before}{}{after}", self.text_named_by(reference));
            }
            filled.extend(text.lines().map(|line| (number, line.to_owned())));
        }
        filled
    }

    /// `reference` is what stands between `{[` and `}`. Some keys have values that tox works out.
    fn text_named_by(&self, reference: &str) -> String {
        let (section, key) = reference.split_once(']').unwrap_or_default();
        let lines = match section.strip_prefix("testenv:") {
            Some(environment) => self.inherited(environment, key),
            None => self.value(section, key),
        };
        if lines.is_empty() {
            return UNKNOWN.to_owned();
        }
        Vec::from_iter(lines.into_iter().map(|(_, line)| line)).join("\n")
    }

    /// The lines of a key's value in a section, with their numbers.
    fn value(&self, section: &str, key: &str) -> Vec<(usize, &str)> {
        let Some(&before) = self.sections.get(section) else { return Vec::new() };
        let after_header = (self.first_line..).zip(self.text.lines()).skip(before);
        let mut lines = Vec::new();
        let mut is_wanted = false;
        for (number, line) in after_header.take_while(|(_, line)| !line.starts_with('[')) {
            let mut content = line;
            if line.starts_with(|c: char| c.is_ascii_alphabetic()) {
                let (name, rest) = line.split_once(['=', ':']).unwrap_or_default();
                is_wanted = name.trim().eq_ignore_ascii_case(key);
                content = rest;
            }
            let content = without_comment(content).trim();
            if is_wanted && !content.is_empty() && !content.starts_with(['#', ';']) {
                lines.push((number, content));
            }
        }
        lines
    }
}

impl Settings for Ini {
    fn listed(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for section in ["tox", "tox:tox"] {
            lines.extend(["envlist", "env_list"].iter().flat_map(|key| self.value(section, key)));
        }
        self.with_references(lines).into_iter().map(|(_, line)| line).collect()
    }

    fn defined(&self) -> Vec<String> {
        let names = self.sections.keys().filter_map(|section| section.strip_prefix("testenv:"));
        names.map(str::to_owned).collect()
    }

    fn labelled(&self, label: &str) -> Vec<String> {
        let has_label = |(_, line): &(usize, &str)| line.split(',').any(|own| own.trim() == label);
        let mut found = self.defined();
        found.retain(|name| self.inherited(name, "labels").iter().any(has_label));
        for (_, line) in self.value("tox", "labels") {
            if let Some((name, list)) = line.split_once('=')
                && name.trim() == label
            {
                found.push(list.to_owned());
            }
        }
        found
    }

    fn commands(&self, environment: &str, key: &str) -> Vec<(usize, String)> {
        commands_for(environment, &self.with_references(self.inherited(environment, key)))
    }

    fn folder(&self, environment: &str) -> Option<String> {
        let mut keys = ["change_dir", "changedir"].into_iter();
        keys.find_map(|key| self.commands(environment, key).pop()).map(|(_, folder)| folder)
    }
}

/// A `#` after a blank begins a comment, even within quotes.
fn without_comment(line: &str) -> &str {
    let start = [" #", "\t#"].iter().filter_map(|mark| line.find(mark)).min();
    &line[..start.unwrap_or(line.len())]
}

/// The commands among some lines that are for an environment, as `lint: ruff check` is for `lint`.
fn commands_for(environment: &str, lines: &[(usize, String)]) -> Vec<(usize, String)> {
    let mut commands: Vec<(usize, String)> = Vec::new();
    for (number, line) in lines {
        let (factors, command) = match line.split_once(": ") {
            Some((factors, command)) if !factors.contains(' ') => (factors, command),
            _ => ("", line.as_str()),
        };
        if !may_meet(environment, factors) {
            continue;
        }
        match commands.last_mut() {
            Some((_, last)) if last.ends_with('\\') => *last += &format!("\n{command}"),
            _ => commands.push((*number, command.trim_start_matches(['-', '!', ' ']).to_owned())),
        }
    }
    commands
}
