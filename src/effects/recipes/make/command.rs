//! Make's command line.

use std::rc::Rc;

use super::state::{Make, Options, Source};
use super::syntax::Assignment;
use crate::base::diagnostics::Logged;
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::read_each_way;

const OPTIONS: &str = "-C= -f= -I= -o= -W= -E= -j? -l? -O? --directory= --file= --makefile= \
    --include-dir= --old-file= --assume-old= --what-if= --new-file= --assume-new= --eval= \
    --just-print --dry-run --recon --touch --question --always-make --environment-overrides";
const FILE_NAMES: &str = "GNUmakefile makefile Makefile";
const DRY_RUN: &str = "-n -t -q --just-print --dry-run --recon --touch --question";

/// `make`, with the recipes of its goals and of their prerequisites.
pub fn make(context: &mut dyn Context, call: Call) -> Option<Word> {
    let inherited = inherited_words(context);
    let words = [&marks::strs(&inherited), call.words].concat();
    let args = Args::gnu(&words, OPTIONS);
    if args.has("-h -v --help --version") {
        return None;
    }
    let (assignments, mut goals): (Vec<&str>, Vec<&str>) =
        args.operands.iter().partition(|word| Assignment::parse(word).is_some());
    goals.retain(|goal| !is_job_count(goal, &words));
    context.in_child(|context| {
        for folder in args.values("-C --directory") {
            context.enter(folder);
        }
        let folder = context.source_of_commands(".")?;
        let files = named_files(context, &args, call.stdin)
            .or_else(|| Some(vec![RecipeFile::first_in(context, &folder, FILE_NAMES)?]))?;
        let first = files.first()?;
        for goal in &goals {
            context.check_recipe_name(goal);
        }
        let options = Options {
            folder,
            include_folders: args.values("-I --include-dir").map(str::to_owned).collect(),
            is_dry_run: args.has(DRY_RUN),
            makes_all: args.has("-B -W --always-make --what-if --new-file --assume-new"),
            environment_wins: args.has("-e --environment-overrides"),
        };
        Some(read_each_way(context, first, &mut |runner| {
            runner.export("MAKEFLAGS", &flags_to_pass_on(&options, &assignments));
            let mut make = Make::new(runner, options.clone(), first.line(1));
            make.set_defaults(&goals);
            for assignment in assignments.iter().filter_map(|word| Assignment::parse(word)) {
                make.assign(&assignment, Source::CommandLine);
            }
            for text in args.values("-E --eval") {
                make.read_text(text);
            }
            for file in &files {
                make.read_file(file);
            }
            make.build(&goals);
        }))
    })
}

/// The options and variables that `MAKEFLAGS` hands down from another make.
fn inherited_words(context: &mut dyn Context) -> Vec<String> {
    let flags = context.variable("MAKEFLAGS");
    let mut words = shell_words::split(&flags).logged().unwrap_or_default();
    if let Some(letters) = words.first_mut()
        && letters.chars().all(|c| c.is_ascii_alphabetic())
    {
        letters.insert(0, '-');
    }
    words.retain(|word| word != "--" && (word.starts_with('-') || word.contains('=')));
    words
}

fn flags_to_pass_on(options: &Options, assignments: &[&str]) -> String {
    let mut words = Vec::new();
    words.extend(options.is_dry_run.then_some("-n"));
    words.extend(options.makes_all.then_some("-B"));
    words.extend(options.environment_wins.then_some("-e"));
    words.extend(assignments);
    shell_words::join(words)
}

/// Whether an operand is really the number after `-j`, which may stand apart from it.
fn is_job_count(operand: &str, words: &[&str]) -> bool {
    let is_number = !marks::is_known(operand) || operand.parse::<u32>().is_ok();
    let follows_option = |pair: &[&str]| matches!(pair[0], "-j" | "--jobs" | "-l");
    is_number && words.windows(2).any(|pair| pair[1] == operand && follows_option(pair))
}

/// The files that `-f` names, if it is given.
fn named_files(
    context: &mut dyn Context,
    args: &Args,
    stdin: Option<&str>,
) -> Option<Vec<Rc<RecipeFile>>> {
    const FILE: &str = "-f --file --makefile";
    args.value(FILE)?;
    let mut files = Vec::new();
    for path in args.values(FILE) {
        files.extend(match path {
            "-" | "/dev/stdin" => {
                stdin.map(|text| RecipeFile::new(context, "/dev/stdin".into(), text))
            }
            _ => RecipeFile::named(context, path),
        });
    }
    Some(files)
}
