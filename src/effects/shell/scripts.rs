//! Shell code that a command runs: given inline, sourced, or in a file.

use std::path::Path;

use super::Outcome;
use super::scope::{ARGUMENTS, Halt};
use crate::effects::Act;
use crate::effects::analysis::Analysis;
use crate::effects::marks::{self, DECODED, DOWNLOADED, UNKNOWN};
use crate::support::text::without_bom;

/// How many script files one call may open, and so also how deep they may nest.
const MAX_SCRIPTS: usize = 16;

/// What a new shell is given.
#[derive(Clone, Copy, Default)]
pub struct Invocation<'a> {
    /// `$0`, then the positional parameters.
    pub arguments: &'a [&'a str],
    pub stdin: Option<&'a str>,
}

impl Analysis<'_> {
    /// Runs code in a new shell process, and gives its output.
    pub fn shell(&mut self, code: &str, invocation: Invocation) -> String {
        self.on_this_line(|shell| shell.child_shell(&marks::unglobbed(code), invocation))
    }

    /// Runs a script in a new shell process. `source` names it in findings.
    pub fn script(&mut self, source: String, code: &str, invocation: Invocation) -> String {
        self.read_script(source, code, |shell, code| shell.child_shell(code, invocation))
    }

    /// Runs the shell script at the path `invocation.arguments[0]`.
    pub fn script_file(&mut self, invocation: Invocation) -> String {
        let Some((path, code)) = invocation.arguments.first().and_then(|path| self.code_at(path, invocation.stdin))
        else {
            return UNKNOWN.to_owned();
        };
        self.script(self.world.show(&path), &code, invocation)
    }

    pub fn code_at(&mut self, path: &str, stdin: Option<&str>) -> Option<(std::path::PathBuf, String)> {
        let path = self.exact(path)?;
        let code = if path == Path::new("/dev/stdin") { stdin?.to_owned() } else { self.content(&path)? };
        Some((path, code))
    }

    /// Code that came over the network or out of a decoder cannot be read beforehand.
    pub fn check_origin_of_code(&mut self, code: &str) {
        let starts_a_line = |mark: &str| {
            code.match_indices(mark).any(|(at, _)| {
                code[..at].trim_end_matches([' ', '\t']).chars().last().is_none_or(|c| c == '\n' || marks::is_mark(c))
            })
        };
        if code.is_ascii() {
            return;
        }
        if starts_a_line(DOWNLOADED) {
            self.act(Act::RunDownload, "");
        } else if starts_a_line(DECODED) {
            self.act(Act::Unreadable, "it runs text that is decoded as it runs");
        }
    }

    fn read_script(&mut self, source: String, code: &str, run: impl FnOnce(&mut Self, &str) -> String) -> String {
        self.check_origin_of_code(code);
        if self.budget.scripts >= MAX_SCRIPTS || code.starts_with(marks::is_opaque) {
            return UNKNOWN.to_owned();
        }
        let code = without_bom(code).replace("\r\n", "\n");
        self.within_script(source, |shell| run(shell, &code))
    }

    fn child_shell(&mut self, code: &str, invocation: Invocation) -> String {
        let outcome = self.subshell(|shell| {
            shell.scope = shell.scope.for_child();
            let arguments = if invocation.arguments.is_empty() { &["sh"] } else { invocation.arguments };
            shell.scope.set(ARGUMENTS, arguments.iter().map(|argument| argument.to_string()).collect::<Vec<_>>());
            shell.nested(|shell| shell.evaluate(code, invocation.stdin))
        });
        outcome.stdout
    }

    pub(super) fn source(&mut self, words: &[&str], stdin: Option<&str>) -> Outcome {
        let Some(&file) = words.first() else { return Outcome::default() };
        if self.load_variables(file) {
            return Outcome::default();
        }
        let Some((path, code)) = self.code_at(file, stdin) else { return Outcome::default() };
        let (arguments, halted) = (self.scope.variables.get(ARGUMENTS).cloned(), self.scope.halted);
        let caller = self.scope.variables.get("BASH_SOURCE").cloned();
        self.scope.set("BASH_SOURCE", [file.to_owned()]);
        if words.len() > 1 {
            self.scope.set(ARGUMENTS, words.iter().map(|word| word.to_string()).collect::<Vec<_>>());
        }
        let stdout = self.read_script(self.world.show(&path), &code, |shell, code| shell.evaluate(code, stdin).stdout);
        self.scope.restore(ARGUMENTS, arguments);
        self.scope.restore("BASH_SOURCE", caller);
        if self.scope.halted == Some(Halt::Function) {
            self.scope.halted = halted;
        }
        stdout.into()
    }
}
