//! Programs that run another program.

use super::tables::wrappers::{Kind, WRAPPERS, Wrapper};
use super::{Args, Call};
use crate::base::text::listed;
use crate::effects::Act;
use crate::effects::context::Context;
use crate::effects::context::Invocation;
use crate::effects::marks::Word;
use crate::effects::marks::{ENVIRONMENT, UNKNOWN};
use crate::hosts::IDENTITY_VARIABLES;

/// Runs what a row of `WRAPPERS` wraps.
pub fn unwrap(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (wrapper, args) = WRAPPERS
        .iter()
        .filter(|row| listed(row.names, call.name))
        .find_map(|row| Some((row, own_arguments(row, call.words)?)))?;
    if args.asks_for_help() {
        return None;
    }
    if wrapper.kind == Kind::Escalates {
        context.act(Act::Escalate, call.name);
    }
    Some(context.in_child(|context| {
        args.values(wrapper.folder).for_each(|folder| context.enter(folder));
        let default_file = (wrapper.kind == Kind::LoadsSecrets).then_some(".env");
        args.values("--env-file")
            .chain(default_file)
            .for_each(|file| _ = context.load_variables(file));
        if call.name == "env" {
            let cleared =
                IDENTITY_VARIABLES.into_iter().filter(|_| args.has("-i --ignore-environment"));
            args.values("-u --unset").chain(cleared).for_each(|name| context.export(name, ""));
        }
        let mut command = args.after(wrapper.leading);
        // Options may follow the wrapper's own operands, as in `su root -c …` or `mise x node@20 -- …`.
        let trailing = Args::leading(command, wrapper.options);
        command = match command.iter().position(|word| *word == "--") {
            Some(dashes) if wrapper.kind == Kind::NeedsDashes && args.before_dashes.is_none() => {
                &command[dashes + 1..]
            }
            _ if wrapper.leading > 0 => &trailing.operands,
            _ => command,
        };
        while let Some((name, value)) = command
            .first()
            .and_then(|word| word.split_once('='))
            .filter(|(name, _)| !name.contains([' ', '/']))
        {
            context.export(name, value);
            command = &command[1..];
        }
        let invocation = Invocation { stdin: call.stdin, ..Invocation::default() };
        match args
            .value(wrapper.code)
            .or(trailing.value(wrapper.code).filter(|_| wrapper.leading > 0))
        {
            Some(code) => context.shell(
                &format!(
                    "{code} {}",
                    shell_words::join(command.iter().filter(|_| call.name == "env"))
                ),
                invocation,
            ),
            None if command.is_empty() && call.name == "env" && !args.has("-i") => {
                ENVIRONMENT.into()
            }
            None if command.is_empty() && listed("su script chroot nix-shell", call.name)
                || command.is_empty() && args.has("-s -i") =>
            {
                context.run(&["sh"], call.stdin)
            }
            None if wrapper.kind == Kind::JoinsWords => {
                context.shell(&command.join(" "), invocation)
            }
            None if wrapper.kind == Kind::EachWord => {
                command.iter().map(|code| context.shell(code, invocation)).collect()
            }
            None if command.is_empty() => UNKNOWN.into(),
            None => context.run(command, call.stdin),
        }
    }))
}

/// The wrapper's options and what follows them, if the call uses the row's subcommand.
fn own_arguments<'a>(wrapper: &'a Wrapper, words: &[&'a str]) -> Option<Args<'a>> {
    let args = Args::leading(words, wrapper.options);
    if wrapper.verbs.is_empty() {
        return Some(args);
    }
    let verb = words.len() - args.operands.len();
    listed(wrapper.verbs, args.first())
        .then(|| Args::leading(&[&words[..verb], &words[verb + 1..]].concat(), wrapper.options))
}
