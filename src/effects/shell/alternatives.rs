//! Variables that hold one of several values, depending on the branches that were taken.
//!
//! A statement that names such a variable is walked once for each value.

use shuck_ast::{Command, CompoundCommand, Stmt};

use super::outcome::Texts;
use super::scope::Alternative;
use super::state::Shell;
use super::{Outcome, Scope, Source, Truth};
use crate::effects::marks::UNKNOWN;

/// How often one statement may be walked. Past that, further variables are unknown in it.
const MAX_COMBINATIONS: usize = 32;

impl Shell<'_> {
    /// A variable with several values that the statement itself expands.
    pub(super) fn undecided_variable(&self, statement: &Stmt, source: &Source) -> Option<String> {
        let mut spans = match &statement.command {
            Command::Simple(_)
            | Command::Decl(_)
            | Command::Compound(CompoundCommand::Conditional(_)) => {
                vec![statement.span]
            }
            Command::Compound(CompoundCommand::Case(choice)) => vec![choice.word.span],
            Command::Compound(CompoundCommand::For(each)) => {
                each.words.iter().flatten().map(|word| word.span).collect()
            }
            _ => Vec::new(),
        };
        spans.extend(statement.redirects.iter().map(|redirect| redirect.span));
        let texts =
            spans.iter().filter_map(|span| source.get(span.start.offset()..span.end.offset()));
        let mut names = texts.flat_map(|text| text.split('$').skip(1)).filter_map(|after_dollar| {
            after_dollar
                .trim_start_matches('{')
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .next()
        });
        let is_undecided = |name: &&str| {
            let count =
                self.scope.variables.get(*name).map_or(0, |variable| variable.alternatives.len());
            count > 1 && count * self.combinations <= MAX_COMBINATIONS
        };
        names.find(is_undecided).map(str::to_owned)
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
        let combinations = self.combinations;
        self.combinations *= alternatives.len();
        let mut all = Outcome { texts: Texts::unreachable(), ..Outcome::default() };
        let mut ends: Option<(Scope, Scope)> = None;
        for alternative in alternatives {
            self.scope = start.clone();
            self.assume(name, alternative.clone());
            let outcome = walk(self);
            let (succeeded, failed) = self.both_ways(&outcome);
            if let Some((all_succeeded, all_failed)) = &mut ends {
                all_succeeded.merge(succeeded);
                all_failed.merge(failed);
                all.truth = all.truth.or(outcome.truth);
            } else {
                ends = Some((succeeded, failed));
                all.truth = outcome.truth;
            }
            if all.stdout != outcome.stdout {
                all.stdout += &outcome.stdout;
            }
            all.texts.include(&outcome.texts);
            all.exits.extend(outcome.exits);
        }
        self.combinations = combinations;
        match (ends, all.truth) {
            (Some((_, failed)), Truth::No) => self.scope = failed,
            (Some((succeeded, failed)), _) => {
                self.scope = succeeded;
                all.failed = Some(failed);
            }
            (None, _) => {}
        }
        all
    }

    fn assume(&mut self, name: &str, alternative: Alternative) {
        let values = alternative.unwrap_or_else(|| match self.inherited(name) {
            value if value == UNKNOWN && !self.scope.has_unseen_variables => [].into(),
            value => [value].into(),
        });
        self.scope.set(name, values);
    }
}
