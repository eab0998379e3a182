//! Variables that hold one of several values, depending on the branches that were taken.
//!
//! A statement that names such a variable is walked once for each value.

use shuck_ast::{Command, CompoundCommand, Span, Stmt};

use super::outcome::{Fork, Outcome, Texts};
use super::scope::Alternative;
use super::state::Shell;
use super::syntax::{self, Source};

/// How often one statement may be walked. Past that, further variables are unknown in it.
const MAX_COMBINATIONS: usize = 32;

impl Shell<'_> {
    /// A variable with several values that the statement itself expands.
    pub(super) fn undecided_variable(&self, statement: &Stmt, source: &Source) -> Option<String> {
        for span in expanded_spans(statement) {
            for name in variables_in(syntax::written(span, source)) {
                let Some(variable) = self.scope.variables.get(name) else { continue };
                let count = variable.alternatives.len();
                if count > 1 && count * self.combinations <= MAX_COMBINATIONS {
                    return Some(name.to_owned());
                }
            }
        }
        None
    }

    /// Walks with each value of a variable in turn. A test keeps, on either side, only the values
    /// that lead there.
    pub(super) fn with_each_value(
        &mut self,
        name: &str,
        walk: impl Fn(&mut Self) -> Outcome,
    ) -> Outcome {
        let start = self.scope.clone();
        let alternatives = &start.variables[name].alternatives;
        let outer_combinations = self.combinations;
        self.combinations *= alternatives.len();
        let mut all = Outcome { texts: Texts::unreachable(), ..Outcome::default() };
        let mut all_ends: Option<Fork> = None;
        for alternative in alternatives {
            self.scope = start.clone();
            self.assume(name, alternative.clone());
            let outcome = walk(self);
            let ends = outcome.fork(&self.scope);
            if let Some(all_ends) = &mut all_ends {
                all_ends.succeeded.merge(ends.succeeded);
                all_ends.failed.merge(ends.failed);
                all.truth = all.truth.or(outcome.truth);
            } else {
                all_ends = Some(ends);
                all.truth = outcome.truth;
            }
            if all.stdout != outcome.stdout {
                all.stdout += &outcome.stdout;
            }
            all.texts.include(&outcome.texts);
            all.exits.extend(outcome.exits);
        }
        self.combinations = outer_combinations;
        if let Some(ends) = all_ends {
            self.scope = all.settle(ends);
        }
        all
    }

    fn assume(&mut self, name: &str, alternative: Alternative) {
        if let Some(values) = alternative {
            return self.scope.set(name, values);
        }
        let inherited = self.inherited(name);
        if inherited.is_unknown() && !self.scope.has_unseen_variables {
            self.scope.set(name, []);
        } else {
            self.scope.set(name, [inherited]);
        }
    }
}

/// The parts of a statement that it expands itself, and not the statements inside it.
fn expanded_spans(statement: &Stmt) -> Vec<Span> {
    let mut spans = match &statement.command {
        Command::Simple(_)
        | Command::Decl(_)
        | Command::Compound(CompoundCommand::Conditional(_)) => vec![statement.span],
        Command::Compound(CompoundCommand::Case(choice)) => vec![choice.word.span],
        Command::Compound(CompoundCommand::For(each)) => {
            each.words.iter().flatten().map(|word| word.span).collect()
        }
        _ => Vec::new(),
    };
    spans.extend(statement.redirects.iter().map(|redirect| redirect.span));
    spans
}

/// The name after each `$` or `${` in a text.
fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('$').skip(1).map(|rest| syntax::leading_name(rest.trim_start_matches('{')))
}
