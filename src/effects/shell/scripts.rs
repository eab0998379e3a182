//! Shell code that a command runs: given inline, sourced, or in a file.

use super::Outcome;
use super::scope::{ARGUMENTS, Halt};
use super::state::Shell;
use crate::base::text::without_bom;
use crate::effects::Act;
use crate::effects::budget::MAX_RECURSION;
use crate::effects::budget::MAX_SCRIPTS;
use crate::effects::context::Context;
use crate::effects::context::{Invocation, Script};
use crate::effects::marks::{self, UNKNOWN};

impl Shell<'_> {
    pub(super) fn read_script(
        &mut self,
        source: String,
        code: &str,
        run: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        self.check_origin_of_code(code);
        let running = self.analysis.times_open(code);
        if running >= MAX_RECURSION || code.starts_with(marks::is_opaque) {
            self.scope.has_unseen_variables |= running == 0;
            return UNKNOWN.to_owned();
        }
        if !self.analysis.has_room_for_script() {
            self.emit(crate::effects::Effect::act(
                Act::Unreadable,
                &format!("it runs more than {MAX_SCRIPTS} scripts"),
            ));
            return UNKNOWN.to_owned();
        }
        self.analysis.open_text(code);
        let stdout = self
            .within_script(source, |shell| run(shell, &without_bom(code).replace("\r\n", "\n")));
        self.analysis.close_text();
        stdout
    }

    pub(super) fn child_shell(&mut self, code: &str, invocation: Invocation) -> String {
        if let Some(program) = invocation.shell {
            self.dialect.note_shell(program);
        }
        let outcome = self.subshell(|shell| {
            shell.scope = shell.scope.for_child();
            let arguments =
                if invocation.arguments.is_empty() { &["sh"] } else { invocation.arguments };
            shell.scope.set(
                ARGUMENTS,
                arguments.iter().map(|argument| argument.to_string()).collect::<Vec<_>>(),
            );
            shell.nested(|shell| shell.evaluate(code, invocation.stdin))
        });
        outcome.stdout
    }

    pub(super) fn source(&mut self, words: &[&str], stdin: Option<&str>) -> Outcome {
        let Some((file, arguments)) = words.split_first() else { return Outcome::default() };
        let files = self.each_match(file);
        files.iter().map(|file| self.source_file(file, arguments, stdin)).collect::<String>().into()
    }

    fn source_file(&mut self, file: &str, arguments: &[&str], stdin: Option<&str>) -> String {
        if self.load_variables(file) {
            return String::new();
        }
        let Some(Script { path, code }) = self.script_at(file, stdin) else {
            self.scope.has_unseen_variables = true;
            return String::new();
        };
        let callers_arguments = self.scope.variables.get(ARGUMENTS).cloned();
        let caller = self.scope.variables.get("BASH_SOURCE").cloned();
        self.scope.set("BASH_SOURCE", [file.to_owned()]);
        if !arguments.is_empty() {
            self.scope.set(
                ARGUMENTS,
                [file].iter().chain(arguments).map(|word| word.to_string()).collect::<Vec<_>>(),
            );
        }
        let stdout = self.read_script(self.analysis.world().show(&path), &code, |shell, code| {
            let halted = shell.scope.halted;
            let mut outcome = shell.evaluate(code, stdin);
            outcome.rejoin(&[Halt::Function], &mut shell.scope, halted);
            outcome.stdout
        });
        self.scope.restore(ARGUMENTS, callers_arguments);
        self.scope.restore("BASH_SOURCE", caller);
        stdout
    }
}
