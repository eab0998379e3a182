//! Loops. Each has a budget of its own, so that a long one hides nothing that follows it.

use shuck_ast::{self as ast, ArithmeticForCommand, StmtSeq};

use super::outcome::{Outcome, Truth};
use super::scope::Halt;
use super::state::Shell;
use super::syntax::Source;
use crate::effects::context::Context;
use crate::effects::{Act, Effect};

/// Rounds that are certain to run, such as one for each argument of a script.
const MAX_CERTAIN_ROUNDS: usize = 256;
/// Rounds in a script that may or may not run.
const MAX_UNCERTAIN_ROUNDS: usize = 8;
/// Rounds in the command itself, whose tests are not decided.
const MAX_TYPED_ROUNDS: usize = 2;

/// Tests that always succeed, as they are written without blanks.
const ALWAYS_TRUE: &[&str] =
    &["true", ":", "/bin/true", "((1))", "[1]", "[[1]]", "[true]", "!false"];
/// Tests that always fail.
const ALWAYS_FALSE: &[&str] = &["false", "/bin/false", "((0))", "!true"];

/// A condition is what keeps a loop going.
#[derive(Clone, Copy)]
pub(super) enum Condition<'a> {
    While(&'a StmtSeq),
    Until(&'a StmtSeq),
    /// A number of rounds that is not followed.
    Count,
    Forever,
}

impl Condition<'_> {
    fn always_holds(self, source: &Source) -> bool {
        match self {
            Self::While(test) => is_one_of(ALWAYS_TRUE, test, source),
            Self::Until(test) => is_one_of(ALWAYS_FALSE, test, source),
            Self::Count => false,
            Self::Forever => true,
        }
    }
}

fn is_one_of(constants: &[&str], test: &StmtSeq, source: &Source) -> bool {
    let words = test.iter().flat_map(|statement| statement.span.slice(source).split_whitespace());
    constants.contains(&words.collect::<String>().trim_end_matches(';'))
}

impl Shell<'_> {
    /// `for name in words`. zsh gives each of several `names` one value in a round.
    pub(super) fn for_in(
        &mut self,
        names: &[&str],
        words: Option<&[ast::Word]>,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let values = match words {
            Some(words) => self.all_fields(words, source),
            None => self.scope.positional(),
        };
        self.looping(|shell| {
            let mut all = Outcome::default();
            for round in values.chunks(names.len().max(1)) {
                if !shell.spend(1, 0) || shell.has_left_script() {
                    break;
                }
                for (index, name) in names.iter().enumerate() {
                    shell.scope.set(name, [round.get(index).cloned().unwrap_or_default()]);
                }
                all.append(shell.round(Truth::Yes, body, source, stdin));
            }
            all
        })
    }

    /// `for ((start; test; step))`.
    pub(super) fn arithmetic_for(
        &mut self,
        repeat: &ArithmeticForCommand,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let head = [repeat.init_span, repeat.condition_span, repeat.step_span];
        for span in head.into_iter().flatten() {
            self.arithmetic(span.slice(source));
        }
        let test = repeat.condition_span.map_or("", |span| span.slice(source).trim());
        let condition =
            if matches!(test, "" | "1") { Condition::Forever } else { Condition::Count };
        self.repeat(condition, &repeat.body, source, stdin)
    }

    /// Any loop with a condition, which is a fork bomb if it starts jobs and never waits or ends.
    pub(super) fn repeat(
        &mut self,
        condition: Condition,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let is_endless = condition.always_holds(source);
        let condition = if is_endless { Condition::Forever } else { condition };
        self.looping(|shell| {
            let before = shell.jobs;
            let all = shell.rounds(condition, body, source, stdin);
            let piles_up = shell.jobs.started > before.started && shell.jobs.waits == before.waits;
            if is_endless && piles_up && all.exits.is_empty() {
                shell.emit(Effect::act(Act::ForkBomb, "a loop starts background jobs"));
            }
            all
        })
    }

    /// Goes round again while that changes something, since a later round may start in another
    /// folder.
    fn rounds(
        &mut self,
        condition: Condition,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let mut all = Outcome::default();
        let mut left = if self.is_in_script() { MAX_UNCERTAIN_ROUNDS } else { MAX_TYPED_ROUNDS };
        for _ in 0..MAX_CERTAIN_ROUNDS {
            let before = self.scope.clone();
            if let Condition::While(test) | Condition::Until(test) = condition {
                all.append(self.sequence(test, source, stdin));
                all.merge_failure_into(&mut self.scope);
            }
            let taken = match condition {
                Condition::While(_) => all.truth,
                Condition::Until(_) => all.truth.negated(),
                Condition::Count => Truth::Probably,
                Condition::Forever => Truth::Yes,
            };
            all.append(self.round(taken, body, source, stdin));
            if taken != Truth::Yes || !self.is_in_script() {
                left -= 1;
            }
            if self.scope == before || self.scope.halted.is_some() || left == 0 {
                break;
            }
        }
        all
    }

    /// Walks a loop within its budget, and joins the paths that `break` out of it.
    fn looping(&mut self, rounds: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let on_entry = self.scope.halted;
        let outer_allowance = self.analysis.begin_loop();
        let mut outcome = rounds(self);
        self.analysis.end_loop(outer_allowance);
        outcome.rejoin(&[Halt::Loop], &mut self.scope, on_entry);
        Outcome { truth: Truth::Probably, ..outcome }
    }

    fn round(
        &mut self,
        taken: Truth,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let before = self.scope.clone();
        let walked =
            self.branch(taken, before.clone(), |shell| shell.sequence(body, source, stdin));
        let Some((end, mut outcome)) = walked else { return Outcome::default() };
        self.scope = end;
        outcome.rejoin(&[Halt::Round], &mut self.scope, before.halted);
        if taken != Truth::Yes {
            self.scope.merge(before);
        }
        outcome
    }
}
