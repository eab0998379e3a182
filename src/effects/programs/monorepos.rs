//! Turborepo and Lerna, which run a script in each package of a workspace.

use std::collections::BTreeSet;

use super::args::Args;
use super::call::Call;
use super::package_scripts::run_script;
use super::workspaces::{in_each, members};
use crate::base::text::listed;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::Word;
use crate::effects::recipes::{RecipeFile, entries_of, items_of, parse_json, text_of};

const TURBO_OPTIONS: &str = "-F= --filter= --cwd= --concurrency= --cache= --cache-dir= \
    --env-mode= --log-order= --log-prefix= --output-logs= --ui= --team= --token=";
/// Commands of Turborepo itself, which win over a task of the same name.
const TURBO_COMMANDS: &str = "bin boundaries completion daemon docs gen generate info link login \
    logout ls prune query scan telemetry unlink";
const LERNA_OPTIONS: &str = "--scope= --ignore= --concurrency= --loglevel= --npm-client=";
/// What Turborepo calls the package at the top of the workspace.
const TOP_PACKAGE: &str = "//";

/// `turbo run TASK…`, with the tasks that they depend on.
pub fn turbo(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, TURBO_OPTIONS);
    let (own, passed) = args.operands.split_at(args.before_dashes.unwrap_or(args.operands.len()));
    if args.has("-h --help --version --dry --dry-run --graph")
        || listed(TURBO_COMMANDS, args.first())
    {
        return None;
    }
    let named = if let ["run" | "watch", rest @ ..] = own { rest } else { own };
    let file =
        RecipeFile::nearest(context, args.value("--cwd").unwrap_or("."), "turbo.json turbo.jsonc")?;
    file.check_content(context);
    let mut filters: Vec<&str> = args.values("-F --filter").collect();
    if filters.is_empty() {
        filters.push("*");
    }
    Some(context.in_child(|context| {
        context.enter(&file.beside(""));
        let is_single = members(context, &["*"], "package.json").is_empty();
        let chosen = members(context, &filters, "package.json");
        let mut output = Word::default();
        for task in with_dependencies(&file, named) {
            context.check_recipe_name(&task);
            let arguments = if named.contains(&task.as_str()) { passed } else { &[] };
            let (package, script) = task.split_once('#').unwrap_or(("", &task));
            let folders = match package {
                // There, a script that starts turbo would only start itself again.
                "" if is_single && !context.is_in_script() => vec![file.folder().to_owned()],
                "" => chosen.clone(),
                TOP_PACKAGE => vec![file.folder().to_owned()],
                _ => members(context, &[package], "package.json"),
            };
            output += &in_each(context, &folders, &|context| {
                run_script(context, script, arguments).unwrap_or_default()
            });
        }
        output
    }))
}

/// The named tasks, and all that `turbo.json` has run with them.
fn with_dependencies(file: &RecipeFile, named: &[&str]) -> BTreeSet<String> {
    let settings = parse_json(&file.text).unwrap_or_default();
    let mut waiting: Vec<_> =
        entries_of(&settings["tasks"]).chain(entries_of(&settings["pipeline"])).collect();
    let mut pending: Vec<String> = named.iter().map(|task| task.to_string()).collect();
    let mut tasks = BTreeSet::new();
    while let Some(task) = pending.pop() {
        if !tasks.insert(task.clone()) {
            continue;
        }
        // The settings of `build` hold for `web#build`, and the other way round.
        let is_meant =
            |name: &str| name == task || script_of(name) == task || name == script_of(&task);
        for (name, definition) in waiting.extract_if(.., |(name, _)| is_meant(name)) {
            let others = ["dependsOn", "with"].iter().flat_map(|key| items_of(&definition[key]));
            pending.extend(others.map(|other| text_of(other).trim_start_matches('^').to_owned()));
            if name.starts_with(TOP_PACKAGE) {
                pending.push(name.clone());
            }
        }
    }
    tasks
}

fn script_of(task: &str) -> &str {
    task.split_once('#').map_or(task, |(_, script)| script)
}

/// `lerna run SCRIPT` and `lerna exec COMMAND`.
pub fn lerna(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, LERNA_OPTIONS);
    let [verb @ ("run" | "exec"), first, rest @ ..] = args.operands.as_slice() else { return None };
    let mut filters: Vec<&str> = args.values("--scope").collect();
    if filters.is_empty() {
        filters.push("*");
    }
    let chosen = members(context, &filters, "package.json");
    Some(in_each(context, &chosen, &|context| {
        if *verb == "exec" {
            return context.shell(&args.after(1).join(" "), Invocation::default());
        }
        context.check_recipe_name(first);
        let run = |script| context.in_child(|context| run_script(context, script, rest));
        first.split(',').filter_map(run).collect()
    }))
}
