//! How far a program's effects tell which files it writes. The rows are in `tables`.

use super::args::Args;
use super::tables::{self, Writer};
use crate::base::pattern::wildcard;
use crate::effects::Writes;
use crate::effects::marks::UNKNOWN_TEXT;

/// What the first row that fits says of a run. A program without one may write anything.
pub fn writes_of(argv: &[String]) -> Writes {
    let Some((name, words)) = argv.split_first() else { return Writes::Hidden };
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let rows = tables::program(name).map_or(&[][..], |program| program.writers);
    rows.iter().find(|row| fits(row, &words)).map_or(Writes::Hidden, |row| row.writes)
}

fn fits(row: &Writer, words: &[&str]) -> bool {
    let args = Args::gnu(words, row.options);
    // A word that cannot be worked out may be any of the exceptions.
    let is_exception = |word: &&str| {
        let may_be = |pattern: &&str| wildcard(pattern, word) || word.chars().eq([UNKNOWN_TEXT]);
        row.unless.iter().any(may_be)
    };
    args.begins_with_any(row.subcommands)
        && (row.with.is_empty() || args.has(row.with))
        && row.most_operands.is_none_or(|most| args.operands.len() <= most)
        && !words.iter().any(is_exception)
}
