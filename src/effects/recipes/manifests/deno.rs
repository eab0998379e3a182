//! The tasks of `deno.json`.

use super::manifest::{Manifest, Scripts, with_arguments};
use crate::base::pattern::wildcard;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, package_scripts, workspaces};
use crate::effects::recipes::runner::Setup;
use crate::effects::recipes::values::{entries_of, items_of, text_of};

const OPTIONS: &str = "-c= -f= -L= --config= --cwd= --filter= --log-level= --eval";
const FILE_NAMES: &str = "deno.json deno.jsonc";

/// A call of `deno` that runs a task. `None` for any other.
pub fn deno_task(context: &mut dyn Context, words: &[&str]) -> Option<Word> {
    let leading = Args::leading(words, OPTIONS);
    let args = Args::leading(leading.after(1), OPTIONS);
    let (&name, arguments) = args.operands.split_first()?;
    // `deno run` looks for a task if no file has that name.
    let is_task = leading.first() == "task"
        || (leading.first() == "run"
            && !name.contains(['.', '/'])
            && name != "-"
            && context.exact(name).is_some_and(|path| !context.prior().exists(&path))
            && (manifest_with(context, FILE_NAMES, name).is_some()
                || package_scripts::folder_with(context, name).is_some()));
    if !is_task {
        return None;
    }
    if args.has("--eval") {
        return Some(context.shell(&with_arguments(name, arguments), Invocation::default()));
    }
    context.check_recipe_name(name);
    let mut output = Word::default();
    let mut filters: Vec<&str> = args.values("-f --filter").collect();
    if filters.is_empty() {
        output = run_here(context, &args);
        filters.extend(args.has("-r --recursive").then_some("*"));
    }
    let members = workspaces::members(context, &filters, &format!("{FILE_NAMES} package.json"));
    output += &workspaces::in_each(context, &members, &|context| run_here(context, &args));
    Some(output)
}

/// Runs the task that the first operand names, or else that script of `package.json`.
fn run_here(context: &mut dyn Context, args: &Args) -> Word {
    let (name, arguments) = (args.first(), args.after(1));
    let files = args.value("-c --config").unwrap_or(FILE_NAMES);
    // A member's script wins over a task of its workspace.
    let manifest = manifest_with(context, files, name).filter(|manifest| {
        let package = package_scripts::folder_with(context, name);
        package.is_none_or(|folder| manifest.file.folder().starts_with(folder))
    });
    let Some(manifest) = manifest else {
        return context.run(&[&["npm", "run", name, "--"], arguments].concat(), None);
    };
    manifest.run(context, &|scripts| {
        let mut setup = scripts.setup();
        setup.exports.push(("INIT_CWD".to_owned(), scripts.runner.environment("PWD")));
        if let Some(folder) = args.value("--cwd") {
            setup.folder = Some(folder.to_owned());
        }
        for task in tasks_named(&manifest, name) {
            run(scripts, task, arguments, &setup);
        }
    })
}

/// The nearest manifest if it has such a task, or else the one of its workspace if that has.
fn manifest_with(context: &mut dyn Context, files: &str, name: &str) -> Option<Manifest> {
    let nearest = Manifest::find(context, ".", files, "deno")?;
    if !tasks_named(&nearest, name).is_empty() {
        return Some(nearest);
    }
    let outer = Manifest::find(context, &nearest.file.beside(".."), FILE_NAMES, "deno")?;
    let is_workspace = outer.settings.get("workspace").is_some();
    (is_workspace && !tasks_named(&outer, name).is_empty()).then_some(outer)
}

/// `name` may have wildcards.
fn tasks_named<'m>(manifest: &'m Manifest, name: &str) -> Vec<&'m String> {
    let pattern = marks::as_pattern(name);
    let tasks = entries_of(&manifest.settings["tasks"]).map(|(task, _)| task);
    tasks.filter(|task| wildcard(&pattern, task)).collect()
}

fn run(scripts: &mut Scripts, name: &str, arguments: &[&str], setup: &Setup) {
    let task = &scripts.manifest.settings["tasks"][name];
    scripts.once(name, arguments, &mut |scripts| {
        for dependency in items_of(&task["dependencies"]) {
            run(scripts, &text_of(dependency), &[], setup);
        }
        if let Some(code) = task.as_str().or(task["command"].as_str()) {
            scripts.command(name, &with_arguments(code, arguments), setup);
        }
    });
}
