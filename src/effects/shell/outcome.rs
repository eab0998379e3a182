//! What running a statement gives: its output, its status, and the paths that leave it early.

use super::scope::{Halt, MAX_ALTERNATIVES, Scope};

/// The result of walking a statement.
#[derive(Default)]
pub(super) struct Outcome {
    /// What all of its paths print, one after the other.
    pub stdout: String,
    /// What one path that reaches its end may print.
    pub texts: Texts,
    pub truth: Truth,
    /// The state if it fails, where that differs from the state if it succeeds.
    pub failed: Option<Scope>,
    pub exits: Vec<Exit>,
}

/// A path that ends in `exit`, `return`, `break` or `continue`.
pub(super) struct Exit {
    pub halt: Halt,
    pub scope: Scope,
    pub texts: Texts,
    pub truth: Truth,
}

impl Outcome {
    /// Adds what runs next.
    pub fn append(&mut self, next: Self) {
        self.stdout += &next.stdout;
        for mut exit in next.exits {
            exit.texts = self.texts.followed_by(&exit.texts);
            self.exits.push(exit);
        }
        self.texts.append(&next.texts);
        self.truth = next.truth;
        self.failed = next.failed;
    }

    /// Takes the output away, as a redirection does.
    pub fn take_stdout(&mut self) -> String {
        self.texts = Texts::default();
        for exit in &mut self.exits {
            exit.texts = Texts::default();
        }
        std::mem::take(&mut self.stdout)
    }

    /// Joins the paths that left by one of `halts` to the one that ends in `scope`, as the end of a
    /// function or loop does. `on_entry` is how that scope was halted when it began.
    pub fn rejoin(&mut self, halts: &[Halt], scope: &mut Scope, on_entry: Option<Halt>) {
        if let Some(failed) = self.failed.take() {
            scope.merge(failed);
        }
        let mut reaches_end = scope.halted == on_entry;
        for exit in self.exits.extract_if(.., |exit| halts.contains(&exit.halt)) {
            if reaches_end {
                self.texts.include(&exit.texts);
                self.truth = self.truth.or(exit.truth);
                scope.merge(exit.scope);
            } else {
                self.texts = exit.texts;
                self.truth = exit.truth;
                *scope = exit.scope;
                reaches_end = true;
            }
        }
        if let Some([only]) = self.texts.known() {
            self.stdout.clone_from(only);
        }
    }
}

/// The texts of which exactly one is printed, or none if there are too many to follow.
#[derive(Clone)]
pub(super) struct Texts(Option<Vec<String>>);

impl Default for Texts {
    fn default() -> Self {
        Self(Some(vec![String::new()]))
    }
}

impl Texts {
    /// The texts of a path that is never taken.
    pub fn unreachable() -> Self {
        Self(Some(Vec::new()))
    }

    pub fn known(&self) -> Option<&[String]> {
        self.0.as_deref()
    }

    /// Adds the texts of another path.
    pub fn include(&mut self, other: &Self) {
        let (Some(ours), Some(theirs)) = (&mut self.0, &other.0) else {
            self.0 = None;
            return;
        };
        for text in theirs {
            if !ours.contains(text) {
                ours.push(text.clone());
            }
        }
        if ours.len() > MAX_ALTERNATIVES {
            self.0 = None;
        }
    }

    pub fn followed_by(&self, next: &Self) -> Self {
        let (Some(heads), Some(tails)) = (&self.0, &next.0) else { return Self(None) };
        let mut all = Self::unreachable();
        for head in heads {
            all.include(&Self(Some(tails.iter().map(|tail| format!("{head}{tail}")).collect())));
        }
        all
    }

    fn append(&mut self, next: &Self) {
        if let (Some(heads), Some([tail])) = (&mut self.0, next.known()) {
            for head in heads {
                head.push_str(tail);
            }
        } else {
            *self = self.followed_by(next);
        }
    }
}

/// Whether a statement succeeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Truth {
    Yes,
    No,
    /// An ordinary program, which is expected to.
    #[default]
    Probably,
    /// A test that cannot be decided.
    Maybe,
}

impl Truth {
    pub fn of(known: Option<bool>) -> Self {
        match known {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::Maybe,
        }
    }

    pub fn known(self) -> Option<bool> {
        match self {
            Self::Yes => Some(true),
            Self::No => Some(false),
            Self::Probably | Self::Maybe => None,
        }
    }

    /// The status after one of two paths.
    pub fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::Maybe }
    }

    pub fn negated(self) -> Self {
        Self::of(self.known().map(|known| !known))
    }
}

impl From<String> for Outcome {
    fn from(stdout: String) -> Self {
        Self { texts: Texts(Some(vec![stdout.clone()])), stdout, ..Self::default() }
    }
}

impl From<Truth> for Outcome {
    fn from(truth: Truth) -> Self {
        Self { truth, ..Self::default() }
    }
}
