//! What a program needs beyond the fence. The rows are in `tables`.

use super::args::Args;
use super::tables::{self, Needs};
use super::verbs::holds_any;
use crate::hosts::Host;

/// A host keeps its own files in the home directory, and has a sandbox of its own.
static OF_A_HOST: Needs = Needs {
    options: "",
    subcommands: &[],
    with: &[],
    cannot_run_inside: true,
    folders: &[],
    makes: &[],
    files: &[],
};

/// The first row that fits a run.
pub fn needs_of(argv: &[String]) -> Option<&'static Needs> {
    let (name, words) = argv.split_first()?;
    if Host::started_by(name).is_some() {
        return Some(&OF_A_HOST);
    }
    let rows = tables::program(name)?.needs;
    // `+stable` picks a toolchain.
    let words: Vec<&str> =
        words.iter().map(String::as_str).filter(|word| !word.starts_with('+')).collect();
    rows.iter().copied().find(|row| {
        let args = Args::gnu(&words, row.options);
        args.begins_with_any(row.subcommands) && (row.with.is_empty() || holds_any(row.with, &args))
    })
}
