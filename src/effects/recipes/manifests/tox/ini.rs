//! The settings of tox in `tox.ini` or `setup.cfg`, or in that form inside `pyproject.toml`.

use super::settings::Settings;

/// Each environment that is looked into costs a reading of the text.
const MAX_ENVIRONMENTS: usize = 256;
const MAX_CHOICES: usize = 32;

/// An INI text is a file, or a part of one.
pub struct Ini {
    pub text: String,
    /// The number that the text's first line has in its file.
    pub first_line: usize,
}

impl Ini {
    /// A text whose lines may all be indented alike.
    pub fn indented(text: &str, first_line: usize) -> Self {
        let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let indent = &first[..first.len() - first.trim_start().len()];
        let lines = text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line));
        Self { text: lines.collect::<Vec<_>>().join("\n"), first_line }
    }

    /// The lines of a key of an environment, or else of the one that all are based on.
    fn inherited(&self, environment: &str, key: &str) -> Vec<(usize, &str)> {
        let own = self.value(&format!("testenv:{environment}"), key);
        if own.is_empty() { self.value("testenv", key) } else { own }
    }

    /// The lines of a key's value in a section, with their numbers.
    fn value(&self, section: &str, key: &str) -> Vec<(usize, &str)> {
        let is_header = |line: &str| {
            let name = line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            name.is_some_and(|name| names_in(name).iter().any(|one| one == section))
        };
        let after_header = (self.first_line..)
            .zip(self.text.lines())
            .skip_while(|(_, line)| !is_header(line))
            .skip(1);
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
        lines.into_iter().map(|(_, line)| line.to_owned()).collect()
    }

    fn defined(&self) -> Vec<String> {
        let headers = self.text.lines().filter_map(|line| line.strip_prefix("[testenv:"));
        let names = headers.flat_map(|rest| names_in(rest.trim_end().trim_end_matches(']')));
        names.take(MAX_ENVIRONMENTS).collect()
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
        commands_for(environment, &self.inherited(environment, key))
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

/// The names for which one such as `docs-{build,upload}` stands.
fn names_in(pattern: &str) -> Vec<String> {
    let parts =
        pattern.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    let Some((start, (choices, end))) = parts else { return vec![pattern.to_owned()] };
    let choices = choices.split(',').take(MAX_CHOICES);
    choices.map(|choice| format!("{start}{}{end}", choice.trim())).collect()
}

/// The commands among some lines that are for an environment, as `lint: ruff check` is for `lint`.
fn commands_for(environment: &str, lines: &[(usize, &str)]) -> Vec<(usize, String)> {
    let mut commands: Vec<(usize, String)> = Vec::new();
    for &(number, line) in lines {
        let (factors, command) = match line.split_once(": ") {
            Some((factors, command)) if !factors.contains(' ') => (factors, command),
            _ => ("", line),
        };
        let may_hold = |factor: &str| factor.contains(['!', '{']) || environment.contains(factor);
        if !factors.split(',').any(may_hold) {
            continue;
        }
        match commands.last_mut() {
            Some((_, last)) if last.ends_with('\\') => *last += &format!("\n{command}"),
            _ => commands.push((number, command.trim_start_matches(['-', '!', ' ']).to_owned())),
        }
    }
    commands
}
