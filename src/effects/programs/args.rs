//! Command-line options, read the way the program itself reads them.
//!
//! A spec is a space-separated list of options. `-f` takes no value, `-o=` takes one, `--arg==`
//! takes two, and `-i?` takes one only if it is attached. The word after an option that the spec
//! does not list counts as an operand, and `possible_operands` marks it as uncertain.

use std::slice::Iter;

use crate::base::pattern::wildcard;
use crate::base::text::entries_beginning;

/// `Args` is a call's words, sorted into options and operands.
#[derive(Debug, Default)]
pub struct Args<'a> {
    options: Vec<GivenOption<'a>>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`.
    pub before_dashes: Option<usize>,
    /// The positions of the operands that come straight after an unlisted option, in order.
    possible_values: Vec<usize>,
}

/// An operand is a word that is no option.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub text: &'a str,
    /// False if it may be the value of an unlisted option, or be meant for another program.
    pub is_certain: bool,
}

#[derive(Debug)]
struct GivenOption<'a> {
    /// Without its dashes.
    name: &'a str,
    value: Option<&'a str>,
    /// The next word, if the option is unlisted and so may take it.
    possible_value: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Gnu,
    Leading,
    Exact,
}

impl<'a> Args<'a> {
    /// Options go anywhere, letters cluster, and the long options of the spec may be abbreviated.
    pub fn gnu(words: &[&'a str], spec: &'a str) -> Self {
        Parser::parse(words, spec, Style::Gnu)
    }

    /// As `gnu`, but the first operand ends the options, as for a program that runs another.
    pub fn leading(words: &[&'a str], spec: &'a str) -> Self {
        Parser::parse(words, spec, Style::Leading)
    }

    /// Options go anywhere, are never abbreviated, and may be whole words after one dash.
    pub fn exact(words: &[&'a str], spec: &'a str) -> Self {
        Parser::parse(words, spec, Style::Exact)
    }

    /// Whether one of the space-separated options was given. `--name=pattern` also tests the value.
    pub fn has(&self, options: &str) -> bool {
        if self.options.is_empty() {
            return false;
        }
        options.split_ascii_whitespace().any(|option| self.has_one(option))
    }

    fn has_one(&self, option: &str) -> bool {
        if let Some(at) = option.bytes().position(|byte| byte == b'=') {
            return self.values(&option[..at]).any(|value| wildcard(&option[at + 1..], value));
        }
        let name = bare(option);
        self.options.iter().any(|given| given.name == name)
    }

    /// Whether an option was given, and not switched off at last as in `--dry-run=false`.
    pub fn is_on(&self, option: &str) -> bool {
        let name = bare(option);
        for given in self.options.iter().rev() {
            if given.name == name {
                return !matches!(given.value.or(given.possible_value), Some("false" | "none"));
            }
            if given.name.strip_prefix("no-") == Some(name) {
                return false;
            }
        }
        false
    }

    /// The values of the space-separated options, in the order in which they were given.
    pub fn values(&self, options: &str) -> impl Iterator<Item = &'a str> {
        let is_wanted =
            move |name: &str| options.split_ascii_whitespace().any(|option| bare(option) == name);
        self.options.iter().filter(move |given| is_wanted(given.name)).flat_map(|given| given.value)
    }

    /// The values of options that take all the words up to the next option, as in Python's
    /// `argparse`. Any operand may be one of those after the first.
    pub fn list_of(&self, options: &str) -> Vec<&'a str> {
        let mut values: Vec<&str> =
            self.values(options).map(|value| value.trim_start_matches('=')).collect();
        if !values.is_empty() {
            values.extend(&self.operands[..self.before_dashes.unwrap_or(self.operands.len())]);
        }
        values
    }

    /// The last value, as the one that wins.
    pub fn value(&self, options: &str) -> Option<&'a str> {
        self.values(options).last()
    }

