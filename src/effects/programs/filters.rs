//! What `cut`, `sed`, `awk`, `head` and their kin do to the lines that they read.

use super::Args;
use crate::base::text::listed;
use crate::effects::content::{Filter, Selection, Substitution};
use crate::effects::marks;

/// No list of variables has more fields to a line than this.
const MAX_FIELD: usize = 1000;

/// The filters that a reader with these arguments amounts to.
pub fn of_reader(name: &str, args: &Args, words: &[&str]) -> Vec<Filter> {
    let filters = match name {
        "cut" => cut(args),
        "sed" => sed(args),
        "awk" | "gawk" | "mawk" => awk(args),
        "head" => line_count(args, words).map(|count| vec![Filter::Head(count)]),
        "tail" => line_count(args, words).map(|count| vec![Filter::Tail(count)]),
        _ if listed("sort uniq tac", name) && !args.has("-c --count") => {
            Some(vec![Filter::SomeLines])
        }
        _ => None,
    };
    filters.unwrap_or_else(|| vec![Filter::Opaque])
}

/// A word as it was written, unless a part of it is not known.
pub fn literal(word: &str) -> Option<String> {
    let is_known = marks::is_known(word) && !word.contains(marks::UNKNOWN_TEXT);
    is_known.then(|| marks::unglobbed(word).into_owned())
}

/// A basic regular expression as an extended one, in which some characters are special when they
/// are not escaped.
pub fn extended(basic: &str) -> String {
    let mut result = String::new();
    let mut characters = basic.chars();
    while let Some(character) = characters.next() {
        let is_escaped = character == '\\';
        let character = if is_escaped { characters.next().unwrap_or('\\') } else { character };
        if is_escaped != "(){}|+?".contains(character) {
            result.push('\\');
        }
        result.push(character);
    }
    result
}

/// The number in a word such as `-20`.
pub fn bare_count(words: &[&str]) -> Option<usize> {
    words.iter().find_map(|word| word.strip_prefix('-')?.parse().ok())
}

fn line_count(args: &Args, words: &[&str]) -> Option<usize> {
    if args.has("-c --bytes -f -F --follow -z") || words.iter().any(|word| word.starts_with('+')) {
        return None;
    }
    match args.value("-n --lines") {
        Some(count) if count.starts_with('+') => None,
        Some(count) => count.parse().ok(),
        None => Some(bare_count(words).unwrap_or(10)),
    }
}

fn cut(args: &Args) -> Option<Vec<Filter>> {
    if args.has("--complement --output-delimiter -z") {
        return None;
    }
    let delimiter = args.value("-d --delimiter").unwrap_or("\t").parse().ok()?;
    let mut fields = Vec::new();
    for range in args.value("-f --fields")?.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        fields
            .extend(first.parse().unwrap_or(1)..=last.parse().unwrap_or(MAX_FIELD).min(MAX_FIELD));
    }
    Some(vec![Filter::Fields { delimiter, fields }])
}

/// Reads `/pattern/ {print $1, "text"}`, with or without the pattern.
fn awk(args: &Args) -> Option<Vec<Filter>> {
    if args.has("-f -v -i") {
        return None;
    }
    let delimiter: char = args.value("-F")?.parse().ok().filter(|it| *it != ' ')?;
    let program = literal(args.first())?;
    let mut action = program.trim();
    let mut filters = Vec::new();
    if let Some(rest) = action.strip_prefix('/') {
        let (pattern, rest) = delimited(rest, '/')?;
        filters.push(selecting(pattern, false));
        action = rest.trim();
    }
    let printed = action.strip_prefix('{')?.strip_suffix('}')?.trim().strip_prefix("print")?;
    let mut fields = Vec::new();
    for outside_quotes in printed.split('"').step_by(2) {
        for item in outside_quotes.split([' ', ',']).filter(|item| !item.is_empty()) {
            fields.push(item.strip_prefix('$')?.parse().ok()?);
        }
    }
    if fields.is_empty() || fields.contains(&0) {
        return Some(filters);
    }
    // It joins the fields in its own way.
    filters.extend([Filter::Fields { delimiter, fields }, Filter::Opaque]);
    Some(filters)
}

