//! The words of a call of Nx: its own options, and those that it hands to a target.

use crate::base::text::listed;

/// Nx takes `--skip-nx-cache` and `--skipNxCache` alike, so these have no dashes or capitals.
const FLAGS: &str = "all batch disablenxcache disableremotecache excludetaskdependencies graph \
    help nxbail nxignorecycles prod skipnxcache skipremotecache skipsync tui uncommitted untracked \
    verbose";
const WITH_VALUE: &str = "base c configuration files head outputstyle parallel runner";
/// These choose projects or targets, and take each word up to the next option.
const WITH_LIST: &str = "exclude p project projects t target targets";

/// A command line is the words of a call, sorted by whom they are meant for.
#[derive(Default)]
pub struct CommandLine<'a> {
    own_options: Vec<(String, Vec<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// The options that Nx does not know, with their values.
    pub other_options: Vec<&'a str>,
    pub after_dashes: &'a [&'a str],
}

impl<'a> CommandLine<'a> {
    pub fn parse(mut words: &'a [&'a str]) -> Self {
        let mut line = Self::default();
        while let [word, rest @ ..] = words {
            words = match *word {
                "--" => return Self { after_dashes: rest, ..line },
                option if option.starts_with('-') => line.read_option(option, rest),
                operand => {
                    line.operands.push(operand);
                    rest
                }
            };
        }
        line
    }

    /// Takes an option with its values, and gives the words that are left.
    fn read_option(&mut self, option: &'a str, rest: &'a [&'a str]) -> &'a [&'a str] {
        let (written, attached) = match option.split_once('=') {
            Some((written, value)) => (written, Some(value)),
            None => (option, None),
        };
        let name = written.replace('-', "").to_lowercase();
        let available = rest.iter().take_while(|word| !word.starts_with('-')).count();
        let count = if attached.is_some() {
            0
        } else if listed(FLAGS, &name) {
            usize::from(matches!(rest, ["true" | "false", ..]))
        } else if listed(WITH_LIST, &name) {
            available
        } else {
            available.min(1)
        };
        let (values, left) = rest.split_at(count);
        if [FLAGS, WITH_VALUE, WITH_LIST].iter().any(|names| listed(names, &name)) {
            self.own_options.push((name, [attached.as_slice(), values].concat()));
        } else {
            self.other_options.push(option);
            self.other_options.extend(values);
        }
        left
    }

    /// Whether one of the space-separated flags is on.
    pub fn has(&self, names: &str) -> bool {
        let mut given = self.own_options.iter().filter(|(name, _)| listed(names, name));
        given.next_back().is_some_and(|(_, values)| *values != ["false"])
    }

    /// The values of the space-separated options, each of which may be a list with commas.
    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let given = self.own_options.iter().filter(|(name, _)| listed(names, name));
        let items = given.flat_map(|(_, lists)| lists).flat_map(|list| list.split([',', ' ']));
        items.filter(|item| !item.is_empty()).collect()
    }
}
