//! Lists of statements that are joined by `&&` and `||`.

use shuck_ast::{BinaryOp, Stmt};

use super::outcome::{Fork, Outcome, Texts, Truth};
use super::state::Shell;
use super::syntax::{self, Source};

impl Shell<'_> {
    /// Walks a list, keeping the state after success apart from the state after failure.
    pub(super) fn and_or(
        &mut self,
        statement: &Stmt,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let is_logical = |operator| matches!(operator, BinaryOp::And | BinaryOp::Or);
        let (first, rest) = syntax::chain(statement, is_logical);
        let mut left = self.statement(first, source, stdin);
        let mut printed = Printed::by(&left, &Texts::default());
        for (operator, next) in rest {
            let is_and = operator == BinaryOp::And;
            let fork = left.fork(&self.scope);
            let taken = if is_and { left.truth } else { left.truth.negated() };
            let start = if is_and { fork.succeeded.clone() } else { fork.failed.clone() };
            let Some((end, right)) =
                self.branch(taken, start, |shell| shell.statement(next, source, stdin))
            else {
                continue;
            };
            let was_halted = fork.succeeded.halted.is_some() && fork.failed.halted.is_some();
            let goes_on = end.halted.is_none() || was_halted;
            left.texts = printed.add(is_and, &right, goes_on);

            let fork = joined(is_and, fork, right.fork(&end));
            let truth = joined_truth(is_and, left.truth, right.truth);
            left.append(right);
            left.truth = truth;
            self.scope = left.settle(fork);
        }
        left.texts = printed.on_success;
        if matches!(left.truth, Truth::No | Truth::Maybe) {
            left.texts.include(&printed.on_failure);
        }
        left
    }
}

/// The states after `left && right` or `left || right`.
fn joined(is_and: bool, mut left: Fork, right: Fork) -> Fork {
    if is_and {
        left.succeeded = right.succeeded;
        left.failed.merge(right.failed);
    } else {
        left.succeeded.merge(right.succeeded);
        left.failed = right.failed;
    }
    left
}

/// The status of `left && right` or `left || right`, where `right` can be reached.
fn joined_truth(is_and: bool, left: Truth, right: Truth) -> Truth {
    // This status on either side is that of the whole.
    let decisive = if is_and { Truth::No } else { Truth::Yes };
    if left == decisive.negated() || right == decisive {
        right
    } else if left == Truth::Maybe || right == Truth::Maybe {
        Truth::Maybe
    } else {
        Truth::Probably
    }
}

/// The printed texts of a list are what it may have printed so far, by its status.
struct Printed {
    on_success: Texts,
    on_failure: Texts,
}

impl Printed {
    /// An ordinary program that fails is taken to print nothing.
    fn by(outcome: &Outcome, before: &Texts) -> Self {
        let all = before.followed_by(&outcome.texts);
        match outcome.truth {
            Truth::Yes => Self { on_success: all, on_failure: Texts::unreachable() },
            Truth::No => Self { on_success: Texts::unreachable(), on_failure: all },
            Truth::Probably => Self { on_success: all, on_failure: before.clone() },
            Truth::Maybe => Self { on_success: all.clone(), on_failure: all },
        }
    }

    /// Adds the statement after an operator, and gives what was printed before that statement ran.
    /// One that leaves the list, and so does not go on, adds nothing here.
    fn add(&mut self, is_and: bool, right: &Outcome, goes_on: bool) -> Texts {
        let before = if is_and { self.on_success.clone() } else { self.on_failure.clone() };
        let after =
            if goes_on { Self::by(right, &before) } else { Self::by(right, &Texts::unreachable()) };
        if is_and {
            self.on_success = after.on_success;
            self.on_failure.include(&after.on_failure);
        } else {
            self.on_success.include(&after.on_success);
            self.on_failure = after.on_failure;
        }
        before
    }
}
