//! Calls of functions, their local variables, and the ways to leave early.

use std::rc::Rc;

use shuck_ast::{BinaryOp, BuiltinCommand, Command, CompoundCommand, Stmt, StmtTerminator};

use super::outcome::{Exit, Texts};
use super::scope::{ARGUMENTS, Function, Halt};
use super::state::Shell;
use super::walk::chain;
use super::{Outcome, Source, Truth};
use crate::effects::Act;
use crate::effects::budget::MAX_RECURSION;
use crate::effects::context::Context;
use crate::effects::marks::UNKNOWN;

impl Shell<'_> {
    pub(super) fn call(
        &mut self,
        function: &Function,
        argv: &[&str],
        stdin: Option<&str>,
    ) -> Outcome {
        let name = argv[0];
        if self.scope.calls.iter().filter(|running| *running == name).count() >= MAX_RECURSION {
            return UNKNOWN.to_owned().into();
        }
        if forks_itself(name, function) {
            self.emit(crate::effects::Effect::act(
                Act::ForkBomb,
                &format!("the function `{name}` starts copies of itself"),
            ));
        }
        let calls = self.scope.calls.clone();
        let halted = self.scope.halted;
        let callers_hidden = std::mem::take(&mut self.scope.hidden);
        Rc::make_mut(&mut self.scope.calls).push(name.to_owned());
        let script = self.scope.get(ARGUMENTS).unwrap_or(UNKNOWN);
        let arguments: Vec<String> =
            [script].iter().chain(&argv[1..]).map(|word| word.to_string()).collect();
        self.make_local(ARGUMENTS);
        self.scope.set(ARGUMENTS, arguments);

        let mut outcome = self.statement(&function.body, &function.source, stdin);
        outcome.rejoin(&[Halt::Function], &mut self.scope, halted);

        for (name, variable) in std::mem::replace(&mut self.scope.hidden, callers_hidden).iter() {
            self.scope.restore(name, variable.clone());
        }
        self.scope.calls = calls;
        outcome
    }

    /// Has the variable's present value come back when the running function ends. Says whether it
    /// was not local before.
    pub(super) fn make_local(&mut self, name: &str) -> bool {
        let is_new = !self.scope.calls.is_empty() && !self.scope.hidden.contains_key(name);
        if is_new {
            let outer = self.scope.variables.get(name).cloned();
            Rc::make_mut(&mut self.scope.hidden).insert(name.to_owned(), outer);
        }
        is_new
    }

    /// `exit`, `return`, `break` or `continue`.
    pub(super) fn leave(&mut self, builtin: &BuiltinCommand, source: &Source) -> Outcome {
        let (halt, word) = match builtin {
            BuiltinCommand::Exit(exit) => (Halt::Shell, &exit.code),
            BuiltinCommand::Return(result) => (Halt::Function, &result.code),
            BuiltinCommand::Break(next) => (Halt::Loop, &next.depth),
            BuiltinCommand::Continue(next) => (Halt::Round, &next.depth),
        };
        let status = word.as_ref().and_then(|word| self.text(word, source).parse::<u8>().ok());
        let truth = status.map_or(Truth::Probably, |status| self.decided(Some(status == 0)));
        let mut outcome = Outcome::default();
        if self.scope.halted.is_none() {
            outcome.exits.push(Exit {
                halt,
                scope: self.scope.clone(),
                texts: Texts::default(),
                truth,
            });
            self.scope.halted = Some(halt);
        }
        outcome
    }
}

/// Whether a function unconditionally starts copies of itself in new processes.
fn forks_itself(name: &str, function: &Function) -> bool {
    let is_own_call = |statement: &Stmt| match &statement.command {
        Command::Simple(simple) => simple.name.span.slice(&function.source) == name,
        _ => false,
    };
    let forks = |statement: &Stmt| {
        let (first, rest) =
            chain(statement, |operator| matches!(operator, BinaryOp::Pipe | BinaryOp::PipeAll));
        let in_background = matches!(statement.terminator, Some(StmtTerminator::Background(_)));
        (in_background || !rest.is_empty())
            && (is_own_call(first) || rest.iter().any(|(_, next)| is_own_call(next)))
    };
    match &function.body.command {
        Command::Compound(CompoundCommand::BraceGroup(body) | CompoundCommand::Subshell(body)) => {
            body.iter().any(forks)
        }
        _ => false,
    }
}
