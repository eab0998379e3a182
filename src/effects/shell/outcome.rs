//! What running a statement gives: its output, its status, and the paths that leave it early.

use super::scope::{Halt, MAX_ALTERNATIVES, Scope};
use crate::effects::marks::Word;

/// An outcome is the result of walking a statement.
#[derive(Default)]
pub(super) struct Outcome {
    /// What all of its paths print, one after the other.
    pub stdout: Word,
    /// What one path that reaches its end may print.
    pub texts: Texts,
    pub truth: Truth,
    /// The state if it fails, where that differs from the state if it succeeds.
    pub failed: Option<Scope>,
    pub exits: Vec<Exit>,
}

/// An exit is a path that ends in `exit`, `return`, `break` or `continue`.
pub(super) struct Exit {
    pub halt: Halt,
    pub scope: Scope,
    pub texts: Texts,
    pub truth: Truth,
}

/// A fork is the state after success and the state after failure.
pub(super) struct Fork {
    pub succeeded: Scope,
    pub failed: Scope,
}

impl Outcome {
    /// Both states after a statement that ends in `end`. One that cannot come about is halted.
    pub fn fork(&self, end: &Scope) -> Fork {
        let mut succeeded = end.clone();
        let mut failed = self.failed.as_ref().unwrap_or(end).clone();
        match self.truth {
            Truth::Yes => failed.halted = Some(Halt::Shell),
            Truth::No => succeeded.halted = Some(Halt::Shell),
            Truth::Probably | Truth::Maybe => {}
        }
        Fork { succeeded, failed }
    }

    /// The reverse of `fork`: gives the state to go on in, and keeps the other for a failure.
    pub fn settle(&mut self, fork: Fork) -> Scope {
        if self.truth == Truth::No {
            self.failed = None;
            return fork.failed;
        }
        self.failed = Some(fork.failed);
        fork.succeeded
    }

    /// Joins the state after a failure to `scope`, for what runs next whatever the status.
    pub fn merge_failure_into(&mut self, scope: &mut Scope) {
        if let Some(failed) = self.failed.take() {
            scope.merge(failed);
        }
    }

    /// Swaps success, whose state is `scope`, with failure, as `!` does.
    pub fn negate(&mut self, scope: &mut Scope) {
        self.truth = self.truth.negated();
        if let Some(failed) = &mut self.failed {
            std::mem::swap(failed, scope);
        }
    }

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
    pub fn take_stdout(&mut self) -> Word {
        self.texts = Texts::default();
        for exit in &mut self.exits {
            exit.texts = Texts::default();
        }
        std::mem::take(&mut self.stdout)
    }

    /// Joins the paths that left by one of `halts` to the one that ends in `scope`, as the end of a
    /// function or loop does. `on_entry` is how that scope was halted when it began.
    pub fn rejoin(&mut self, halts: &[Halt], scope: &mut Scope, on_entry: Option<Halt>) {
        self.merge_failure_into(scope);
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

/// Texts are the outputs of which exactly one is printed. Too many to follow are not known.
#[derive(Clone)]
pub(super) struct Texts(Option<Vec<Word>>);

impl Default for Texts {
    fn default() -> Self {
        Self(Some(vec![Word::default()]))
    }
}

impl Texts {
    /// The texts of a path that is never taken.
    pub fn unreachable() -> Self {
        Self(Some(Vec::new()))
    }

    /// The texts, unless there are too many.
    pub fn known(&self) -> Option<&[Word]> {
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

    /// Each of these texts with each of the next after it.
    pub fn followed_by(&self, next: &Self) -> Self {
        let (Some(heads), Some(tails)) = (&self.0, &next.0) else { return Self(None) };
        let mut all = Self::unreachable();
        for head in heads {
            all.include(&Self(Some(tails.iter().map(|tail| head.clone() + tail).collect())));
        }
        all
    }

    fn append(&mut self, next: &Self) {
        if let (Some(heads), Some([tail])) = (&mut self.0, next.known()) {
            for head in heads {
                *head += tail;
            }
        } else {
            *self = self.followed_by(next);
        }
    }
}

/// Truth says whether a statement succeeds.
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
    /// The status of a test whose result may be known.
    pub fn of(known: Option<bool>) -> Self {
        match known {
            Some(true) => Self::Yes,
            Some(false) => Self::No,
            None => Self::Maybe,
        }
    }

    /// The result, if it is certain.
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

    /// The result after `!`. One that is unknown stays so.
    pub fn negated(self) -> Self {
        Self::of(self.known().map(|known| !known))
    }
}

impl From<Word> for Outcome {
    fn from(stdout: Word) -> Self {
        Self { texts: Texts(Some(vec![stdout.clone()])), stdout, ..Self::default() }
    }
}

impl From<Truth> for Outcome {
    fn from(truth: Truth) -> Self {
        Self { truth, ..Self::default() }
    }
}
