//! A file of rows that are sorted by path, so that a few can be found without reading the rest.
//!
//! A row is some fields, a tab, a path and a zero byte, as `git ls-tree -z` prints it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::files;

/// The search reads straight on once it is this close.
const NEAR_BYTES: u64 = 2 << 10;

/// A row is what a table says of one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    bytes: Vec<u8>,
    tab: usize,
}

impl Row {
    pub fn new(fields: &str, path: &Path) -> Self {
        let bytes = [fields.as_bytes(), b"\t", path.as_os_str().as_bytes()].concat();
        Self { bytes, tab: fields.len() }
    }

    /// The next row of `source`. `None` at its end.
    pub fn read(source: &mut impl BufRead) -> io::Result<Option<Self>> {
        let mut bytes = Vec::new();
        source.read_until(0, &mut bytes)?;
        match (bytes.pop(), memchr::memchr(b'\t', &bytes)) {
            (None, _) => Ok(None),
            (Some(0), Some(tab)) => Ok(Some(Self { bytes, tab })),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    pub fn write(&self, target: &mut impl Write) -> io::Result<()> {
        target.write_all(&self.bytes)?;
        target.write_all(&[0])
    }

    pub fn fields(&self) -> &[u8] {
        &self.bytes[..self.tab]
    }

    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.bytes[self.tab + 1..]))
    }
}

/// Whether one plain relative path comes before another. This is `<` for paths, but much quicker.
pub fn precedes(one: &Path, other: &Path) -> bool {
    let one = one.as_os_str().as_bytes();
    let other = other.as_os_str().as_bytes();
    match one.iter().zip(other).find(|(mine, theirs)| mine != theirs) {
        Some((b'/', _)) => true,
        Some((_, b'/')) => false,
        Some((mine, theirs)) => mine < theirs,
        None => one.len() < other.len(),
    }
}

/// A table is a file of rows. One that does not exist is empty.
#[derive(Clone)]
pub struct Table(pub PathBuf);

impl Table {
    /// The rows at and below `top`, in order.
    pub fn below(&self, top: &Path) -> io::Result<Rows> {
        self.below_from(top, top)
    }

    /// As `below`, without the rows before `first`.
    pub fn below_from(&self, top: &Path, first: &Path) -> io::Result<Rows> {
        let mut rows = Rows { source: None, next: None, top: top.to_owned() };
        let Some(file) = files::if_present(files::open(&self.0))? else { return Ok(rows) };
        let start = if first.as_os_str().is_empty() { 0 } else { near(&file, first)? };
        let capacity = if top.as_os_str().is_empty() { 16 << 10 } else { NEAR_BYTES as usize };
        let mut source = BufReader::with_capacity(capacity, file);
        source.seek(SeekFrom::Start(start))?;
        rows.next = Row::read(&mut source)?;
        while rows.next.as_ref().is_some_and(|row| precedes(row.path(), first)) {
            rows.next = Row::read(&mut source)?;
        }
        rows.source = Some(source);
        Ok(rows)
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.0.metadata().map_or(0, |metadata| metadata.len())
    }

    /// The paths that cut it into `parts` of about the same length.
    pub fn cuts(&self, parts: usize) -> io::Result<Vec<PathBuf>> {
        let mut cuts = Vec::new();
        for part in 1..parts as u64 {
            let mut source = BufReader::with_capacity(NEAR_BYTES as usize, files::open(&self.0)?);
            source.seek(SeekFrom::Start(self.size() * part / parts as u64))?;
            source.skip_until(0)?;
            cuts.extend(Row::read(&mut source)?.map(|row| row.path().to_owned()));
        }
        Ok(cuts)
    }

    /// Replaces the table with rows that are in order.
    pub fn write(&self, rows: impl Iterator<Item = io::Result<Row>>) -> io::Result<()> {
        let mut target = BufWriter::new(files::temporary_beside(&self.0)?);
        for row in rows {
            row?.write(&mut target)?;
        }
        target.into_inner()?.persist(&self.0)?;
        Ok(())
    }
}

/// The start of a row that is shortly before `path`.
fn near(file: &File, path: &Path) -> io::Result<u64> {
    let mut high = file.metadata()?.len();
    let mut low = 0;
    let mut source = BufReader::with_capacity(NEAR_BYTES as usize, file);
    while low + NEAR_BYTES < high {
        let middle = low.midpoint(high);
        source.seek(SeekFrom::Start(middle))?;
        let start = middle + source.skip_until(0)? as u64;
        if Row::read(&mut source)?.is_some_and(|row| row.path() < path) {
            low = start;
        } else {
            high = middle;
        }
    }
    Ok(low)
}

/// These are the rows of one part of a table, which are read as they are needed.
pub struct Rows {
    source: Option<BufReader<File>>,
    next: Option<Row>,
    top: PathBuf,
}

impl Rows {
    pub fn peek(&self) -> Option<&Row> {
        let is_everything = self.top.as_os_str().is_empty();
        self.next.as_ref().filter(|row| is_everything || row.path().starts_with(&self.top))
    }

    pub fn next_if(&mut self, is_wanted: impl FnOnce(&Row) -> bool) -> io::Result<Option<Row>> {
        match (self.peek().is_some_and(is_wanted), &mut self.source) {
            (true, Some(source)) => Ok(std::mem::replace(&mut self.next, Row::read(source)?)),
            _ => Ok(None),
        }
    }

    /// Reads on to the row of `path`, if there is one.
    pub fn advance_to(&mut self, path: &Path) -> io::Result<Option<Row>> {
        while self.next_if(|row| row.path() < path)?.is_some() {}
        self.next_if(|row| row.path() == path)
    }
}

impl Iterator for Rows {
    type Item = io::Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_if(|_| true).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_order_is_that_of_paths() {
        let paths = ["", "a", "a/b", "a/b/c", "a/b.c", "a.b", "a b", "a0", "ab/c", "é", "\u{1}"];
        for one in paths.map(Path::new) {
            for other in paths.map(Path::new) {
                assert_eq!(precedes(one, other), one < other, "{one:?} {other:?}");
            }
        }
    }

    #[test]
    fn a_search_finds_exactly_what_is_below_each_path() {
        let folder = tempfile::tempdir().unwrap();
        let table = Table(folder.path().join("table"));
        let mut paths = Vec::new();
        for n in 0..200 {
            let long = format!("{n}/{}", "x".repeat(n * 20 + 1));
            paths.extend([format!("{n}/a\tb"), format!("{n}.c"), long].map(PathBuf::from));
        }
        paths.sort();
        table.write(paths.iter().map(|path| Ok(Row::new("f", path)))).unwrap();
        for top in paths.iter().flat_map(|path| path.ancestors().take(2)).step_by(7) {
            let found = table.below(top).unwrap().map(|row| row.unwrap().path().to_owned());
            assert!(found.eq(paths.iter().filter(|path| path.starts_with(top)).cloned()));
        }
        assert_eq!(table.below(Path::new("none")).unwrap().count(), 0);
    }
}
