//! The languages whose inline code is read.

/// A language is one of the four that the reader knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
}

impl Language {
    /// The language that a program runs.
    pub fn of(program: &str) -> Option<Self> {
        match program {
            "python" | "pypy" => Some(Self::Python),
            "node" | "nodejs" | "tsx" | "ts-node" | "deno" | "bun" => Some(Self::JavaScript),
            "perl" => Some(Self::Perl),
            "ruby" => Some(Self::Ruby),
            _ => None,
        }
    }
}
