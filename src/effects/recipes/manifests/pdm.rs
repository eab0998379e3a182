//! The scripts of PDM and of Rye, which are written alike.

use serde_json::Value;

use super::manifest::{Manifest, Scripts, events_of, with_arguments, with_fields, words_of};
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::runner::Setup;
use crate::effects::recipes::values::{command_of, items_of};

const OPTIONS: &str = "-p= -k= -c= --project= --skip= --venv= --config= --pyproject=";
/// PDM's commands, each with the events whose `pre_` and `post_` scripts it runs. They win over a
/// script of the same name.
const COMMANDS: [(&str, &str); 9] = [
    ("run", "run"),
    ("add install remove update", "lock install"),
    ("lock", "lock"),
    ("sync", "install"),
    ("build", "build"),
    ("publish", "build publish"),
    ("init new", "init"),
    ("use", "use"),
    (
        "cache completion config export fix import info list outdated python search self show venv",
        "",
    ),
];

/// `pdm run NAME`, `pdm NAME` and the hooks of its commands. `None` if it names no script.
pub fn pdm(context: &mut dyn Context, call: Call) -> Option<Word> {
    run_tool(context, call, "pdm")
}

/// `rye run NAME`. `None` if there is no such script.
pub fn rye(context: &mut dyn Context, call: Call) -> Option<Word> {
    run_tool(context, call, "rye")
}

fn run_tool(context: &mut dyn Context, call: Call, tool: &str) -> Option<Word> {
    let leading = Args::leading(call.words, OPTIONS);
    let is_run = leading.first() == "run";
    let own = Args::leading(if is_run { leading.after(1) } else { &leading.operands }, OPTIONS);
    let (&name, arguments) = own.operands.split_first()?;
    if !is_run && tool == "rye" {
        return None;
    }
    let own_events = events_of(&COMMANDS, |command| command == leading.first());
    let may_be_script = is_run || own_events.is_none();
    // Options after a script's name are the script's.
    let options = if may_be_script { &own } else { &Args::gnu(call.words, OPTIONS) };
    if options.has("-h --help") {
        return None;
    }
    let events = own_events.unwrap_or_else(|| vec!["run"]);
    let skipped: Vec<&str> = options.values("-k --skip").flat_map(|it| it.split(',')).collect();
    let folder = options.value("-p --project").or(leading.value("-p --project")).unwrap_or(".");
    let manifest = Manifest::find(context, folder, "pyproject.toml", tool)?;
    if may_be_script && manifest.settings.get("scripts").is_some() {
        context.check_recipe_or_command(name);
    }
    let is_script = may_be_script && manifest.settings["scripts"].get(name).is_some();
    let output = manifest.run(context, &|scripts| {
        let mut setup = scripts.setup();
        scripts.configure(&mut setup, &manifest.settings["scripts"]["_"]);
        run(scripts, "pre_invoke", &[], &setup);
        for hook in events.iter().filter_map(|event| hook_of("pre", event, &skipped)) {
            run(scripts, &hook, &[], &setup);
        }
        if is_script {
            run_with_hooks(scripts, name, arguments, &setup);
        }
        for hook in events.iter().rev().filter_map(|event| hook_of("post", event, &skipped)) {
            run(scripts, &hook, &[], &setup);
        }
    });
    is_script.then_some(output)
}

/// The script for one stage of an event, unless `--skip` names it, its stage or `:all`.
fn hook_of(stage: &str, event: &str, skipped: &[&str]) -> Option<String> {
    let hook = format!("{stage}_{event}");
    let names = [":all", &format!(":{stage}"), &hook];
    let is_skipped = names.iter().any(|name| skipped.contains(name));
    (!is_skipped).then_some(hook)
}

fn run_with_hooks(scripts: &mut Scripts, name: &str, arguments: &[&str], setup: &Setup) {
    run(scripts, "pre_script", &[], setup);
    run(scripts, &format!("pre_{name}"), &[], setup);
    run(scripts, name, arguments, setup);
    run(scripts, &format!("post_{name}"), &[], setup);
    run(scripts, "post_script", &[], setup);
}

fn run(scripts: &mut Scripts, name: &str, arguments: &[&str], outer: &Setup) {
    let Some(script) = scripts.manifest.settings["scripts"].get(name) else { return };
    scripts.once(name, arguments, &mut |scripts| {
        let mut setup = outer.clone();
        scripts.configure(&mut setup, script);
        if let Some(reference) = script["call"].as_str() {
            return scripts.function(name, reference, &setup);
        }
        let Some(steps) = script.get("composite").or(script.get("chain")) else {
            let command = script.get("cmd").or(script.get("shell")).unwrap_or(script);
            return scripts.command(name, &filled(command, arguments), &setup);
        };
        for step in items_of(steps) {
            let code = filled(step, arguments);
            match marks::strs(&words_of(&code)).split_first() {
                Some((other, rest))
                    if scripts.manifest.settings["scripts"].get(other).is_some() =>
                {
                    run_with_hooks(scripts, other, rest, &setup);
                }
                _ => scripts.command(name, &code, &setup),
            }
        }
    });
}

/// A command with the arguments in the place of `{args}`, or else after it.
fn filled(command: &Value, arguments: &[&str]) -> String {
    let code = command_of(command).replace("'{args}'", "{args}").replace("{pdm}", "pdm");
    if !code.contains("{args") {
        return with_arguments(&code, arguments);
    }
    with_fields(&code, &mut |field, default| match field {
        "args" if arguments.is_empty() => Some(default.to_owned()),
        "args" => Some(shell_words::join(arguments)),
        _ => None,
    })
}