    /// The first operand, or an empty text.
    pub fn first(&self) -> &'a str {
        self.operands.first().copied().unwrap_or_default()
    }

    /// Whether the operands begin with the words of one of `subcommands`, if there are any.
    pub fn begins_with_any(&self, subcommands: &[&str]) -> bool {
        let is_given = |subcommand: &&str| {
            let mut operands = self.operands.iter();
            subcommand.starts_with(self.first())
                && subcommand.split(' ').all(|word| operands.next() == Some(&word))
        };
        subcommands.is_empty() || subcommands.iter().any(is_given)
    }

    /// The operands after the first `count`.
    pub fn after(&self, count: usize) -> &[&'a str] {
        self.operands.get(count..).unwrap_or_default()
    }

    /// Whether the operand at this position may really be the value of an unlisted option.
    pub fn may_be_value(&self, position: usize) -> bool {
        self.possible_values.binary_search(&position).is_ok()
    }

    /// The operands, each with whether it is certain to be one of this program's own.
    pub fn possible_operands(&self) -> Vec<Operand<'a>> {
        let own = self.before_dashes.unwrap_or(self.operands.len());
        let mut operands = Vec::new();
        for (position, &text) in self.operands.iter().enumerate() {
            let is_certain = position < own && !self.may_be_value(position);
            operands.push(Operand { text, is_certain });
        }
        operands
    }

    /// Whether the call only prints the program's help or its version.
    pub fn asks_for_help(&self) -> bool {
        // Beside operands, `--version` is more likely to choose a version than to print one.
        self.has("--help") || (self.has("--version") && self.operands.is_empty())
    }
}

struct Parser<'a, 'w> {
    spec: &'a str,
    style: Style,
    words: Iter<'w, &'a str>,
    args: Args<'a>,
}

impl<'a, 'w> Parser<'a, 'w> {
    fn parse(words: &'w [&'a str], spec: &'a str, style: Style) -> Args<'a> {
        let mut parser = Self { spec, style, words: words.iter(), args: Args::default() };
        while let Some(&word) = parser.words.next() {
            if word == "--" {
                parser.args.before_dashes = Some(parser.args.operands.len());
                break;
            }
            if is_option(word) {
                parser.read_option(word);
                continue;
            }
            parser.args.operands.push(word);
            if style == Style::Leading {
                break;
            }
        }
        parser.args.operands.extend(parser.words);
        parser.args
    }

