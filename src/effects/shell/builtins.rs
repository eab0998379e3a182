//! The builtins that change the shell's own state.

use std::rc::Rc;

use super::scope::ARGUMENTS;
use super::state::Shell;
use super::{Outcome, Truth, zsh};
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{self, ENVIRONMENT, UNKNOWN};
use crate::effects::programs::{Args, formatted};

impl Shell<'_> {
    pub(super) fn builtin_or_program(&mut self, argv: &[&str], stdin: Option<&str>) -> Outcome {
        let words = &argv[1..];
        self.jobs.waits += usize::from(listed("wait sleep read", argv[0]));
        self.dialect.note_difference(listed(zsh::KEYWORDS, argv[0]));
        match argv[0] {
            "cd" | "pushd" | "chdir" => {
                return self.cd(Args::leading(words, "").operands.first().copied());
            }
            "popd" => {
                self.scope.folders =
                    self.scope.previous_folders.pop().unwrap_or_else(|| self.scope.folders.clone())
            }
            "eval" => {
                let code = words.join(" ");
                self.scope.has_unseen_variables |=
                    code.lines().any(|line| line.starts_with(marks::is_opaque));
                return self.on_this_line(|shell| shell.evaluate(&marks::unglobbed(&code), stdin));
            }
            "let" => {
                for expression in words {
                    self.arithmetic(expression);
                }
            }
            "getopts" if words.len() > 1 => {
                return self.next_option(words[0], words[1], &words[2..]).into();
            }
            modifier if listed(zsh::MODIFIERS, modifier) && !words.is_empty() => {
                return self.nested(|shell| shell.builtin_or_program(words, stdin));
            }
            "source" | "." => return self.source(words, stdin),
            "trap" => Rc::make_mut(&mut self.scope.traps)
                .extend(Args::leading(words, "").operands.first().map(|code| code.to_string())),
            "set" if words.is_empty() => return ENVIRONMENT.to_owned().into(),
            "set" => self.set_options(words),
            "shift" => self.shift(words.first().map_or(Some(1), |count| count.parse().ok())),
            "unset" => Args::leading(words, "")
                .operands
                .iter()
                .for_each(|name| *self.scope.set(name, []) = true),
            "read" | "mapfile" | "readarray" => return self.read_variables(argv, stdin),
            "printf" if words.first() == Some(&"-v") && words.len() > 2 => {
                _ = self.scope.set(words[1], [formatted(&words[2..]).to_string()])
            }
            ":" | "true" => return self.decided(Some(true)).into(),
            "false" => return self.decided(Some(false)).into(),
            "test" | "[" => {
                return Truth::of(self.test(words.strip_suffix(&["]"]).unwrap_or(words))).into();
            }
            "command" | "type" | "which" | "hash"
                if argv[0] != "command" || Args::leading(words, "").has("-v -V") =>
            {
                return self.look_up(&Args::leading(words, "").operands);
            }
            "builtin" | "command"
                if words
                    .first()
                    .is_some_and(|name| listed("cd pushd popd eval source .", name)) =>
            {
                return self.nested(|shell| shell.builtin_or_program(words, stdin));
            }
            program if program.contains('/') && program.contains(marks::is_glob) => {
                let programs = self.each_match(program);
                let outputs = programs.iter().map(|program| {
                    self.run(&[&[program.as_str()], words].concat(), stdin).to_string()
                });
                return outputs.collect::<String>().into();
            }
            _ => return self.run(argv, stdin).to_string().into(),
        }
        Outcome::default()
    }

    fn cd(&mut self, target: Option<&str>) -> Outcome {
        let before = self.scope.clone();
        let target = match target {
            Some("-") => self.variable_text("OLDPWD"),
            Some(target) => target.to_owned(),
            None => self.variable_text("HOME"),
        };
        let exists = self.scope.folders.len() == 1 && self.is_folder(&target);
        self.enter(&target);
        self.scope.previous_folders.push(before.folders.clone());
        // A glob's match or a folder that `find` reported is there, whatever its name.
        let is_sure = exists
            || target.contains(marks::is_glob)
            || target.contains(marks::BELOW)
            || self.mounts.is_some();
        if is_sure {
            Truth::Yes.into()
        } else {
            Outcome { failed: Some(before), ..Outcome::default() }
        }
    }

    fn set_options(&mut self, words: &[&str]) {
        let args = Args::leading(words, "-o=");
        self.scope.exits_on_error |=
            args.has("-e") || args.values("-o").any(|option| option == "errexit");
        self.scope.exits_on_unset |=
            args.has("-u") || args.values("-o").any(|option| option == "nounset");
        if words.iter().any(|word| word.starts_with('+')) {
            self.scope.exits_on_unset &= !words.contains(&"+u");
            self.scope.exits_on_error &= !words.contains(&"+e");
        } else if !args.operands.is_empty() || words.contains(&"--") {
            let script = self.scope.get(ARGUMENTS).unwrap_or(UNKNOWN);
            let arguments: Vec<String> =
                [script].iter().chain(&args.operands).map(|word| word.to_string()).collect();
            self.scope.set(ARGUMENTS, arguments);
        }
    }

    /// After a shift by an unknown count, each position may hold any of the arguments.
    fn shift(&mut self, count: Option<usize>) {
        let Some(arguments) = self.scope.variables.get(ARGUMENTS) else { return };
        let Some(count) = count else {
            let mut values = arguments.values.to_vec();
            for value in values.iter_mut().skip(1) {
                *value = super::derived(value);
            }
            self.scope.set(ARGUMENTS, values);
            return;
        };
        let kept = arguments
            .values
            .iter()
            .enumerate()
            .filter(|(position, _)| *position == 0 || *position > count);
        let kept: Vec<String> = kept.map(|(_, value)| value.clone()).collect();
        self.scope.set(ARGUMENTS, kept);
    }

    fn read_variables(&mut self, argv: &[&str], stdin: Option<&str>) -> Outcome {
        let args = Args::leading(
            &argv[1..],
            if argv[0] == "read" { "-d= -n= -N= -p= -t= -u=" } else { "-d= -n=" },
        );
        let input = stdin.unwrap_or(UNKNOWN);
        let lines: Vec<String> = input.lines().map(str::to_owned).collect();
        let values = match (argv[0], lines.len(), args.operands.len()) {
            ("mapfile" | "readarray", ..) | ("read", 1, ..=1) => lines,
            // One of several known lines: a glob that covers them all would be wrong only for a path that climbs.
            ("read", _, ..=1)
                if !lines.is_empty()
                    && !input.contains(marks::is_opaque)
                    && lines.iter().all(|line| is_local(line)) =>
            {
                vec![marks::BELOW.to_owned()]
            }
            _ => vec![super::derived(input)],
        };
        for name in args.operands.iter().chain(args.operands.is_empty().then_some(&"REPLY")) {
            self.scope.set(name, values.clone());
        }
        Outcome::default()
    }

    /// `getopts`. It follows options that are given one to a word, and leaves any other unknown.
    fn next_option(&mut self, letters: &str, name: &str, given: &[&str]) -> Truth {
        let arguments: Vec<String> = match self.scope.variables.get(ARGUMENTS) {
            _ if !given.is_empty() => given.iter().map(|word| word.to_string()).collect(),
            Some(arguments) => arguments.values.iter().skip(1).cloned().collect(),
            None => vec![UNKNOWN.to_owned()],
        };
        let position = self
            .scope
            .get("OPTIND")
            .filter(|text| !text.is_empty())
            .unwrap_or("1")
            .parse::<usize>();
        if let Ok(position @ 1..) = position {
            let word = arguments.get(position - 1).map_or("", String::as_str);
            if marks::is_known(word) && (!word.starts_with('-') || word == "-" || word == "--") {
                return self.decided(Some(false));
            }
            if let Some(letter) = word.strip_prefix('-').filter(|letter| letter.len() == 1) {
                let takes_value = letters.contains(&format!("{letter}:"));
                let value = if takes_value { arguments.get(position).cloned() } else { None };
                self.scope
                    .set(name, [if letters.contains(letter) { letter } else { "?" }.to_owned()]);
                self.scope.set("OPTARG", [value.unwrap_or_default()]);
                self.scope.set("OPTIND", [(position + 1 + usize::from(takes_value)).to_string()]);
                return self.decided(Some(true));
            }
        }
        for variable in [name, "OPTARG", "OPTIND"] {
            self.scope.set(variable, [UNKNOWN.to_owned()]);
        }
        Truth::Maybe
    }

    /// `command -v`, `which` and their kin.
    fn look_up(&mut self, names: &[&str]) -> Outcome {
        let find = |name: &&str| match *name {
            "harness" => self
                .analysis
                .world()
                .env
                .find_program(name)
                .or_else(|| std::env::current_exe().ok()),
            _ => self.analysis.world().env.find_program(name),
        };
        let found: Vec<_> = names.iter().map(find).collect();
        let line = |path: &Option<std::path::PathBuf>| {
            path.as_ref().map_or(UNKNOWN.to_owned(), |path| format!("{}\n", path.display()))
        };
        // The agent's shell may have a longer PATH than the hook, so a missing program proves nothing.
        let truth = self.decided(found.iter().all(Option::is_some).then_some(true));
        Outcome { truth, ..found.iter().map(line).collect::<String>().into() }
    }
}

fn is_local(path: &str) -> bool {
    !path.starts_with('/') && !path.contains("..")
}
