//! Branches.
//!
//! In the command itself every branch counts. In a script, a branch that is not taken is skipped, and one that may not
//! be is doubtful.

use shuck_ast::{BinaryOp, CaseCommand, CaseTerminator, CompoundCommand, IfCommand, Stmt, StmtSeq};

use super::loops::Condition;
use super::outcome::Texts;
use super::scope::Halt;
use super::state::Shell;
use super::walk::chain;
use super::{Outcome, Scope, Source, Truth};
use crate::base::pattern::glob_matches;
use crate::effects::context::Context;
use crate::effects::marks::{self, NAME};

impl Shell<'_> {
    pub(super) fn compound(
        &mut self,
        compound: &CompoundCommand,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        match compound {
            CompoundCommand::BraceGroup(body) => self.sequence(body, source, stdin),
            CompoundCommand::Subshell(body) => {
                self.subshell(|shell| shell.sequence(body, source, stdin))
            }
            CompoundCommand::If(choice) => self.if_then(choice, source, stdin),
            CompoundCommand::Case(choice) => self.case(choice, source, stdin),
            CompoundCommand::For(each) => {
                let names: Vec<&str> =
                    each.targets.iter().filter_map(|target| target.name.as_deref()).collect();
                self.for_each(&names, each.words.as_deref(), &each.body, source, stdin)
            }
            CompoundCommand::Foreach(each) => {
                self.for_each(&[&each.variable], Some(&each.words), &each.body, source, stdin)
            }
            CompoundCommand::Select(each) => {
                self.for_each(&[&each.variable], Some(&each.words), &each.body, source, stdin)
            }
            CompoundCommand::While(repeat) => {
                self.repeat(Condition::While(&repeat.condition), &repeat.body, source, stdin)
            }
            CompoundCommand::Until(repeat) => {
                self.repeat(Condition::Until(&repeat.condition), &repeat.body, source, stdin)
            }
            CompoundCommand::Repeat(repeat) => {
                self.text(&repeat.count, source);
                self.repeat(Condition::Count, &repeat.body, source, stdin)
            }
            CompoundCommand::ArithmeticFor(repeat) => {
                for span in [repeat.init_span, repeat.condition_span, repeat.step_span]
                    .into_iter()
                    .flatten()
                {
                    self.arithmetic(span.slice(source));
                }
                let is_endless = repeat
                    .condition_span
                    .is_none_or(|span| matches!(span.slice(source).trim(), "" | "1"));
                self.repeat(
                    if is_endless { Condition::Forever } else { Condition::Count },
                    &repeat.body,
                    source,
                    stdin,
                )
            }
            CompoundCommand::Arithmetic(arithmetic) => {
                arithmetic
                    .expr_span
                    .into_iter()
                    .for_each(|span| self.arithmetic(span.slice(source)));
                Truth::Maybe.into()
            }
            CompoundCommand::Conditional(test) => {
                let known = self.condition(&test.expression, source);
                self.decided(known).into()
            }
            CompoundCommand::Time(timed) => timed
                .command
                .as_ref()
                .map(|inner| self.statement(inner, source, stdin))
                .unwrap_or_default(),
            CompoundCommand::Coproc(coprocess) => {
                self.subshell(|shell| shell.statement(&coprocess.body, source, None))
            }
            CompoundCommand::Always(both) => {
                let halted = self.scope.halted;
                let mut outcome = self.sequence(&both.body, source, stdin);
                let left = std::mem::replace(&mut self.scope.halted, halted);
                outcome.append(self.sequence(&both.always_body, source, stdin));
                self.scope.halted = self.scope.halted.or(left);
                outcome
            }
        }
    }

    /// Runs the substitutions in an arithmetic expression. The variables that it sets become some number.
    pub(super) fn arithmetic(&mut self, expression: &str) {
        if expression.contains("$(") || expression.contains('`') {
            self.on_this_line(|shell| shell.evaluate(&format!(": \"{expression}\""), None));
        }
        let name = expression
            .trim_start_matches([' ', '+', '-'])
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next();
        if let Some(name) =
            name.filter(|_| ["=", "++", "--"].iter().any(|operator| expression.contains(operator)))
        {
            self.scope.set(name, [NAME.to_owned()]);
        }
    }

    /// What the agent typed is judged whole, so there a test only tells a variable's values apart.
    pub(super) fn decides_tests(&self) -> bool {
        self.is_in_script() || self.combinations > 1
    }

    pub(super) fn decided(&self, known: Option<bool>) -> Truth {
        if self.decides_tests() { Truth::of(known) } else { Truth::Maybe }
    }

    /// Walks a branch from the state `from`, and gives the state in which it ends if it can be taken at all.
    pub(super) fn branch(
        &mut self,
        taken: Truth,
        from: Scope,
        walk: impl FnOnce(&mut Self) -> Outcome,
    ) -> Option<(Scope, Outcome)> {
        if taken == Truth::No && self.is_in_script() {
            return None;
        }
        let (outer, doubtful) = (std::mem::replace(&mut self.scope, from), self.is_doubtful);
        self.is_doubtful |= taken == Truth::Maybe;
        let outcome = walk(self);
        self.is_doubtful = doubtful;
        let end = std::mem::replace(&mut self.scope, outer);
        if taken == Truth::No {
            self.print(&outcome.stdout);
        }
        (taken != Truth::No).then_some((end, outcome))
    }

    pub(super) fn and_or(
        &mut self,
        statement: &Stmt,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let (first, rest) =
            chain(statement, |operator| matches!(operator, BinaryOp::And | BinaryOp::Or));
        let mut left = self.statement(first, source, stdin);
        let mut printed = Printed::by(&left, &Texts::default());
        for (operator, next) in rest {
            let (mut succeeded, mut failed) = self.both_ways(&left);
            let is_and = operator == BinaryOp::And;
            let (taken, from) = if is_and {
                (left.truth, succeeded.clone())
            } else {
                (left.truth.negated(), failed.clone())
            };
            let Some((end, right)) =
                self.branch(taken, from, |shell| shell.statement(next, source, stdin))
            else {
                continue;
            };
            self.scope = end;
            let (right_succeeded, right_failed) = self.both_ways(&right);
            let before =
                if is_and { printed.on_success.clone() } else { printed.on_failure.clone() };
            let goes_on = self.scope.halted.is_none()
                || succeeded.halted.is_some() && failed.halted.is_some();
            let after =
                Printed::by(&right, &if goes_on { before.clone() } else { Texts::unreachable() });
            if is_and {
                succeeded = right_succeeded;
                failed.merge(right_failed);
                printed.on_success = after.on_success;
                printed.on_failure.include(&after.on_failure);
            } else {
                succeeded.merge(right_succeeded);
                failed = right_failed;
                printed.on_success.include(&after.on_success);
                printed.on_failure = after.on_failure;
            }
            let truth = match (taken, right.truth) {
                (Truth::Yes, right) => right,
                (_, Truth::No) if is_and => Truth::No,
                (_, Truth::Yes) if !is_and => Truth::Yes,
                (_, right) if left.truth == Truth::Maybe || right == Truth::Maybe => Truth::Maybe,
                _ => Truth::Probably,
            };
            left.texts = before;
            left.append(right);
            left.truth = truth;
            if truth == Truth::No {
                self.scope = failed;
                left.failed = None;
            } else {
                self.scope = succeeded;
                left.failed = Some(failed);
            }
        }
        left.texts = printed.on_success;
        if matches!(left.truth, Truth::No | Truth::Maybe) {
            left.texts.include(&printed.on_failure);
        }
        left
    }

    /// The states after success and after failure. One that cannot come about is marked as unreachable.
    pub(super) fn both_ways(&self, outcome: &Outcome) -> (Scope, Scope) {
        let (mut succeeded, mut failed) =
            (self.scope.clone(), outcome.failed.clone().unwrap_or_else(|| self.scope.clone()));
        match outcome.truth {
            Truth::Yes => failed.halted = Some(Halt::Shell),
            Truth::No => succeeded.halted = Some(Halt::Shell),
            Truth::Probably | Truth::Maybe => {}
        }
        (succeeded, failed)
    }

    fn if_then(&mut self, choice: &IfCommand, source: &Source, stdin: Option<&str>) -> Outcome {
        let others = choice.elif_branches.iter().map(|(condition, body)| (condition, body));
        let mut choices = Choices::default();
        for (condition, body) in
            [(&choice.condition, &choice.then_branch)].into_iter().chain(others)
        {
            let tested = self.branch(choices.remaining(), self.scope.clone(), |shell| {
                shell.scope.exits_on_error = false;
                shell.sequence(condition, source, stdin)
            });
            let (truth, from) = match tested {
                Some((end, test)) => {
                    self.scope = Scope { exits_on_error: self.scope.exits_on_error, ..end };
                    let (succeeded, failed) = self.both_ways(&test);
                    let fits = test.truth.known();
                    choices.tests.append(test);
                    self.scope = failed;
                    (fits, succeeded)
                }
                None => (Some(false), self.scope.clone()),
            };
            let taken = choices.next(truth);
            choices.add(self.branch(taken, from, |shell| shell.sequence(body, source, stdin)));
        }
        self.otherwise(choices, choice.else_branch.as_ref(), source, stdin)
    }

    fn case(&mut self, choice: &CaseCommand, source: &Source, stdin: Option<&str>) -> Outcome {
        let subject = self.text(&choice.word, source);
        let mut choices = Choices::default();
        for (index, item) in choice.cases.iter().enumerate() {
            let patterns: Vec<String> =
                item.patterns.iter().map(|pattern| self.pattern(pattern, source)).collect();
            let is_known = marks::is_known(&subject)
                && patterns.iter().all(|pattern| marks::is_known(pattern));
            let matches =
                is_known.then(|| patterns.iter().any(|pattern| glob_matches(pattern, &subject)));
            let fits = self.decided(matches).known();
            // After `;;&` the later patterns are tried too.
            let tries_on =
                item.terminator == CaseTerminator::ContinueMatching && fits != Some(false);
            let taken = choices.next(if tries_on { None } else { fits });
            choices.add(self.branch(taken, self.scope.clone(), |shell| {
                let mut outcome = Outcome::default();
                for item in &choice.cases[index..] {
                    outcome.append(shell.sequence(&item.body, source, stdin));
                    if matches!(
                        item.terminator,
                        CaseTerminator::Break | CaseTerminator::ContinueMatching
                    ) {
                        break;
                    }
                }
                outcome
            }));
        }
        self.otherwise(choices, None, source, stdin)
    }

    fn otherwise(
        &mut self,
        mut choices: Choices,
        body: Option<&StmtSeq>,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let walk = |shell: &mut Self| {
            body.map(|body| shell.sequence(body, source, stdin)).unwrap_or_default()
        };
        choices.add(self.branch(choices.remaining(), self.scope.clone(), walk));
        let mut outcome = choices.tests;
        if let Some((end, arms)) = choices.arms {
            self.scope = end;
            outcome.append(arms);
        }
        outcome
    }
}

