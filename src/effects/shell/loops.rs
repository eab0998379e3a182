//! Loops. Each has a budget of its own, so that a long one hides nothing that follows it.

use shuck_ast::{StmtSeq, Word};

use super::scope::{ARGUMENTS, Halt};
use super::state::Shell;
use super::{Outcome, Source, Truth};
use crate::effects::Act;
use crate::effects::context::Context;
use crate::effects::marks::UNKNOWN;

/// Rounds that are certain to run, such as one for each argument of a script.
const MAX_CERTAIN_ROUNDS: usize = 256;

/// What keeps a loop going.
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
        let (test, constants): (_, &[&str]) = match self {
            Self::While(test) => {
                (test, &["true", ":", "/bin/true", "((1))", "[1]", "[[1]]", "[true]", "!false"])
            }
            Self::Until(test) => (test, &["false", "/bin/false", "((0))", "!true"]),
            Self::Count => return false,
            Self::Forever => return true,
        };
        let written: String = test
            .iter()
            .flat_map(|statement| statement.span.slice(source).split_whitespace())
            .collect();
        constants.contains(&written.trim_end_matches(';'))
    }
}

impl Shell<'_> {
    /// zsh gives each of several `names` one value in a round.
    pub(super) fn for_each(
        &mut self,
        names: &[&str],
        words: Option<&[Word]>,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let values: Vec<String> = match (words, self.scope.variables.get(ARGUMENTS)) {
            (Some(words), _) => words.iter().flat_map(|word| self.fields(word, source)).collect(),
            (None, Some(arguments)) => arguments.values.iter().skip(1).cloned().collect(),
            (None, None) => vec![UNKNOWN.to_owned()],
        };
        self.looping(|shell| {
            let mut all = Outcome::default();
            for round in values.chunks(names.len().max(1)) {
                if !shell.spend(1, 0) || (shell.is_in_script() && shell.scope.halted.is_some()) {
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

    /// A loop goes round again while that changes something, since a later round may start in
    /// another folder.
    pub(super) fn repeat(
        &mut self,
        condition: Condition,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let is_endless = condition.always_holds(source);
        self.looping(|shell| {
            let jobs = shell.jobs;
            let mut all = Outcome::default();
            let mut uncertain_rounds = if shell.is_in_script() { 8 } else { 2 };
            for _ in 0..MAX_CERTAIN_ROUNDS {
                let before = shell.scope.clone();
                let taken = match condition {
                    _ if is_endless => Truth::Yes,
                    Condition::While(test) | Condition::Until(test) => {
                        all.append(shell.sequence(test, source, stdin));
                        if let Some(failed) = all.failed.take() {
                            shell.scope.merge(failed);
                        }
                        if matches!(condition, Condition::While(_)) {
                            all.truth
                        } else {
                            all.truth.negated()
                        }
                    }
                    Condition::Count | Condition::Forever => Truth::Probably,
                };
                all.append(shell.round(taken, body, source, stdin));
                if taken != Truth::Yes || !shell.is_in_script() {
                    uncertain_rounds -= 1;
                }
                if shell.scope == before || shell.scope.halted.is_some() || uncertain_rounds == 0 {
                    break;
                }
            }
            let piles_up = shell.jobs.started > jobs.started && shell.jobs.waits == jobs.waits;
            if is_endless && piles_up && all.exits.is_empty() {
                shell.emit(crate::effects::Effect::act(
                    Act::ForkBomb,
                    &"a loop starts background jobs",
                ));
            }
            all
        })
    }

    fn looping(&mut self, rounds: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let halted = self.scope.halted;
        let outer = self.analysis.begin_loop();
        let mut outcome = rounds(self);
        self.analysis.end_loop(outer);
        outcome.rejoin(&[Halt::Loop], &mut self.scope, halted);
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
        let Some((end, mut outcome)) =
            self.branch(taken, before.clone(), |shell| shell.sequence(body, source, stdin))
        else {
            return Outcome::default();
        };
        self.scope = end;
        outcome.rejoin(&[Halt::Round], &mut self.scope, before.halted);
        if taken != Truth::Yes {
            self.scope.merge(before);
        }
        outcome
    }
}
