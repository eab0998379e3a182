//! The command line of just.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::modules::FILE_NAMES;
use super::state::{Just, Options};
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::read_each_way;

const OPTIONS: &str = "-f= -d= -E= --justfile= --working-directory= --dotenv-path= --shell= \
    --dotenv-filename= --shell-arg= --color= --command-color= --chooser= --tempdir= --ceiling= \
    --timestamp-format= --list-heading= --list-prefix= --dump-format= --completions= --group=";
/// With these, just only shows something.
const RUNS_NOTHING: &str = "-l -s -n -h -V -e --list --show --dry-run --help --version --edit \
    --summary --dump --json --fmt --init --variables --groups --completions --changelog --man \
    --usage --choose";

/// `just`, with the recipes that it names and their dependencies.
pub fn just(context: &mut dyn Context, call: Call) -> Option<Word> {
    let words = with_plain_overrides(call.words);
    let words = marks::strs(&words);
    let mut options = Options::default();
    let mut own = Vec::new();
    let mut words = words.as_slice();
    // Options and overrides may take turns until the first recipe is named.
    while let Some(first) = words.first().filter(|first| is_leading(first)) {
        let operands = Args::leading(words, OPTIONS).operands.len();
        let (leading, rest) = words.split_at((words.len() - operands).max(1));
        match first.split_once('=') {
            Some((name, value)) if !name.starts_with('-') => {
                options.overrides.push((name.to_owned(), value.to_owned()));
            }
            _ => own.extend(leading),
        }
        words = rest;
    }
    let args = Args::gnu(&own, OPTIONS);
    if args.has(RUNS_NOTHING) {
        return None;
    }
    let mut words = words.to_vec();
    let file = find_file(context, &args, &mut words)?;
    let absolute = |path: &str| context.absolute(path).first().map(Word::to_string);
    options.invocation_folder = absolute(".")?.trim_end_matches("/.").to_owned();
    options.working_folder = args.value("-d --working-directory").and_then(absolute);
    options.dotenv_file = args.value("-E --dotenv-path --dotenv-filename").map(str::to_owned);
    options.skips_dotenv = args.has("--no-dotenv");
    options.skips_dependencies = args.has("--no-deps");
    let mut missing = Vec::new();
    let output = read_each_way(context, &file, &mut |runner| {
        let (modules, started) = (HashMap::new(), HashSet::new());
        let (options, root) = (&options, Rc::clone(&file));
        let mut just = Just { runner, options, root, modules, started, missing: Vec::new() };
        run(&mut just, &args, &words);
        missing.append(&mut just.missing);
    });
    for name in &missing {
        context.check_recipe_name(name);
    }
    Some(output)
}

fn run(just: &mut Just, args: &Args, words: &[&str]) {
    loop {
        let root = just.module(&Rc::clone(&just.root));
        if args.has("-c --command") {
            let setup = root.setup.borrow().clone();
            return just.runner.run(&root.file.line(1), &shell_words::join(words), &setup);
        }
        if args.has("--evaluate") || just.run_all(&root, words) || !root.justfile.is_on("fallback")
        {
            return;
        }
        let Some(above) = root.file.folder().parent() else { return };
        match RecipeFile::nearest(just.runner.context, &above.to_string_lossy(), FILE_NAMES) {
            Some(next) if !just.modules.contains_key(&next.path) => just.root = next,
            _ => return,
        }
    }
}

/// The words with `NAME=value` in place of each `--set NAME value`.
fn with_plain_overrides(mut words: &[&str]) -> Vec<String> {
    let mut plain = Vec::new();
    loop {
        words = match words {
            ["--set", name, value, rest @ ..] => {
                plain.push(format!("{name}={value}"));
                rest
            }
            [word, rest @ ..] => {
                plain.push((*word).to_owned());
                rest
            }
            [] => return plain,
        };
    }
}

fn is_leading(word: &str) -> bool {
    word.starts_with('-') || word.contains('=')
}

/// The justfile. A first word such as `web/build` names its folder, and loses that part.
fn find_file(
    context: &mut dyn Context,
    args: &Args,
    words: &mut Vec<&str>,
) -> Option<Rc<RecipeFile>> {
    if let Some(path) = args.value("-f --justfile") {
        return RecipeFile::named(context, path);
    }
    if args.has("-g --global-justfile") {
        let home = context.world().home.clone();
        return RecipeFile::first_in(context, &home.join(".config/just"), FILE_NAMES)
            .or_else(|| RecipeFile::first_in(context, &home, FILE_NAMES));
    }
    let mut folder = ".";
    if !args.has("-c --command")
        && let Some((path, recipe)) = words.first().and_then(|first| first.rsplit_once('/'))
    {
        folder = path;
        words.splice(..1, Some(recipe).filter(|name| !name.is_empty()));
    }
    RecipeFile::nearest(context, folder, FILE_NAMES)
}
