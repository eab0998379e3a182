//! The tasks of Poe the Poet.

use std::path::Path;

use serde_json::{Value, json};

use super::parameters::Parameters;
use crate::effects::Access;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::manifests::manifest::{Manifest, Scripts, with_arguments, words_of};
use crate::effects::recipes::runner::Setup;
use crate::effects::recipes::values::{command_of, entries_of, items_of, text_of};

const OPTIONS: &str = "-C= -e= -X= --directory= --root= --executor= --executor-opt=";
const FILE_NAMES: &str = "pyproject.toml poe_tasks.toml poe_tasks.yaml poe_tasks.json";
const EXTRA_ARGUMENTS: &str = "POE_EXTRA_ARGS";
const KINDS: [&str; 8] =
    ["cmd", "shell", "script", "expr", "ref", "sequence", "parallel", "switch"];

/// `poe NAME`, with the tasks that it refers to.
pub fn poe(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::leading(call.words, OPTIONS);
    if args.operands.is_empty() || args.has("-h -d --help --dry-run --version") {
        return None;
    }
    let start = args.value("-C --directory --root").unwrap_or(".");
    let mut manifest = Manifest::find(context, start, FILE_NAMES, "poe")?;
    context.check_recipe_name(args.first());
    add_included_tasks(context, &mut manifest);
    Some(manifest.run(context, &|scripts| {
        let mut setup = scripts.setup();
        setup.exports.push(("POE_ROOT".to_owned(), manifest.file.beside(".")));
        setup.exports.push(("POE_PWD".to_owned(), scripts.runner.environment("PWD")));
        setup.exports.push((EXTRA_ARGUMENTS.to_owned(), String::new()));
        scripts.configure(&mut setup, &manifest.settings);
        call_task(scripts, &args.operands, &setup);
    }))
}

fn add_included_tasks(context: &mut dyn Context, manifest: &mut Manifest) {
    let text_kind = text_kind_of(&manifest.settings);
    let mut tasks = serde_json::Map::new();
    let mut add = |settings: &Value, folder: Option<&str>| {
        let groups = entries_of(&settings["groups"]).map(|(_, group)| group);
        for table in std::iter::once(settings).chain(groups) {
            for (name, task) in entries_of(&table["tasks"]) {
                tasks.entry(name).or_insert_with(|| match folder {
                    Some(folder) => in_folder(folder, task, text_kind),
                    None => task.clone(),
                });
            }
        }
    };
    add(&manifest.settings, None);
    for include in items_of(&manifest.settings["include"]) {
        let path = manifest.file.beside(&text_of(include.get("path").unwrap_or(include)));
        if let Some(included) =
            RecipeFile::at(context, &path).and_then(|it| Manifest::of(it, "poe"))
        {
            included.file.note_use(context);
            add(&included.settings, include["cwd"].as_str());
        }
    }
    if let Value::Object(settings) = &mut manifest.settings {
        settings.insert("tasks".to_owned(), tasks.into());
    }
}

/// The definition of a task that is included with a folder of its own.
fn in_folder(folder: &str, task: &Value, text_kind: &str) -> Value {
    let mut moved = match task {
        Value::Object(_) => task.clone(),
        Value::Array(_) => json!({"sequence": task}),
        _ => json!({text_kind: task}),
    };
    moved["cwd"] = Path::new(folder).join(text_of(&task["cwd"])).to_string_lossy().into();
    moved
}

/// What a named task is whose definition is only a text.
fn text_kind_of(settings: &Value) -> &str {
    settings["default_task_type"].as_str().unwrap_or("cmd")
}

/// Runs the task that the first word names.
fn call_task(scripts: &mut Scripts, words: &[&str], setup: &Setup) {
    let Some((&name, arguments)) = words.split_first() else { return };
    let settings = &scripts.manifest.settings;
    let Some(task) = settings["tasks"].get(name) else { return };
    let text_kind = text_kind_of(settings);
    scripts.once(name, arguments, &mut |scripts| {
        run(scripts, Task { name, definition: task, text_kind }, arguments, setup);
    });
}

