//! What an expression is known to be.

use std::rc::Rc;

use crate::effects::marks::{self, ENVIRONMENT, UNKNOWN, Word};

/// A value is what is known of an expression: its text, its name or its items, or none of them.
#[derive(Clone, Default)]
pub struct Value {
    /// A string or a path, with marks for what is not known.
    pub text: Option<Rc<Word>>,
    /// The dotted name that it was reached by, such as `os.path.join`.
    pub name: String,
    pub items: Rc<[Value]>,
    /// The name of a keyword argument or of an object's field.
    pub key: String,
    /// A path object, on which `unlink` and `rename` are about files.
    pub is_path: bool,
}

impl Value {
    /// A string whose text is known.
    pub fn text(text: impl AsRef<str>) -> Self {
        Self { text: Some(Rc::new(text.as_ref().into())), ..Self::default() }
    }

    /// A path object with this text.
    pub fn path(text: impl AsRef<str>) -> Self {
        Self { is_path: true, ..Self::text(text) }
    }

    /// The path that some parts make. An absolute part starts afresh.
    pub fn joined_path<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut path = String::new();
        for part in parts {
            if part.starts_with('/') {
                path.clear();
            } else if !path.is_empty() {
                path.push('/');
            }
            path += part;
        }
        Self::path(if path.is_empty() { "." } else { &path })
    }

    /// A value that is known only by its name.
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// A list of these items.
    pub fn list(items: Vec<Self>) -> Self {
        Self { items: items.into(), ..Self::default() }
    }

    /// The value of the name `name`, whose text is a secret or a download if `source` is one.
    pub fn derived(name: &str, source: &str) -> Self {
        let text = marks::derived(source);
        if text.is_unknown() {
            return Self::named(name);
        }
        Self { text: Some(Rc::new(text)), ..Self::named(name) }
    }

    /// Its text, or `default` if it has none.
    pub fn text_or<'a>(&'a self, default: &'a str) -> &'a str {
        self.text.as_deref().map_or(default, Word::as_str)
    }

    /// Its text, or the mark for what it is.
    pub fn as_str(&self) -> &str {
        self.text_or(if self.is_environment() { ENVIRONMENT } else { UNKNOWN })
    }

    /// Whether it is the table of all environment variables.
    pub fn is_environment(&self) -> bool {
        matches!(self.name.as_str(), "os.environ" | "process.env" | "ENV" | "$ENV")
    }

    /// Each thing that it may be: a loop variable stands for all the items of its list.
    pub fn each(&self) -> Vec<&str> {
        if self.items.is_empty() {
            vec![self.as_str()]
        } else {
            self.items.iter().map(Self::as_str).collect()
        }
    }
}
