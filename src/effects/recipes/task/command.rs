//! The command line of Task.

use std::rc::Rc;

use super::files::{FILE_NAMES, Taskfile};
use super::tasks::Tasks;
use super::template::Vars;
use super::variables::Scope;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::{Setup, read_each_way};

const OPTIONS: &str = "-d= -t= -o= -C= -I= --dir= --taskfile= --output= --concurrency= \
    --interval= --sort= --timeout= --completion= --output-group-begin= --output-group-end=";
/// With these, Task only shows something.
const RUNS_NOTHING: &str =
    "-l -a -i -h --list --list-all --init --help --version --summary --completion --experiments";

/// `task`, with the tasks that it names and all that they call. `None` without a Taskfile.
pub fn task(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, OPTIONS);
    if args.has(RUNS_NOTHING) {
        return None;
    }
    let file = find_file(context, &args)?;
    let (own, passed) = args.operands.split_at(args.before_dashes.unwrap_or(args.operands.len()));
    let overrides: Vec<_> = own.iter().filter_map(|word| word.split_once('=')).collect();
    let mut names: Vec<&str> = own.iter().copied().filter(|word| !word.contains('=')).collect();
    if names.is_empty() {
        names.push("default");
    }
    for name in &names {
        context.check_recipe_name(name);
    }
    let root = file.folder().to_string_lossy().into_owned();
    let setup = Setup { folder: Some(root.clone()), ..Setup::default() };
    let mut scope = Scope { line: file.line(1), vars: Vars::new(), setup };
    scope.set("ROOT_DIR", root);
    scope.set("ROOT_TASKFILE", file.path.to_string_lossy());
    scope.set("USER_WORKING_DIR", context.variable("PWD").as_str());
    scope.set("TASK_EXE", "task");
    scope.set("CLI_ARGS", shell_words::join(passed));
    scope.set("CLI_ARGS_LIST", passed);
    Some(read_each_way(context, &file, &mut |runner| {
        let Some(root) = Taskfile::load(runner, &file, scope.clone(), &overrides) else { return };
        let mut tasks = Tasks::new(runner, Rc::clone(&root), args.has("-n --dry --status"));
        for name in &names {
            tasks.call(&root, name, Vars::new());
        }
    }))
}

fn find_file(context: &mut dyn Context, args: &Args) -> Option<Rc<RecipeFile>> {
    let home = context.world().home.to_string_lossy().into_owned();
    let folder =
        if args.has("-g --global") { &home } else { args.value("-d --dir").unwrap_or(".") };
    let Some(path) = args.value("-t --taskfile") else {
        return RecipeFile::nearest(context, folder, FILE_NAMES);
    };
    let path = context.source_of_commands(path)?;
    RecipeFile::first_in(context, &path, FILE_NAMES)
        .or_else(|| RecipeFile::at(context, &path.to_string_lossy()))
}
