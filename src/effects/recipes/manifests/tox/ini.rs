//! The settings of tox in `tox.ini` or `setup.cfg`, or in that form inside `pyproject.toml`.

use std::collections::BTreeMap;

use super::names::{may_meet, names_in};
use super::settings::{Budget, Settings};
use crate::effects::marks::UNKNOWN;

const MAX_BASES: usize = 8;
/// Keys are told apart by this many letters, as each line of a value copies its key.
const MAX_KEY: usize = 64;
/// What the header of an environment's section begins with.
const ENVIRONMENT: &str = "testenv:";

/// A line of a value has its number in the file, and its text.
type Line = (usize, String);
/// A section has the lines of each key, by its name in small letters.
type Section = BTreeMap<String, Vec<Line>>;

/// An INI text is a file, or a part of one.
#[derive(Default)]
pub struct Ini {
    sections: Vec<Section>,
    /// The position of the section for each name. A header may give several names.
    positions: BTreeMap<String, usize>,
    budget: Budget,
}

impl Ini {
    /// A text that begins at line `first_line` of its file.
    pub fn new(text: &str, first_line: usize) -> Self {
        let mut ini = Self::default();
        let mut key = String::new();
        for (number, line) in (first_line..).zip(text.lines()) {
            if let Some((header, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
                ini.begin_section(header);
                key.clear();
                continue;
            }
            let mut content = line;
            if line.starts_with(|c: char| c.is_ascii_alphabetic()) {
                let (name, rest) = line.split_once(['=', ':']).unwrap_or_default();
                key = name.trim().chars().take(MAX_KEY).collect::<String>().to_lowercase();
                content = rest;
            }
            let content = without_comment(content).trim();
            if let Some(section) = ini.sections.last_mut()
                && !content.is_empty()
                && !content.starts_with(['#', ';'])
            {
                section.entry(key.clone()).or_default().push((number, content.to_owned()));
            }
        }
        ini
    }

    /// A text whose lines may all be indented alike.
    pub fn indented(text: &str, first_line: usize) -> Self {
        let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let indent = &first[..first.len() - first.trim_start().len()];
        let lines = text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line));
        Self::new(&lines.collect::<Vec<_>>().join("\n"), first_line)
    }

    /// A header such as `testenv:docs-{build,upload}` gives its section several names.
    fn begin_section(&mut self, header: &str) {
        let position = self.sections.len();
        self.sections.push(Section::new());
        let Some(list) = header.strip_prefix(ENVIRONMENT) else {
            self.positions.entry(header.to_owned()).or_insert(position);
            return;
        };
        if self.budget.is_exhausted() {
            return;
        }
        let Some(names) = names_in(list) else { return self.budget.exhaust() };
        for name in names.iter().filter(|name| self.budget.allows(name.len(), 0)) {
            self.positions.entry(format!("{ENVIRONMENT}{name}")).or_insert(position);
        }
    }

    /// The lines of a key's value in a section.
    fn value(&self, section: &str, key: &str) -> &[Line] {
        let section = self.positions.get(section).map(|position| &self.sections[*position]);
        section.and_then(|keys| keys.get(&key.to_lowercase())).map_or(&[], Vec::as_slice)
    }

    /// The lines of a key of an environment, or else of one that it is based on.
    fn inherited(&self, environment: &str, key: &str) -> &[Line] {
        let mut sections = vec![format!("{ENVIRONMENT}{environment}")];
        let bases = self.value(&sections[0], "base");
        for base in bases.iter().flat_map(|(_, line)| line.split(',')).take(MAX_BASES) {
            sections.extend([format!("{ENVIRONMENT}{}", base.trim()), base.trim().to_owned()]);
        }
        sections.push("testenv".to_owned());
        let mut values = sections.iter().map(|section| self.value(section, key));
        values.find(|lines| !lines.is_empty()).unwrap_or_default()
    }

    /// The lines that are for an environment, with what each reference such as
    /// `{[testenv]commands}` names in its place.
    fn lines_for(&self, environment: &str, lines: &[Line], depth: usize) -> Vec<Line> {
        let mut filled = Vec::new();
        for (number, line) in lines {
            let Some(line) = without_condition(environment, line) else { continue };
            let mut parts = line.split("{[");
            let mut text = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let (reference, after) = part.split_once('}').unwrap_or(("", part));
                text += &self.text_named_by(environment, reference, depth + 1);
                text += after;
            }
            filled.extend(text.lines().map(|line| (*number, line.to_owned())));
        }
        filled
    }

    /// `reference` is what stands between `{[` and `}`. Some keys have values that tox works out.
    fn text_named_by(&self, environment: &str, reference: &str, depth: usize) -> String {
        if self.budget.is_exhausted() {
            return String::new();
        }
        let (section, key) = reference.split_once(']').unwrap_or_default();
        let lines = match section.strip_prefix(ENVIRONMENT) {
            Some(other) => self.inherited(other, key),
            None => self.value(section, key),
        };
        let bytes = lines.iter().map(|(_, line)| line.len() + 1).sum();
        if !self.budget.allows(bytes, depth) || lines.is_empty() {
            return UNKNOWN.to_owned();
        }
        let lines = self.lines_for(environment, lines, depth);
        Vec::from_iter(lines.into_iter().map(|(_, line)| line)).join("\n")
    }
}

impl Settings for Ini {
    fn listed(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for section in ["tox", "tox:tox"] {
            for key in ["envlist", "env_list"] {
                lines.extend(self.lines_for("", self.value(section, key), 0));
            }
        }
        lines.into_iter().map(|(_, line)| line).collect()
    }

    fn defined(&self) -> Vec<String> {
        let names = self.positions.keys().filter_map(|section| section.strip_prefix(ENVIRONMENT));
        names.map(str::to_owned).collect()
    }

    fn labelled(&self, label: &str) -> Vec<String> {
        let has_label = |(_, line): &Line| line.split(',').any(|own| own.trim() == label);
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

    fn commands(&self, environment: &str, key: &str) -> Vec<Line> {
        let mut commands: Vec<Line> = Vec::new();
        for (number, line) in self.lines_for(environment, self.inherited(environment, key), 0) {
            match commands.last_mut() {
                Some((_, last)) if last.ends_with('\\') => *last += &format!("\n{line}"),
                _ => commands.push((number, line.trim_start_matches(['-', '!', ' ']).to_owned())),
            }
        }
        commands
    }

    fn folder(&self, environment: &str) -> Option<String> {
        let mut keys = ["change_dir", "changedir"].into_iter();
        keys.find_map(|key| self.commands(environment, key).pop()).map(|(_, folder)| folder)
    }

    fn budget(&self) -> &Budget {
        &self.budget
    }
}

/// A `#` after a blank begins a comment, even within quotes.
fn without_comment(line: &str) -> &str {
    let start = [" #", "\t#"].iter().filter_map(|mark| line.find(mark)).min();
    &line[..start.unwrap_or(line.len())]
}

/// A line without a condition such as `lint:`. `None` if that leaves the environment out.
fn without_condition<'a>(environment: &str, line: &'a str) -> Option<&'a str> {
    match line.split_once(": ") {
        Some((factors, rest)) if !factors.contains(' ') => {
            may_meet(environment, factors).then_some(rest)
        }
        _ => Some(line),
    }
}
