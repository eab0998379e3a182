//! The tasks of Poe the Poet.

use std::path::Path;

use serde_json::{Value, json};

use super::manifest::{Manifest, Scripts, with_arguments, words_of};
use crate::effects::Access;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::{Setup, Variables};
use crate::effects::recipes::values::{command_of, entries_of, items_of, text_of};

const OPTIONS: &str = "-C= -e= -X= --directory= --root= --executor= --executor-opt=";
const FILE_NAMES: &str = "pyproject.toml poe_tasks.toml poe_tasks.yaml poe_tasks.json";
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
    add_included_tasks(context, &mut manifest);
    Some(manifest.run(context, &|scripts| {
        let mut setup = scripts.setup();
        setup.exports.push(("POE_ROOT".to_owned(), manifest.file.beside(".")));
        setup.exports.push(("POE_PWD".to_owned(), scripts.runner.environment("PWD")));
        scripts.configure(&mut setup, &manifest.settings);
        call_task(scripts, &args.operands, &setup);
    }))
}

fn add_included_tasks(context: &mut dyn Context, manifest: &mut Manifest) {
    let mut tasks = serde_json::Map::new();
    let mut add = |settings: &Value, folder: Option<&str>| {
        let groups = entries_of(&settings["groups"]).map(|(_, group)| group);
        for table in std::iter::once(settings).chain(groups) {
            for (name, task) in entries_of(&table["tasks"]) {
                let moved = || folder.map_or_else(|| task.clone(), |it| moved_to(it, task));
                tasks.entry(name).or_insert_with(moved);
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

/// A task of a file that is included with a folder of its own.
fn moved_to(folder: &str, task: &Value) -> Value {
    let mut moved = match task {
        Value::Object(_) => task.clone(),
        Value::Array(_) => json!({"sequence": task}),
        _ => json!({"cmd": task}),
    };
    moved["cwd"] = Path::new(folder).join(text_of(&task["cwd"])).to_string_lossy().into();
    moved
}

/// Runs the task that the first word names.
fn call_task(scripts: &mut Scripts, words: &[&str], setup: &Setup) {
    let Some((&name, arguments)) = words.split_first() else { return };
    let settings = &scripts.manifest.settings;
    let Some(task) = settings["tasks"].get(name) else { return };
    let text_kind = settings["default_task_type"].as_str().unwrap_or("cmd");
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
    let parameters = parameters(&definition["args"], declared);
    setup.exports.extend(parameters.clone());
    setup.exports.push(("POE_EXTRA_ARGS".to_owned(), arguments.join(" ")));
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
        ("cmd", Some(code)) if code.contains("POE_EXTRA_ARGS") => {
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
            scripts.function(name, &with_keywords(reference, &parameters), &setup)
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

/// A reference such as `module:function`, as a call that is given the task's parameters.
fn with_keywords(reference: &str, parameters: &Variables) -> String {
    if reference.ends_with(')') || !reference.contains(':') {
        return reference.to_owned();
    }
    let keywords = parameters.iter().map(|(name, value)| format!("{name}={}", json!(value)));
    format!("{reference}({})", Vec::from_iter(keywords).join(", "))
}

/// A command that is spread over lines, without the comments among them.
fn one_line(code: &str) -> String {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.map(|line| line.trim_end_matches('\\')).collect::<Vec<_>>().join(" ")
}

/// The variables that a task's `args` make of its arguments.
fn parameters(declared: &Value, arguments: &[&str]) -> Variables {
    let declared: Vec<(String, &Value)> = match declared {
        Value::Object(table) => table.iter().map(|(name, it)| (name.clone(), it)).collect(),
        list => {
            items_of(list).iter().map(|it| (text_of(it.get("name").unwrap_or(it)), it)).collect()
        }
    };
    let options_of = |name: &str, parameter: &Value| match parameter.get("options") {
        Some(options) => items_of(options).iter().map(text_of).collect(),
        None => vec![format!("--{name}")],
    };
    let mut spec = String::new();
    for (name, parameter) in &declared {
        for option in options_of(name, parameter) {
            spec += &option;
            spec += if parameter["type"] == "boolean" { " " } else { "= " };
        }
    }
    let args = Args::gnu(arguments, &spec);
    let mut operands = args.operands.iter().copied();
    let mut variables = Variables::new();
    for (name, parameter) in &declared {
        let options = options_of(name, parameter).join(" ");
        let given = match (parameter.get("positional"), parameter.get("multiple")) {
            (Some(_), Some(_)) => Some(operands.by_ref().collect::<Vec<_>>().join(" ")),
            (Some(_), None) => operands.next().map(str::to_owned),
            (None, _) => {
                args.value(&options).or(args.has(&options).then_some("True")).map(Into::into)
            }
        };
        let default = match parameter.get("default") {
            None if parameter["required"] == true => marks::NOT_EMPTY.to_owned(),
            default => default.map(text_of).unwrap_or_default(),
        };
        variables
            .push((name.replace('-', "_"), given.filter(|it| !it.is_empty()).unwrap_or(default)));
    }
    variables
}
