//! Functions, and the ways to leave a function, a loop or the shell early.

use std::rc::Rc;

use shuck_ast::{
    AnonymousFunctionCommand, BuiltinCommand, Command, CompoundCommand, FunctionDef, Stmt,
};

use super::outcome::{Exit, Outcome, Texts, Truth};
use super::scope::{ARGUMENTS, Function, Halt};
use super::state::Shell;
use super::syntax::{self, Source};
use crate::effects::budget::MAX_RECURSION;
use crate::effects::context::Context;
use crate::effects::marks::{Word, strs};
use crate::effects::{Act, Effect};

impl Shell<'_> {
    /// Stores a function under each of its names.
    pub(super) fn define(&mut self, definition: &FunctionDef, source: &Source) {
        let function = Function::new(&definition.body, source);
        self.spend(0, definition.span.slice(source).len());
        for name in definition.static_names() {
            Rc::make_mut(&mut self.scope.functions).insert(name.to_string(), function.clone());
        }
    }

    /// zsh's `() { … } arguments`, which goes by its own text for a name.
    pub(super) fn call_anonymous(
        &mut self,
        anonymous: &AnonymousFunctionCommand,
        source: &Source,
        stdin: Option<&str>,
    ) -> Outcome {
        let mut argv = vec![Word::from(anonymous.span.slice(source))];
        argv.extend(self.all_fields(&anonymous.args, source));
        self.call(&Function::new(&anonymous.body, source), &strs(&argv), stdin)
    }

    /// Runs a function. `argv` begins with its name.
    pub(super) fn call(
        &mut self,
        function: &Function,
        argv: &[&str],
        stdin: Option<&str>,
    ) -> Outcome {
        let name = argv[0];
        if self.scope.calls.iter().filter(|running| *running == name).count() >= MAX_RECURSION {
            return Word::unknown().into();
        }
        if forks_itself(name, function) {
            let what = format!("the function `{name}` starts copies of itself");
            self.emit(Effect::act(Act::ForkBomb, &what));
        }
        let outer_calls = self.scope.calls.clone();
        let outer_hidden = std::mem::take(&mut self.scope.hidden);
        let on_entry = self.scope.halted;
        Rc::make_mut(&mut self.scope.calls).push(name.to_owned());
        self.scope.make_local(ARGUMENTS);
        self.scope.set_positional(&argv[1..]);

        let mut outcome = self.statement(&function.body, &function.source, stdin);
        outcome.rejoin(&[Halt::Function], &mut self.scope, on_entry);

        let hidden = std::mem::replace(&mut self.scope.hidden, outer_hidden);
        for (name, variable) in hidden.iter() {
            self.scope.restore(name, variable.clone());
        }
        self.scope.calls = outer_calls;
        outcome
    }

    /// `exit`, `return`, `break` or `continue`.
    pub(super) fn leave(&mut self, builtin: &BuiltinCommand, source: &Source) -> Outcome {
        let (halt, word, assignments) = match builtin {
            BuiltinCommand::Exit(exit) => (Halt::Shell, &exit.code, &exit.assignments),
            BuiltinCommand::Return(result) => (Halt::Function, &result.code, &result.assignments),
            BuiltinCommand::Break(next) => (Halt::Loop, &next.depth, &next.assignments),
            BuiltinCommand::Continue(next) => (Halt::Round, &next.depth, &next.assignments),
        };
        for assignment in assignments {
            self.assign(assignment, source);
        }
        let status = word.as_ref().and_then(|word| self.text(word, source).parse::<u8>().ok());
        let truth = status.map_or(Truth::Probably, |status| self.decided(Some(status == 0)));
        let mut outcome = Outcome::default();
        if self.scope.halted.is_none() {
            let scope = self.scope.clone();
            outcome.exits.push(Exit { halt, scope, texts: Texts::default(), truth });
            self.scope.halted = Some(halt);
        }
        outcome
    }
}

/// Whether a function unconditionally starts copies of itself in new processes.
fn forks_itself(name: &str, function: &Function) -> bool {
    let Command::Compound(CompoundCommand::BraceGroup(body) | CompoundCommand::Subshell(body)) =
        &function.body.command
    else {
        return false;
    };
    body.iter().any(|statement| forks(name, statement, &function.source))
}

/// Whether a statement runs the command `name` in the background or in a pipeline.
fn forks(name: &str, statement: &Stmt, source: &Source) -> bool {
    let is_named = |stage: &Stmt| match &stage.command {
        Command::Simple(simple) => simple.name.span.slice(source) == name,
        _ => false,
    };
    let (first, rest) = syntax::chain(statement, syntax::is_pipe);
    let starts_processes = syntax::is_in_background(statement) || !rest.is_empty();
    starts_processes && (is_named(first) || rest.iter().any(|(_, next)| is_named(next)))
}
