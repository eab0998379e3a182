//! Programs that run another program. The rows are in `tables`.

use super::args::Args;
use super::call::{Call, program_name};
use super::package_scripts::run_shorthand;
use super::python_projects;
use super::tables::{self, Form, Wrapper};
use crate::base::text::listed;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{ENVIRONMENT, Word};
use crate::effects::targets::{self, Loading};
use crate::effects::{Act, UNKNOWN_TEXT};
use crate::hosts::identity_variables;

/// How many words in a row are tried as the value of an unlisted option.
const MAX_UNLISTED_VALUES: usize = 8;
/// The name of one of these says nothing of what it will do.
const RUN_ANYTHING: &str = "sh bash dash zsh ksh ash fish busybox python pypy node nodejs deno bun \
    perl ruby php awk find xargs parallel";

/// Runs what a wrapper wraps, and gives its output. `None` if the call wraps nothing.
pub fn unwrap(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (wrapper, words) = tables::program(call.name)?
        .wrappers
        .iter()
        .find_map(|&row| Some((row, without_subcommand(row, call.words)?)))?;
    let readings = readings(wrapper, words);
    if readings[0].asks_for_help() {
        return None;
    }
    if wrapper.escalates {
        let what = match (escalated_program(wrapper, &readings), context.machine()) {
            (Some(program), None) => format!("{} {program}", call.name),
            // A grant for one machine must not count for another.
            (Some(program), Some(machine)) if !machine.contains(UNKNOWN_TEXT) => {
                format!("{} {program}@{machine}", call.name)
            }
            _ => call.name.to_owned(),
        };
        context.act(Act::Escalate, what);
    }
    let mut output = Word::default();
    for args in &readings {
        output += &context.in_child(|context| {
            prepare(context, wrapper, call, args);
            run_command(context, wrapper, call, args)
        });
    }
    Some(output)
}

/// The program that `sudo` or its kin runs, unless that could in turn run anything.
fn escalated_program<'a>(wrapper: &Wrapper, readings: &[Args<'a>]) -> Option<&'a str> {
    let [args] = readings else { return None };
    if wrapper.leading > 0 || args.has("-s -i -e") || args.value(wrapper.code).is_some() {
        return None;
    }
    let program = *args.operands.iter().find(|word| !word.contains('='))?;
    let is_plain = program.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c));
    let name = program_name(program);
    let is_wrapper = tables::program(&name)
        .is_some_and(|rows| rows.wrappers.iter().any(|row| row.subcommands.is_empty()));
    (is_plain && !is_wrapper && !listed(RUN_ANYTHING, &name)).then_some(program)
}

/// The call's words without the row's subcommand. `None` if the call has another.
fn without_subcommand<'a>(wrapper: &Wrapper, words: &[&'a str]) -> Option<Vec<&'a str>> {
    let mut words = words.to_vec();
    if wrapper.subcommands.is_empty() {
        return Some(words);
    }
    for _ in 0..=MAX_UNLISTED_VALUES {
        let args = Args::leading(&words, wrapper.options);
        if wrapper.subcommands.contains(&args.first()) {
            words.remove(words.len() - args.operands.len());
            return Some(words);
        }
        words = without_unlisted_option(&words, &args)?;
    }
    None
}

/// The ways to read the words: as they stand, and with each unlisted option taking a value.
fn readings<'a>(wrapper: &Wrapper, mut words: Vec<&'a str>) -> Vec<Args<'a>> {
    let mut readings = vec![Args::leading(&words, wrapper.options)];
    while readings.len() <= MAX_UNLISTED_VALUES {
        let Some(shorter) = without_unlisted_option(&words, &readings[readings.len() - 1]) else {
            break;
        };
        words = shorter;
        let args = Args::leading(&words, wrapper.options);
        // In `npx --new prettier ./build.sh`, the path is far more likely a file to work on.
        if args.operands.is_empty() || args.first().contains(['/', '.']) {
            break;
        }
        readings.push(args);
    }
    readings
}

