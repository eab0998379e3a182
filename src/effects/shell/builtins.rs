//! The builtins that change the shell's own state.

use std::path::PathBuf;
use std::rc::Rc;

use super::outcome::{Outcome, Truth};
use super::scope::ARGUMENTS;
use super::state::Shell;
use super::zsh;
use crate::base::diagnostics::Logged;
use crate::base::text::listed;
use crate::effects::Effect;
use crate::effects::context::Context;
use crate::effects::marks::{self, BELOW, ENVIRONMENT, UNKNOWN, Word};
use crate::effects::programs::{Args, formatted};

/// The builtins that act on this shell even after `builtin` or `command`.
const STATE_CHANGERS: &str = "cd pushd popd eval source .";

impl Shell<'_> {
    /// Runs a command that is not a function. `argv` is not empty.
    pub(super) fn builtin_or_program(&mut self, argv: &[&str], stdin: Option<&str>) -> Outcome {
        let name = argv[0];
        let words = &argv[1..];
        if listed("wait sleep read", name) {
            self.jobs.waits += 1;
        }
        self.dialect.note_difference(listed(zsh::KEYWORDS, name));
        if self.change_state(name, words) {
            return Outcome::default();
        }
        match (name, words) {
            ("cd" | "pushd" | "chdir", _) => self.cd(operands(words).first().copied()),
            ("eval", _) => self.eval(words, stdin),
            ("source" | ".", _) => {
                self.emit(Effect::RunFile);
                self.source(words, stdin).into()
            }
            ("getopts", [letters, variable, given @ ..]) => {
                self.next_option(letters, variable, given).into()
            }
            ("read" | "mapfile" | "readarray", _) => {
                self.read_variables(name, words, stdin.unwrap_or(UNKNOWN));
                Outcome::default()
            }
            ("set", []) => Word::from(ENVIRONMENT).into(),
            (":" | "true", _) => self.decided(Some(true)).into(),
            ("false", _) => self.decided(Some(false)).into(),
            ("test" | "[", [test @ .., "]"] | test) => Truth::of(self.test(test)).into(),
            ("type" | "which" | "hash", _) => self.look_up(&operands(words)),
            ("command", _) if Args::leading(words, "").has("-v -V") => {
                self.look_up(&operands(words))
            }
            (_, [next, ..]) if is_prefix(name, next) => {
                self.nested(|shell| shell.builtin_or_program(words, stdin))
            }
            _ if name.contains('/') && name.contains(marks::is_glob) => {
                self.run_each_match(name, words, stdin).into()
            }
            _ => self.run(argv, stdin).into(),
        }
    }

    /// Runs a builtin that has no input, output or status to speak of. Says whether it is one.
    fn change_state(&mut self, name: &str, words: &[&str]) -> bool {
        match (name, words) {
            ("popd", _) => {
                if let Some(folders) = self.scope.previous_folders.pop() {
                    self.scope.folders = folders;
                }
            }
            ("let", _) => {
                for expression in words {
                    self.arithmetic(expression);
                }
            }
            ("trap", _) => {
                if let Some(&code) = operands(words).first() {
                    Rc::make_mut(&mut self.scope.traps).push(code.into());
                }
            }
            ("set", [_, ..]) => self.set_options(words),
            ("shift", []) => self.shift(Some(1)),
            ("shift", [count, ..]) => self.shift(count.parse().ok()),
            ("unset", _) => {
                for variable in operands(words) {
                    // Exporting the empty value hides the environment's from a child too.
                    self.scope.set(variable, []);
                    self.scope.mark_exported(variable);
                }
            }
            ("printf", ["-v", variable, format @ ..]) if !format.is_empty() => {
                self.scope.set_one(variable, &formatted(format));
            }
            _ => return false,
        }
        true
    }

    fn run_each_match(&mut self, glob: &str, words: &[&str], stdin: Option<&str>) -> Word {
        let mut output = Word::default();
        for program in self.each_match(glob) {
            output += &self.run(&[&[program.as_str()], words].concat(), stdin);
        }
        output
    }

    fn eval(&mut self, words: &[&str], stdin: Option<&str>) -> Outcome {
        let code = words.join(" ");
        self.scope.has_unseen_variables |=
            code.lines().any(|line| line.starts_with(marks::is_opaque));
        self.on_this_line(|shell| shell.evaluate(&marks::unglobbed(&code), stdin))
    }

    fn cd(&mut self, target: Option<&str>) -> Outcome {
        let before = self.scope.clone();
        let target = match target {
            Some("-") => self.variable("OLDPWD"),
            Some(target) => target.into(),
            None => self.variable("HOME"),
        };
        let exists = self.scope.folders.len() == 1 && self.is_folder(&target);
        self.enter(&target);
        self.scope.previous_folders.push(before.folders.clone());
        // A glob's match or a folder that `find` reported is there, whatever its name.
        let was_found = target.contains(marks::is_glob) || target.contains(BELOW);
        if exists || was_found || self.is_in_container() {
            Truth::Yes.into()
        } else {
            Outcome { failed: Some(before), ..Outcome::default() }
        }
    }

    fn set_options(&mut self, words: &[&str]) {
        let args = Args::leading(words, "-o=");
        self.scope.exits_on_error |= args.has("-e -o=errexit");
        self.scope.exits_on_unset |= args.has("-u -o=nounset");
        self.scope.exports_all |= args.has("-a -o=allexport");
        if words.iter().any(|word| word.starts_with('+')) {
            self.scope.exports_all &= !words.contains(&"+a") && !words.contains(&"allexport");
            self.scope.exits_on_unset &= !words.contains(&"+u");
            self.scope.exits_on_error &= !words.contains(&"+e");
        } else if !args.operands.is_empty() || words.contains(&"--") {
            self.scope.set_positional(&args.operands);
        }
    }

    /// After a shift by an unknown count, each position may hold any of the arguments.
    fn shift(&mut self, count: Option<usize>) {
        let Some([script, arguments @ ..]) = self.scope.elements(ARGUMENTS) else { return };
        let mut kept = vec![script.clone()];
        match count {
            Some(count) => kept.extend(arguments.iter().skip(count).cloned()),
            None => kept.extend(arguments.iter().map(|argument| marks::derived(argument))),
        }
        self.scope.set(ARGUMENTS, kept);
    }

    /// `read`, `mapfile` or `readarray`.
    fn read_variables(&mut self, builtin: &str, words: &[&str], input: &str) {
        let is_read = builtin == "read";
        let spec = if is_read { "-d= -n= -N= -p= -t= -u=" } else { "-d= -n=" };
        let mut names = Args::leading(words, spec).operands;
        if names.is_empty() {
            names.push("REPLY");
        }
        let lines: Vec<Word> = input.lines().map(Word::from).collect();
        let takes_whole_line = names.len() == 1;
        let values = if !is_read || (takes_whole_line && lines.len() == 1) {
            lines
        } else if takes_whole_line && are_paths_below(&lines) {
            vec![BELOW.into()]
        } else {
            vec![marks::derived(input)]
        };
        for name in names {
            self.scope.set(name, values.clone());
        }
    }

    /// `getopts`. It follows options that are given one to a word, and leaves any other unknown.
    fn next_option(&mut self, letters: &str, name: &str, given: &[&str]) -> Truth {
        let arguments = if given.is_empty() {
            self.scope.positional()
        } else {
            given.iter().copied().map(Word::from).collect()
        };
        let position = self.scope.get("OPTIND").filter(|text| !text.is_empty()).unwrap_or("1");
        if let Ok(position @ 1..) = position.parse::<usize>() {
            let word = arguments.get(position - 1).map_or("", Word::as_str);
            if marks::is_known(word) && (!word.starts_with('-') || word == "-" || word == "--") {
                return self.decided(Some(false));
            }
            if let Some(letter) = word.strip_prefix('-').filter(|letter| letter.len() == 1) {
                let takes_value = letters.contains(&format!("{letter}:"));
                let value = match arguments.get(position) {
                    Some(value) if takes_value => value.as_str(),
                    _ => "",
                };
                let next = position + 1 + usize::from(takes_value);
                self.scope.set_one(name, if letters.contains(letter) { letter } else { "?" });
                self.scope.set_one("OPTARG", value);
                self.scope.set_one("OPTIND", &next.to_string());
                return self.decided(Some(true));
            }
        }
        for variable in [name, "OPTARG", "OPTIND"] {
            self.scope.set_one(variable, UNKNOWN);
        }
        Truth::Maybe
    }

    /// `command -v`, `which` and their kin.
    fn look_up(&self, names: &[&str]) -> Outcome {
        let mut stdout = Word::default();
        let mut succeeds = Some(true);
        for name in names {
            if let Some(path) = self.find_program(name) {
                stdout += &format!("{}\n", path.display());
            } else {
                // The agent's shell may have a longer PATH than the hook, so this proves nothing.
                stdout += UNKNOWN;
                succeeds = None;
            }
        }
        Outcome { truth: self.decided(succeeds), ..stdout.into() }
    }

    fn find_program(&self, name: &str) -> Option<PathBuf> {
        let found = self.world().env.find_program(name);
        if found.is_none() && name == "harness" {
            return std::env::current_exe().logged();
        }
        found
    }
}

/// The words after a builtin's options.
fn operands<'a>(words: &[&'a str]) -> Vec<&'a str> {
    Args::leading(words, "").operands
}

/// Whether `name` only has this same shell run the command that begins with `next`.
fn is_prefix(name: &str, next: &str) -> bool {
    listed(zsh::MODIFIERS, name)
        || (listed("builtin command", name) && listed(STATE_CHANGERS, next))
}

/// Whether one mark for "some path below here" covers each of several known lines.
fn are_paths_below(lines: &[Word]) -> bool {
    let is_below = |line: &Word| {
        !line.contains(marks::is_opaque) && !line.starts_with('/') && !line.contains("..")
    };
    !lines.is_empty() && lines.iter().all(is_below)
}
