//! The walk over statements, pipelines and simple commands.

use std::rc::Rc;

use shuck_ast::{Command, SimpleCommand, Stmt, StmtSeq};

use super::outcome::{Outcome, Truth};
use super::scope::Halt;
use super::state::Shell;
use super::syntax::{self, Grammars, Source};
use super::zsh;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{Word, strs};

impl Shell<'_> {
    /// Walks a command line, as a host hands it to a shell.
    pub fn command_line(&mut self, text: &str) {
        let stdout = self.subshell(|shell| shell.evaluate(text, None)).stdout;
        self.print(&stdout);
        if self.dialect.needs_zsh_reading() {
            let mut as_zsh = Shell::new(self.analysis.anew());
            as_zsh.dialect.is_zsh = true;
            as_zsh.command_line(text);
            self.analysis.add_reading(as_zsh.analysis);
        }
    }

    /// Runs text in the current shell.
    pub(super) fn evaluate(&mut self, text: &str, stdin: Option<&str>) -> Outcome {
        self.check_origin_of_code(text);
        if !self.spend(1, text.len()) {
            return Outcome::default();
        }
        self.dialect.note_difference(zsh::has_own_syntax(text));
        let parsed = syntax::parse(text, self.grammars(), self.is_in_script());
        let mut outcome = match &parsed.body {
            Some(body) => self.sequence(body, &parsed.source, stdin),
            None => Outcome::default(),
        };
        if let Some(reason) = parsed.error {
            self.unreadable(&reason);
            outcome.append(Word::unknown().into());
        }
        outcome
    }

    fn grammars(&self) -> Grammars {
        if self.dialect.is_zsh {
            Grammars::ZshFirst
        } else if self.dialect.is_surely_bash() {
            Grammars::Bash
        } else {
            Grammars::BashFirst
        }
    }

    /// Runs `inner` in a copy of the shell, and then the traps that it set.
    pub(super) fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = self.scope.clone();
        self.scope.traps = Rc::default();
        let mut outcome = inner(self);
        outcome.rejoin(&Halt::ALL, &mut self.scope, outer.halted);
        self.scope.halted = outer.halted;
        let truth = outcome.truth;
        for trap in std::mem::take(&mut self.scope.traps).iter() {
            let stdout = self.on_this_line(|shell| shell.evaluate(trap, None)).stdout;
            outcome.append(stdout.into());
        }
        self.scope = outer;
        Outcome { truth, ..outcome }
    }

    /// Runs statements one after the other.
    pub(super) fn sequence(
        &mut self,
        body: &StmtSeq,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let mut all = Outcome::default();
        for statement in body.iter() {
            all.merge_failure_into(&mut self.scope);
            if self.has_left_script() {
                break;
            }
            let mut outcome = if syntax::is_in_background(statement) {
                self.background_job(statement, source, stdin)
            } else {
                self.statement(statement, source, stdin)
            };
            let is_plain = !statement.negated && matches!(statement.command, Command::Simple(_));
            if self.scope.exits_on_error && is_plain {
                outcome.failed = None;
            }
            all.append(outcome);
        }
        all
    }

    /// Whether this is a part of a script that cannot be reached. The command itself is read whole.
    pub(super) fn has_left_script(&self) -> bool {
        self.is_in_script() && self.scope.halted.is_some()
    }

    fn background_job(
        &mut self,
        statement: &Stmt,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        self.jobs.started += 1;
        // A wait in the job does not hold up the shell that started it.
        let waits = self.jobs.waits;
        let job = self.subshell(|shell| shell.statement(statement, source, stdin));
        self.jobs.waits = waits;
        Outcome { truth: Truth::Probably, ..job }
    }

    /// Runs a command with its redirections.
    pub(super) fn statement(
        &mut self,
        statement: &Stmt,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        if let Some(name) = self.undecided_variable(statement, source) {
            return self.with_each_value(&name, |shell| shell.statement(statement, source, stdin));
        }
        self.nested(|shell| {
            shell.analysis.go_to_line(statement.span.line());
            let streams = shell.open_streams(&statement.redirects, source);
            let mut outcome = shell.command(statement, source, streams.input().or(stdin));
            shell.deliver(&streams, &mut outcome);
            if statement.negated {
                outcome.negate(&mut shell.scope);
            }
            outcome
        })
    }

    fn command(&mut self, statement: &Stmt, source: &Source, stdin: Option<&str>) -> Outcome {
        match &statement.command {
            Command::Simple(simple) => self.simple(simple, source, stdin),
            Command::Decl(declaration) => self.declare(declaration, source),
            Command::Binary(binary) if syntax::is_pipe(binary.op) => {
                self.pipeline(statement, source, stdin)
            }
            Command::Binary(_) => self.and_or(statement, source, stdin),
            Command::Compound(compound) => self.compound(compound, source, stdin),
            Command::Builtin(builtin) => self.leave(builtin, source),
            Command::Function(definition) => {
                self.define(definition, source);
                Outcome::default()
            }
            Command::AnonymousFunction(function) => self.call_anonymous(function, source, stdin),
        }
    }

    fn simple(&mut self, command: &SimpleCommand, source: &Source, stdin: Option<&str>) -> Outcome {
        let mut argv = self.fields(&command.name, source);
        if argv.first().is_some_and(|name| listed("env eval", name)) {
            let (fields, loaded) = self.loading(|shell| shell.all_fields(&command.args, source));
            let fields = self.with_loaded(&argv[0], fields, loaded);
            argv.extend(fields);
        } else {
            argv.extend(self.all_fields(&command.args, source));
        }
        if argv.is_empty() {
            return self.without_name(command, source, stdin);
        }
        let argv = strs(&argv);
        self.with_assignments(&command.assignments, source, |shell| {
            match shell.scope.functions.get(argv[0]).cloned() {
                Some(function) => shell.call(&function, &argv, stdin),
                None => shell.builtin_or_program(&argv, stdin),
            }
        })
    }

    /// A command without a name assigns variables, or copies its input as in `$(<file)`.
    fn without_name(
        &mut self,
        command: &SimpleCommand,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        for assignment in &command.assignments {
            self.assign(assignment, source);
        }
        let stdout = match stdin {
            Some(input) if command.assignments.is_empty() => Word::from(input),
            _ => Word::default(),
        };
        let has_substitution = command.span.slice(source).contains(['(', '`']);
        let truth = if has_substitution { Truth::Probably } else { Truth::Yes };
        Outcome { truth, ..stdout.into() }
    }
}
