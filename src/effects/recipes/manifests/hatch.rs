//! The scripts of Hatch's environments.

use serde_json::Value;

use super::manifest::{Manifest, Scripts, with_arguments, with_fields, words_of};
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::runner::Setup;
use crate::effects::recipes::values::{items_of, text_of};

const OPTIONS: &str = "-e= -p= -i= -x= --env= --project= --include= --exclude= --config=";
/// How many environments in a row may inherit from each other.
const MAX_TEMPLATES: usize = 8;

/// `hatch run [ENVIRONMENT:]NAME`. `None` if Hatch has no settings here, or runs nothing.
pub fn hatch(context: &mut dyn Context, call: Call) -> Option<Word> {
    let leading = Args::leading(call.words, OPTIONS);
    let (["run", words @ ..] | ["env", "run", words @ ..]) = leading.operands.as_slice() else {
        return None;
    };
    // Words such as `+py=3.12` choose among the environments of a matrix.
    let start =
        words.iter().position(|word| !word.starts_with(['+', '-']) || !word.contains('='))?;
    let own = Args::leading(&words[start..], OPTIONS);
    let (&first, arguments) = own.operands.split_first()?;
    let usual = context.exported("HATCH_ENV").unwrap_or("default").to_owned();
    let chosen = own.value("-e --env").or(leading.value("-e --env")).unwrap_or(&usual);
    let (environment, name) = first.split_once(':').unwrap_or((chosen, first));
    let Some(manifest) = Manifest::find(context, ".", "hatch.toml pyproject.toml", "hatch") else {
        return Some(context.run(&[&[name], arguments].concat(), call.stdin));
    };
    context.check_recipe_or_command(name);
    let lineage = lineage(&manifest.settings["envs"], environment);
    if script(&lineage, name).is_none() {
        return Some(context.run(&[&[name], arguments].concat(), call.stdin));
    }
    Some(manifest.run(context, &|scripts| {
        let mut setup = scripts.setup();
        for environment in lineage.iter().rev() {
            scripts.configure(&mut setup, environment);
        }
        run(scripts, &lineage, name, Given { arguments, appended: &[] }, &setup);
    }))
}

/// An environment, and then each that it inherits from.
fn lineage<'v>(environments: &'v Value, name: &str) -> Vec<&'v Value> {
    let without_matrix = name.split('.').next().unwrap_or(name);
    let first = environments.get(name).unwrap_or(&environments[without_matrix]);
    let parent = |it: &&Value| Some(&environments[it["template"].as_str().unwrap_or("default")]);
    std::iter::successors(Some(first), parent).take(MAX_TEMPLATES).collect()
}

fn script<'v>(lineage: &[&'v Value], name: &str) -> Option<&'v Value> {
    let own = |it: &&'v Value| it["scripts"].get(name).or(it["extra-scripts"].get(name));
    lineage.iter().find_map(own)
}

/// These are the words that a script is given.
#[derive(Clone, Copy)]
struct Given<'a> {
    /// Those of the command line, which take the place of `{args}`.
    arguments: &'a [&'a str],
    /// Those with which other scripts name this one. They follow each of its commands.
    appended: &'a [&'a str],
}

fn run(scripts: &mut Scripts, lineage: &[&Value], name: &str, given: Given, setup: &Setup) {
    scripts.once(name, given.appended, &mut |scripts| {
        for step in script(lineage, name).map(items_of).unwrap_or_default() {
            let step = text_of(step);
            let code = filled(scripts, step.strip_prefix("- ").unwrap_or(&step), given.arguments);
            let code = with_arguments(&code, given.appended);
            match marks::strs(&words_of(&code)).split_first() {
                Some((&other, appended)) if other != name && script(lineage, other).is_some() => {
                    run(scripts, lineage, other, Given { appended, ..given }, setup);
                }
                _ => scripts.command(name, &code, setup),
            }
        }
    });
}

fn filled(scripts: &mut Scripts, step: &str, arguments: &[&str]) -> String {
    with_fields(step, &mut |field, rest| match field {
        "args" if arguments.is_empty() => Some(rest.to_owned()),
        "args" => Some(shell_words::join(arguments)),
        "root" => Some(scripts.manifest.file.beside(".")),
        "home" => Some(scripts.runner.environment("HOME")),
        "env" => Some(scripts.runner.environment_or_default(rest)),
        "matrix" | "env_name" | "env_type" | "verbosity" => Some(UNKNOWN.to_owned()),
        _ => None,
    })
}
