//! Command-line options, read the way the program itself reads them.
//!
//! A spec is a space-separated list of options. `-o=` takes a value, `--arg==` takes two, and `-i?` takes one only if
//! it is attached. An option that the spec does not list takes none.

use crate::base::pattern::wildcard;

#[derive(Debug, Default)]
pub struct Args<'a> {
    /// Names without their dashes.
    options: Vec<(&'a str, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`.
    pub before_dashes: Option<usize>,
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
        Self::parse(words, spec, Style::Gnu)
    }

    /// As `gnu`, but the first operand ends the options, as for a program that runs another.
    pub fn leading(words: &[&'a str], spec: &'a str) -> Self {
        Self::parse(words, spec, Style::Leading)
    }

    /// Options go anywhere, are never abbreviated, and may be whole words after one dash.
    pub fn exact(words: &[&'a str], spec: &'a str) -> Self {
        Self::parse(words, spec, Style::Exact)
    }

    fn parse(words: &[&'a str], spec: &'a str, style: Style) -> Self {
        let mut args = Self::default();
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            if word == "--" {
                args.before_dashes = Some(args.operands.len());
                break;
            }
            if word.len() < 2 || !word.starts_with('-') {
                args.operands.push(word);
                if style == Style::Leading {
                    break;
                }
                continue;
            }
            let (written, attached) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let entry = entry(spec, written)
                .or_else(|| abbreviated(spec, written).filter(|_| style != Style::Exact));
            let starts_with_valued = word
                .get(..2)
                .and_then(|letter| self::entry(spec, letter))
                .is_some_and(|entry| entry.len() > 2);
            let is_word = written.len() > 4 && style == Style::Exact && !starts_with_valued;
            if word.starts_with("--")
                || (entry.is_some() && (written.len() > 2 || style == Style::Exact))
                || is_word
            {
                args.push(entry.unwrap_or(written), attached, &mut words);
            } else {
                args.push_cluster(&word[1..], spec, &mut words);
            }
        }
        args.operands.extend(words);
        args
    }

    fn push(
        &mut self,
        entry: &'a str,
        attached: Option<&'a str>,
        rest: &mut impl Iterator<Item = &'a str>,
    ) {
        if entry.ends_with("==") {
            rest.next();
        }
        let value = attached.or_else(|| entry.ends_with('=').then(|| rest.next())?);
        self.options.push((bare(entry), value));
    }

    fn push_cluster(
        &mut self,
        letters: &'a str,
        spec: &'a str,
        rest: &mut impl Iterator<Item = &'a str>,
    ) {
        for (at, letter) in letters.char_indices() {
            let (name, after) = letters[at..].split_at(letter.len_utf8());
            match spec
                .split_ascii_whitespace()
                .find(|entry| entry.len() == 3 && entry.get(1..2) == Some(name))
            {
                Some(entry) if entry.ends_with(['=', '?']) => {
                    return self.push(entry, Some(after).filter(|after| !after.is_empty()), rest);
                }
                _ => self.options.push((name, None)),
            }
        }
    }

    /// Whether one of the space-separated options was given. `--name=pattern` also tests the value.
    pub fn has(&self, options: &str) -> bool {
        options.split_ascii_whitespace().any(|option| match option.split_once('=') {
            Some((name, pattern)) => self.values(name).any(|value| wildcard(pattern, value)),
            None => self.options.iter().any(|(name, _)| *name == bare(option)),
        })
    }

    pub fn values(&self, options: &str) -> impl Iterator<Item = &'a str> {
        let wanted =
            move |name: &str| options.split_ascii_whitespace().any(|option| bare(option) == name);
        self.options.iter().filter(move |(name, _)| wanted(name)).filter_map(|(_, value)| *value)
    }

    /// The last value, as the one that wins.
    pub fn value(&self, options: &str) -> Option<&'a str> {
        self.values(options).last()
    }

    pub fn first(&self) -> &'a str {
        self.operands.first().copied().unwrap_or_default()
    }

    /// The operands after the first `count`.
    pub fn after(&self, count: usize) -> &[&'a str] {
        self.operands.get(count..).unwrap_or_default()
    }

    pub fn asks_for_help(&self) -> bool {
        // Beside operands, `--version` is more likely to choose a version than to print one.
        self.has("--help") || (self.has("--version") && self.operands.is_empty())
    }
}

fn bare(option: &str) -> &str {
    option.trim_start_matches('-').trim_end_matches(['=', '?'])
}

fn entry<'a>(spec: &'a str, option: &str) -> Option<&'a str> {
    spec.split_ascii_whitespace().find(|entry| entry.trim_end_matches(['=', '?']) == option)
}

fn abbreviated<'a>(spec: &'a str, option: &str) -> Option<&'a str> {
    let mut candidates = spec
        .split_ascii_whitespace()
        .filter(|entry| option.starts_with("--") && entry.starts_with(option));
    candidates.next().filter(|_| candidates.next().is_none())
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
    fn a_wrapper_leaves_the_options_of_its_command_alone() {
        assert_eq!(Args::leading(&["-n", "5", "rm", "-n"], "-n=").operands, ["rm", "-n"]);
    }
}
