//! The scripts of `composer.json`.

use serde_json::Value;

use super::manifest::{Manifest, Scripts, events_of, with_arguments, words_of};
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::runner::Setup;
use crate::effects::recipes::values::{entries_of, items_of, text_of};

const OPTIONS: &str = "-d= --working-dir= --timeout=";
/// Commands of Composer itself, each with the events whose scripts it runs. They win over a script
/// of the same name.
const COMMANDS: [(&str, &str); 6] = [
    (
        "install i reinstall",
        "pre-install-cmd pre-autoload-dump post-autoload-dump post-install-cmd",
    ),
    (
        "update u upgrade require r remove rm",
        "pre-update-cmd pre-autoload-dump post-autoload-dump post-update-cmd",
    ),
    ("dump-autoload dumpautoload", "pre-autoload-dump post-autoload-dump"),
    ("archive", "pre-archive-cmd post-archive-cmd"),
    ("status", "pre-status-cmd post-status-cmd"),
    (
        "about audit browse bump clear-cache config create-project depends diagnose exec fund \
         global help init licenses list outdated run run-script search show validate",
        "",
    ),
];

/// `composer`, with the script that it names or the scripts of its command's events.
pub fn composer(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, OPTIONS);
    if args.operands.is_empty() || args.has("-h -l --help --list --no-scripts --dry-run") {
        return None;
    }
    if let ["exec", code, arguments @ ..] = args.operands.as_slice() {
        let invocation = Invocation { stdin: call.stdin, ..Invocation::default() };
        return Some(context.shell(&with_arguments(code, arguments), invocation));
    }
    let folder = args.value("-d --working-dir").unwrap_or(".");
    let manifest = Manifest::find(context, folder, "composer.json", "composer")?;
    let (names, arguments) = match args.operands.as_slice() {
        ["run" | "run-script", name, arguments @ ..] => (vec![*name], arguments),
        _ => scripts_of_command(&manifest.settings, &args),
    };
    context.check_recipe_name(names.first().unwrap_or(&args.first()));
    Some(manifest.run(context, &|scripts| {
        run(scripts, "pre-command-run", &[], &mut scripts.setup());
        for name in &names {
            run(scripts, name, arguments, &mut scripts.setup());
        }
    }))
}

/// The scripts that the first operand starts, and their arguments. A name may be cut short.
fn scripts_of_command<'a>(settings: &'a Value, args: &'a Args) -> (Vec<&'a str>, &'a [&'a str]) {
    let word = args.first();
    let is_script = settings["scripts"].get(script_called(settings, word)).is_some();
    let events = events_of(&COMMANDS, |name| name == word)
        .or_else(|| events_of(&COMMANDS, |name| !is_script && name.starts_with(word)));
    if let Some(events) = events {
        return (events, &[]);
    }
    if is_script {
        return (vec![word], args.after(1));
    }
    let scripts = entries_of(&settings["scripts"]).map(|(name, _)| name.as_str());
    (scripts.filter(|name| name.starts_with(word)).collect(), args.after(1))
}

/// The script of which `name` is an alias, or else the name itself.
fn script_called<'a>(settings: &'a Value, name: &'a str) -> &'a str {
    let mut aliased = entries_of(&settings["scripts-aliases"]);
    let aliased = aliased.find(|(_, aliases)| items_of(aliases).iter().any(|alias| alias == name));
    aliased.map_or(name, |(script, _)| script)
}

fn run(scripts: &mut Scripts, name: &str, arguments: &[&str], setup: &mut Setup) {
    let settings = &scripts.manifest.settings;
    let name = script_called(settings, name);
    scripts.once(name, arguments, &mut |scripts| {
        for step in items_of(&settings["scripts"][name]) {
            run_step(scripts, name, &text_of(step), arguments, setup);
        }
    });
}

fn run_step(scripts: &mut Scripts, name: &str, step: &str, arguments: &[&str], setup: &mut Setup) {
    let code = if step.contains("@no_additional_args") {
        step.replace("@no_additional_args", "")
    } else if step.contains("@additional_args") {
        step.replacen("@additional_args", &shell_words::join(arguments), 1)
    } else {
        with_arguments(step, arguments)
    };
    let first = step.split(' ').next().unwrap_or_default();
    match first.strip_prefix('@') {
        Some("php" | "composer") => scripts.command(name, &code[1..], setup),
        Some("putenv") => {
            let assignment = step[first.len()..].trim().split_once('=');
            setup.exports.extend(assignment.map(|(name, value)| (name.into(), value.into())));
        }
        Some(other) => {
            let words = words_of(&code);
            run(scripts, other, marks::strs(&words).get(1..).unwrap_or_default(), setup);
        }
        // A method or a class of PHP.
        None if first == step && step.contains(['\\', ':']) => {}
        None => scripts.command(name, &code, setup),
    }
}
