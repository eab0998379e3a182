//! The builtins that change the shell's own state.

use std::path::Path;
use std::rc::Rc;

use super::scope::ARGUMENTS;
use super::{Outcome, Truth};
use crate::effects::analysis::Analysis;
use crate::effects::marks::{self, ENVIRONMENT, UNKNOWN};
use crate::effects::programs::{Args, formatted};
use crate::support::text::listed;
use crate::world::paths;

impl Analysis<'_> {
    pub(super) fn builtin_or_program(&mut self, argv: &[&str], stdin: Option<&str>) -> Outcome {
        let words = &argv[1..];
        match argv[0] {
            "cd" | "pushd" | "chdir" => return self.cd(Args::leading(words, "").operands.first().copied()),
            "popd" => {
                self.scope.folders = self.scope.previous_folders.pop().unwrap_or_else(|| self.scope.folders.clone())
            }
            "eval" => return self.on_this_line(|shell| shell.evaluate(&marks::unglobbed(&words.join(" ")), stdin)),
            "source" | "." => return self.source(words, stdin),
            "trap" => Rc::make_mut(&mut self.scope.traps)
                .extend(Args::leading(words, "").operands.first().map(|code| code.to_string())),
            "set" if words.is_empty() => return ENVIRONMENT.to_owned().into(),
            "set" => self.set_options(words),
            "shift" => self.shift(words.first().and_then(|count| count.parse().ok()).unwrap_or(1)),
            "unset" => Args::leading(words, "").operands.iter().for_each(|name| *self.scope.set(name, []) = true),
            "read" | "mapfile" | "readarray" | "getopts" => return self.read_variables(argv, stdin),
            "printf" if words.first() == Some(&"-v") && words.len() > 2 => {
                _ = self.scope.set(words[1], [formatted(&words[2..])])
            }
            ":" | "true" => return self.decided(Some(true)).into(),
            "false" => return self.decided(Some(false)).into(),
            "test" | "[" => return Truth::of(self.test(words.strip_suffix(&["]"]).unwrap_or(words))).into(),
            "command" | "type" | "which" | "hash" if argv[0] != "command" || Args::leading(words, "").has("-v -V") => {
                return self.look_up(&Args::leading(words, "").operands);
            }
            "builtin" | "command" if words.first().is_some_and(|name| listed("cd pushd popd eval source .", name)) => {
                return self.nested(|shell| shell.builtin_or_program(words, stdin));
            }
            _ => return self.run(argv, stdin).into(),
        }
        Outcome::default()
    }

    fn cd(&mut self, target: Option<&str>) -> Outcome {
        let before = self.scope.clone();
        let target = match target {
            Some("-") => self.variable("OLDPWD"),
            Some(target) => target.to_owned(),
            None => self.variable("HOME"),
        };
        let exists = self.scope.folders.len() == 1 && self.is_folder(&target);
        self.enter(&target);
        self.scope.previous_folders.push(before.folders.clone());
        // A glob's match or a folder that `find` reported is there, whatever its name.
        let is_sure =
            exists || target.contains(marks::is_glob) || target.contains(marks::BELOW) || self.container.is_some();
        if is_sure { Truth::Yes.into() } else { Outcome { failed: Some(before), ..Outcome::default() } }
    }

    /// Moves to a folder, as `cd` or an option such as `git -C` does.
    pub fn enter(&mut self, folder: &str) {
        let tidy = |folder: String| match folder.contains(marks::is_opaque) || folder.contains(marks::BELOW) {
            true => folder,
            false => paths::normalized(Path::new(&folder)).to_string_lossy().into_owned(),
        };
        let mut folders: Vec<String> = self.absolute(folder).into_iter().map(tidy).collect();
        folders.dedup();
        self.scope.folders = folders.into();
    }

    fn set_options(&mut self, words: &[&str]) {
        let args = Args::leading(words, "-o=");
        self.scope.exits_on_error |= args.has("-e") || args.values("-o").any(|option| option == "errexit");
        if words.iter().any(|word| word.starts_with('+')) {
            self.scope.exits_on_error &= !words.contains(&"+e");
        } else if !args.operands.is_empty() || words.contains(&"--") {
            let script = self.scope.get(ARGUMENTS).unwrap_or(UNKNOWN);
            let arguments: Vec<String> = [script].iter().chain(&args.operands).map(|word| word.to_string()).collect();
            self.scope.set(ARGUMENTS, arguments);
        }
    }

    fn shift(&mut self, count: usize) {
        let Some(arguments) = self.scope.variables.get(ARGUMENTS) else { return };
        let kept = arguments.values.iter().enumerate().filter(|(position, _)| *position == 0 || *position > count);
        let kept: Vec<String> = kept.map(|(_, value)| value.clone()).collect();
        self.scope.set(ARGUMENTS, kept);
    }

    fn read_variables(&mut self, argv: &[&str], stdin: Option<&str>) -> Outcome {
        let args = Args::leading(&argv[1..], if argv[0] == "read" { "-d= -n= -N= -p= -t= -u=" } else { "-d= -n=" });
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
            _ => vec![marks::derived(input)],
        };
        for name in args.operands.iter().chain(args.operands.is_empty().then_some(&"REPLY")) {
            self.scope.set(name, values.clone());
        }
        if argv[0] == "getopts" { Truth::Maybe.into() } else { Outcome::default() }
    }

    /// `command -v`, `which` and their kin.
    fn look_up(&mut self, names: &[&str]) -> Outcome {
        let find = |name: &&str| match *name {
            "harness" => self.world.env.find_program(name).or_else(|| std::env::current_exe().ok()),
            _ => self.world.env.find_program(name),
        };
        let found: Vec<_> = names.iter().map(find).collect();
        let line = |path: &Option<std::path::PathBuf>| {
            path.as_ref().map_or(UNKNOWN.to_owned(), |path| format!("{}\n", path.display()))
        };
        // The agent's shell may have a longer PATH than the hook, so a missing program proves nothing.
        let truth = self.decided(found.iter().all(Option::is_some).then_some(true));
        Outcome { stdout: found.iter().map(line).collect(), truth, failed: None }
    }
}

fn is_local(path: &str) -> bool {
    !path.starts_with('/') && !path.contains("..")
}