/// A task is a named one, or a step inside it.
#[derive(Clone, Copy)]
struct Task<'v> {
    name: &'v str,
    definition: &'v Value,
    /// What a definition is that is only a text.
    text_kind: &'v str,
}

fn run(scripts: &mut Scripts, task: Task, arguments: &[&str], outer: &Setup) {
    let Task { name, definition, text_kind } = task;
    let mut setup = outer.clone();
    scripts.configure(&mut setup, definition);
    // With parameters, only the words after `--` are left over for the command.
    let (declared, arguments) = match arguments.iter().position(|word| *word == "--") {
        _ if definition.get("args").is_none() => (&[][..], arguments),
        Some(dashes) => (&arguments[..dashes], &arguments[dashes + 1..]),
        None => (arguments, &[][..]),
    };
    let parameters = Parameters::of(&definition["args"], declared);
    setup.exports.extend(parameters.as_variables());
    // The steps of a sequence see those of the whole.
    if !arguments.is_empty() {
        setup.exports.push((EXTRA_ARGUMENTS.to_owned(), arguments.join(" ")));
    }
    for dependency in items_of(&definition["deps"]) {
        call_written(scripts, &text_of(dependency), &setup);
    }
    for (variable, used) in entries_of(&definition["uses"]) {
        call_written(scripts, &text_of(used), &setup);
        setup.exports.push((variable.clone(), UNKNOWN.to_owned()));
    }
    if let Some(file) = definition["capture_stdout"].as_str() {
        let file = scripts.runner.with_variables(file, &setup.exports);
        scripts.runner.context.file(Access::Overwrite, &scripts.manifest.file.beside(&file));
    }
    let bare_kind = if definition.is_array() { "sequence" } else { text_kind };
    let given = KINDS.into_iter().find_map(|kind| Some((kind, definition.get(kind)?)));
    let (kind, content) = given.unwrap_or((bare_kind, definition));
    match (kind, content.as_str()) {
        ("cmd", Some(code)) if code.contains(EXTRA_ARGUMENTS) => {
            scripts.command(name, &one_line(code), &setup)
        }
        ("cmd", Some(code)) => {
            scripts.command(name, &with_arguments(&one_line(code), arguments), &setup)
        }
        ("shell", Some(code)) => {
            setup.interpreter = command_of(&definition["interpreter"]).replace("posix", "sh");
            scripts.command(name, code, &setup);
        }
        ("script", Some(reference)) => {
            scripts.function(name, &parameters.given_to(reference), &setup)
        }
        ("ref", Some(code)) => call_written(scripts, &with_arguments(code, arguments), &setup),
        // Which case of a switch runs is not known, so each is judged.
        ("sequence" | "parallel" | "switch", None) if content.is_array() => {
            let settings = &scripts.manifest.settings;
            let kind = definition.get("default_item_type");
            let kind = kind.unwrap_or(&settings["default_array_item_task_type"]);
            let text_kind = kind.as_str().unwrap_or("ref");
            if let Some(control) = definition.get("control") {
                run(scripts, Task { name, definition: control, text_kind: "cmd" }, &[], &setup);
            }
            for definition in items_of(content) {
                run(scripts, Task { name, definition, text_kind }, &[], &setup);
            }
        }
        _ => {}
    }
}

/// Runs a task that is written with its arguments, as in `build --release`.
fn call_written(scripts: &mut Scripts, text: &str, setup: &Setup) {
    let words = words_of(&scripts.runner.with_variables(text, &setup.exports));
    call_task(scripts, &marks::strs(&words), setup);
}

/// A command that is spread over lines, without the comments among them.
fn one_line(code: &str) -> String {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.map(|line| line.trim_end_matches('\\')).collect::<Vec<_>>().join(" ")
}
