//! What is known of the text that a step shows or writes.

/// Content is what is known of the text that passes through a step on a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Content {
    /// The step is judged by the file's name alone.
    #[default]
    Unknown,
    /// A read that prints the file as it lies on the disk, or a part of it.
    Shown(View),
    /// A write that adds this text, in which marks may stand for what is not known.
    Written(String),
}

/// A view says which part of some files a read prints.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct View {
    /// What the lines pass through, in order. With none, all of them are printed.
    pub filters: Vec<Filter>,
    /// Set if the read goes through the files below a folder.
    pub tree: Option<Tree>,
}

impl View {
    /// The view of a file through `filters`.
    pub fn through(filters: Vec<Filter>) -> Self {
        Self { filters, tree: None }
    }
}

/// A tree is the files below a folder that a search goes through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tree {
    /// The files to take, or after `!` the files and folders to leave out. The last match decides.
    pub globs: Vec<String>,
    /// Whether names that begin with a dot are left out, unless a glob takes them.
    pub skips_hidden: bool,
    /// Whether the files that git ignores are left out, unless a glob takes them.
    pub skips_ignored: bool,
    pub max_depth: Option<usize>,
}

/// A filter is one thing that a program does to the lines of its input. Its patterns are regular
/// expressions as `regex_lite` reads them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    Select(Selection),
    /// Keeps these fields of each line, counted from 1.
    Fields {
        delimiter: char,
        fields: Vec<usize>,
    },
    Substitute(Substitution),
    /// Keeps at most this many of the first lines.
    Head(usize),
    /// Keeps at most this many of the last lines.
    Tail(usize),
    /// Keeps whole lines, but it is not known which, or in what order.
    SomeLines,
    /// Prints something of its input that cannot be worked out.
    Opaque,
    /// Prints nothing of its input.
    Nothing,
}

/// A selection keeps the lines that match a pattern, as `grep` does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    /// `None` if it is not known, so that any line may match.
    pub pattern: Option<String>,
    pub is_inverted: bool,
    /// Whether only the matches are printed, each on a line of its own.
    pub is_only_matching: bool,
    /// How many lines before each match are printed.
    pub before: usize,
    /// How many lines after each match are printed.
    pub after: usize,
    /// Whether each line is printed after its file's name.
    pub shows_path: bool,
    /// Whether each line is printed after its number.
    pub shows_number: bool,
}

/// A substitution replaces matches in each line, as `sed` does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Substitution {
    pub pattern: String,
    /// As `sed` reads it, with `&` and `\1`.
    pub replacement: String,
    pub is_global: bool,
}
