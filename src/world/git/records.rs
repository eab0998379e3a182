//! Paths as git takes them and as it prints them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// No pathspec at all, which git takes for the whole checkout.
pub const EVERYTHING: &[&str] = &[];

/// Matching more pathspecs than this costs more than looking at everything.
const MAX_PATHSPECS: usize = 200;

/// Pathspecs for exactly these paths, or for everything if there are very many.
pub fn literal<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<OsString> {
    let mut pathspecs = Vec::new();
    for path in paths {
        if pathspecs.len() == MAX_PATHSPECS {
            return Vec::new();
        }
        let mut pathspec = OsString::from(":(literal)");
        pathspec.push(path);
        pathspecs.push(pathspec);
    }
    pathspecs
}

/// The records in the output of a command that was given `-z`.
pub(super) fn records_in(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// The fields and the path of a line of `ls-files --stage` or `ls-tree`.
pub fn split_record(record: &[u8]) -> Option<(Vec<&str>, PathBuf)> {
    let tab = memchr::memchr(b'\t', record)?;
    let fields = str::from_utf8(&record[..tab]).ok()?;
    Some((fields.split(' ').collect(), path_from(&record[tab + 1..])))
}

/// A path that git printed, without the slash that marks a folder.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.strip_suffix(b"/").unwrap_or(bytes)).into()
}