/// Reads substitutions and deletions, or after `-n` one command that prints.
fn sed(args: &Args) -> Option<Vec<Filter>> {
    if args.has("-f --file -z") {
        return None;
    }
    let mut scripts: Vec<&str> = args.values("-e --expression").collect();
    if scripts.is_empty() {
        scripts.push(args.first());
    }
    let script = literal(&scripts.join(";"))?;
    let sed = Sed {
        is_quiet: args.has("-n --quiet --silent"),
        is_extended: args.has("-E -r --regexp-extended"),
    };
    let mut filters = Vec::new();
    let mut rest = script.trim();
    while !rest.is_empty() {
        if sed.is_quiet && !filters.is_empty() {
            return None;
        }
        rest = sed.command(rest, &mut filters)?.trim_start_matches([';', ' ', '\n']);
    }
    Some(filters)
}

struct Sed {
    is_quiet: bool,
    is_extended: bool,
}

impl Sed {
    /// Adds the filters of the first command of `script`, and gives what follows that.
    fn command<'a>(&self, script: &'a str, filters: &mut Vec<Filter>) -> Option<&'a str> {
        if let Some(rest) = script.strip_prefix('s') {
            return self.substitution(rest, filters);
        }
        if let Some(rest) = script.strip_prefix('/') {
            let (pattern, rest) = delimited(rest, '/')?;
            filters.push(selecting(self.pattern(pattern)?, !self.is_quiet));
            return rest.trim_start().strip_prefix(if self.is_quiet { 'p' } else { 'd' });
        }
        let (range, rest) = script.split_once('p')?;
        let (first, last) = range.split_once(',').unwrap_or((range, range));
        first.parse::<usize>().ok()?;
        filters.push(Filter::Head(last.parse().ok()?));
        self.is_quiet.then_some(rest)
    }

    fn substitution<'a>(&self, script: &'a str, filters: &mut Vec<Filter>) -> Option<&'a str> {
        let delimiter = script.chars().next()?;
        let (pattern, rest) = delimited(&script[delimiter.len_utf8()..], delimiter)?;
        let (replacement, rest) = delimited(rest, delimiter)?;
        let (flags, rest) = rest.split_once([';', '\n']).unwrap_or((rest, ""));
        if !flags.chars().all(|flag| "gpiI ".contains(flag)) || flags.contains('p') != self.is_quiet
        {
            return None;
        }
        let mut pattern = self.pattern(pattern)?;
        if flags.contains(['i', 'I']) {
            pattern.insert_str(0, "(?i)");
        }
        if self.is_quiet {
            filters.push(selecting(pattern.clone(), false));
        }
        let is_global = flags.contains('g');
        filters.push(Filter::Substitute(Substitution { pattern, replacement, is_global }));
        Some(rest)
    }

    /// An empty pattern repeats an earlier one, which is not followed.
    fn pattern(&self, written: String) -> Option<String> {
        if written.is_empty() {
            return None;
        }
        Some(if self.is_extended { written } else { extended(&written) })
    }
}

fn selecting(pattern: String, is_inverted: bool) -> Filter {
    Filter::Select(Selection { pattern: Some(pattern), is_inverted, ..Selection::default() })
}

/// The text up to the first `delimiter` that is not escaped, and what follows that.
fn delimited(text: &str, delimiter: char) -> Option<(String, &str)> {
    let mut is_escaped = false;
    for (at, character) in text.char_indices() {
        if character == delimiter && !is_escaped {
            let inside = text[..at].replace(&format!("\\{delimiter}"), &delimiter.to_string());
            return Some((inside, &text[at + delimiter.len_utf8()..]));
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    None
}
