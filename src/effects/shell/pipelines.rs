//! Pipelines, and what is left of a file's text at the end of one.

use shuck_ast::{Command, Redirect, Stmt};

use super::outcome::Outcome;
use super::state::Shell;
use super::syntax::{self, Source};
use crate::effects::analysis::Bookmark;
use crate::effects::marks::strs;
use crate::effects::programs::pipes;

impl Shell<'_> {
    /// Runs each stage with the output of the one before it.
    pub(super) fn pipeline(
        &mut self,
        statement: &Stmt,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let (first, rest) = syntax::chain(statement, syntax::is_pipe);
        // The steps from here on print into the pipe and nowhere else.
        let mut piped = self.analysis.bookmark();
        let mut outcome = self.subshell(|shell| shell.statement(first, source, stdin));
        if !prints_only_to_pipe(first, source) {
            piped = self.analysis.bookmark();
        }
        for (_, next) in rest {
            let stage = self.analysis.bookmark();
            outcome = self.subshell(|shell| shell.statement(next, source, Some(&outcome.stdout)));
            let is_plain = prints_only_to_pipe(next, source);
            if !is_plain {
                piped = self.analysis.bookmark();
            } else if self.pass_through(&mut piped, &stage).is_none() {
                piped = stage;
            }
        }
        outcome
    }

    /// Applies the stage to what was piped into it. `None` if it is not known what that does.
    fn pass_through(&mut self, piped: &mut Bookmark, stage: &Bookmark) -> Option<()> {
        let argv = self.analysis.only_run_since(stage)?.to_vec();
        let argv = strs(&argv);
        if pipes::logs_in_with_input(&argv) {
            self.analysis.treat_as_used(piped, stage);
            *piped = self.analysis.bookmark();
        } else {
            self.analysis.filter_shown(piped, stage, &pipes::filters_of(&argv)?);
        }
        Some(())
    }
}

/// Whether it is one command, with none inside it, whose standard output is not redirected.
fn prints_only_to_pipe(statement: &Stmt, source: &Source) -> bool {
    let Command::Simple(command) = &statement.command else { return false };
    let is_for_errors = |redirect: &Redirect| redirect.fd == Some(2);
    let has_inner_command = |word: &shuck_ast::Word| {
        let text = word.span.slice(source);
        !text.starts_with('\'') && ["$(", "<(", ">(", "`"].iter().any(|open| text.contains(open))
    };
    statement.redirects.iter().all(is_for_errors) && !command.args.iter().any(has_inner_command)
}
