//! A file of recipes, and a line in it.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::base::files;
use crate::base::text::without_bom;
use crate::effects::context::Context;
use crate::effects::prior_steps::Change;
use crate::effects::{Effect, Origin, marks};

const MAX_FILE_BYTES: u64 = 2 << 20;
/// How the tables that hold scripts begin in a manifest.
const TABLE_NAMES: [&str; 5] = ["\"scripts\"", "scripts]", "scripts.", "tasks]", "tasks."];

/// A recipe file is a Makefile, a justfile, a Taskfile or a manifest with scripts.
pub struct RecipeFile {
    pub path: PathBuf,
    /// What findings call it.
    pub name: String,
    /// The content, without a byte-order mark or carriage returns.
    pub text: String,
}

/// A line is the place in a recipe file from which a command comes.
#[derive(Clone)]
pub struct Line {
    pub file: Rc<RecipeFile>,
    pub number: usize,
}

impl RecipeFile {
    /// A file whose content is at hand.
    pub fn new(context: &dyn Context, path: PathBuf, text: &str) -> Rc<Self> {
        let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
        let text = without_bom(text).replace(line_end, "\n");
        Rc::new(Self { name: context.world().show(&path), path, text })
    }

    /// The file at a path, as it will be when this step runs. `None` if there is none, or if it
    /// cannot be read, which is reported.
    pub fn at(context: &mut dyn Context, path: &str) -> Option<Rc<Self>> {
        if context.machine().is_some() {
            return None;
        }
        let path = context.exact(path)?;
        match text_of(context, &path) {
            Ok(text) => {
                let file = Self::new(context, path, &text?);
                context.check_origin_of_code(&file.text);
                context.spend(1, file.text.len()).then_some(file)
            }
            Err(error) => {
                let name = context.world().show(&path);
                context.unreadable(&format!("{name} cannot be read: {error}"));
                None
            }
        }
    }

    /// As `at`, for a file that the command line names.
    pub fn named(context: &mut dyn Context, path: &str) -> Option<Rc<Self>> {
        context.source_of_commands(path)?;
        Self::at(context, path)
    }

    /// The first of the space-separated names that is a file in `folder`.
    pub fn first_in(context: &mut dyn Context, folder: &Path, names: &str) -> Option<Rc<Self>> {
        let mut paths = names.split_ascii_whitespace().map(|name| folder.join(name));
        let path = paths.find(|path| context.prior().is_file(path))?;
        Self::at(context, &path.to_string_lossy())
    }

    /// As `first_in`, for the nearest folder from `start` upwards that has one.
    pub fn nearest(context: &mut dyn Context, start: &str, names: &str) -> Option<Rc<Self>> {
        let start = context.source_of_commands(start)?;
        start.ancestors().find_map(|folder| Self::first_in(context, folder, names))
    }

    /// The folder that holds it.
    pub fn folder(&self) -> &Path {
        files::folder_of(&self.path)
    }

    /// A path that is written from the file's folder, made absolute.
    pub fn beside(&self, path: &str) -> String {
        self.folder().join(path).to_string_lossy().into_owned()
    }

    /// Notes that the call takes commands from this file.
    pub fn note_use(&self, context: &mut dyn Context) {
        if !context.prior().scripts.contains(&self.path) {
            context.remember(Change::Script(self.path.clone()));
        }
    }

    /// Whether another program writes the file first, so that its content is not known.
    pub fn is_unknown(&self) -> bool {
        self.text.starts_with(marks::is_opaque)
    }

    /// Whether its content is known. If it is not, that is reported.
    pub fn check_content(&self, context: &mut dyn Context) -> bool {
        if self.is_unknown() {
            self.unreadable(context, "is written by another program first");
        }
        !self.is_unknown()
    }

    /// Reports that what the file would run cannot be told. An approval lasts until it changes.
    pub fn unreadable(&self, context: &mut dyn Context, reason: impl Display) {
        let reason = format!("{} {reason}", self.name);
        if marks::is_known(&self.text) {
            context.emit(Effect::unread_script(marks::shown(&reason).into_owned(), &self.text));
        } else {
            context.unreadable(&reason);
        }
    }

    /// The line with this number.
    pub fn line(self: &Rc<Self>, number: usize) -> Line {
        Line { file: Rc::clone(self), number }
    }

    /// The line that is reached by looking for each text in turn, from the one before it. This
    /// serves the formats whose parsers keep no positions.
    pub fn line_after(self: &Rc<Self>, texts: &[&str]) -> Line {
        let mut offset = 0;
        for text in texts {
            offset = self.find(text, offset).unwrap_or(offset);
        }
        self.line_at(offset)
    }

    /// The first line that holds the start of a text, or else the first of all.
    pub fn line_of(self: &Rc<Self>, text: &str) -> Line {
        self.line(1).next_with(text)
    }

    /// The first line on which a key of a TOML or JSON file is given its value or its table.
    pub fn line_of_key(self: &Rc<Self>, key: &str) -> Line {
        let start = TABLE_NAMES.iter().filter_map(|name| self.find(name, 0)).min().unwrap_or(0);
        let mut matches = self.text[start..].match_indices(key).map(|(at, _)| start + at);
        let found = matches.find(|at| is_key(&self.text[..*at], &self.text[at + key.len()..]));
        self.line_at(found.unwrap_or(start))
    }

    /// The first offset of a text from `start` on.
    fn find(&self, text: &str, start: usize) -> Option<usize> {
        Some(start + memchr::memmem::find(&self.text.as_bytes()[start..], text.as_bytes())?)
    }

    fn line_at(self: &Rc<Self>, offset: usize) -> Line {
        self.line(memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() + 1)
    }
}

impl Line {
    /// The first line from this one on that holds the start of a text, or else this one.
    pub fn next_with(&self, text: &str) -> Self {
        let text = text.lines().next().unwrap_or_default();
        let mut breaks = memchr::memchr_iter(b'\n', self.file.text.as_bytes());
        let start = self.number.checked_sub(2).and_then(|before| breaks.nth(before)).unwrap_or(0);
        match self.file.find(text, start) {
            Some(offset) => self.file.line_at(offset),
            None => self.clone(),
        }
    }

    /// The line as findings name it.
    pub fn origin(&self) -> Origin {
        Origin { source: self.file.name.clone(), line: self.number }
    }
}

/// What a file will hold when this step runs. `None` if there is no such file.
fn text_of(context: &dyn Context, path: &Path) -> io::Result<Option<String>> {
    match context.prior().text_of(path, MAX_FILE_BYTES)? {
        None if context.prior().is_file(path) => {
            Err(io::Error::other("it is not readable text in UTF-8"))
        }
        text => Ok(text),
    }
}

/// Whether a word between these two texts is a key, or the last part of a table's name.
fn is_key(before: &str, after: &str) -> bool {
    let before = before.strip_suffix('"').unwrap_or(before);
    let after = after.trim_start_matches(['"', ' ']);
    let names_table = before.ends_with('.') && after.starts_with(['.', ']']);
    names_table
        || (before.ends_with(['\n', ' ', '\t', '{', ',']) && after.starts_with([':', '=', '.']))
}
