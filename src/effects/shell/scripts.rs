//! Shell code that a command runs: given inline, sourced, or in a file.

use std::path::{Path, PathBuf};

use super::Outcome;
use super::scope::{ARGUMENTS, Halt};
use crate::base::files;
use crate::base::text::without_bom;
use crate::effects::Act;
use crate::effects::analysis::{Analysis, MAX_RECURSION};
use crate::effects::marks::{self, DECODED, DOWNLOADED, UNKNOWN};

/// How many scripts one call may run.
const MAX_SCRIPTS: usize = 512;
/// A larger file is not even read for its digest.
const MAX_FILE_BYTES: u64 = 64 << 20;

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
        let Some((script, arguments)) = invocation.arguments.split_first() else {
            return UNKNOWN.to_owned();
        };
        let mut stdout = String::new();
        for script in self.each_match(script) {
            let Some((path, code)) = self.code_at(&script, invocation.stdin) else {
                stdout += UNKNOWN;
                continue;
            };
            if code.starts_with(UNKNOWN) {
                self.act(Act::Unreadable, "it runs a script that another program writes first");
            }
            let arguments = &[&[script.as_str()], arguments].concat();
            stdout +=
                &self.script(self.world.show(&path), &code, Invocation { arguments, ..invocation });
        }
        stdout
    }

    /// The text of a file that is about to run. `None` if it is missing or a compiled program.
    pub fn code_at(&mut self, path: &str, stdin: Option<&str>) -> Option<(PathBuf, String)> {
        let path = self.exact(path)?;
        if path == Path::new("/dev/stdin") {
            return Some((path, stdin?.to_owned()));
        }
        if let Some(code) = self.written(&path) {
            return Some((path, code.to_owned()));
        }
        match files::read_script(&path, MAX_FILE_BYTES) {
            Ok(code) => code.map(|code| (path, code)),
            Err(error) => {
                self.act(
                    Act::Unreadable,
                    format!("{} cannot be read: {error}", self.world.show(&path)),
                );
                None
            }
        }
    }

    /// Code that came over the network or out of a decoder cannot be read beforehand.
    pub fn check_origin_of_code(&mut self, code: &str) {
        let starts_a_line = |mark: &str| {
            code.match_indices(mark).any(|(at, _)| {
                code[..at]
                    .trim_end_matches([' ', '\t'])
                    .chars()
                    .last()
                    .is_none_or(|c| c == '\n' || marks::is_mark(c))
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

    fn read_script(
        &mut self,
        source: String,
        code: &str,
        run: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        self.check_origin_of_code(code);
        let running = self.scripts.iter().filter(|running| running.as_str() == code).count();
        if running >= MAX_RECURSION || code.starts_with(marks::is_opaque) {
            self.scope.has_unseen_variables |= running == 0;
            return UNKNOWN.to_owned();
        }
        if self.budget.scripts >= MAX_SCRIPTS {
            self.act(Act::Unreadable, format!("it runs more than {MAX_SCRIPTS} scripts"));
            return UNKNOWN.to_owned();
        }
        self.scripts.push(code.to_owned());
        let stdout = self
            .within_script(source, |shell| run(shell, &without_bom(code).replace("\r\n", "\n")));
        self.scripts.pop();
        stdout
    }

    fn child_shell(&mut self, code: &str, invocation: Invocation) -> String {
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
        let Some((path, code)) = self.code_at(file, stdin) else {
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
        let stdout = self.read_script(self.world.show(&path), &code, |shell, code| {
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
