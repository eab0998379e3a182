//! The tasks of Pixi.

use serde_json::Value;

use super::manifest::{Manifest, Scripts, with_arguments, words_of};
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::runner::{Runner, Variables, value_of};
use crate::effects::recipes::values::{entries_of, items_of, text_of};

const OPTIONS: &str = "-e= -m= --environment= --manifest-path= --color=";

/// `pixi run NAME`, with the tasks that it depends on. `None` if there is no such task.
pub fn pixi(context: &mut dyn Context, call: Call) -> Option<Word> {
    let leading = Args::leading(call.words, OPTIONS);
    let ["run" | "r", words @ ..] = leading.operands.as_slice() else { return None };
    let own = Args::leading(words, OPTIONS);
    match own.operands.as_slice() {
        _ if own.has("-n --dry-run") => None,
        // One text is a task's name, or a task with its arguments, or a command.
        [text] if text.contains(char::is_whitespace) => {
            run_task(context, &own, &[text]).or_else(|| {
                run_task(context, &own, &marks::strs(&words_of(text)));
                Some(context.shell(text, Invocation::default()))
            })
        }
        words => run_task(context, &own, words),
    }
}

/// Runs the task that the first word names. `None` if there is none.
fn run_task(context: &mut dyn Context, options: &Args, words: &[&str]) -> Option<Word> {
    let (&name, arguments) = words.split_first()?;
    let start = options.value("-m --manifest-path").unwrap_or(".");
    let manifest = Manifest::find(context, start, "pixi.toml pyproject.toml", "pixi")?;
    context.check_recipe_or_command(name);
    if definitions(&manifest.settings, name).is_empty() {
        return None;
    }
    Some(manifest.run(context, &|scripts| run(scripts, name, arguments)))
}

/// Each definition of a task, in any feature and for any platform but Windows.
fn definitions<'v>(table: &'v Value, name: &str) -> Vec<&'v Value> {
    let mut found = Vec::from_iter(table["tasks"].get(name));
    let targets = entries_of(&table["target"]).filter(|(target, _)| !target.starts_with("win"));
    for (_, inner) in entries_of(&table["feature"]).chain(targets) {
        found.extend(definitions(inner, name));
    }
    found
}

fn run(scripts: &mut Scripts, name: &str, arguments: &[&str]) {
    scripts.once(name, arguments, &mut |scripts| {
        for task in definitions(&scripts.manifest.settings, name) {
            run_definition(scripts, name, task, arguments);
        }
    });
}

fn run_definition(scripts: &mut Scripts, name: &str, task: &Value, arguments: &[&str]) {
    let mut parameters = Variables::new();
    for (position, parameter) in items_of(&task["args"]).iter().enumerate() {
        let default = parameter["default"].as_str().unwrap_or(UNKNOWN);
        let value = arguments.get(position).copied().unwrap_or(default);
        parameters.push((text_of(parameter.get("arg").unwrap_or(parameter)), value.to_owned()));
    }
    let is_alias = items_of(task).iter().all(|step| step.get("task").is_some());
    let listed = task.get("depends-on").unwrap_or(&task["depends_on"]);
    for dependency in items_of(if is_alias { task } else { listed }) {
        let given = items_of(&dependency["args"]).iter();
        let given: Vec<String> =
            given.map(|it| filled(scripts.runner, &text_of(it), &parameters)).collect();
        run(scripts, &text_of(dependency.get("task").unwrap_or(dependency)), &marks::strs(&given));
    }
    if is_alias || (task.is_object() && task.get("cmd").is_none()) {
        return;
    }
    let words: Vec<String> =
        items_of(task.get("cmd").unwrap_or(task)).iter().map(text_of).collect();
    let rest = arguments.get(parameters.len()..).unwrap_or_default();
    let mut setup = scripts.setup();
    setup.exports.push(("PIXI_PROJECT_ROOT".to_owned(), scripts.manifest.file.beside(".")));
    scripts.configure(&mut setup, task);
    let code = filled(scripts.runner, &words.join(" "), &parameters);
    scripts.command(name, &with_arguments(&code, rest), &setup);
}

/// A text with a parameter's value for each `{{ name }}`. Any other expression is unknown.
fn filled(runner: &mut Runner, text: &str, parameters: &Variables) -> String {
    let mut parts = text.split("{{");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once("}}").unwrap_or(("", part));
        let value = value_of(parameters, name.trim()).unwrap_or(UNKNOWN);
        if !runner.allows(filled.len()) {
            break;
        }
        filled += value;
        filled += rest;
    }
    filled
}
