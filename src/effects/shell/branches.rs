//! Branches and loops.
//!
//! In the command itself every branch counts. In a script, a branch that is not taken is skipped, and one that may not
//! be is doubtful.

use shuck_ast::{BinaryOp, CaseCommand, CompoundCommand, IfCommand, Stmt, StmtSeq, Word};

use super::scope::{ARGUMENTS, Halt};
use super::walk::chain;
use super::{Outcome, Scope, Source, Truth};
use crate::effects::analysis::Analysis;
use crate::effects::marks::{self, NAME, UNKNOWN};
use crate::support::pattern::glob_matches;

impl Analysis<'_> {
    pub(super) fn compound(&mut self, compound: &CompoundCommand, source: &Source, stdin: Option<&str>) -> Outcome {
        match compound {
            CompoundCommand::BraceGroup(body) => self.sequence(body, source, stdin),
            CompoundCommand::Subshell(body) => self.subshell(|shell| shell.sequence(body, source, stdin)),
            CompoundCommand::If(choice) => self.if_then(choice, source, stdin),
            CompoundCommand::Case(choice) => self.case(choice, source, stdin),
            CompoundCommand::For(each) => {
                let name = each.targets.first().and_then(|target| target.name.as_deref()).unwrap_or_default();
                self.for_each(name, each.words.as_deref(), &each.body, source, stdin)
            }
            CompoundCommand::Foreach(each) => {
                self.for_each(&each.variable, Some(&each.words), &each.body, source, stdin)
            }
            CompoundCommand::Select(each) => {
                self.for_each(&each.variable, Some(&each.words), &each.body, source, stdin)
            }
            CompoundCommand::While(repeat) => self.repeat(Some((&repeat.condition, true)), &repeat.body, source, stdin),
            CompoundCommand::Until(repeat) => {
                self.repeat(Some((&repeat.condition, false)), &repeat.body, source, stdin)
            }
            CompoundCommand::Repeat(repeat) => self.repeat(None, &repeat.body, source, stdin),
            CompoundCommand::ArithmeticFor(repeat) => {
                let header = [repeat.init_span, repeat.condition_span, repeat.step_span];
                header.into_iter().flatten().for_each(|span| self.arithmetic(span.slice(source)));
                self.repeat(None, &repeat.body, source, stdin)
            }
            CompoundCommand::Arithmetic(arithmetic) => {
                arithmetic.expr_span.into_iter().for_each(|span| self.arithmetic(span.slice(source)));
                Truth::Maybe.into()
            }
            CompoundCommand::Conditional(test) => {
                let known = self.condition(&test.expression, source);
                self.decided(known).into()
            }
            CompoundCommand::Time(timed) => {
                timed.command.as_ref().map(|inner| self.statement(inner, source, stdin)).unwrap_or_default()
            }
            CompoundCommand::Coproc(coprocess) => self.subshell(|shell| shell.statement(&coprocess.body, source, None)),
            CompoundCommand::Always(both) => {
                let first = self.sequence(&both.body, source, stdin).stdout;
                (first + &self.sequence(&both.always_body, source, stdin).stdout).into()
            }
        }
    }

    /// Runs the substitutions in an arithmetic expression. The variables that it sets become some number.
    fn arithmetic(&mut self, expression: &str) {
        if expression.contains("$(") || expression.contains('`') {
            self.on_this_line(|shell| shell.evaluate(&format!(": \"{expression}\""), None));
        }
        let name =
            expression.trim_start_matches([' ', '+', '-']).split(|c: char| !c.is_alphanumeric() && c != '_').next();
        if let Some(name) = name.filter(|_| ["=", "++", "--"].iter().any(|operator| expression.contains(operator))) {
            self.scope.set(name, [NAME.to_owned()]);
        }
    }

    /// Only a script's tests are decided: what the agent typed is judged whole.
    pub(super) fn decided(&self, known: Option<bool>) -> Truth {
        Truth::of(known.filter(|_| self.origin.is_some()))
    }

    /// Walks a branch from the state `from`, and gives the state in which it ends if it can be taken at all.
    fn branch(
        &mut self,
        taken: Truth,
        from: Scope,
        walk: impl FnOnce(&mut Self) -> Outcome,
    ) -> Option<(Scope, Outcome)> {
        if taken == Truth::No && self.origin.is_some() {
            return None;
        }
        let (outer, doubtful) = (std::mem::replace(&mut self.scope, from), self.doubtful);
        self.doubtful |= taken == Truth::Maybe;
        let outcome = walk(self);
        self.doubtful = doubtful;
        let end = std::mem::replace(&mut self.scope, outer);
        if taken == Truth::No {
            self.print(&outcome.stdout);
        }
        (taken != Truth::No).then_some((end, outcome))
    }

    pub(super) fn and_or(&mut self, statement: &Stmt, source: &Source, stdin: Option<&str>) -> Outcome {
        let (first, rest) = chain(statement, |operator| matches!(operator, BinaryOp::And | BinaryOp::Or));
        let mut left = self.statement(first, source, stdin);
        for (operator, next) in rest {
            let (mut succeeded, mut failed) = self.both_ways(&left);
            let is_and = operator == BinaryOp::And;
            let (taken, from) =
                if is_and { (left.truth, succeeded.clone()) } else { (left.truth.negated(), failed.clone()) };
            let Some((end, right)) = self.branch(taken, from, |shell| shell.statement(next, source, stdin)) else {
                continue;
            };
            self.scope = end;
            let (right_succeeded, right_failed) = self.both_ways(&right);
            if is_and {
                succeeded = right_succeeded;
                failed.merge(right_failed);
            } else {
                succeeded.merge(right_succeeded);
                failed = right_failed;
            }
            let truth = match (taken, right.truth) {
                (Truth::Yes, right) => right,
                (_, Truth::No) if is_and => Truth::No,
                (_, Truth::Yes) if !is_and => Truth::Yes,
                (_, right) if left.truth == Truth::Maybe || right == Truth::Maybe => Truth::Maybe,
                _ => Truth::Probably,
            };
            self.scope = succeeded;
            left = Outcome { stdout: left.stdout + &right.stdout, truth, failed: Some(failed) };
        }
        left
    }

    /// The states after success and after failure. One that cannot come about is marked as unreachable.
    fn both_ways(&self, outcome: &Outcome) -> (Scope, Scope) {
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
        for (condition, body) in [(&choice.condition, &choice.then_branch)].into_iter().chain(others) {
            let tested = self.branch(choices.remaining(), self.scope.clone(), |shell| {
                shell.scope.exits_on_error = false;
                shell.sequence(condition, source, stdin)
            });
            let (truth, from) = match tested {
                Some((end, test)) => {
                    self.scope = Scope { exits_on_error: self.scope.exits_on_error, ..end };
                    let (succeeded, failed) = self.both_ways(&test);
                    choices.stdout += &test.stdout;
                    self.scope = failed;
                    (test.truth.known(), succeeded)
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
        for item in &choice.cases {
            let patterns: Vec<String> = item.patterns.iter().map(|pattern| self.pattern(pattern, source)).collect();
            let is_known = marks::is_known(&subject) && patterns.iter().all(|pattern| marks::is_known(pattern));
            let matches = is_known.then(|| patterns.iter().any(|pattern| glob_matches(pattern, &subject)));
            let taken = choices.next(self.decided(matches).known());
            choices.add(self.branch(taken, self.scope.clone(), |shell| shell.sequence(&item.body, source, stdin)));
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
        let walk = |shell: &mut Self| body.map(|body| shell.sequence(body, source, stdin)).unwrap_or_default();
        choices.add(self.branch(choices.remaining(), self.scope.clone(), walk));
        if let Some(end) = choices.end {
            self.scope = end;
        }
        choices.stdout.into()
    }

    fn for_each(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let values = match words {
            Some(words) => words.iter().flat_map(|word| self.fields(word, source)).collect(),
            None => self
                .scope
                .variables
                .get(ARGUMENTS)
                .map_or_else(|| vec![UNKNOWN.to_owned()], |all| all.values.iter().skip(1).cloned().collect()),
        };
        let mut stdout = String::new();
        for value in values {
            if !self.spend(1, 0) {
                break;
            }
            self.scope.set(name, [value]);
            stdout += &self.round(Truth::Yes, body, source, stdin);
        }
        stdout.into()
    }

    /// A loop goes round again while that changes something, since a later round may start in another folder.
    fn repeat(
        &mut self,
        condition: Option<(&StmtSeq, bool)>,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let rounds = if self.origin.is_some() { 8 } else { 2 };
        let mut stdout = String::new();
        for _ in 0..rounds {
            let mut taken = Truth::Probably;
            if let Some((condition, wanted)) = condition {
                let test = self.sequence(condition, source, stdin);
                stdout += &test.stdout;
                taken = if wanted { test.truth } else { test.truth.negated() };
            }
            let before = self.scope.clone();
            stdout += &self.round(taken, body, source, stdin);
            if self.scope == before || self.scope.halted.is_some() {
                break;
            }
        }
        stdout.into()
    }

    fn round(&mut self, taken: Truth, body: &StmtSeq, source: &Source, stdin: Option<&str>) -> String {
        let before = self.scope.clone();
        let Some((end, outcome)) = self.branch(taken, before.clone(), |shell| shell.sequence(body, source, stdin))
        else {
            return String::new();
        };
        self.scope = end;
        outcome.failed.into_iter().for_each(|failed| self.scope.merge(failed));
        if self.scope.halted == Some(Halt::Loop) {
            self.scope.halted = before.halted;
        }
        if taken != Truth::Yes {
            self.scope.merge(before);
        }
        outcome.stdout
    }
}

/// The arms of an `if` or `case`, of which the first that fits is taken.
#[derive(Default)]
struct Choices {
    settled: bool,
    uncertain: bool,
    end: Option<Scope>,
    stdout: String,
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
        let Some((mut end, outcome)) = arm else { return };
        outcome.failed.into_iter().for_each(|failed| end.merge(failed));
        self.stdout += &outcome.stdout;
        match &mut self.end {
            Some(so_far) => so_far.merge(end),
            None => self.end = Some(end),
        }
    }
}