    fn read_option(&mut self, word: &'a str) {
        let (written, attached) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (word, None),
        };
        let is_exact = self.style == Style::Exact;
        let mut entry = self.entry(written);
        if entry.is_none() && !is_exact {
            entry = self.abbreviated(written);
        }
        match entry {
            Some(entry) if is_exact || written.len() > 2 => self.push_listed(entry, attached),
            None if word.starts_with("--") || (is_exact && self.is_one_word(written)) => {
                self.push_unlisted(written, attached);
            }
            _ => self.read_cluster(&word[1..]),
        }
    }

    /// Whether an unlisted option after one dash is a word such as `-json`, and not letters.
    fn is_one_word(&self, written: &str) -> bool {
        let first_letter = written.get(..2).and_then(|letter| self.entry(letter));
        written.len() > 4 && !first_letter.is_some_and(takes_value)
    }

    fn read_cluster(&mut self, letters: &'a str) {
        for (at, letter) in letters.char_indices() {
            let (name, after) = letters[at..].split_at(letter.len_utf8());
            match self.entry(&["-", name].concat()) {
                Some(entry) if takes_value(entry) => {
                    let attached = if after.is_empty() { None } else { Some(after) };
                    return self.push_listed(entry, attached);
                }
                None if after.is_empty() => self.push_unlisted(name, None),
                _ => self.push_listed(name, None),
            }
        }
    }

    fn push_listed(&mut self, entry: &'a str, attached: Option<&'a str>) {
        let name = bare(entry);
        if entry.ends_with("==") {
            self.words.next();
        }
        let mut value = attached;
        if value.is_none() && entry.ends_with('=') && !name.is_empty() && !self.is_flag_here(name) {
            value = self.words.next().copied();
        }
        self.args.options.push(GivenOption { name, value, possible_value: None });
    }

    /// Whether a letter that takes a value is a flag in this call, since a listed option follows.
    /// Subcommands reuse letters: `-f` is a file to `docker compose`, and force to `prune`.
    fn is_flag_here(&self, name: &str) -> bool {
        let next = self.words.as_slice().first();
        self.style == Style::Exact
            && name.len() == 1
            && next.is_some_and(|next| self.entry(next).is_some())
    }

    fn push_unlisted(&mut self, written: &'a str, value: Option<&'a str>) {
        let possible_value = match self.words.as_slice() {
            [next, ..] if value.is_none() && !is_option(next) => Some(*next),
            _ => None,
        };
        if possible_value.is_some() {
            self.args.possible_values.push(self.args.operands.len());
        }
        self.args.options.push(GivenOption { name: bare(written), value, possible_value });
    }

    fn entry(&self, option: &str) -> Option<&'a str> {
        let mut entries = entries_beginning(self.spec, option);
        entries.find(|entry| without_value_marks(entry) == option)
    }

    /// The one long option of the spec that begins with `option`.
    fn abbreviated(&self, option: &str) -> Option<&'a str> {
        if !option.starts_with("--") {
            return None;
        }
        let mut candidates = entries_beginning(self.spec, option);
        match (candidates.next(), candidates.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

fn takes_value(entry: &str) -> bool {
    entry.ends_with(['=', '?'])
}

fn bare(option: &str) -> &str {
    let dashes = option.bytes().take_while(|byte| *byte == b'-').count();
    without_value_marks(&option[dashes..])
}

fn without_value_marks(entry: &str) -> &str {
    let marks = entry.bytes().rev().take_while(|byte| matches!(byte, b'=' | b'?')).count();
    &entry[..entry.len() - marks]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gnu_options_cluster_abbreviate_and_follow_operands() {
        let args = Args::gnu(&["a", "-vtdir", "--rec", "--", "-f"], "-t= --recursive --force");
        assert!(args.has("-v") && args.has("--recursive") && !args.has("-f -d"));
        assert_eq!(
            (args.value("-t"), args.operands, args.before_dashes),
            (Some("dir"), vec!["a", "-f"], Some(1))
        );
    }

    #[test]
    fn an_option_is_not_an_abbreviation_of_a_longer_one() {
        let args = Args::gnu(&["--force"], "--force --force-with-lease?");
        assert!(args.has("--force") && !args.has("--force-with-lease"));
    }

    #[test]
    fn a_value_is_never_an_option() {
        assert!(!Args::gnu(&["-m", "-n"], "-m=").has("-n"));
    }

    #[test]
    fn words_after_one_dash_are_not_clusters() {
        let args = Args::exact(&["-chdir=infra", "apply", "-refresh=false", "-nshop"], "-n=");
        assert!(!args.has("-h"));
        assert_eq!(
            (args.value("-chdir"), args.value("-n"), args.first()),
            (Some("infra"), Some("shop"), "apply")
        );
    }

    #[test]
    fn only_the_word_after_an_unlisted_option_may_be_its_value() {
        let words = ["-v", "6", "-q", "a", "--new=1", "b", "-qx", "c", "-xq", "d", "--", "e"];
        let operands = Args::exact(&words, "-q").possible_operands();
        let uncertain = operands.iter().filter(|operand| !operand.is_certain);
        assert_eq!(uncertain.map(|operand| operand.text).collect::<Vec<_>>(), ["6", "c", "e"]);
    }

    #[test]
    fn a_wrapper_leaves_the_options_of_its_command_alone() {
        assert_eq!(Args::leading(&["-n", "5", "rm", "-n"], "-n=").operands, ["rm", "-n"]);
    }
}