/// The words without the first operand and the unlisted option before it, if there is one.
fn without_unlisted_option<'a>(words: &[&'a str], args: &Args) -> Option<Vec<&'a str>> {
    if !args.may_be_value(0) {
        return None;
    }
    let value = words.len() - args.operands.len();
    Some([&words[..value - 1], &words[value + 1..]].concat())
}

/// Sets the folder and the variables that the wrapper gives its command.
fn prepare(context: &mut dyn Context, wrapper: &Wrapper, call: Call, args: &Args) {
    for folder in args.values(wrapper.folder) {
        context.enter(folder);
    }
    for file in args.values("--env-file") {
        context.load_variables(file);
        targets::load(context, file, Loading::Yielding);
    }
    if wrapper.loads_dotenv {
        context.load_variables(".env");
        load_dotenv(context, call, args);
    }
    if call.name == "aws-vault" {
        context.export("AWS_PROFILE", args.first());
    }
    if call.name != "env" {
        return;
    }
    for name in args.values("-u --unset") {
        context.export(name, "");
    }
    if args.has("-i --ignore-environment") {
        for name in identity_variables() {
            context.export(name, "");
        }
    }
}

/// Loads the files that `dotenv` and its kin are told to, or else `.env`.
fn load_dotenv(context: &mut dyn Context, call: Call, args: &Args) {
    let mut files: Vec<String> = args.values("-e -f --file").map(str::to_owned).collect();
    if let Some(mode) = args.value("-c") {
        files.extend([format!(".env.{mode}.local"), ".env.local".into(), format!(".env.{mode}")]);
    }
    if files.is_empty() || args.has("-c") {
        files.push(".env".to_owned());
    }
    let overrides = call.name == "env-cmd" || args.has("-o --override --overload");
    for file in files {
        targets::load(
            context,
            &file,
            if overrides { Loading::Overriding } else { Loading::Yielding },
        );
    }
}

fn run_command(context: &mut dyn Context, wrapper: &Wrapper, call: Call, args: &Args) -> Word {
    let mut code = args.value(wrapper.code);
    let mut command = args.after(wrapper.leading);
    // Options may follow the wrapper's own operands, as in `su root -c …`.
    let trailing = Args::leading(command, wrapper.options);
    if wrapper.leading > 0 {
        code = code.or(trailing.value(wrapper.code));
        command = &trailing.operands;
    }
    if wrapper.form == Form::AfterDashes
        && args.before_dashes.is_none()
        && let Some(dashes) = command.iter().position(|word| *word == "--")
    {
        command = &command[dashes + 1..];
    }
    let command = export_assignments(context, command);
    let invocation = Invocation { stdin: call.stdin, ..Invocation::default() };
    if let Some(code) = code {
        // `env -S` adds its operands to the command.
        let operands = if call.name == "env" { command } else { &[] };
        return context.shell(&format!("{code} {}", shell_words::join(operands)), invocation);
    }
    if command.is_empty() {
        return run_without_command(context, wrapper, call, args);
    }
    match wrapper.form {
        Form::Words if python_projects::is_manager(call.name) => {
            python_projects::run(context, call, args, command)
        }
        Form::Words | Form::AfterDashes => context.run(command, call.stdin),
        Form::Joined => context.shell(&command.join(" "), invocation),
        Form::EachOperand => {
            let run = |code: &&str| {
                run_shorthand(context, code).unwrap_or_else(|| context.shell(code, invocation))
            };
            command.iter().map(run).collect()
        }
    }
}

/// Exports the leading words of the form `NAME=value`, and gives the rest.
fn export_assignments<'w>(context: &mut dyn Context, words: &'w [&'w str]) -> &'w [&'w str] {
    for (position, word) in words.iter().enumerate() {
        match word.split_once('=') {
            Some((name, value)) if !name.contains([' ', '/']) => context.export(name, value),
            _ => return &words[position..],
        }
    }
    &[]
}

fn run_without_command(
    context: &mut dyn Context,
    wrapper: &Wrapper,
    call: Call,
    args: &Args,
) -> Word {
    if call.name == "env" && !args.has("-i") {
        ENVIRONMENT.into()
    } else if wrapper.opens_shell || args.has("-s -i") {
        context.run(&["sh"], call.stdin)
    } else {
        Word::unknown()
    }
}