/// What a list joined by `&&` and `||` has printed so far.
struct Printed {
    on_success: Texts,
    on_failure: Texts,
}

impl Printed {
    /// An ordinary program that fails is taken to print nothing.
    fn by(outcome: &Outcome, before: &Texts) -> Self {
        let all = before.followed_by(&outcome.texts);
        let (on_success, on_failure) = match outcome.truth {
            Truth::Yes => (all, Texts::unreachable()),
            Truth::No => (Texts::unreachable(), all),
            Truth::Probably => (all, before.clone()),
            Truth::Maybe => (all.clone(), all),
        };
        Self { on_success, on_failure }
    }
}

/// The arms of an `if` or `case`, of which the first that fits is taken.
#[derive(Default)]
struct Choices {
    settled: bool,
    uncertain: bool,
    tests: Outcome,
    /// The state after, and the outcome of, whichever arm is taken.
    arms: Option<(Scope, Outcome)>,
}

impl Choices {
    /// Whether the walk gets as far as the next arm.
    fn remaining(&self) -> Truth {
        Truth::of((self.settled || !self.uncertain).then_some(!self.settled))
    }

    /// Whether the next arm is taken, given whether it fits.
    fn next(&mut self, fits: Option<bool>) -> Truth {
        let taken = match (self.remaining(), fits) {
            (Truth::No, _) | (_, Some(false)) => Truth::No,
            (Truth::Yes, Some(true)) => Truth::Yes,
            _ => Truth::Maybe,
        };
        self.settled |= fits == Some(true);
        self.uncertain |= fits.is_none();
        taken
    }

    fn add(&mut self, arm: Option<(Scope, Outcome)>) {
        let Some((mut end, mut outcome)) = arm else { return };
        if let Some(failed) = outcome.failed.take() {
            end.merge(failed);
        }
        let Some((all_ends, all)) = &mut self.arms else {
            self.arms = Some((end, outcome));
            return;
        };
        if all_ends.halted.is_some() && end.halted.is_none() {
            all.texts = outcome.texts;
            all.truth = outcome.truth;
        } else if all_ends.halted.is_some() || end.halted.is_none() {
            all.texts.include(&outcome.texts);
            all.truth = all.truth.or(outcome.truth);
        }
        all.stdout += &outcome.stdout;
        all.exits.append(&mut outcome.exits);
        all_ends.merge(end);
    }
}
